"""The table of tracks: for each video and name, arrays under the fingerprint of what made them."""

import io
import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from momentfinder.base.cache import Arrays, holds_nan
from momentfinder.library.database import Database
from momentfinder.signals.tracks import has_content
from momentfinder.text.words import add_texts


class Stored(NamedTuple):
    number: int
    fingerprint: str
    has_content: bool  # false for a video that was read and held nothing of the kind
    edition: str


class Tracks:
    def __init__(self, database: Database) -> None:
        self._database = database

    def named(self, name: str) -> dict[str, Stored]:
        """By video id."""
        rows = self._database.rows(
            "SELECT content, number, fingerprint, has_content, edition FROM tracks WHERE name = ?", name
        )
        return {content: Stored(*row) for content, *row in rows}

    def numbers(self, name: str, ids: Collection[str] | None = None) -> dict[int, str]:
        """The video id of each track that has content."""
        statement = "SELECT number, content FROM tracks WHERE name = ? AND has_content = 1"
        if ids is None:
            return dict(self._database.rows(statement, name))
        among = "AND content IN (SELECT value FROM json_each(?))"
        return dict(self._database.rows(f"{statement} {among}", name, json.dumps(list(ids))))

    def arrays(self, numbers: Collection[int]) -> Iterator[tuple[int, Arrays]]:
        """Those that are there and whole, as the zip format's checksums tell."""
        if not numbers:
            return
        with self._database.connected() as database:
            for number in numbers:
                try:
                    [[blob]] = database.execute("SELECT arrays FROM tracks WHERE number = ?", [number])
                    arrays = dict(np.load(io.BytesIO(blob)))
                except (sqlite3.OperationalError, MemoryError):
                    raise
                except Exception:  # damage surfaces as almost any exception
                    continue
                if not holds_nan(arrays):
                    yield number, arrays

    def put(
        self, video_id: str, name: str, fingerprint: str, arrays: Arrays, texts: Sequence[str] = ()
    ) -> None:
        """In place of any of that name. A video that was forgotten meanwhile gets none."""
        blob = io.BytesIO()
        np.savez(blob, **dict[str, Any](arrays))
        with self._database.writing() as database:
            database.execute("DELETE FROM tracks WHERE content = ? AND name = ?", (video_id, name))
            added = database.execute(
                "INSERT INTO tracks (content, name, fingerprint, has_content, arrays) "
                "SELECT content, ?, ?, ?, ? FROM footage WHERE content = ?",
                (name, fingerprint, has_content(arrays), blob.getbuffer(), video_id),
            )
            if added.rowcount:
                add_texts(database, added.lastrowid or 0, texts)

    def complete(self, number: int, edition: str, arrays: Arrays, texts: Sequence[str]) -> None:
        """Unless the track was replaced or dropped meanwhile."""
        with self._database.writing() as database:
            owner = "SELECT content, name, fingerprint FROM tracks WHERE number = ?"
            for video_id, name, fingerprint in database.execute(owner, [number]).fetchall():
                self.put(video_id, name, fingerprint, arrays, texts)
                statement = "UPDATE tracks SET edition = ? WHERE content = ? AND name = ?"
                database.execute(statement, (edition, video_id, name))

    def erase_dropped_words(self) -> None:
        """Marks keep a dropped video's tracks, and the full-text index keeps words until it is rewritten."""
        with self._database.writing() as database:
            database.execute(
                "DELETE FROM tracks WHERE content NOT IN (SELECT content FROM files) AND EXISTS "
                "(SELECT 1 FROM passages WHERE rowid >= number << 32 AND rowid < (number + 1) << 32)"
            )
            database.execute("INSERT INTO passages (passages) VALUES ('optimize')")

    def drop(self, numbers: Iterable[int]) -> None:
        if rows := [(number,) for number in numbers]:
            with self._database.writing() as database:
                database.executemany("DELETE FROM tracks WHERE number = ?", rows)
