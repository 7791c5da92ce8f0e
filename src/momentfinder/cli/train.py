"""`momentfinder train`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from momentfinder.base.progress import printable
from momentfinder.cli import options


def train(
    recipe: Annotated[str, Argument(help="A bundled recipe, such as demr-finetune, or a TOML file.")],
    train: Annotated[Path, Option("--train", help="Labelled queries to learn from.")],
    val: Annotated[Path, Option("--val", help="Labelled queries on other videos, to choose the best epoch.")],
    out: Annotated[Path, Option("--out", help="Folder for the model. The same command resumes a run in it.")],
    videos: options.Videos = None,
    features: options.Features = None,
    text_features: options.TextFeatures = None,
    clip_seconds: options.ClipSeconds = None,
    skip_missing: options.SkipMissing = False,
    device: options.Device = "auto",
    assignments: options.Assignments = None,
    log_to: Annotated[list[str] | None, Option(help="Also log to tensorboard or wandb; repeatable.")] = None,
) -> None:
    """Train a grounder on labelled moments. The --out folder is then a --model."""
    from momentfinder import workflow

    result = workflow.train(
        recipe,
        train,
        val,
        out=out,
        videos=videos,
        features=features,
        text_features=text_features,
        clip_seconds=clip_seconds,
        device=device,
        settings=options.overrides(assignments),
        log_to=log_to or (),
        skip_missing=skip_missing,
    )
    if os.environ.get("RANK", "0") == "0":
        print(printable(str(result)))
