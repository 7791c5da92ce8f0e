"""The library's files by folder and by day, for a page that asks every few seconds.

All that takes a pass over the files is kept until they change. Only the files that are shown are looked for
on disk. Paths stay text, since a `Path` takes too long to make for each minute of a month.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date
from functools import cache, cached_property, lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple, Self

from momentfinder.base.period import Period
from momentfinder.base.wall_clock import Dated
from momentfinder.library.catalog import Catalog
from momentfinder.library.dates import Dates
from momentfinder.library.drives import Drives
from momentfinder.library.folders import Folder, named_folders
from momentfinder.library.listing import State, why_away
from momentfinder.library.store import FileRecord, Store
from momentfinder.signals.speech import Heard


class File(NamedTuple):
    path: str
    video_id: str
    modified: int


class Described(NamedTuple):
    video_id: str
    name: str
    folder: Folder
    has_namesake: bool  # another video's file has that name
    dated: Dated
    state: State  # new subtitles are not looked for

    @property
    def available(self) -> bool:
        return self.state not in ("changed", "missing", "unplugged")


class Contents:
    """As they were at one instant."""

    def __init__(self, store: Store, rows: Sequence[Any] = (), named: Sequence[Path] = ()) -> None:
        self._store, self._rows, self._named = store, rows, named
        self._files = [File(os.fsdecode(path), *rest) for path, *rest in rows]
        self._dates: dict[File, Dated] = {}
        self._dating, self._days = Lock(), lru_cache(4)(self._by_day)

    def updated(self) -> Self:
        """As they are now. The files that were there before are not dated again."""
        rows = self._store.rows("SELECT path, content, modified FROM files")
        named = Catalog(self._store).rules().named
        if (rows, named) == (self._rows, self._named):
            return self
        now = type(self)(self._store, rows, named)
        now._dates = {file: self._dates[file] for file in now._files if file in self._dates}
        return now

    @cached_property
    def folders(self) -> dict[str, Folder]:
        """By path, in order."""
        return named_folders([file.path for file in self._files], self._named)

    def days(self, place: Folder | str | None, period: Period) -> dict[date, list[tuple[File, Dated]]]:
        """The files of a folder, or with a video's id, that have footage in the period. Latest day first."""
        with self._dating:  # the first call takes long, and the next has nothing to gain by joining in
            return self._days(place, period)

    def videos(self, ids: Collection[str]) -> list[Described]:
        """One file of each that the library holds, and one that is at hand if any is."""
        copies = self.described([file for file in self._files if file.video_id in ids])
        return list({each.video_id: each for each in sorted(copies, key=lambda e: e.available)}.values())

    def described(self, files: Sequence[File]) -> list[Described]:
        rules, drives = Catalog(self._store).rules(), cache(lambda: Drives(self._store.files()))
        heard = cache(lambda: self._store.tracks.named(Heard.name))

        def state(file: FileRecord) -> State:
            # A file whose date alone has changed can still be played.
            if not file.is_unchanged() and self._store.locate(file.content, file.path) != (file.path, True):
                return why_away(file, drives)
            return (
                "not transcribed" if rules.whisper(file.path) and file.content not in heard() else "current"
            )

        with self._store.kept_open():
            records, dates = self._records(files), self._dated(files)
            return [
                Described(
                    file.video_id, name, self.folders[folder], name in self._namesakes, dated, state(record)
                )
                for file in files
                if (record := records.get(file)) and (dated := dates.get(file))
                for folder, name in [os.path.split(file.path)]
            ]

    def _by_day(self, place: Folder | str | None, period: Period) -> dict[date, list[tuple[File, Dated]]]:
        if isinstance(place, Folder):
            inside = os.path.join(place.path, "")
            files = [file for file in self._files if file.path.startswith(inside)]
        else:
            files = [file for file in self._files if place in (None, file.video_id)]
        days = defaultdict(list)
        for file, dated in self._dated(files).items():
            if not period or period.windows(dated):
                days[dated.day].append((file, dated))
        return {day: sorted(days[day], key=_order) for day in sorted(days, reverse=True)}

    def _dated(self, files: Sequence[File]) -> dict[File, Dated]:
        if new := self._records([file for file in files if file not in self._dates]):
            dates = Dates(self._store).of_files(list(new.values()))
            self._dates.update({file: dates[record] for file, record in new.items()})
        return {file: self._dates[file] for file in files if file in self._dates}

    def _records(self, files: Sequence[File]) -> dict[File, FileRecord]:
        """Of those that the library still holds."""
        records = self._store.files_of({file.video_id for file in files}) if files else []
        return {File(os.fspath(each.path), each.content, each.modified): each for each in records}

    @cached_property
    def _namesakes(self) -> set[str]:
        ids = defaultdict(set)
        for file in self._files:
            ids[os.path.basename(file.path)].add(file.video_id)
        return {name for name in ids if len(ids[name]) > 1}


def _order(listed: tuple[File, Dated]) -> tuple[bool, str]:
    """By the time of day. Those without one follow by name, with 9 before 10."""
    file, dated = listed
    time = dated.clock.start.time().isoformat() if dated.clock else ""
    return not time, time + re.sub(r"\d+", lambda number: number[0].zfill(12), file.path.casefold())
