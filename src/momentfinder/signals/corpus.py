"""The videos that are searched, as signals see them: a library, or one file."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from momentfinder.base.candidate import Candidate
from momentfinder.base.moments import Floats, Span
from momentfinder.base.wall_clock import Dated, WallClock
from momentfinder.base.zones import Zone
from momentfinder.features.indexed import IndexedVideo
from momentfinder.features.matcher import Matcher
from momentfinder.signals.tracks import Track
from momentfinder.teaching.learning import Marked

Value = TypeVar("Value")


class Limits(NamedTuple):
    """Where a match counts."""

    windows: Mapping[str, Sequence[Span]]  # by id, for the videos that count only in part
    zones: Sequence[Zone]


class Probe(NamedTuple):
    """A frame matches it by its product with `words`, times its gain, plus its product with `picture`."""

    words: Floats | None = None
    picture: Floats | None = None
    stands_alone: bool = False  # it gets a shortlist of its own, where the others are summed into one
    limits: Limits | None = None

    @classmethod
    def total(cls, probes: Sequence["Probe"]) -> "Probe":
        def total(vectors: Iterable[Floats | None]) -> Floats | None:
            given = [vector for vector in vectors if vector is not None]
            return np.sum(given, axis=0) if given else None

        return cls(total(each.words for each in probes), total(each.picture for each in probes))

    def match(self, vectors: Floats, gains: Floats) -> Floats:
        by_words = 0 if self.words is None else vectors @ self.words * gains
        return np.asarray(by_words + (0 if self.picture is None else vectors @ self.picture))


@dataclass(frozen=True)
class Selection:
    """The videos whose pictures are worth reading for one query."""

    videos: Sequence[IndexedVideo]
    changing_seconds: float  # of all that could have been chosen
    warnings: Sequence[str] = ()
    unread: Sequence[str] = ()  # where every occurrence is wanted: those that may hold one, but had no room

    @classmethod
    def of_all(cls, videos: Sequence[IndexedVideo], warnings: Sequence[str] = ()) -> "Selection":
        return cls(videos, sum(video.scenes.changing_seconds for video in videos), warnings)


class Corpus(ABC):
    ids: Collection[str]
    matcher: Callable[[], Matcher]  # the one that its pictures are encoded with
    reads_screen = True  # false if text that was read from the screen is to be ignored

    @abstractmethod
    def read(self, track: type[Track[Value]], ids: Collection[str] | None = None) -> Mapping[str, Value]:
        """By id, for those videos that have the track."""

    @abstractmethod
    def select(self, probes: Sequence[Probe], moments: int) -> Selection:
        """The videos that could hold so many of the best moments."""

    def durations(self) -> Mapping[str, float]:
        """By id, where they are known without reading the video."""
        return {}

    def dates(self, ids: Collection[str] | None = None) -> Mapping[str, Dated]:
        """By id, for those that are files."""
        return {}

    def clocks(self, ids: Collection[str]) -> Mapping[str, WallClock | None]:
        return {video_id: dated.clock for video_id, dated in self.dates(ids).items()}

    def narrowed(self, ids: Collection[str]) -> Self:
        """The same, but only those videos are searched."""
        part = copy(self)
        part.ids = ids
        return part

    def release(self) -> None:  # noqa: B027
        """Let go of the tracks that were read."""

    def lacking(self, track: type[Track[Any]]) -> Collection[str]:
        """The videos for which that track is yet to be made."""
        return ()

    def open_cells(self, video: IndexedVideo) -> NDArray[np.bool_] | None:
        """Those in which the query's times and zones let its event lie; None if it names neither."""
        return None

    def matches(self, track: type[Track[object]], words: str) -> Sequence[tuple[str, int]]:
        """Those of a track's `texts` that share the most with these words: each one's video and place."""
        return ()

    def marks(self, query: str) -> Sequence[Marked]:
        """They may lie in videos that are not searched."""
        return ()

    def file(self, video_id: str) -> Path | None:
        """None if it is not at hand."""
        return None

    def source(self, video_id: str, span: Span) -> tuple[Path, float] | None:
        """The file that holds all of that span, and where in the video it starts: a timeline has many."""
        return (file, 0.0) if (file := self.file(video_id)) else None

    def placed(self, candidates: Sequence[Candidate]) -> Sequence[Candidate]:
        """Those that name one file of a timeline are moved onto that."""
        return candidates
