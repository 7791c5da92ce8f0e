"""When each of the library's videos was recorded."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import Any

from momentfinder.base.errors import VideoError
from momentfinder.base.wall_clock import Dated
from momentfinder.library.store import FileRecord, Store
from momentfinder.video.dates import Tags, clock_from, read_tags
from momentfinder.video.names import day_in_name


class Dates:
    """The library keeps the tags. Names are read anew, so another time zone needs no `index`."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.preferred: Collection[FileRecord] = ()
        self._known: dict[FileRecord, Dated] = {}

    def keep_tags(self, files: Sequence[FileRecord]) -> None:
        if unread := _unread_tags(files, self._kept_tags(files)):
            with self.store.connected() as database:
                database.executemany(
                    "INSERT OR REPLACE INTO recordings (content, start, day) VALUES (?, ?, ?)",
                    [(each, start or "", day and day.isoformat()) for each, (start, day) in unread.items()],
                )

    def of_files(self, files: Sequence[FileRecord]) -> dict[FileRecord, Dated]:
        if new := [file for file in files if file not in self._known]:
            tags, durations = self._kept_tags(new), dict(self._rows("duration", "footage", new))
            tags |= _unread_tags(new, tags)
            for file in new:
                own, duration = tags.get(file.content, Tags()), durations.get(file.content, 0.0)
                clock = clock_from(file.path, own, duration, file.modified / 1e9)
                self._known[file] = Dated.of(
                    clock, day_in_name(file.path) or own.day, duration, file.modified / 1e9
                )
        return {file: self._known[file] for file in files}

    def of_videos(self, ids: Collection[str]) -> dict[str, Dated]:
        """By id. Of several copies one counts that has not lost its clock, and a `preferred` one first."""
        dates = self.of_files(self.store.files_of(ids))
        order = sorted(dates, key=lambda file: (not dates[file].clock, file not in self.preferred))
        return {file.content: dates[file] for file in reversed(order)}

    def _kept_tags(self, files: Iterable[FileRecord]) -> dict[str, Tags]:
        """By id. A `start` is empty if the tags have none, and None if they were not read for it."""
        rows = self._rows("start, day", "recordings", files)
        return {each: Tags(start, date.fromisoformat(day) if day else None) for each, start, day in rows}

    def _rows(self, columns: str, table: str, files: Iterable[FileRecord]) -> list[Any]:
        return self.store.rows(
            f"SELECT content, {columns} FROM {table} WHERE content IN (SELECT value FROM json_each(?))",
            json.dumps([file.content for file in files]),
        )


def _unread_tags(files: Iterable[FileRecord], kept: Mapping[str, Tags]) -> dict[str, Tags]:
    tags = {}
    for file in files:
        if kept.get(file.content, Tags()).start is None and file.is_unchanged():
            with suppress(VideoError):
                tags[file.content] = read_tags(file.path)
    return tags
