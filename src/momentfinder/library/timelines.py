"""A camera's files, end to end, as one video."""

import os
from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from momentfinder.base.cache import key_of
from momentfinder.base.moments import Part, Span
from momentfinder.library.store import FileRecord, Store
from momentfinder.signals.regions import Crops

ROUNDING = 1.0  # seconds by which two files may only seem to overlap
BRIEFEST_PART = 0.01
# A search reads whole timelines. So a long one is parted, before a file in which nothing moves if it can be.
USUAL_SECONDS, MOST_SECONDS = 3600, 3 * 3600


class Placed(NamedTuple):
    """One file of a timeline."""

    path: str  # a `Path` takes too long to make, for each minute of a month
    video_id: str
    duration: float
    offset: float  # where it starts

    @property
    def end(self) -> float:
        return self.offset + self.duration


@dataclass(frozen=True)
class Timeline:
    """It runs on the recorder's clock. Where two files overlap, the later one is shown."""

    files: tuple[Placed, ...]  # in the order of their starts, the first at 0

    @classmethod
    def of(cls, files: Sequence[Placed]) -> Self:
        return cls(tuple(file._replace(offset=file.offset - files[0].offset) for file in files))

    @cached_property
    def id(self) -> str:
        return key_of([(file.video_id, file.offset) for file in self.files])

    @cached_property
    def duration(self) -> float:
        return max(file.end for file in self.files)

    @cached_property
    def shown(self) -> list[tuple[Placed, float]]:
        """Each file that does not lie within an earlier one, and until when it is shown."""
        files: list[Placed] = []
        for file in self.files:
            files += [file] if not files or file.end > files[-1].end else []
        return list(zip(files, [*(file.offset for file in files[1:]), self.duration], strict=True))

    def parts(self, span: Span) -> list[Part]:
        """What to play for that span: at least one."""
        parts, first = list[Part](), self.file_at(span[0])
        for file, until in self.shown:
            if file is first or (parts and file.offset + BRIEFEST_PART < span[1]):
                last = file.end if file.end - until < ROUNDING else until
                start, end = max(span[0], file.offset), last if span[1] > until else min(span[1], last)
                own = start - file.offset, max(end, min(start + BRIEFEST_PART, last)) - file.offset
                parts.append(Part(Path(file.path), file.video_id, file.duration, own))
        return parts

    def file_at(self, time: float) -> Placed:
        """The one that is on show then or, in the second that was lost between two, comes next."""
        coming = (file for file, until in self.shown if time + BRIEFEST_PART < min(file.end, until))
        return next(coming, self.shown[-1][0])


def timelines_of(store: Store, files: Collection[FileRecord] | None = None) -> list[Timeline]:
    """Those of two files or more, of the library or among these files. Copied footage is in only one."""
    with store.reading():
        runs = _runs(store, None if files is None else {os.fsencode(file.path) for file in files})
        moving = set(store.tracks.numbers(Crops.name).values()) if runs else set()
    timelines, taken = [], set[str]()
    for run in sorted(runs, key=len, reverse=True):
        timelines += [Timeline.of(stretch) for stretch in _stretches(run, taken, moving) if stretch[1:]]
        taken.update(file.video_id for file in run)
    return timelines


def timeline_from(store: Store, video_id: str) -> Timeline | None:
    """That video and all that goes on from it, if anything does."""
    for run in sorted(_runs(store, None), key=len, reverse=True):
        for place, file in enumerate(run[:-1]):
            if file.video_id == video_id:
                return Timeline.of(run[place:])
    return None


def timeline_around(store: Store, file: FileRecord, seconds: float) -> tuple[Timeline, Placed] | None:
    """That file with so many seconds before it and any file just after it, and its own place among them."""
    rows = store.rows(
        """WITH RECURSIVE
        own AS (SELECT number, previous, shift FROM sequels WHERE path = ?1 AND content = ?2),
        earlier (number, previous, shift, start) AS (
            SELECT *, 0.0 FROM own UNION ALL
            SELECT s.number, s.previous, s.shift, e.start - e.shift
            FROM earlier AS e JOIN sequels AS s ON s.number = e.previous WHERE e.start > -?3)
        SELECT path, content, duration, earlier.start AS offset FROM earlier JOIN sequels USING (number)
        UNION ALL
        SELECT path, content, duration, s.shift FROM own JOIN sequels AS s ON s.previous = own.number
        ORDER BY offset""",
        *(os.fsencode(file.path), file.content, seconds),
    )
    if not rows:
        return None
    timeline = Timeline.of([Placed(os.fsdecode(path), *rest) for path, *rest in rows])
    return timeline, next(each for each in timeline.files if Path(each.path) == file.path)


def reach_of(store: Store, video_id: str, duration: float) -> float:
    """Where a span that starts in that video may end."""
    return timeline.duration if (timeline := timeline_from(store, video_id)) else duration


def parts_at_hand(store: Store, video_id: str, span: Span) -> list[Part]:
    """Of a span that starts in that video, up to the first file that is away."""
    duration = store.duration(video_id) or 0
    timeline = timeline_from(store, video_id) if span[1] > duration + BRIEFEST_PART else None
    end = min(span[1], timeline.duration if timeline else duration)
    if span[0] >= end:
        return []
    parts = []
    for part in (
        timeline.parts((span[0], end)) if timeline else [Part(Path(), video_id, duration, (span[0], end))]
    ):
        path, is_there = store.locate(part.video_id, part.video) or (part.video, False)
        if not is_there:
            break
        parts.append(part._replace(video=path))
    return parts


def _runs(store: Store, paths: Container[bytes] | None) -> list[list[Placed]]:
    """All the files that are linked to each other, in the order of their starts."""
    rows = store.rows(
        "SELECT number, previous, shift, path, content, duration FROM sequels "
        "WHERE previous NOT NULL OR number IN (SELECT previous FROM sequels) ORDER BY path"
    )
    files = {row[0]: row[1:] for row in rows if paths is None or row[3] in paths}
    following = defaultdict(list)
    for number, (previous, *_) in files.items():
        following[previous if previous in files else None].append(number)
    runs = []
    for first in following[None]:
        run, waiting = [], [(first, 0.0)]
        while waiting:
            number, offset = waiting.pop()
            *_, path, video_id, duration = files[number]
            run.append(Placed(os.fsdecode(path), video_id, duration, offset))
            waiting += [(later, offset + files[later][1]) for later in following.get(number, ())]
        runs.append(sorted(run, key=lambda file: file.offset))
    return runs


def _stretches(
    run: Sequence[Placed], taken: Container[str], moving: Container[str]
) -> Iterator[list[Placed]]:
    stretch: list[Placed] = []
    for file in run:
        longest = MOST_SECONDS if file.video_id in moving else USUAL_SECONDS
        if stretch and (file.video_id in taken or file.offset - stretch[0].offset >= longest):
            yield stretch
            stretch = []
        stretch += [] if file.video_id in taken else [file]
    yield stretch
