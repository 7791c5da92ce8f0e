"""Marks and selects as a CSV sheet that another library can import, and that is a label sheet too."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.files import as_text, atomic
from momentfinder.base.moments import Query, Span
from momentfinder.datasets import mark_rows
from momentfinder.datasets.sheet_times import SheetTimes
from momentfinder.datasets.source import Source
from momentfinder.datasets.table import Row, find_tables, first_table
from momentfinder.library.marks.following import Identity
from momentfinder.library.marks.mark import ROUNDING, query_key

HEADER = (
    *("video", "query", "start", "end", "mark"),
    *("marked video", "marked id", "marked signature", "video duration", "marks version"),
    *("select said", "select shown"),
)


@dataclass(frozen=True)
class Entry:
    """A mark or a select on its way between libraries."""

    query: str
    span: Span | None  # None for the whole video
    kind: str  # right, wrong or select
    video: Path  # a bare name where no path is known to hold this footage
    video_id: str | None  # None in a sheet that a person wrote
    identity: Identity | None
    said: str | None = None
    shown: str | None = None


def write_sheet(target: Path, entries: Sequence[Entry]) -> None:
    with atomic(target) as draft, draft.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        csv.writer(file).writerows([HEADER, *_rows(entries)])


def read_sheet(source: Source) -> list[tuple[str, Entry]]:
    """Each entry with its place. In a plain label sheet, times are right and blanks are wrong throughout."""
    if source.records or not find_tables(source):
        raise MomentFinderError(
            f"{source.path} is not a sheet of marks. Write one with: momentfinder teach --export FILE"
        )
    table = first_table(source)
    rows = table.rows()
    times = SheetTimes(table, [row for _, row in rows])
    entries = source.parse(rows, lambda _, row: _entry(mark_rows.checked(row), times))
    return [(place, entry) for (place, _), entry in zip(rows, entries, strict=True) if entry]


def _rows(entries: Sequence[Entry]) -> Iterator[Sequence[object]]:
    """Only a row that is a true label names a `video`, so that no reader can take another for one."""
    spelling = {query_key(e.query): as_text(e.query) for e in entries if e.kind != mark_rows.SELECT}
    present = {(query_key(e.query), e.video_id) for e in entries if e.kind == mark_rows.RIGHT}
    for entry in entries:
        assert entry.span
        key, (start, end), identity = query_key(entry.query), entry.span, entry.identity
        label = str(entry.video) if entry.video.is_absolute() else ""
        signature = f"{identity.opening}-{identity.signature}" if identity and identity.signature else ""
        duration = round(identity.duration, 3) if identity else ""
        words = (as_text(each or "") for each in (entry.said, entry.shown))
        about = as_text(str(entry.video)), entry.video_id, signature, duration, mark_rows.VERSION, *words
        unit = "s" if end - start < 0.05 else ""  # or it would be refused as a fraction of a day
        times = [f"{round(time, 3)}{unit}" for time in entry.span]
        query = as_text(entry.query) if entry.kind == mark_rows.SELECT else spelling[key]
        yield label if entry.kind == mark_rows.RIGHT else "", query, *times, entry.kind, *about
        is_whole = identity and end - start >= identity.duration - ROUNDING
        if entry.kind == mark_rows.WRONG and label and is_whole and (key, entry.video_id) not in present:
            yield label, query, "", "", mark_rows.ABSENT, *about


def _entry(row: Row, times: SheetTimes) -> Entry | None:
    kind, windows = row.get("mark", ""), times.windows(row)
    video, video_id = row["video"] or row.get("marked video"), row.get("marked id", "").lower() or None
    if windows is None:
        raise ValueError("the sheet has no times. Head two columns start and end")
    if kind not in mark_rows.KINDS and (kind or not row["video"]):
        raise ValueError(f"the mark is {kind!r:.40}. Write right or wrong")
    if kind in ([mark_rows.ABSENT] if windows else [mark_rows.RIGHT, mark_rows.SELECT]):
        raise ValueError(f"the mark is {kind}, so it {'takes no' if windows else 'needs'} times")
    if kind == mark_rows.ABSENT and video_id:
        return None  # a label that repeats the wrong mark above it
    if not video:
        raise ValueError("the video is blank. Fill it in on every row, or delete the row")
    if video_id and not re.fullmatch("[0-9a-f]{32}", video_id):
        raise ValueError(f"the marked id {video_id!r:.40} is not one that `teach --export` wrote")
    opening, _, signature = row.get("marked signature", "").lower().partition("-")
    duration = times.duration(row)
    identity = Identity(duration, opening, signature or None) if video_id and duration else None
    span = windows[0] if windows else None
    if kind == mark_rows.SELECT:  # it need not have come from a search
        said, shown = (row.get(name) or None for name in ("select said", "select shown"))
        return Entry(row["query"], span, kind, Path(video), video_id, identity, said, shown)
    kind = mark_rows.RIGHT if windows and kind != mark_rows.WRONG else mark_rows.WRONG
    return Entry(Query(row["query"]).text, span, kind, Path(video), video_id, identity)
