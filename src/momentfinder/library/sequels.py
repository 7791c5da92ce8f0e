"""Which of the library's files goes on from which: by their clocks or numbers, and by their pictures."""

import io
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from momentfinder.base.cache import Arrays
from momentfinder.base.errors import VideoError
from momentfinder.library.store import FileRecord, Store
from momentfinder.video.continuity import ALIKE, Reel, is_seamless, likeness
from momentfinder.video.dates import clock_of
from momentfinder.video.names import read_name
from momentfinder.video.reader import Video

SLACK = 2.0  # seconds between two files that are no gap: names are rounded, and some recorders lose one
KEPT_BACKGROUNDS = 4  # of each camera's latest files
COUNTER = re.compile(r"(?<=^G[HX])\d\d(?=\d{4}$)|\d{1,15}(?=\D*$)")  # a GoPro's chapter, or the last number


class Position(NamedTuple):
    """Where a file stands among those of its camera."""

    path: Path
    duration: float
    camera: bytes
    counter: int | None  # only where its name holds no time
    start: float | None  # in Unix time

    @classmethod
    def of(cls, path: Path, duration: float) -> Self:
        clock = None
        with suppress(VideoError, OSError):
            clock = clock_of(path, duration)
        return cls(path, duration, *_series(path), clock.start.timestamp() if clock else None)

    @property
    def end(self) -> float | None:
        return None if self.start is None else self.start + self.duration


class Link(NamedTuple):
    previous: int  # that file's row
    shift: float  # where this file starts, on that one's clock


def in_order(paths: Iterable[Path]) -> list[Path]:
    """Each camera's files one after another, as far as their names tell."""

    def place(path: Path) -> tuple[bytes, float]:
        (camera, counter), named = _series(path), read_name(path)
        return camera, named.time.timestamp() if named else counter or 0

    return sorted(paths, key=place)


def is_in_series(path: Path) -> bool:
    """Whether its name holds a time or a number."""
    return bool(read_name(path) or COUNTER.search(path.stem))


class Sequels:
    """Two files are compared once, when the second of them is taken in."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._links: dict[Path, Link | None] = {}  # of the files that are being encoded

    def background_for(self, path: Path, duration: float) -> Arrays | None:
        """What was learnt of the view by the end of the file that this one goes on from."""
        if link := self._links.setdefault(path, self._link(Position.of(path, duration))):
            rows = self._store.rows("SELECT background FROM sequels WHERE number = ?", link.previous)
            with suppress(Exception):  # there may be none, and damage surfaces as almost any exception
                return dict(np.load(io.BytesIO(rows[0][0])))
        return None

    def add(self, file: FileRecord, background: Arrays | None = None) -> None:
        if not (held := self._store.rows("SELECT duration FROM footage WHERE content = ?", file.content)):
            return  # it was forgotten meanwhile
        own, blob = Position.of(file.path, held[0][0]), io.BytesIO()
        link = self._links.pop(file.path) if file.path in self._links else self._link(own)
        if background and (own.counter, own.start) != (None, None):
            np.savez(blob, **dict[str, Any](background))
        with self._store.writing() as database:
            database.execute(  # of what the file held before
                "DELETE FROM sequels WHERE path = ?1 "
                "AND content NOT IN (SELECT content FROM files WHERE path = ?1)",
                [os.fsencode(own.path)],
            )
            database.execute(
                "INSERT OR REPLACE INTO sequels "
                "(path, duration, camera, counter, start, end, content, previous, shift, background) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    *(os.fsencode(own.path), *own[1:], own.end, file.content),
                    *(link or (None, None)),
                    blob.getvalue() or None,
                ),
            )
            database.execute(
                "UPDATE sequels SET background = NULL WHERE number IN (SELECT number FROM sequels "
                "WHERE camera = ? AND background NOT NULL ORDER BY number DESC LIMIT -1 OFFSET ?)",
                (own.camera, KEPT_BACKGROUNDS),
            )
        self._link_waiting(own)

    def catch_up(self, files: Iterable[FileRecord]) -> None:
        """Take in those that an earlier release indexed."""
        missing = set(
            self._store.rows("SELECT path, content FROM files EXCEPT SELECT path, content FROM sequels")
        )
        for file in files if missing else ():
            if (os.fsencode(file.path), file.content) in missing and file.is_unchanged():
                self.add(file)

    def _link_waiting(self, own: Position) -> None:
        """Files that were taken in before this one, from which they may go on."""
        is_unlinked = "NOT EXISTS (SELECT 1 FROM sequels AS s WHERE s.number = sequels.previous)"
        by_time = f"start > ? AND start <= ? + {SLACK} AND {is_unlinked}", own.start, own.end
        by_number = f"counter = ? + 1 AND {is_unlinked}", own.counter
        for number, later in (self._others(own, *by_time) | self._others(own, *by_number)).items():
            if link := self._link(later):
                with self._store.writing() as database:
                    database.execute(
                        "UPDATE sequels SET previous = ?, shift = ? WHERE number = ?", (*link, number)
                    )

    def _link(self, own: Position) -> Link | None:
        by_time = self._others(own, f"end >= ? - {SLACK} AND +start < ?", own.start, own.start)
        fits = []
        for number, earlier in (by_time | self._others(own, "counter = ? - 1", own.counter)).items():
            with suppress(VideoError):
                fits += [(fit[0], Link(number, fit[1])) for fit in [_fit(earlier, own)] if fit]
        return max(fits)[1] if fits else None

    def _others(self, own: Position, condition: str, *values: object) -> dict[int, Position]:
        rows = self._store.rows(
            "SELECT number, path, duration, camera, counter, start FROM sequels "
            f"WHERE camera = ? AND path != ? AND {condition}",
            *(own.camera, os.fsencode(own.path), *values),
        )
        return {number: Position(Path(os.fsdecode(path)), *rest) for number, path, *rest in rows}


def _fit(earlier: Position, later: Position) -> tuple[float, float] | None:
    """How well the later goes on from the earlier, and where in that it starts. None if it does not."""
    is_timed = earlier.start is not None and later.start not in (None, earlier.start)
    shift = (later.start or 0) - (earlier.start or 0) if is_timed else earlier.duration
    if not 0 < shift <= earlier.duration + SLACK:
        return None
    one, other = (Reel(Video(each.path, each.duration), each.duration) for each in (earlier, later))
    if one.video.size != other.video.size:
        return None
    if not is_timed:
        return (1, shift) if is_seamless(one, other) else None
    alike = likeness(one.sketches(shift)[0], other.sketches(0)[0])
    # Before a moving camera, the second that was lost between two files changes the picture.
    may_differ = alike < ALIKE and shift >= earlier.duration - SLACK
    is_one_camera = alike >= ALIKE or (may_differ and not (one.is_steady() and other.is_steady()))
    return (alike, shift) if is_one_camera else None


def _series(path: Path) -> tuple[bytes, int | None]:
    """What the paths of one camera's files share, and this one's number if its name holds no time."""
    if named := read_name(path):
        return os.fsencode(named.camera), None
    if counter := COUNTER.search(path.stem):
        name = f"{path.name[: counter.start()]}*{path.name[counter.end() :]}"
        return os.fsencode(path.with_name(name)), int(counter[0])
    return os.fsencode(path), None
