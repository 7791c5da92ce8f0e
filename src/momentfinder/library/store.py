"""The library's SQLite file: which footage it knows, and where each is on disk."""

import io
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from momentfinder.cache import Arrays
from momentfinder.errors import MomentFinderError, cause_of
from momentfinder.library.migrations import APPLICATION_ID, MIGRATIONS, migrate

FILE_COLUMNS = "path, content, size, modified, mount"


@dataclass(frozen=True)
class FileRecord:
    path: Path
    content: str  # the digest of its bytes, and the footage's id
    size: int
    modified: int
    mount: Path  # of the drive that it was on

    def is_unchanged(self) -> bool:
        try:
            stat = self.path.stat()
        except OSError:
            return False
        return (stat.st_size, stat.st_mtime_ns) == (self.size, self.modified)


def library_folder() -> Path:
    chosen = os.environ.get("MOMENTFINDER_LIBRARY")
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("momentfinder")


class Store:
    """Every call is one transaction on a connection of its own, so threads and processes can share it."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "library.sqlite"

    def facts(self) -> dict[str, str]:
        return dict(self.rows("SELECT name, value FROM facts"))

    def settle_facts(self, facts: dict[str, str]) -> None:
        """Record those that are not recorded yet."""
        with self.connected() as database:
            database.executemany("INSERT OR IGNORE INTO facts (name, value) VALUES (?, ?)", facts.items())

    def durations(self) -> dict[str, float]:
        held = "content IN (SELECT content FROM files)"
        return dict(self.rows(f"SELECT content, duration FROM footage WHERE {held} ORDER BY content"))

    def files(self, content: str | None = None) -> list[FileRecord]:
        where, values = ("", ()) if content is None else ("WHERE content = ?", (content,))
        rows = self.rows(f"SELECT {FILE_COLUMNS} FROM files {where} ORDER BY path", *values)
        return [
            FileRecord(Path(os.fsdecode(path)), key, size, modified, Path(os.fsdecode(mount)))
            for path, key, size, modified, mount in rows
        ]

    def has(self, content: str) -> bool:
        return bool(self.rows("SELECT 1 FROM footage WHERE content = ?", content))

    def arrays(self, content: str) -> Arrays | None:
        for (blob,) in self.rows("SELECT arrays FROM footage WHERE content = ?", content):
            try:
                return dict(np.load(io.BytesIO(blob)))
            except Exception as error:  # damage surfaces as almost any exception
                raise self._damaged(error) from error
        return None

    def add(self, file: FileRecord, arrays: Arrays | None = None) -> None:
        """Record a file, with its footage unless that is there already."""
        with self.connected() as database:
            if arrays is not None:
                blob, contents = io.BytesIO(), dict[str, Any](arrays)
                np.savez(blob, **contents)
                row = file.content, float(arrays["edges"][-1]), blob.getbuffer()
                database.execute(
                    "INSERT OR IGNORE INTO footage (content, duration, arrays) VALUES (?, ?, ?)", row
                )
            place = os.fsencode(file.path), file.content, file.size, file.modified, os.fsencode(file.mount)
            database.execute(f"INSERT OR REPLACE INTO files ({FILE_COLUMNS}) VALUES (?, ?, ?, ?, ?)", place)

    def drop(self, files: list[FileRecord]) -> None:
        """Forget these files, and any footage that no file holds any more and no mark needs."""
        with self.connected() as database:
            database.executemany("DELETE FROM files WHERE path = ?", [(os.fsencode(f.path),) for f in files])
            needed = "SELECT content FROM files UNION SELECT content FROM marks"
            database.execute(f"DELETE FROM footage WHERE content NOT IN ({needed})")

    def rows(self, statement: str, *values: object) -> list[Any]:
        if not self.path.exists():
            return []
        with self.connected() as database:
            return database.execute(statement, values).fetchall()

    @contextmanager
    def connected(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=60)) as database:
                self._check_format(database)
                with database:
                    yield database
        except (OSError, sqlite3.OperationalError) as error:
            raise MomentFinderError(
                f"Cannot use the library {self.path}: {cause_of(error)}. "
                "Free some space, or set MOMENTFINDER_LIBRARY to another folder."
            ) from error
        except sqlite3.DatabaseError as error:
            raise self._damaged(error) from error

    def _check_format(self, database: sqlite3.Connection) -> None:
        owner, version, tables = database.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and owner != APPLICATION_ID:
            raise MomentFinderError(f"{self.path} is not a momentfinder library. Set MOMENTFINDER_LIBRARY.")
        if version > max(MIGRATIONS):
            raise MomentFinderError(f"{self.path} comes from a newer momentfinder. Upgrade to open it.")
        if version < max(MIGRATIONS):
            migrate(database)

    def _damaged(self, error: Exception) -> MomentFinderError:
        return MomentFinderError(
            f"The library {self.path} is damaged: {cause_of(error)}. Move it away, and run `index` again."
        )
