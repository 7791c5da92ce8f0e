"""The library as a search sees it, with each of a camera's timelines as one video."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self

from momentfinder.base.candidate import Candidate
from momentfinder.base.moments import Span
from momentfinder.base.wall_clock import Dated
from momentfinder.features.joining import Stretch
from momentfinder.features.matcher import Matcher
from momentfinder.library.corpus import LibraryCorpus, Opened
from momentfinder.library.dates import Dates
from momentfinder.library.marks import Mark
from momentfinder.library.sequels import SLACK
from momentfinder.library.store import Store
from momentfinder.library.timelines import Placed, Timeline
from momentfinder.library.vector_index import Durations, VectorIndex
from momentfinder.signals.corpus import Limits, Probe, Selection, Value
from momentfinder.signals.pictures import Frames
from momentfinder.signals.tracks import Track


class JoinedCorpus(LibraryCorpus):
    """A track that cannot be joined is read file by file, and `placed` moves what is found in it."""

    def __init__(
        self,
        store: Store,
        index: VectorIndex,
        matcher: Callable[[], Matcher],
        durations: Durations,
        timelines: Sequence[Timeline],
        marks: Sequence[Mark] = (),
        earlier: Opened | None = None,
        dates: Dates | None = None,
    ) -> None:
        self.timelines = {timeline.id: timeline for timeline in timelines}
        self._files = LibraryCorpus(store, index, matcher, durations, earlier=earlier)
        alone = {each: seconds for each, seconds in durations.items() if each not in self._places}
        joined = {each: timeline.duration for each, timeline in self.timelines.items()}
        super().__init__(store, index, matcher, alone | joined, list(map(self._moved, marks)), earlier, dates)
        self._files.opened = self.opened

    def read(self, track: type[Track[Value]], ids: Collection[str] | None = None) -> Mapping[str, Value]:
        asked = self.ids if ids is None else ids
        if not (timelines := [self.timelines[each] for each in asked if each in self.timelines]):
            return self._files.read(track, ids)
        if not track.joins:
            return self._files.read(track, ids and [file for each in ids for file in self.files_in(each)])
        found = dict(self._files.read(track, [each for each in asked if each not in self.timelines]))
        for timeline in timelines:
            if (value := self._joined(track, timeline)) is not None:
                found[timeline.id] = value
        return found

    def matches(self, track: type[Track[object]], words: str) -> list[tuple[str, int]]:
        return self._files.matches(track, words)

    def select(self, probes: Sequence[Probe], moments: int) -> Selection:
        return super().select(
            [probe._replace(limits=self._by_file(probe.limits)) for probe in probes], moments
        )

    def dates(self, ids: Collection[str] | None = None) -> dict[str, Dated]:
        """A timeline runs on its first file's clock."""
        firsts = {each: self.timeline(each).files[0].video_id for each in (self.ids if ids is None else ids)}
        dates = super().dates(set(firsts.values()))
        return {
            each: dates[first]._replace(duration=timeline.duration, files=len(timeline.files))
            for each, first in firsts.items()
            if first in dates
            for timeline in [self.timeline(each)]
        }

    def narrowed(self, ids: Collection[str]) -> Self:
        part = super().narrowed(ids)
        part._files = self._files.narrowed([file for each in ids for file in self.files_in(each)])
        return part

    def timeline(self, video_id: str) -> Timeline:
        """A video that stands alone is one too."""
        return self.timelines.get(video_id) or Timeline(
            (Placed("", video_id, self.durations()[video_id], 0),)
        )

    def files_in(self, video_id: str) -> list[str]:
        timeline = self.timelines.get(video_id)
        return [file.video_id for file, _ in timeline.shown] if timeline else [video_id]

    def placed(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """The same words on both sides of a joint are one moment."""
        placed = [each for each in candidates if each.video not in self._places]
        ending: dict[tuple[str, float], list[int]] = {}  # in `placed`, by the joint that they reach
        for each in sorted(candidates, key=lambda each: self._places.get(each.video, ("", 0, 0))):
            if each.video not in self._places:
                continue
            timeline, offset, until = self._places[each.video]
            start, end = max(each.start + offset, 0), each.end + offset
            if start >= min(until, end):
                continue
            reaching = ending.get((timeline, offset), ()) if each.start <= SLACK else ()
            place = next((n for n in reaching if _words(placed[n]) == _words(each)), len(placed))
            if place == len(placed):
                placed.append(replace(each, video=timeline, start=start, end=end))
            else:
                placed[place] = replace(placed[place], end=end, score=max(placed[place].score, each.score))
            if end >= until - SLACK:
                ending.setdefault((timeline, until), []).append(place)
        return placed

    def source(self, video_id: str, span: Span) -> tuple[Path, float] | None:
        if video_id not in self.timelines:
            return super().source(video_id, span)
        file = self.timelines[video_id].file_at(span[0])
        path = self.file(file.video_id) if span[1] <= file.end + SLACK else None
        return (path, file.offset) if path else None

    def _joined(self, track: type[Track[Value]], timeline: Timeline) -> Value | None:
        """The files' own tracks are not kept, or memory would hold everything twice."""
        with self._store.reading():
            numbers = self._store.tracks.numbers(track.name, self.files_in(timeline.id))
            # A track that is made again gets a higher number.
            key = sum(numbers), f"{timeline.id} {track.name}"
            if key in self._earlier:
                self.opened[key] = self._earlier[key]
            if key in self.opened:
                return self.opened[key]  # type: ignore[no-any-return]
            reader = track(self.matcher)
            own = {
                numbers[n]: reader.read(numbers[n], each) for n, each in self._store.tracks.arrays(numbers)
            }
        if len(own) < len(numbers) and track is not Frames:
            self._give_up([number for number, each in numbers.items() if each not in own], track.name)
        shown = [
            Stretch(own[file.video_id], file.offset, until)
            for file, until in timeline.shown
            if file.video_id in own
        ]
        is_whole = track is not Frames or len(shown) == len(timeline.shown)
        self.opened[key] = joined = reader.joined(timeline.id, shown) if shown and is_whole else None
        return joined

    def _by_file(self, limits: Limits | None) -> Limits | None:
        """The vector index knows nothing of timelines."""
        return limits and limits._replace(
            windows={
                file.video_id: [(start - file.offset, end - file.offset) for start, end in windows]
                for each, windows in limits.windows.items()
                for file in self.timeline(each).files
            }
        )

    def _moved(self, mark: Mark) -> Mark:
        timeline, offset, _ = self._places.get(mark.video_id, ("", 0, 0))
        if not timeline or mark.start + offset < 0:
            return mark
        return replace(mark, video_id=timeline, start=mark.start + offset, end=mark.end + offset)

    @cached_property
    def _places(self) -> dict[str, tuple[str, float, float]]:
        """By a file's id: its timeline's, its offset, and until when it is shown."""
        places: dict[str, tuple[str, float, float]] = {}
        for timeline in self.timelines.values():
            places |= {file.video_id: (timeline.id, file.offset, file.offset) for file in timeline.files}
            places |= {file.video_id: (timeline.id, file.offset, until) for file, until in timeline.shown}
        return places


def _words(candidate: Candidate) -> object:
    return candidate.said, candidate.shown
