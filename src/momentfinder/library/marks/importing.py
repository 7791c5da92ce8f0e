"""Bringing a sheet's marks and selects into a library."""

import math
import os
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from momentfinder.base.cache import content_key
from momentfinder.base.files import absolute, file_of
from momentfinder.base.progress import note
from momentfinder.datasets import mark_rows
from momentfinder.datasets.source import Source
from momentfinder.library.catalog import Catalog
from momentfinder.library.marks.following import Following, is_footage
from momentfinder.library.marks.history import History
from momentfinder.library.marks.mark import Mark, Signatures, checked_spans, storable, subject
from momentfinder.library.marks.sheet import Entry, read_sheet
from momentfinder.library.selects import KeptSelect, Selects
from momentfinder.library.sequels import is_in_series
from momentfinder.library.store import FileRecord, Store
from momentfinder.video.reader import Video


def import_marks(store: Store, following: Following, index: Callable[..., object], sheet: Path) -> list[Mark]:
    """All of them or, if a row is at fault, none. Those that the library has already are passed over."""
    source, files, history = Source(sheet), store.files(), History(store, following)
    rows = read_sheet(source)
    entries = source.parse(rows, lambda _, entry: _identified(entry, sheet.parent, files))
    if videos := _to_index(entries, store):
        index(*videos)
    durations = store.durations()
    work = source.parse(rows, lambda number, _: _work(entries[number], durations))
    marks = [each for each in work if isinstance(each, Mark)]
    with store.writing():
        following.record(
            {e.video_id: e.identity for e in entries if e.video_id and e.identity and e.identity.signature}
        )
        signatures = following.signatures()
        known = {_gist(mark, signatures) for mark in history.all()}
        new = {gist: mark for mark in marks if (gist := _gist(mark, signatures)) not in known}
        added = history.add(new.values())
        _add_selects(
            [each for each in work if isinstance(each, KeptSelect)], Selects(store, following), signatures
        )
    following.catch_up()
    return [mark for mark in history.in_force() if mark.id in added]


def _add_selects(given: Sequence[KeptSelect], selects: Selects, signatures: Signatures) -> None:
    """After those that the library has."""

    def gist(select: KeptSelect) -> tuple[object, ...]:
        return signatures.get(select.video_id, select.video_id), round(select.start, 3), round(select.end, 3)

    if given:
        known = set(map(gist, selects.all()))
        for select in (new := [each for each in given if gist(each) not in known]):
            selects.put(select)
        note(f"New selects: {len(new):,}.")


def _identified(entry: Entry, folder: Path, files: Sequence[FileRecord]) -> Entry:
    """A row without an id names a file, from the sheet's folder, or else one of the library's videos."""
    if entry.video_id:
        return entry
    if os.path.isfile(file_of(path := absolute(folder / entry.video.expanduser()))):
        return replace(entry, video=path, video_id=content_key(path))
    name = entry.video.name
    fits = [file for file in files if file.path.parts[-len(entry.video.parts) :] == entry.video.parts]
    fits = fits or [file for file in files if name == str(entry.video) == file.path.stem]
    if len({file.content for file in fits}) != 1:
        if fits:
            raise ValueError(f"{entry.video} names several videos of the library. Give its full path")
        raise ValueError(
            f"{entry.video} is neither a file nor in the library. "
            "Index it, give its full path, or delete the row"
        )
    return replace(entry, video=fits[0].path, video_id=fits[0].content)


def _to_index(entries: Sequence[Entry], store: Store) -> list[Path]:
    """The marked videos that are at hand and new to the library. What it keeps out stays out."""
    held, rules = store.durations(), Catalog(store).rules()
    wanted = {(e.video, e.video_id, e.identity) for e in entries if e.video_id not in held}
    return sorted(
        video
        for video, video_id, identity in wanted
        if video.is_absolute() and not rules.excluding(video) and is_footage(video, video_id or "", identity)
    )


def _work(entry: Entry, durations: dict[str, float]) -> Mark | KeptSelect:
    assert entry.video_id
    if entry.kind == mark_rows.SELECT and entry.span:
        [(span, _)] = checked_spans(entry.video, math.inf, [entry.span], [])
        texts = storable(entry.query), entry.said, entry.shown
        return KeptSelect(uuid.uuid4().hex, entry.video, entry.video_id, span[0], span[1], *texts)
    duration = durations.get(entry.video_id) or (entry.identity.duration if entry.identity else None)
    span = entry.span or (0.0, duration or Video(entry.video).scan().duration)
    reach = math.inf if entry.identity and is_in_series(entry.video) else 0  # its sequels may not be here
    [(span, _)] = checked_spans(entry.video, duration or math.inf, [span], [], reach=reach)
    return Mark(0, storable(entry.query), entry.video, entry.video_id, *span, entry.kind == mark_rows.RIGHT)


def _gist(mark: Mark, signatures: Signatures) -> tuple[object, ...]:
    """What is the same in a mark and in its row of a sheet."""
    return *subject(mark, signatures), round(mark.start, 3), round(mark.end, 3), mark.right
