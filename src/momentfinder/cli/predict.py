"""`momentfinder predict`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from momentfinder.cli import options
from momentfinder.errors import MomentFinderError
from momentfinder.progress import note, warn


def predict(
    annotations: options.Annotations,
    out: Annotated[Path, Option(help="JSON lines to write. The same command resumes an unfinished run.")],
    videos: options.Videos = None,
    features: options.Features = None,
    text_features: options.TextFeatures = None,
    clip_seconds: options.ClipSeconds = None,
    model: options.ModelName = "default",
    overwrite: options.Overwrite = False,
    no_clip: options.NoClip = False,
    exact: options.Exact = False,
    device: options.Device = "auto",
    assignments: options.Assignments = None,
) -> None:
    """Answer every query of a file, for `score`. Labels are not needed."""
    from momentfinder.datasets import read_annotations
    from momentfinder.pipeline.predict import predict_file
    from momentfinder.pipeline.source_folders import SourceFolders

    examples = read_annotations(annotations, clip=not no_clip)
    if out.exists() and out.samefile(annotations):
        raise MomentFinderError(f"--out {out} is the annotation file itself. Choose another name.")
    folders = SourceFolders(videos, features, text_features, clip_seconds)
    rows = predict_file(
        examples, folders, out, model, device, options.overrides(assignments, exact), overwrite
    )
    if rows is None:
        return
    failed = [row for row in rows if "error" in row]
    if len(failed) == len(rows):
        raise MomentFinderError(f"No query of {annotations} could be answered. {failed[0]['error']}")
    if unusable := list(dict.fromkeys(row["vid"] for row in failed)):
        warn(
            f"{len(failed):,} queries have no answer, as their videos are missing or unreadable: "
            f"{', '.join(unusable[:10])}{' and more' if unusable[10:] else ''}. Their rows have an `error`; "
            "the same command tries them again."
        )
    note(f"Answered {len(rows) - len(failed):,} of {len(rows):,} queries in {out}")
