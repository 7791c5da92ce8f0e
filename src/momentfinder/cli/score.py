"""`momentfinder score`: how good a file of predictions is."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from momentfinder.cli.options import Annotations, AsJson, NoClip


def score(
    predictions: Annotated[Path, Argument(help="JSON lines from `predict`, or a QVHighlights submission.")],
    annotations: Annotations,
    against: Annotated[
        Path | None, Option("--against", help="Other predictions to compare with, query by query.")
    ] = None,
    detailed: Annotated[
        bool, Option("--detailed", help="Add QVHighlights' every threshold in every length bucket.")
    ] = False,
    no_clip: NoClip = False,
    as_json: AsJson = False,
) -> None:
    """Score predictions as each benchmark does, with intervals and a blind baseline."""
    from momentfinder import workflow

    scores = workflow.score(predictions, annotations, against=against, detailed=detailed, clip=not no_clip)
    print(json.dumps(scores.to_dict()) if as_json else scores)
