"""`momentfinder index`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.progress import note, warn
from momentfinder.cli import options

if TYPE_CHECKING:
    from momentfinder.library.indexing import IndexReport


def index(
    folders: Annotated[
        list[Path] | None,
        Argument(
            help="Folders of videos, with their subfolders. Omit them to update every known folder.",
            metavar="FOLDER",
        ),
    ] = None,
    forget: Annotated[
        bool, Option("--forget", help="Remove these folders or files from the library, and exclude them.")
    ] = False,
    exclude: Annotated[
        list[str] | None,
        Option(metavar="PATTERN", help="Exclude files and folders with this name or path. Repeatable."),
    ] = None,
    include: Annotated[
        list[str] | None,
        Option(metavar="PATTERN", help="Remove an exclusion that `list` shows. Repeatable."),
    ] = None,
    watch: Annotated[
        bool, Option("--watch", help="Keep running, and index new videos as they arrive.")
    ] = False,
    ray: Annotated[
        str | None,
        Option(
            metavar="ADDRESS", help="Encode on a Ray cluster. Every node needs the videos at the same path."
        ),
    ] = None,
    speech: Annotated[
        bool | None,
        options.model_option(
            "--speech/--no-speech",
            help="Transcribe the audio too. Remembered for each folder. Needs the extra `speech`.",
        ),
    ] = None,
    whisper: options.WhisperName = None,
    exact: options.Exact = False,
    device: options.Device = "auto",
    assignments: options.Assignments = None,
) -> None:
    """Add folders of videos to the library, or update it.

    Example: momentfinder index ~/Videos

    The library is what `search` and `serve` search. Your video files are never changed.
    """
    from momentfinder.library.library import Library

    library = Library(device=device, settings=options.overrides(assignments, exact))
    folders = folders or []
    if forget:
        if not folders:
            raise MomentFinderError("Name what to forget: momentfinder index --forget FOLDER")
        if exclude or include or watch or ray or whisper or exact or assignments or speech is not None:
            raise MomentFinderError(
                "--forget cannot be combined with other flags. Run them as a second command."
            )
        print(f"Videos forgotten: {len(library.forget(*folders)):,}. Their files were not touched.")
        return
    asked: dict[str, Any] = {
        "exclude": exclude or (),
        "include": include or (),
        "speech": whisper or speech,
        "ray": ray,
    }
    if watch:
        for number, report in enumerate(library.watch(*folders, **asked)):
            if report.added or report.recognised or report.dropped or report.subtitled or report.transcribed:
                _tell(report, library.durations())
            if not number:
                note("Watching for changes. Ctrl-C stops.")
        return
    report = library.index(*folders, **asked)
    if not (durations := library.durations()):
        places = ", ".join(map(str, folders or library.folders())) or "the library's folders"
        but = (
            " that is not excluded. `momentfinder list` shows the exclusions" if library.exclusions() else ""
        )
        raise MomentFinderError(f"There is no readable video in {places}{but}.")
    _tell(report, durations)


def _tell(report: "IndexReport", durations: dict[str, float]) -> None:
    from momentfinder.base.moments import clock

    if report.offline:
        warn(
            f"{report.offline[0]} seems to be on an unplugged drive, so the library keeps it. "
            "If it is gone for good, run `index --forget FOLDER`."
        )
    counts = ", ".join(f"{len(paths):,} {what}" for what, paths in vars(report).items() if paths)
    print(f"Files: {counts or 'none'}.".replace("offline", "unplugged"))  # as `list` calls them
    print(
        f"Videos in the library: {len(durations):,}, lasting {clock(sum(durations.values()), 0)}.", flush=True
    )
