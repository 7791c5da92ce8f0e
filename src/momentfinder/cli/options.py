"""Arguments and flags that several commands share."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from momentfinder.base.errors import MomentFinderError

if TYPE_CHECKING:
    from momentfinder.library.library import Library
    from momentfinder.models.model import Model

PICTURE_EXTENSIONS = (".avif", ".heic", ".jpeg", ".jpg", ".png", ".webp")

# Each is an `Option` that --help lists under that heading.
query_option = partial(Option, rich_help_panel="Query")
filter_option = partial(Option, rich_help_panel="Filters")
output_option = partial(Option, rich_help_panel="Output")
footage_option = partial(Option, rich_help_panel="Footage")
model_option = partial(Option, rich_help_panel="Model")

Annotations = Annotated[
    Path,
    Argument(metavar="LABELS", help="A label file: a CSV sheet, a workbook, JSON lines or a dataset's file."),
]
Queries = Annotated[
    list[str] | None,
    Argument(metavar="QUERY", help="What to look for: one or more sentences, each in quotes."),
]

Top = Annotated[int, Option("--top", min=1, metavar="N", help="List at most N moments for each query.")]
Every = Annotated[bool, Option("--all", help="List every occurrence in time order, instead of the --top N.")]
AtLeast = Annotated[
    float, Option("--at-least", metavar="P", help='The probability (0 to 1) needed for the verdict "found".')
]
CountBy = Annotated[
    Literal["hour", "day"] | None,
    Option("--count-by", metavar="hour|day", help="Print the number of occurrences per hour or per day."),
]

Like = Annotated[
    str | None,
    query_option(
        "--like",
        metavar="FILE[@TIME]",
        help="Search by example: an image, or a time in a video (a.mp4@1:23).",
    ),
]
Untaught = Annotated[bool, query_option("--untaught", help="Ignore the marks saved for this query.")]

Within = Annotated[
    list[Path] | None,
    filter_option("--in", metavar="PATH", help="Only this folder or video. Repeatable.", readable=False),
]
Since = Annotated[
    str | None,
    filter_option(
        "--since",
        metavar="WHEN",
        help="Only footage recorded since WHEN: 2025, 2025-06, 2025-06-30 or 2025-06-30T22:00.",
    ),
]
Until = Annotated[
    str | None,
    filter_option(
        "--until", metavar="WHEN", help="Only footage recorded until WHEN. A date includes that whole day."
    ),
]

AsJson = Annotated[bool, output_option("--json", help="Print JSON instead of a table.")]
Overwrite = Annotated[bool, output_option("--overwrite", help="Replace output files that already exist.")]
ClipFolder = Annotated[
    Path | None, output_option("--clips", metavar="DIR", help="Save each listed moment as an MP4 in DIR.")
]
Export = Annotated[
    Path | None,
    output_option(
        "--export",
        metavar="FILE",
        help="Save the moments as a timeline (.xml, .otio, .edl), a sheet (.csv) or one video (.mp4).",
    ),
]
Handles = Annotated[
    float,
    output_option(
        "--handles", min=0, metavar="SECONDS", help="Extra time before and after each exported moment."
    ),
]

Videos = Annotated[
    Path | None,
    footage_option(
        "--videos", metavar="DIR", help="The folder with the videos. Subfolders are searched too."
    ),
]
Features = Annotated[
    list[Path] | None,
    footage_option(
        "--features", metavar="DIR", help="Precomputed video features, for DEMR. Repeat for each stream."
    ),
]
TextFeatures = Annotated[
    Path | None,
    footage_option("--text-features", metavar="DIR", help="Precomputed query features, for DEMR."),
]
ClipSeconds = Annotated[
    float | None,
    footage_option("--clip-seconds", metavar="SECONDS", help="How much video one row of --features covers."),
]
SkipMissing = Annotated[
    bool, footage_option("--skip-missing", help="Skip queries whose videos are missing, and report how many.")
]
NoClip = Annotated[
    bool, Option("--no-clip", help="Do not shorten labels that run past the end of the video.")
]

ModelName = Annotated[
    str,
    model_option(
        "--model",
        metavar="MODEL",
        help="A folder made by `train` or `calibrate`, or a Hugging Face model id.",
    ),
]
Refiner = Annotated[
    str,
    model_option(
        "--model",
        metavar="MODEL",
        help="A trained model refines the start and end times. A calibrated one gives the scores.",
    ),
]
Careful = Annotated[
    bool,
    model_option(
        "--careful",
        help="Check the best moments with a vision-language model. Slower; needs the extra `train` or --vlm.",
    ),
]
VlmUrl = Annotated[
    str | None,
    model_option("--vlm", metavar="URL", help="Run the --careful check on this OpenAI-compatible server."),
]
VlmModel = Annotated[
    str | None,
    model_option("--vlm-model", metavar="NAME", help="The model to use, if the --vlm server has several."),
]
Speech = Annotated[
    bool, model_option("--speech", help="Transcribe the audio and search it too. Needs the extra `speech`.")
]
WhisperName = Annotated[
    str | None,
    model_option(
        "--whisper",
        metavar="MODEL",
        help="Transcribe with this Whisper model instead of openai/whisper-base.",
    ),
]
Exact = Annotated[
    bool, model_option("--exact", help="Encode every second of video in full precision. Slower.")
]
Device = Annotated[str, model_option("--device", metavar="DEVICE", help="auto, cpu, cuda, cuda:N or mps.")]
Assignments = Annotated[
    list[str] | None, model_option("--set", metavar="KEY=VALUE", help="Change a setting. Repeatable.")
]


def overrides(assignments: list[str] | None, exact: bool = False) -> dict[str, Any]:
    from momentfinder.base.settings import parse_overrides

    return parse_overrides(assignments or ()) | ({"runtime": "exact"} if exact else {})


def library_and_refiner(
    model: str, device: str, assignments: list[str] | None
) -> "tuple[Library, Model | None]":
    """`--set` goes to the model that `--model` names."""
    from momentfinder.library.library import Library
    from momentfinder.models.folder import DEFAULT
    from momentfinder.models.loading import load

    if model == DEFAULT:
        return Library(device=device, settings=overrides(assignments)), None
    return Library(device=device), load(model, device, overrides(assignments))


def check_queries(queries: list[str] | None, like: str | None, at_least: float, for_videos: str) -> None:
    """`find *.mp4 "a dog"` would otherwise search one video, and take the others' names for sentences."""
    from momentfinder.base.moments import Query
    from momentfinder.datasets.videos import VIDEO_EXTENSIONS

    for text in queries or [""]:
        kind = Path(text).suffix.lower() if os.path.isfile(text) else None
        if kind in PICTURE_EXTENSIONS:
            raise MomentFinderError(f"{text} is a picture, not a sentence. To search by it, use --like FILE.")
        if kind in VIDEO_EXTENSIONS or (os.path.isdir(text) and (text == "." or os.path.dirname(text))):
            raise MomentFinderError(
                f"{text} is a {'video' if kind else 'folder'}, not a sentence. {for_videos}"
            )
        if not like:
            Query(text, at_least=at_least)


def check_plot(target: Path | None, inputs: Iterable[Path], overwrite: bool) -> None:
    if target:
        from momentfinder.base.files import check_output
        from momentfinder.plots.figure import check_format

        check_format(target)
        check_output(target, inputs, overwrite)


def check_export(target: Path | None, inputs: Iterable[Path], handles: float, overwrite: bool) -> None:
    if target:
        from momentfinder.export import formats

        formats.check_export(target, inputs, handles, overwrite)
    elif handles:
        raise MomentFinderError("--handles only applies to an export. Add --export FILE.")
