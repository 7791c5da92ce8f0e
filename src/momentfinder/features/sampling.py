"""One picture a second, one more of any scene that those would miss, and where the scene changes."""

import math
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, takewhile

import numpy as np

from momentfinder.base.moments import Floats
from momentfinder.video.pictures import grey_of
from momentfinder.video.reader import Frame, Pixels, Size, Video

SKETCH_SIDE = 24
SKETCH_POOL = 4
PROBE_SECONDS = 0.1
MOST_UNPROBED = 32  # frames, which are held in memory
MOST_PIXELS = 2_300_000  # of a frame that is held for cropping; 1080p has 2.07 million
WEAKEST_CUT = 0.03  # mean change of a pixel, out of 1
# A brief scene lies between two cuts this sharp, and its colours are this far from the scenes' around it.
# Motion, however jerky, moves pixels about and leaves their colours much as they were.
BRIEF_CUT, BRIEF_RECOLOURING = 0.06, 0.04
BRIEFEST_SCENE = 0.2  # seconds; less is a flash
SLIDE_SHOW_RATE = 3.5  # frames a second, under which any frame may look like a scene of its own


@dataclass(frozen=True)
class SampledFrame:
    """The picture on show in the middle of one second, or in a brief scene."""

    picture: Pixels
    sketch: Floats  # a tiny copy in [0, 1], for cheap comparisons
    start: float  # the whole second, or a cut within half a second of it
    cut: float  # how far the change at `start` stands above the others since the previous sample
    # For cropping, or with `grey=True` for reading. Only the thread that decodes may call it.
    full_size: Callable[..., Pixels] | None = None


@dataclass(frozen=True)
class Piece:
    """A run of samples: the unit of encoding, caching and resuming."""

    samples: list[SampledFrame]
    duration: float | None  # of the video, on its last piece


def sample_pieces(
    video: Video, size: Size, first: int, length: int, thinned: bool, full_size: bool = False
) -> Generator[Piece]:
    """Pieces of `length` seconds from second `first`, the same whether or not reading began there."""
    sampler = _Sampler(video, size, max(first - 1, 0), thinned, full_size)
    samples: list[SampledFrame] = []

    def sample_until(time: float, shown: Frame) -> Generator[Piece]:
        while sampler.due < time:
            if samples and (sampler.second - first) % length == 0:
                yield Piece(samples.copy(), None)
                samples.clear()
            wanted = sampler.second >= first
            taken = sampler.take(shown)
            samples.extend(taken if wanted else ())

    with closing(video.frames(sampler.due if first else 0, thinned=thinned)) as frames:
        shown = next(frames)
        sampler.probe(shown)
        for frame in frames:
            yield from sample_until(frame.time, shown)
            shown = frame
            sampler.probe(frame)
    yield from sample_until(shown.end, shown)
    yield Piece(samples + sampler.finish(shown) if samples else sampler.take(shown), shown.end)


@dataclass(frozen=True)
class _Change:
    """From one probed frame to the next."""

    size: float
    frames: list[Frame]  # those two, and any between them


class _Sampler:
    def __init__(self, video: Video, size: Size, second: int, thinned: bool, full_size: bool) -> None:
        self.second, self._full_size = second, full_size
        self._video, self._size, self._has_gaps = video, size, thinned and video.can_thin
        self._frames: list[Frame] = []  # from the latest probed one on
        self._probed: Floats | None = None  # its sketch
        self._sampled: list[Floats] = []  # the previous sample's, once there is one
        self._sharpest: list[_Change] = []  # the three sharpest changes since that sample
        self._end: Frame | None = None  # the video's start or end, if it came since that sample

    @property
    def due(self) -> float:
        return self.second + 0.5

    def probe(self, frame: Frame) -> None:
        if self._probed is None:
            self._end = frame
        self._frames.append(frame)
        is_time = frame.time - self._frames[0].time >= PROBE_SECONDS - 1e-4
        if is_time or self._probed is None or len(self._frames) > MOST_UNPROBED:
            self._look()

    def take(self, frame: Frame) -> list[SampledFrame]:
        """This second's sample, after that of any brief scene since the previous one."""
        sketch = self._look()
        peak, runner_up, _ = _sizes(self._sharpest)
        start, cut, samples = float(self.second), peak - runner_up, []
        if brief := self._brief_scene([*self._sampled, sketch]):
            scene, start, cut = brief
            samples.append(scene)
        elif cut >= WEAKEST_CUT and self._sampled:
            start = self._time_of(self._sharpest[0].frames)
        samples.append(self._sample(frame, sketch, start, cut))
        if not self._sampled:
            samples[0] = replace(samples[0], start=0.0, cut=0.0)
        self.second, self._sampled, self._sharpest, self._end = self.second + 1, [sketch], [], None
        return samples

    def finish(self, last: Frame) -> list[SampledFrame]:
        """Any brief scene that follows the last sample."""
        self._look()
        self._end = replace(last, time=last.end)
        brief = self._brief_scene(self._sampled)
        return [brief[0]] if brief else []

    def _brief_scene(self, around: list[Floats]) -> tuple[SampledFrame, float, float] | None:
        """Its sample, and the time and sharpness of the cut that ends it."""
        changes = self._sharpest
        if self._end and _sizes(changes)[1] - _sizes(changes)[2] < BRIEF_CUT:
            changes = [_Change(1.0, [self._end]), *changes]  # it stands for one of the two cuts
        _, runner_up, third = _sizes(changes)
        if runner_up - third < BRIEF_CUT or (self._video.frame_rate or 0) < SLIDE_SHOW_RATE:
            return None
        opening, closing = sorted(changes[:2], key=lambda change: change.frames[-1].time)
        sketch = self._sketch(opening.frames[-1])
        if min(_recolouring(sketch, other) for other in around) < BRIEF_RECOLOURING:
            return None
        start, end = self._time_of(opening.frames), self._time_of(closing.frames)
        if end - start < BRIEFEST_SCENE - 1e-3:
            return None
        return (
            self._sample(opening.frames[-1], sketch, start, opening.size - third),
            end,
            closing.size - third,
        )

    def _sample(self, frame: Frame, sketch: Floats, start: float, cut: float) -> SampledFrame:
        (width, height), picture = self._video.size_of(frame), self._video.picture(frame, self._size)
        if not self._full_size:
            return SampledFrame(picture, sketch, start, cut)
        if (scale := math.sqrt(MOST_PIXELS / (width * height))) >= 1:
            return SampledFrame(
                picture, sketch, start, cut, partial(self._video.picture, frame, (width, height))
            )
        smaller = self._video.picture(frame, (round(scale * width), round(scale * height)), "FAST_BILINEAR")
        return SampledFrame(
            picture, sketch, start, cut, lambda grey=False: grey_of(smaller) if grey else smaller
        )

    def _time_of(self, frames: list[Frame]) -> float:
        """Of the frame that differs most from the one before it."""
        frames = self._sharpest_step(frames)
        first, last = frames[0], frames[-1]
        if self._has_gaps and last.time - first.end > (first.end - first.time) / 2:
            with closing(self._video.frames(first.end + 1e-3)) as again:
                dropped = list(takewhile(lambda frame: frame.time < last.time, again))
            frames = self._sharpest_step([first, *dropped, last])
        return frames[-1].time

    def _sharpest_step(self, frames: list[Frame]) -> list[Frame]:
        if len(frames) <= 2:
            return frames
        step = int(np.argmax([np.abs(b - a).mean() for a, b in pairwise(map(self._sketch, frames))]))
        return frames[step : step + 2]

    def _look(self) -> Floats:
        if self._probed is None or len(self._frames) > 1:
            sketch = self._sketch(self._frames[-1])
            if self._probed is not None:
                self._note(_Change(float(np.abs(sketch - self._probed).mean()), self._frames))
            self._frames, self._probed = self._frames[-1:], sketch
        return self._probed

    def _note(self, change: _Change) -> None:
        self._sharpest = sorted([change, *self._sharpest], key=lambda change: -change.size)[:3]
        self._sharpest[2:] = [replace(third, frames=[]) for third in self._sharpest[2:]]  # frees them

    def _sketch(self, frame: Frame) -> Floats:
        # Picking pixels and averaging a few costs the same at any resolution; a true downscale does not.
        side = SKETCH_SIDE * SKETCH_POOL
        picked = self._video.picture(frame, (side, side), "POINT")
        rows = picked.reshape(SKETCH_SIDE, SKETCH_POOL, -1).sum(1, dtype=np.float32)
        cells = rows.reshape(SKETCH_SIDE, SKETCH_SIDE, SKETCH_POOL, 3)
        return np.asarray(np.einsum("yxpc->yxc", cells) / (255 * SKETCH_POOL**2))


def _sizes(changes: list[_Change]) -> list[float]:
    return [*(change.size for change in changes), 0.0, 0.0, 0.0][:3]


def _recolouring(one: Floats, other: Floats) -> float:
    """How far each channel's values must move, on average, wherever in the picture they lie."""
    ranked = np.sort([one.reshape(-1, 3), other.reshape(-1, 3)], axis=1)
    return float(np.abs(ranked[0] - ranked[1]).mean())
