"""A trained model's README.md, which the Hugging Face Hub shows as its model card."""

import json
from collections.abc import Mapping
from textwrap import indent
from typing import Any

from momentfinder.base.files import write_text
from momentfinder.datasets import Annotations
from momentfinder.papers.training.result import TrainingResult

HEADER = "---\nlibrary_name: momentfinder\ntags: [video-temporal-grounding, {grounder}]\n---"
FIND, PREDICT = 'find VIDEO "what happens"', "predict LABELS --features DIR --out predictions.jsonl"


def write_model_card(
    result: TrainingResult, record: Mapping[str, Any], train: Annotations, val: Annotations, on_videos: bool
) -> None:
    """The card reveals no folder, video or query of the labels. An existing README is not replaced."""
    if (path := result.folder / "README.md").exists():
        return
    recipe, origin = record["recipe"], record.get("origin") or {}
    data = [
        f"{use}: {len(labels):,} queries on {len(set(labels.videos)):,} videos, from {labels.path.name}"
        for use, labels in (("Training", train), ("Validation", val))
    ]
    run = {"steps": result.steps, **record["machine"], **record["versions"]}
    parts = [
        HEADER.format(grounder=recipe["grounder"]),
        f"# {recipe['grounder'].upper()} model for momentfinder",
        "Give it a video and a sentence, and it says when that happens:",
        _verbatim(f"momentfinder {FIND if on_videos else PREDICT} --model THIS_FOLDER"),
        "## Data",
        _verbatim(*data),
        "The terms of that data may also apply to these weights.",
        "## Scores",
        "These are validation scores. If validation chose the epoch, expect lower scores on new footage.",
        _verbatim(*result.scores, *result.warnings),
        "## Recipe",
        _verbatim(origin.get("name", ""), ", ".join(f"{key} {value}" for key, value in run.items())),
        _verbatim(json.dumps(recipe, indent=2)),
    ]
    write_text(path, "\n\n".join(parts) + "\n")


def _verbatim(*lines: str) -> str:
    return indent("\n".join(lines), "    ")
