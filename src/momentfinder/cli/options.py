"""Arguments and flags that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from momentfinder.base.errors import MomentFinderError

if TYPE_CHECKING:
    from momentfinder.library.library import Library
    from momentfinder.models.model import Model

Annotations = Annotated[Path, Argument(help="Queries: a benchmark's file, JSON lines, or your own sheet.")]
Queries = Annotated[
    list[str] | None, Argument(help="One or more sentences, each in quotes.", metavar="QUERY...")
]
ModelName = Annotated[str, Option("--model", help="'default', a model folder, or a hub id.")]
Refiner = Annotated[
    str, Option("--model", help="A trained model, to place the boundaries of the best moments.")
]
Device = Annotated[str, Option("--device", help="auto, cpu, cuda, cuda:N or mps.")]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting; repeatable.")
]
Exact = Annotated[bool, Option("--exact", help="Encode with the slow reference path: PyTorch, every second.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace output files that already exist.")]
ClipFolder = Annotated[
    Path | None, Option("--clips", help="Cut each listed moment into this folder, as MP4.")
]
Like = Annotated[
    str | None,
    Option("--like", metavar="FILE[@TIME]", help="A picture, or a time in a video, to look for."),
]
Every = Annotated[bool, Option("--all", help="List every occurrence, in time order, and no guesses.")]
Careful = Annotated[
    bool, Option("--careful", help="Have a multimodal LLM look again at the best moments. Slower.")
]
VlmUrl = Annotated[
    str | None,
    Option("--vlm", metavar="URL", help="An OpenAI-compatible server, whose model does --careful's looking."),
]
VlmModel = Annotated[
    str | None, Option("--vlm-model", metavar="NAME", help="Which of its models, if it has several.")
]
AtLeast = Annotated[
    float, Option("--at-least", metavar="P", help="How likely the event must be to count as found: 0 to 1.")
]
Untaught = Annotated[bool, Option("--untaught", help="Ignore the marks that `teach` and the page made.")]
Speech = Annotated[bool, Option("--speech", help="Transcribe the sound too. Needs the extra `speech`.")]
WhisperName = Annotated[
    str | None,
    Option("--whisper", metavar="MODEL", help="Transcribe with this one, not openai/whisper-base."),
]
Export = Annotated[
    Path | None, Option("--export", help="Write the moments as .otio, .edl, .xml, .csv, or joined as .mp4.")
]
Handles = Annotated[float, Option("--handles", min=0, help="Seconds to add at each end of what is exported.")]
Within = Annotated[
    list[Path] | None, Option("--in", help="Only this folder or video; repeatable.", readable=False)
]
Since = Annotated[
    str | None,
    Option(
        "--since", metavar="WHEN", help="Only from then on: 2025, 2025-06, 2025-06-30 or 2025-06-30T22:00."
    ),
]
Until = Annotated[
    str | None, Option("--until", metavar="WHEN", help="Only up to that time, or to the end of that day.")
]
CountBy = Annotated[
    Literal["hour", "day"] | None, Option("--count-by", help="Count the occurrences in each hour or day.")
]
SkipMissing = Annotated[
    bool,
    Option("--skip-missing", help="Leave out the queries whose videos are missing. Scores say how many."),
]
NoClip = Annotated[bool, Option("--no-clip", help="Leave windows that end after their video as published.")]

Videos = Annotated[Path | None, Option("--videos", help="Folder of videos, searched with its subfolders.")]
Features = Annotated[
    list[Path] | None, Option("--features", help="Folder of video features; repeat it for each stream.")
]
TextFeatures = Annotated[Path | None, Option("--text-features", help="Folder of query features.")]
ClipSeconds = Annotated[float | None, Option("--clip-seconds", help="Seconds that one feature row covers.")]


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
        raise MomentFinderError("--handles lengthens what --export writes. Add --export FILE.")
