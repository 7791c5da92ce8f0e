"""What one alert remembers between runs: which files it has dealt with, and what it announced in them."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from momentfinder.base.files import stamp_of
from momentfinder.base.moments import Span
from momentfinder.library.rules import is_under
from momentfinder.library.store import FileRecord, Store

Stamp = tuple[bytes, int, int]  # a file's name, size and last change, which a move to another folder keeps


class Announced:
    def __init__(self, store: Store, alert: str) -> None:
        self._store, self._alert = store, alert

    def begin(self, folders: Sequence[Path], videos_in: Callable[[Sequence[Path]], Iterable[Path]]) -> None:
        """What is there when a folder is first watched is never announced."""
        rows = self._store.rows("SELECT folder FROM alert_folders WHERE alert = ?", self._alert)
        known = {Path(os.fsdecode(folder)) for [folder] in rows}
        if new := [folder for folder in folders if not is_under(folder, known)]:
            stamps = [stamp_at(path) for path in videos_in(new) if not is_under(path, known)]
            with self._store.writing() as database:
                database.executemany(
                    "INSERT OR IGNORE INTO alert_files (alert, name, size, modified) VALUES (?, ?, ?, ?)",
                    [(self._alert, *stamp) for stamp in stamps if stamp],
                )
                database.executemany(
                    "INSERT OR IGNORE INTO alert_folders (alert, folder) VALUES (?, ?)",
                    [(self._alert, os.fsencode(folder)) for folder in new],
                )

    def done(self) -> set[Stamp]:
        statement = "SELECT name, size, modified FROM alert_files WHERE alert = ? AND is_done"
        return set(self._store.rows(statement, self._alert))

    def spans_in(self, path: Path, video_id: str, opening: str | None) -> list[Span] | None:
        """None if it was never searched. A file that has grown is known by its name and its `opening`."""
        rows = self._store.rows(
            "SELECT spans FROM alert_files WHERE alert = ? AND name = ? AND (content = ? OR opening = ?)",
            *(self._alert, os.fsencode(path.name), video_id, opening),
        )
        spans = {(start, end) for [each] in rows for start, end in json.loads(each)}
        return sorted(spans) if rows else None

    def was_renamed(self, file: FileRecord) -> list[Span] | None:
        """Its spans, if it was dealt with under another name."""
        rows = self._store.rows(
            "SELECT spans FROM alert_files WHERE content = ? AND alert = ? AND modified = ? AND is_done",
            *(file.content, self._alert, file.modified),
        )
        return [(start, end) for start, end in json.loads(rows[0][0])] if rows else None

    def note(self, file: FileRecord, opening: str | None, spans: Sequence[Span], is_done: bool) -> None:
        with self._store.writing() as database:
            database.execute(
                "INSERT OR REPLACE INTO alert_files (alert, name, size, modified, content, opening, spans, "
                "is_done) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (self._alert, *stamp_in(file), file.content, opening, json.dumps(spans), is_done),
            )

    def forget_gone(self) -> None:
        """The files that have left the library."""
        with self._store.writing() as database:
            database.execute(
                "DELETE FROM alert_files WHERE alert = ? AND content NOT NULL "
                "AND content NOT IN (SELECT content FROM files)",
                [self._alert],
            )


def stamp_at(path: Path) -> Stamp | None:
    return (os.fsencode(path.name), *stamp[:2]) if (stamp := stamp_of(path)) else None


def stamp_in(file: FileRecord) -> Stamp:
    return os.fsencode(file.path.name), file.size, file.modified
