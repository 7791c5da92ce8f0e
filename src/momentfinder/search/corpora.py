"""What is searched without a library: one file, or pictures that are encoded already."""

import sqlite3
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from momentfinder.base.cache import Arrays, content_key
from momentfinder.base.files import file_of
from momentfinder.base.progress import warn
from momentfinder.base.wall_clock import Dated, WallClock
from momentfinder.features.indexed import IndexedVideo
from momentfinder.features.matcher import Matcher
from momentfinder.regions.regions import Regions
from momentfinder.search.grounding import VideoSource, video_file
from momentfinder.signals.corpus import Corpus, Probe, Selection, Value
from momentfinder.signals.pictures import Frames
from momentfinder.signals.regions import Crops
from momentfinder.signals.tracks import Recording, Track, has_content, warnings_in
from momentfinder.speech.whisper import Whisper
from momentfinder.teaching.learning import Marked
from momentfinder.text.words import TABLE, add_texts, shortlist
from momentfinder.video.dates import clock_of, read_tags
from momentfinder.video.names import day_in_name
from momentfinder.video.reader import Video

MarksOf = Callable[[str, Callable[[], Matcher]], Sequence[Marked]]


class OneVideo(Corpus):
    """Its tracks are made when a signal asks for them, and kept in the cache."""

    def __init__(
        self,
        source: VideoSource,
        matcher: Callable[[], Matcher],
        subtitles: Sequence[Path] | None = None,
        whisper: Whisper | None = None,
        marks: MarksOf | None = None,
        screen_text: bool = False,
    ) -> None:
        self.footage, self.matcher, self._marks = source, matcher, marks
        self.id = content_key(source) if isinstance(source, Path) else ""
        self.ids = [self.id]
        self._recording = (
            Recording(source, subtitles, whisper, screen_text=screen_text)
            if isinstance(source, Path)
            else None
        )
        self._arrays: dict[str, Arrays] = {}
        self._values: dict[str, Any] = {}

    def read(self, track: type[Track[Value]], ids: Collection[str] | None = None) -> Mapping[str, Value]:
        if ids is not None and self.id not in ids:
            return {}
        if track.name not in self._values and has_content(self._made(track)):
            self._values[track.name] = track(self.matcher).read(self.id, self._made(track))
        return {self.id: self._values[track.name]} if track.name in self._values else {}

    def select(self, probes: Sequence[Probe], moments: int) -> Selection:
        video_file(self.footage)
        video = self.read(Frames)[self.id]
        return Selection.of_all([video], video.features.warnings)

    def dates(self, ids: Collection[str] | None = None) -> dict[str, Dated]:
        return {self.id: self._dated}

    def clocks(self, ids: Collection[str]) -> dict[str, WallClock | None]:
        return {self.id: self._clock}

    def matches(self, track: type[Track[object]], words: str) -> list[tuple[str, int]]:
        if not self.read(track):
            return []
        with closing(sqlite3.connect(":memory:")) as index:
            index.execute(TABLE)
            add_texts(index, 0, track(self.matcher).texts(self._made(track)))
            return [(self.id, place) for _, place in shortlist(index, words, [0])]

    def marks(self, query: str) -> Sequence[Marked]:
        return self._marks(query, self.matcher) if self._marks else ()

    def file(self, video_id: str) -> Path:
        return video_file(self.footage)

    @cached_property
    def _clock(self) -> WallClock | None:
        return clock_of(self.footage) if isinstance(self.footage, Path) else None

    @cached_property
    def _dated(self) -> Dated:
        video = Video(path := video_file(self.footage))
        duration = video.stated_duration or video.scan().duration
        return Dated.of(
            self._clock, day_in_name(path) or read_tags(path).day, duration, file_of(path).stat().st_mtime
        )

    def _made(self, track: type[Track[Any]]) -> Arrays:
        if track.name not in self._arrays:
            maker, recording = track(self.matcher), self._recording
            made: Arrays = {}
            if recording and maker.fingerprint(recording):
                if track.comes_with_frames:
                    self._made(Frames)  # or the video would be decoded for each
                made = maker.cached(recording)
            for warning in warnings_in(made) if track is not Frames else ():  # those are in each answer
                warn(warning)
            self._arrays[track.name] = made
        return self._arrays[track.name]


class Encoded(Corpus):
    """For analyses and benchmarks, which alter or join videos in memory. Their ids must differ."""

    def __init__(
        self,
        videos: Sequence[IndexedVideo],
        matcher: Matcher,
        marks: Sequence[Marked] = (),
        regions: Mapping[str, Regions] | None = None,
    ) -> None:
        self._videos, self.matcher, self._marks = {v.id: v for v in videos}, lambda: matcher, marks
        self._tracks = {Frames.name: self._videos, Crops.name: regions or {}}
        self.ids = self._videos.keys()

    def read(self, track: type[Track[Value]], ids: Collection[str] | None = None) -> Mapping[str, Value]:
        return cast(Mapping[str, Value], self._tracks.get(track.name, {}))

    def select(self, probes: Sequence[Probe], moments: int) -> Selection:
        return Selection.of_all(list(self._videos.values()))

    def durations(self) -> dict[str, float]:
        return {video_id: video.features.duration for video_id, video in self._videos.items()}

    def marks(self, query: str) -> Sequence[Marked]:
        return self._marks
