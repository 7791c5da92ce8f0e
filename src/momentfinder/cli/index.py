"""`momentfinder index`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from momentfinder.cli import options
from momentfinder.errors import MomentFinderError
from momentfinder.progress import warn


def index(
    folders: Annotated[
        list[Path] | None,
        Argument(
            help="Folders of videos, subfolders included. With none, all those given before.",
            metavar="FOLDER...",
        ),
    ] = None,
    forget: Annotated[
        bool, Option("--forget", help="Take these folders out of the library instead.")
    ] = False,
    exclude: Annotated[
        list[str] | None,
        Option(metavar="PATTERN", help="Leave out files and folders of this name or path; repeatable."),
    ] = None,
    speech: options.Speech = False,
    whisper: options.WhisperName = None,
    exact: options.Exact = False,
    device: options.Device = "auto",
    assignments: options.Assignments = None,
) -> None:
    """Add folders of videos to your library, for `search` and `serve`. Run it again to catch up."""
    from momentfinder.library.library import Library
    from momentfinder.moments import clock

    library = Library(device=device, settings=options.overrides(assignments, exact))
    folders = folders or []
    if forget:
        if not folders:
            raise MomentFinderError("Name what to forget: momentfinder index --forget FOLDER")
        print(f"Videos forgotten: {len(library.forget(*folders)):,}. Their files were not touched.")
        return
    report = library.index(*folders, exclude=exclude or (), speech=whisper or speech)
    if report.offline:
        warn(
            f"{report.offline[0]} and its folder seem unplugged, so the library keeps what it knows of them. "
            "If they are gone for good, run `index --forget FOLDER`."
        )
    durations = library.durations()
    if not durations:
        raise MomentFinderError(
            f"There is no readable video in {', '.join(map(str, folders or library.folders()))}."
        )
    counts = ", ".join(f"{len(paths):,} {what}" for what, paths in vars(report).items() if paths)
    print(f"Files: {counts or 'none'}.")
    print(f"Videos in the library: {len(durations):,}, lasting {clock(sum(durations.values()), 0)}.")
