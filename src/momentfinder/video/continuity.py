"""Whether one file's pictures go on where another's stop."""

from typing import NamedTuple

import numpy as np

from momentfinder.base.moments import Floats
from momentfinder.video.reader import Video

SKETCH = 32, 32
TICK = 1.1  # seconds, in which even a burned-in clock changes
NOISE, BLANK = 8, 2  # of 255: a change that means nothing, and the deviation within a picture of nothing
ALIKE = 0.8  # the correlation between two pictures of one view, whatever the light
RELATED = 0.5  # that between two frames in a row, where something large moves fast


class Reel(NamedTuple):
    video: Video
    duration: float

    def sketches(self, *times: float) -> Floats:
        inside = np.clip(times, 0, max(self.duration - 1e-3, 0))
        return self.video.pictures_at(inside, SKETCH).astype(np.float32)

    def is_steady(self) -> bool:
        return likeness(*self.sketches(0, self.duration)) >= ALIKE


def likeness(one: Floats, other: Floats) -> float:
    """Of their light and dark parts, so that a switch to night mode changes little."""
    if np.abs(one - other).max() <= NOISE:
        return 1.0
    first, second = (picture.mean(axis=2).ravel() - picture.mean() for picture in (one, other))
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1))


def is_seamless(earlier: Reel, later: Reel) -> bool:
    """Nothing jumps between them, as it would between two takes. Blank pictures prove nothing."""
    steps = np.array([0, min(1.5 / float(later.video.frame_rate or 25), TICK), TICK])
    first, *after = later.sketches(*steps)
    if first.std(axis=(0, 1)).max() < BLANK:
        return False
    *before, last = earlier.sketches(*(earlier.duration - steps[::-1]))
    jump = _change(last, first)
    in_a_frame = np.maximum(_change(before[1], last), _change(first, after[0]))
    in_a_tick = np.maximum(_change(before[0], last), _change(first, after[1]))
    is_small = (
        jump.max() <= 1.5 * in_a_tick.max() + NOISE and jump.mean() <= 2 * in_a_frame.mean() + NOISE / 6
    )
    return bool(is_small and likeness(last, first) >= RELATED)


def _change(one: Floats, other: Floats) -> Floats:
    return np.asarray(np.abs(one - other).max(axis=2))
