"""A corpus as a query sees it that asks only about some times, or some parts of the picture."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from momentfinder.base.candidate import Candidate
from momentfinder.base.conditions import Conditions
from momentfinder.base.errors import MomentFinderError
from momentfinder.base.moments import Span, covered, runs_in, shared_spans
from momentfinder.base.zones import in_zones
from momentfinder.features.indexed import IndexedVideo
from momentfinder.regions.zoned import Zoned
from momentfinder.signals.base import Signal
from momentfinder.signals.corpus import Corpus, Limits, Probe, Selection
from momentfinder.signals.pictures import Frames
from momentfinder.signals.regions import Crops
from momentfinder.signals.tracks import Track
from momentfinder.teaching.learning import Marked

ALL_OF_IT = [(0.0, np.inf)]
NOTHING_MOVES = "Nothing moves in the zone. Zones find only moving objects, and need a static camera."
CAMERA_MOVES = "Zones need a static camera, and in this footage the camera moves. Search without a zone."
SOME_MOVE = "Videos from a moving camera were left out, because zones need a static one."
# Of its seconds. A picture that changes in more of them, and has no regions, is a moving camera's.
MOST_CHANGING = 0.2


def confined(corpus: Corpus, conditions: Conditions) -> Corpus:
    if conditions.period or conditions.zones or conditions.stretch:
        return cast(Corpus, Confined(corpus, conditions))
    return corpus


class Confined:
    """All that is not defined here is as the whole corpus has it."""

    def __init__(self, corpus: Corpus, conditions: Conditions) -> None:
        self._period, self._zones = conditions.period, conditions.zones
        self._stretch = [conditions.stretch] if conditions.stretch else ALL_OF_IT
        self._dates = corpus.dates() if self._period else {}
        self._zoned: dict[str, Zoned | None] = {}
        self._visits: dict[str, list[Span]] = {}
        self._moving: list[bool] = []  # whether the camera moves, in the best videos regardless of zones
        self._windows = {each: self._period.windows(dated) for each, dated in self._dates.items()}
        timely = {each for each in corpus.ids if self._times(each)}
        self._lacking = timely.intersection(corpus.lacking(Crops) if self._zones else ())
        self._corpus = corpus.narrowed(sorted(timely - self._lacking))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._corpus, name)

    def read(self, track: type[Track[Any]], ids: Collection[str] | None = None) -> Mapping[str, Any]:
        found = self._corpus.read(track, ids)
        if track is not Crops or not self._zones:
            return found
        self._zoned |= {each: Zoned.of(found[each], self._zones) for each in found.keys() - self._zoned}
        return {each: self._zoned[each] for each in found if self._zoned[each]}

    def select(self, probes: Sequence[Probe], moments: int) -> Selection:
        if not self._corpus.ids:
            return Selection([], 0.0, self._warnings)
        limits = Limits(self._partial, self._zones)
        selection = self._corpus.select([probe._replace(limits=limits) for probe in probes], moments)
        if self._zones:
            self.read(Crops, [video.id for video in selection.videos])  # quicker together
        videos = [video for video in selection.videos if self.open_cells(video).any()]
        seconds = selection.changing_seconds * self._share_asked_for
        warnings = [*selection.warnings, *self._warnings]
        if self._zones and self._stretch is ALL_OF_IT:
            self._moving = self._camera_moves(self._corpus.select(probes[:1], 1).videos)
            warnings += [SOME_MOVE] * any(self._moving) + [NOTHING_MOVES] * (not videos)
        return Selection(videos, seconds, warnings, selection.unread)

    def require_footage(self) -> None:
        """For a search without a candidate: that is an answer only if there was footage to search."""
        if self._stretch is not ALL_OF_IT:  # an alert finds nothing in most files
            return
        if self._lacking and not self._corpus.ids:
            raise MomentFinderError(self._warnings[-1])
        if self._period and not (self._zones and self._corpus.ids):
            raise self._period.without_footage(self._dates.values())
        if self._zones and all(self._moving):
            raise MomentFinderError(CAMERA_MOVES)

    def marks(self, query: str) -> list[Marked]:
        marks = list(self._corpus.marks(query))
        if not self._zones:
            return marks
        regions = {
            video_id: Zoned.of(whole, self._zones, [m.span for m in marks if m.video.id == video_id])
            for video_id, whole in {mark.video.id: mark.regions for mark in marks}.items()
            if whole
        }
        return [replace(mark, regions=regions.get(mark.video.id)) for mark in marks]

    def open_cells(self, video: IndexedVideo) -> NDArray[np.bool_]:
        return covered(video.features.centres, self._open(video.id))

    def inside(self, candidates: Sequence[Candidate], signals: Sequence[Signal]) -> Iterator[Candidate]:
        """Words have no place in the picture, unless they have a box."""
        words = {signal.name for signal in signals if signal.rivals_pictures}
        for each in candidates:
            if each.signal not in words:
                spans = self._open(each.video)
            elif not self._zones or (each.box and in_zones(each.box, self._zones)):
                spans = self._times(each.video)
            else:
                continue
            if parts := shared_spans([each.span], spans):
                start, end = max(parts, key=lambda part: part[1] - part[0])
                yield replace(each, start=start, end=end)

    def _times(self, video_id: str) -> list[Span]:
        return shared_spans((self._windows.get(video_id) or []) if self._period else ALL_OF_IT, self._stretch)

    def _open(self, video_id: str) -> list[Span]:
        if not self._zones:
            return self._times(video_id)
        if video_id not in self._visits:
            regions, video = (self.read(track, [video_id]).get(video_id) for track in (Crops, Frames))
            visits = []
            if regions and video:
                visits = video.features.edges[runs_in(regions.occupied(video.features.edges))].tolist()
            self._visits[video_id] = shared_spans(self._times(video_id), visits)
        return self._visits[video_id]

    def _camera_moves(self, videos: Sequence[IndexedVideo]) -> list[bool]:
        changing = {v.id for v in videos if v.scenes.changing_seconds > MOST_CHANGING * v.features.duration}
        moving = changing.difference(self._corpus.read(Crops, changing))
        return [video.id in moving for video in videos]

    @cached_property
    def _partial(self) -> dict[str, list[Span]]:
        return {
            each: spans
            for each, spans in self._windows.items()
            if spans and spans != [(0, self._dates[each].duration)]
        }

    @cached_property
    def _share_asked_for(self) -> float:
        """Of the narrowed corpus. Only that offers a false match a chance."""
        if not self._partial:
            return 1.0
        asked = sum(end - start for each in self._corpus.ids for start, end in self._times(each))
        return asked / sum(self._dates[each].duration for each in self._corpus.ids)

    @cached_property
    def _warnings(self) -> list[str]:
        warnings = list(self._period.left_out(self._dates.values()))
        if lacking := len(self._lacking):
            warnings.append(
                f"--zone leaves out {lacking:,} of the videos, whose regions are not indexed yet. "
                "To add them: momentfinder index"
            )
        return warnings
