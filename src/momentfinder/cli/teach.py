"""`momentfinder teach`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.progress import note, printable
from momentfinder.cli import options

if TYPE_CHECKING:
    from momentfinder.base.moments import Span
    from momentfinder.library.marks import Mark

SPAN = "START-END"


def teach(
    query: Annotated[str | None, Argument(metavar="QUERY", help="The sentence that you search for.")] = None,
    video: Annotated[
        Path | None,
        Argument(
            metavar="VIDEO", help="The video to mark. It is added to the library if needed.", readable=False
        ),
    ] = None,
    right: Annotated[
        list[str] | None, Option(metavar=SPAN, help="A span where the event happens. Repeatable.")
    ] = None,
    wrong: Annotated[
        list[str] | None, Option(metavar=SPAN, help="A span where it does not happen. Repeatable.")
    ] = None,
    listing: Annotated[bool, Option("--list", help="List all marks, or those of QUERY.")] = False,
    undo: Annotated[
        bool, Option("--undo", help="Undo the latest mark, or the latest mark of QUERY.")
    ] = False,
    forget: Annotated[str | None, Option(metavar="QUERY", help="Remove all marks of this query.")] = None,
    export: Annotated[
        Path | None,
        Option(metavar="FILE", help="Save the marks and selects as CSV, which is also a label file."),
    ] = None,
    sheet: Annotated[
        Path | None,
        Option("--import", metavar="FILE", help="Add a sheet's marks and selects.", readable=False),
    ] = None,
    as_json: options.AsJson = False,
    overwrite: options.Overwrite = False,
    device: options.Device = "auto",
) -> None:
    """Correct the answers to a query by marking moments as right or wrong.

    Example: momentfinder teach "a person enters" room.mp4 --right 6-8 --wrong 30-35

    `find`, `search`, `alert` and `serve` use the marks from then on.
    """
    from momentfinder.library.library import Library

    if (
        sum([bool(video or right or wrong), listing, undo, forget is not None, bool(export), bool(sheet)])
        != 1
    ):
        raise MomentFinderError(
            "Give QUERY VIDEO with --right or --wrong, "
            "or else one of --list, --undo, --forget, --export and --import."
        )
    library = Library(device=device)
    if listing:
        _show(library.marks.of(query, copies=False), as_json)
    elif undo:
        if not (mark := library.marks.undo(query)):
            raise MomentFinderError("There is no mark to undo.")
        note("Undid this mark:")
        _show([mark], as_json)
    elif forget is not None:
        if not (marks := library.marks.forget(forget)):
            raise MomentFinderError(f'"{forget}" has no marks. See them all with: momentfinder teach --list')
        note("Removed these marks:")
        _show(marks, as_json)
    elif export:
        count = library.marks.export(export, query, overwrite=overwrite)
        note(f"Wrote {export}. Marks: {count:,}.")
    elif sheet:
        if query is not None:
            raise MomentFinderError("--import takes no query: it adds all of the sheet's marks.")
        _report(library.marks.import_(sheet), as_json)
    elif query is None or video is None:
        raise MomentFinderError('Name the query and the video: teach "a dog jumps" park.mp4 --right 12-15')
    else:
        library.teach(query, video, right=_spans("--right", right), wrong=_spans("--wrong", wrong))
        _show(library.marks.of(query, copies=False), as_json)


def _spans(flag: str, given: list[str] | None) -> "list[Span]":
    from momentfinder.datasets.times import parse_span

    spans = []
    for text in given or ():
        try:
            spans.append(parse_span(text))
        except ValueError as error:
            raise MomentFinderError(
                f"{flag} {text} is not a time span. Write 83.5-90 or 1:23.5-1:30."
            ) from error
    return spans


def _report(imported: "list[Mark]", as_json: bool) -> None:
    note(f"New marks: {len(imported):,}.")
    if imported:
        _show(imported, as_json)
    if not all(mark.in_library for mark in imported):
        note("A mark takes effect once its video is in the library: momentfinder index FOLDER")


def _show(marks: "list[Mark]", as_json: bool) -> None:
    from momentfinder.base.moments import clock
    from momentfinder.cli.tables import aligned

    if not marks:
        note("There are no marks.")
    elif as_json:
        print("\n".join(json.dumps(vars(mark), default=str) for mark in marks))
    else:
        rows = [
            ["right" if mark.right else "wrong", *map(clock, mark.span), f'"{mark.query}"', _video_of(mark)]
            for mark in marks
        ]
        print(printable("\n".join(aligned([["mark", "start", "end", "query", "video"], *rows]))))


def _video_of(mark: "Mark") -> str:
    return str(mark.video) if mark.in_library else f"{mark.video} (not in the library)"
