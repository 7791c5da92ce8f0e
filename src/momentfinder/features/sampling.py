"""One picture a second, and where between those pictures the scene changes."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from threading import Event

import numpy as np

from momentfinder.moments import Floats
from momentfinder.video.reader import Frame, Pixels, Size, Video

SKETCH_SIDE = 24
SKETCH_POOL = 4
PROBE_SECONDS = 0.1
WEAKEST_CUT = 0.03  # mean change of a pixel, out of 1


@dataclass(frozen=True)
class SampledFrame:
    """The picture on show in the middle of one second."""

    picture: Pixels
    sketch: Floats  # a tiny copy in [0, 1], for cheap comparisons
    start: float  # the whole second, or a cut within half a second of it
    cut: float  # how far the sharpest change since the previous sample stands above the next sharpest


@dataclass(frozen=True)
class Piece:
    """A run of samples: the unit of encoding, caching and resuming."""

    samples: list[SampledFrame]
    duration: float | None  # of the video, on its last piece


def sample_pieces(
    video: Video, size: Size, first: int, length: int, thinned: bool, stop: Event | None = None
) -> Generator[Piece]:
    """Pieces of `length` seconds from second `first`, the same whether or not reading began there."""
    sampler = _Sampler(video, size, max(first - 1, 0))
    samples: list[SampledFrame] = []

    def sample_until(time: float, shown: Frame) -> Generator[Piece]:
        while sampler.due < time:
            if len(samples) == length:
                yield Piece(samples.copy(), None)
                samples.clear()
            wanted = sampler.second >= first
            sample = sampler.take(shown)
            if wanted:
                samples.append(sample)

    with closing(video.frames(sampler.due if first else 0, thinned=thinned)) as frames:
        shown = next(frames)
        for frame in frames:
            if stop and stop.is_set():
                return
            yield from sample_until(frame.time, shown)
            shown = frame
            sampler.probe(frame)
    yield from sample_until(shown.end, shown)
    yield Piece(samples or [sampler.take(shown)], shown.end)


class _Sampler:
    def __init__(self, video: Video, size: Size, second: int) -> None:
        self.second = second
        self._video, self._size = video, size
        self._probed: tuple[float, Floats] | None = None
        self._changes: list[tuple[float, float]] = []

    @property
    def due(self) -> float:
        return self.second + 0.5

    def probe(self, frame: Frame) -> None:
        if self._probed and frame.time - self._probed[0] >= PROBE_SECONDS - 1e-4:
            self._look(frame)

    def take(self, frame: Frame) -> SampledFrame:
        sketch = self._look(frame)
        (peak, when), (runner_up, _) = sorted([*self._changes, (0.0, 0.0), (0.0, 0.0)], reverse=True)[:2]
        cut = peak - runner_up
        start = when if cut >= WEAKEST_CUT else float(self.second)
        self._changes.clear()
        self.second += 1
        return SampledFrame(self._video.picture(frame, self._size), sketch, start, cut)

    def _look(self, frame: Frame) -> Floats:
        if self._probed and self._probed[0] == frame.time:
            return self._probed[1]
        # Picking pixels and averaging a few costs the same at any resolution; a true downscale does not.
        side = SKETCH_SIDE * SKETCH_POOL
        picked = self._video.picture(frame, (side, side), "POINT")
        rows = picked.reshape(SKETCH_SIDE, SKETCH_POOL, -1).sum(1, dtype=np.float32)
        cells = rows.reshape(SKETCH_SIDE, SKETCH_SIDE, SKETCH_POOL, 3)
        sketch: Floats = np.einsum("yxpc->yxc", cells) / (255 * SKETCH_POOL**2)
        if self._probed:
            self._changes.append((float(np.abs(sketch - self._probed[1]).mean()), frame.time))
        self._probed = frame.time, sketch
        return sketch
