"""Taking marks and selects out of a library, whether it is sound or damaged."""

import os
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.files import check_output, file_of
from momentfinder.base.progress import note, warn
from momentfinder.datasets import mark_rows
from momentfinder.library import selects
from momentfinder.library.catalog import Catalog
from momentfinder.library.database import DamagedLibraryError
from momentfinder.library.inputs import Inputs
from momentfinder.library.marks.following import Following, Identity, identity_of, is_footage
from momentfinder.library.marks.history import History
from momentfinder.library.marks.mark import COLUMNS, Mark, in_force, query_key, storable
from momentfinder.library.marks.sheet import Entry, write_sheet
from momentfinder.library.selects import KeptSelect, Selects
from momentfinder.library.store import Store

Work = Mark | KeptSelect
Holdings = tuple[list[Work], dict[str, Identity], dict[str, float]]  # with durations, both by video id
Kept = TypeVar("Kept", Mark, KeptSelect)


def export_marks(store: Store, following: Following, target: Path, query: str | None, overwrite: bool) -> int:
    """The selects follow the marks, in their order. Returns the number of marks."""
    try:
        with store.reading():
            work: list[Work] = [*History(store, following).in_force(), *Selects(store, following).all()]
            identities, durations = following.identities(), store.durations()
        check_output(target, chain(Inputs(store.path.parent), (each.video for each in work)), overwrite)
    except DamagedLibraryError:
        _say_how_to_rebuild(store)
        work, identities, durations = _rescued(store)
        inputs = chain.from_iterable(Inputs(store.path.parent, each.video) for each in work)
        check_output(target, inputs, overwrite)
    if not (work := [each for each in work if query is None or query_key(each.query) == query_key(query)]):
        raise MomentFinderError("There is no mark to export. Make one with: momentfinder teach")
    videos = {
        video_id: _described(each, identities.get(video_id), durations.get(video_id))
        for video_id, each in {each.video_id: each for each in work}.items()
    }
    write_sheet(target, [_entry(each, videos[each.video_id]) for each in work])
    marks = [each for each in work if isinstance(each, Mark)]
    if gone := [mark.video for mark in marks if not videos[mark.video_id][0].is_absolute()]:
        warn(
            f"Marks whose video was changed, deleted or forgotten: {len(gone):,} (such as in {gone[0]}). "
            "They can be imported, but cannot be used as labels."
        )
    if len(work) > len(marks):
        note(f"Selects that were saved with the marks: {len(work) - len(marks):,}.")
    return len(marks)


def _entry(work: Work, video: tuple[Path, str, Identity | None]) -> Entry:
    if isinstance(work, Mark):
        return Entry(work.query, work.span, mark_rows.RIGHT if work.right else mark_rows.WRONG, *video)
    return Entry(work.query, work.span, mark_rows.SELECT, *video, work.said, work.shown)


def _described(
    work: Work, identity: Identity | None, duration: float | None
) -> tuple[Path, str, Identity | None]:
    """The video's path is given unless the library has let it go, or other content lies there now."""
    is_there = is_footage(work.video, work.video_id, identity)
    if duration and not (identity and identity.signature):
        identity = identity_of(work.video, duration) if is_there else Identity(duration, "", None)
    is_held = work.in_library and (is_there or not os.path.exists(file_of(work.video)))
    return work.video if is_held else Path(work.video.name), work.video_id, identity


def _say_how_to_rebuild(store: Store) -> None:
    """A plain `index FOLDER` in a new library would read what was kept out."""
    if commands := Catalog(store).rescued_rules().as_arguments():
        note("After you move the damaged library away, these commands rebuild it with the same exclusions:")
        settings = [] if store.rescued_reads_screen() else ["--set=screen_text=false"]
        for arguments in commands:
            note(f"  momentfinder index {shlex.join(arguments + settings * ('--forget' not in arguments))}")


def _rescued(store: Store) -> Holdings:
    marks, has_all = _salvaged(store, "marks", COLUMNS, Mark.from_row)
    kept, verdicts = (
        list[KeptSelect](),
        ["All its marks were read." if has_all else "Some marks may be lost."],
    )
    if ("selects",) in store.salvage("sqlite_master", "name")[0]:  # an earlier release's has no such table
        kept, has_all_kept = _salvaged(store, "selects", selects.COLUMNS, KeptSelect.from_row, "place")
        verdicts += (
            ["All its selects were read."] * bool(kept) if has_all_kept else ["Some selects may be lost."]
        )
    if not (marks or kept or has_all):
        raise MomentFinderError(f"{store.path} is too damaged for any mark to be read. Restore a backup.")
    warn(f"{store.path} is damaged. {' '.join(verdicts)}")
    rows, _ = store.salvage("identities", "content, duration, opening, signature")
    identities = {video_id: Identity(*rest) for video_id, *rest in rows}
    signatures = {video_id: each.signature for video_id, each in identities.items() if each.signature}
    rows, knows_files = store.salvage("files", "content")
    held = {video_id for (video_id,) in rows}

    def located(each: Work) -> Work:
        is_held = each.video_id in held if knows_files else os.path.exists(file_of(each.video))
        return replace(each, in_library=is_held)

    work = [
        *map(located, in_force([mark for mark in marks if query_key(mark.query)], signatures)),
        *map(located, kept),
    ]
    return work, identities, dict(store.salvage("footage", "content, duration")[0])


def _salvaged(
    store: Store, table: str, columns: str, from_row: Callable[[Sequence[Any]], Kept], order: str = "id"
) -> tuple[list[Kept], bool]:
    """What can still be read of a table, and whether that is all."""
    rows, is_whole = store.salvage(table, f"{order}, {columns}")
    found = []
    for place, *row in rows:
        with suppress(TypeError, ValueError, AttributeError):  # its cells may hold anything
            each = from_row(row)
            found.append((float(place), replace(each, query=storable(each.query))))
    return [each for _, each in sorted(found, key=lambda pair: pair[0])], is_whole
