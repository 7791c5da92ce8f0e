"""Making, listing and taking back a library's marks."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from momentfinder.base.cache import content_key
from momentfinder.base.errors import MomentFinderError, VideoError
from momentfinder.base.files import absolute
from momentfinder.base.moments import Query, Span
from momentfinder.library.indexing import IndexReport
from momentfinder.library.marks.exporting import export_marks
from momentfinder.library.marks.following import Following
from momentfinder.library.marks.history import History
from momentfinder.library.marks.importing import import_marks
from momentfinder.library.marks.mark import Mark, checked_spans, on_same_moment, storable, subject
from momentfinder.library.store import Store
from momentfinder.library.timelines import reach_of
from momentfinder.video.reader import Video

SAME_TIME = 0.01  # seconds; answers round their times


class Marks:
    """A library's marks. One that is made on the same moment as an earlier one replaces it, until undone.

    Each change reads and writes in one transaction, so changes that arrive together all take effect.
    """

    def __init__(self, store: Store, index: Callable[..., IndexReport], following: Following) -> None:
        self._store, self._index, self._following = store, index, following
        self._history = History(store, self._following)

    def of(self, query: str | None = None, *, copies: bool = True) -> list[Mark]:
        """Those in force for this query, or for all, oldest first.

        With `copies`, a mark is given again for each re-tagged copy of its video that the library holds.
        """
        return self._history.in_force(query, copies)

    def id_of(self, video: str | os.PathLike[str]) -> str:
        """The `video_id` that this file's marks have, even if it was re-tagged and not indexed since."""
        return self._following.id_of(absolute(video))

    def teach(
        self, query: str, video: str | os.PathLike[str], right: Sequence[Span], wrong: Sequence[Span]
    ) -> list[Mark]:
        """Mark spans of a file, which is indexed first if it is new."""
        path = absolute(video)
        Query(query)
        # Refuse bad input before the video is encoded. A file's header may understate its length a little.
        duration = Video(path).rough_duration or math.inf
        checked_spans(path, duration, right, wrong, 5, reach_of(self._store, content_key(path), duration))
        if refusal := self._index(path).unreadable.get(path):
            raise VideoError(refusal)
        marks = self.add(query, content_key(path), right, wrong)
        self._following.catch_up()
        return marks

    def add(
        self, query: str, video_id: str, right: Iterable[Span] = (), wrong: Iterable[Span] = ()
    ) -> list[Mark]:
        """Mark spans of an indexed video: all of them or, if one is at fault, none."""
        marks = self._record(query, video_id, right, wrong)
        self._following.sign_marked()  # it reads the whole file, so other writers must not wait for it
        return marks

    def put(self, mark: Mark) -> None:
        """Add one mark, without reading its video. That may have left the library since it was marked."""
        with self._store.writing():
            if self._store.files(mark.video_id):
                spans = ([mark.span], []) if mark.right else ([], [mark.span])
                self._record(mark.query, mark.video_id, *spans)
            else:
                self._history.add([replace(mark, query=storable(Query(mark.query).text))])

    def _record(self, query: str, video_id: str, right: Iterable[Span], wrong: Iterable[Span]) -> list[Mark]:
        text = storable(Query(query).text)
        with self._store.writing():
            if (duration := self._store.durations().get(video_id)) is None:
                raise MomentFinderError(f"No video of the library has the id {video_id}.")
            path = self._store.files(video_id)[0].path
            spans = checked_spans(
                path, duration, right, wrong, reach=reach_of(self._store, video_id, duration)
            )
            added = self._history.add([Mark(0, text, path, video_id, *span, kind) for span, kind in spans])
            return [mark for mark in self.of(query) if mark.id in added and mark.video_id == video_id]

    def undo(self, query: str | None = None) -> Mark | None:
        """Take back the latest mark. Whatever it replaced is in force again."""
        with self._store.writing():
            latest = self.of(query, copies=False)[-1:]
            self._history.delete(latest)
        return latest[0] if latest else None

    def remove(self, mark_id: int) -> Mark | None:
        """Take a mark away, with those that it replaced."""
        with self._store.writing():
            if mark := next((mark for mark in self.of(copies=False) if mark.id == mark_id), None):
                signatures, gone = self._following.signatures(), [mark]
                for other in reversed(self._history.all(mark.query)):
                    is_rival = other.id < mark.id and subject(other, signatures) == subject(mark, signatures)
                    if is_rival and any(on_same_moment(later, other) for later in gone):
                        gone.append(other)
                self._history.delete(gone)
        return mark

    def take_away(self, wanted: Mark) -> None:
        """Remove the mark that has these values. New tags may have given its video another id."""
        with self._store.writing():
            signatures = self._following.signatures()
            for mark in self.of(wanted.query, copies=False):
                apart = max(abs(mark.start - wanted.start), abs(mark.end - wanted.end))
                is_alike = mark.right == wanted.right and apart < SAME_TIME
                if is_alike and subject(mark, signatures) == subject(wanted, signatures):
                    self.remove(mark.id)

    def forget(self, query: str) -> list[Mark]:
        """Take all of a query's marks away."""
        with self._store.writing():
            marks = self.of(query, copies=False)
            self._history.delete(self._history.all(query))
        return marks

    def export(
        self, path: str | os.PathLike[str], query: str | None = None, *, overwrite: bool = False
    ) -> int:
        """Write the marks and selects as a sheet, even from a damaged library. Returns how many marks."""
        return export_marks(self._store, self._following, Path(path).expanduser(), query, overwrite)

    def import_(self, path: str | os.PathLike[str]) -> list[Mark]:
        """Add a sheet's marks and selects, and return the new marks. Their videos are indexed, if at hand."""
        return import_marks(self._store, self._following, self._index, Path(path).expanduser())
