"""The library's SQLite file: which footage it knows, and where each is on disk."""

import json
import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from momentfinder.base.cache import Arrays, content_key, key_of
from momentfinder.base.files import file_of
from momentfinder.base.private import own_folder
from momentfinder.library.database import Database
from momentfinder.library.tracks import Tracks
from momentfinder.signals.pictures import Frames
from momentfinder.signals.screen import ScreenText

FILE_COLUMNS = "path, content, size, modified, mount, drive"


@dataclass(frozen=True)
class FileRecord:
    path: Path
    content: str  # the digest of its bytes, and the footage's id
    size: int
    modified: int
    mount: Path  # of the drive that it was on
    drive: str = ""  # which of those that were mounted there

    def is_unchanged(self) -> bool:
        try:
            stat = file_of(self.path).stat()
        except OSError:
            return False
        return (stat.st_size, stat.st_mtime_ns) == (self.size, self.modified)


def usual_folder() -> Path:
    return platformdirs.user_data_path("momentfinder")


def library_folder() -> Path:
    return own_folder("MOMENTFINDER_LIBRARY", usual_folder())


class Store(Database):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "library.sqlite")
        self.tracks = Tracks(self)

    def facts(self) -> dict[str, str]:
        """About its encoder."""
        return dict(self.rows("SELECT name, value FROM facts WHERE name != 'screen_text'"))

    def reads_screen(self) -> bool:
        return not self.rows("SELECT 1 FROM facts WHERE name = 'screen_text' AND value = 'false'")

    def rescued_reads_screen(self) -> bool:
        """In a damaged file. False if the choice may be lost, so that no private text is stored by chance."""
        facts, is_whole = self.salvage("facts", "name, value")
        return bool(dict(facts).get("screen_text", json.dumps(is_whole)) == "true")

    def choose_screen_text(self, is_read: bool) -> None:
        """From now on. Turning it off removes the text that was read."""
        with self.writing() as database:
            database.execute("INSERT OR REPLACE INTO facts VALUES ('screen_text', ?)", [json.dumps(is_read)])
            if not is_read:
                database.execute("DELETE FROM tracks WHERE name = ?", [ScreenText.name])
                self.tracks.erase_dropped_words()

    def settle_facts(self, facts: dict[str, str]) -> None:
        """Record those that are not recorded yet."""
        with self.writing() as database:
            database.executemany("INSERT OR IGNORE INTO facts (name, value) VALUES (?, ?)", facts.items())

    def durations(self) -> dict[str, float]:
        held = "WHERE content IN (SELECT content FROM files)"
        return dict(self.rows(f"SELECT content, duration FROM footage {held} ORDER BY content"))

    def duration(self, content: str) -> float | None:
        rows = self.rows("SELECT duration FROM footage JOIN files USING (content) WHERE content = ?", content)
        return float(rows[0][0]) if rows else None

    def files(self, content: str | None = None) -> list[FileRecord]:
        return self._files("") if content is None else self._files("WHERE content = ?", content)

    def files_at(self, path: Path) -> list[FileRecord]:
        return self._files("WHERE path = ?", os.fsencode(path))

    def files_of(self, ids: Collection[str]) -> list[FileRecord]:
        return self._files("WHERE content IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))

    def _files(self, where: str, *values: str | bytes) -> list[FileRecord]:
        rows = self.rows(f"SELECT {FILE_COLUMNS} FROM files {where} ORDER BY path", *values)
        return [
            FileRecord(Path(os.fsdecode(path)), key, size, modified, Path(os.fsdecode(mount)), drive)
            for path, key, size, modified, mount, drive in rows
        ]

    def locate(self, content: str, preferred: Path | None = None) -> tuple[Path, bool] | None:
        """A file that holds it, and whether that is there now as it was indexed."""
        files = sorted(self.files(content), key=lambda file: file.path != preferred)
        for file in files:
            if file.is_unchanged() or (
                os.path.isfile(file_of(file.path)) and content_key(file.path) == content
            ):
                return file.path, True
        return (files[0].path, False) if files else None

    def has(self, content: str) -> bool:
        return self.arrays(content) is not None

    def arrays(self, content: str, track: str = Frames.name) -> Arrays | None:
        """Of that track, if it is there and whole."""
        with self.reading():
            found = dict(self.tracks.arrays(self.tracks.numbers(track, [content])))
        return next(iter(found.values()), None)

    def add(self, file: FileRecord, arrays: Arrays | None = None) -> None:
        """Record a file in place of the one at its path on its drive, and its footage if that is given."""
        with self.writing() as database:
            if arrays is not None:
                duration, facts = float(arrays["edges"][-1]), self.facts()
                database.execute(
                    "INSERT INTO footage (content, duration) VALUES (?, ?) "
                    "ON CONFLICT (content) DO UPDATE SET duration = excluded.duration",
                    (file.content, duration),
                )
                self.tracks.put(file.content, Frames.name, key_of(facts["weights"], facts["runtime"]), arrays)
            place = os.fsencode(file.path), file.content, file.size, file.modified, os.fsencode(file.mount)
            database.execute(
                f"INSERT OR REPLACE INTO files ({FILE_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)",
                (*place, file.drive),
            )

    def drop(self, files: list[FileRecord]) -> None:
        """Forget these files, and any footage that no file holds any more and no mark or select needs."""
        with self.writing() as database:
            rows = [(os.fsencode(file.path), file.content) for file in files]
            database.executemany("DELETE FROM files WHERE path = ? AND content = ?", rows)
            database.executemany("DELETE FROM sequels WHERE path = ? AND content = ?", rows)
            needed = " UNION ".join(f"SELECT content FROM {table}" for table in ("files", "marks", "selects"))
            database.execute(f"DELETE FROM footage WHERE content NOT IN ({needed})")
