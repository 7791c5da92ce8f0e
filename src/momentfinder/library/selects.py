"""Selects: the moments that a user has kept for an edit, in the edit's order."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from momentfinder.base.moments import Span
from momentfinder.library.store import Store

if TYPE_CHECKING:
    from momentfinder.library.marks.following import Following

COLUMNS = "id, path, content, start, end, query, said, shown"


@dataclass(frozen=True)
class KeptSelect:
    id: str  # given by whoever made it
    video: Path  # where it was last seen
    video_id: str
    start: float
    end: float
    query: str = ""  # that found it
    said: str | None = None
    shown: str | None = None
    in_library: bool = True  # false once its video was deleted, forgotten or replaced by other content

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> Self:
        name, path, video_id, start, end, *texts = row
        return cls(name, Path(os.fsdecode(path)), video_id, float(start), float(end), *texts)

    @property
    def span(self) -> Span:
        return self.start, self.end


class Selects:
    """A change names one select, so two people who work at once keep each other's.

    Changing one that is gone does nothing.
    """

    def __init__(self, store: Store, following: "Following") -> None:
        self._store, self._following = store, following

    def all(self) -> list[KeptSelect]:
        """Each with the file that holds its footage now, if the library has one."""
        with self._store.reading():
            rows = self._store.rows(f"SELECT {COLUMNS} FROM selects ORDER BY place")
            selects = list(map(KeptSelect.from_row, rows))
            homes = self._following.homes({each.video_id for each in selects}, self._following.signatures())
        return [
            replace(each, video=files[0].path, video_id=files[0].content)
            if (files := homes[each.video_id])
            else replace(each, in_library=False)
            for each in selects
        ]

    def put(self, select: KeptSelect, before: str | None = None) -> None:
        """Add it before that select, or else at the end. One with its id is left as it is."""
        with self._store.writing() as database:
            path = next((file.path for file in self._store.files(select.video_id)), select.video)
            row = (
                select.id,
                os.fsencode(path),
                select.video_id,
                *select.span,
                select.query,
                select.said,
                select.shown,
            )
            insert = f"INSERT OR IGNORE INTO selects ({COLUMNS}, place) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)"
            if database.execute(insert, row).rowcount:
                self.move(select.id, before)

    def move(self, select_id: str, before: str | None) -> None:
        """Put it before that select, or else at the end."""
        with self._store.writing() as database:
            [place] = database.execute(
                "SELECT coalesce((SELECT place FROM selects WHERE id = ?), max(place) + 1) FROM selects",
                [before],
            ).fetchone()
            database.execute("UPDATE selects SET place = place + 1 WHERE place >= ?", [place])
            database.execute("UPDATE selects SET place = ? WHERE id = ?", [place, select_id])

    def trim(self, select_id: str, span: Span) -> None:
        with self._store.writing() as database:
            database.execute("UPDATE selects SET start = ?, end = ? WHERE id = ?", [*span, select_id])

    def remove(self, select_id: str) -> None:
        with self._store.writing() as database:
            database.execute("DELETE FROM selects WHERE id = ?", [select_id])
