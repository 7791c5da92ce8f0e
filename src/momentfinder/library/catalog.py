"""What the library knows besides footage: the rules of what it reads, and when each video was recorded."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

from momentfinder.base.errors import VideoError
from momentfinder.library.rules import Rule, Rules
from momentfinder.library.store import FileRecord, Store
from momentfinder.video.dates import read_tags


class Catalog:
    def __init__(self, store: Store) -> None:
        self._store, self.files = store, store.files
        self._latest: tuple[list[Any], Rules] = [], Rules({})

    def rules(self) -> Rules:
        """As they stand now, since another process may have changed them."""
        rows = self._store.rows("SELECT path, state, exclude, whisper FROM folders")
        if rows != self._latest[0]:
            self._latest = rows, _rules_of(rows)
        return self._latest[1]

    def rescued_rules(self) -> Rules:
        """What can still be read of them in a damaged file."""
        rows, _ = self._store.salvage("folders", "*")  # an earlier release's has no state
        with suppress(TypeError, ValueError):  # its cells may hold anything
            return _rules_of((path, *(state or ["named"]), out, name) for path, out, name, *state in rows)
        return Rules({})

    def change(self, edit: Callable[[Rules], Rules]) -> None:
        if edit(rules := self.rules()).of == rules.of:
            return
        with self._store.writing() as database:
            rules = edit(self.rules())
            database.execute("DELETE FROM folders")
            database.executemany(
                "INSERT INTO folders (path, state, exclude, whisper) VALUES (?, ?, ?, ?)",
                [
                    (os.fsencode(path), r.state, json.dumps(r.patterns), r.whisper)
                    for path, r in rules.of.items()
                ],
            )

    def read_dates(self, files: Iterable[FileRecord]) -> None:
        if dates := self._unread_dates(files):
            with self._store.connected() as database:
                database.executemany(
                    "INSERT OR IGNORE INTO recordings (content, day) VALUES (?, ?)", dates.items()
                )

    def recorded(self, files: Sequence[FileRecord]) -> dict[str, date]:
        """By video id, where the file says so."""
        days = dict(self._store.rows("SELECT content, day FROM recordings")) | self._unread_dates(files)
        return {content: date.fromisoformat(day) for content, day in days.items() if day}

    def days(self, files: Sequence[FileRecord]) -> dict[FileRecord, date]:
        """When each was recorded, or failing that when its file was last changed."""
        recorded = self.recorded(files)
        return {
            file: recorded.get(file.content) or date.fromtimestamp(max(file.modified, 0) / 1e9)
            for file in files
        }

    def _unread_dates(self, files: Iterable[FileRecord]) -> dict[str, str | None]:
        read, days = {content for (content,) in self._store.rows("SELECT content FROM recordings")}, {}
        for file in files:
            if file.content not in read and file.is_unchanged():
                with suppress(VideoError):
                    day = read_tags(file.path).day
                    days[file.content] = day.isoformat() if day else None
        return days


def _rules_of(rows: Iterable[Any]) -> Rules:
    return Rules(
        {
            Path(os.fsdecode(path)): Rule(state, tuple(json.loads(patterns)), whisper)
            for path, state, patterns, whisper in rows
        }
    )
