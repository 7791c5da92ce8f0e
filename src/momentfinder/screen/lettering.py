"""Where a picture may hold a line of text, judged by its edges alone. It takes a few milliseconds."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np

from momentfinder.base.moments import Floats
from momentfinder.screen.rects import Rect
from momentfinder.video.reader import Pixels

LONGEST_SIDE = 1000  # a larger picture is searched at half its size
EDGE = 36  # of 255, across three pixels
CHANGE = 24  # a pixel that differs by less is the same
LOWEST, HIGHEST = 4, 20  # of a line, in pixels. Higher ones are found in the halved picture
MOST_HALVINGS = 4
FEWEST_PIXELS = 24
QUIET_GLANCE = 16  # pictures between searches while nothing changes, for text that fades in slowly
MOVING_VIEW = 0.5  # the share of edges that stay, under which the camera is taken to move
WEIGHTS = np.array(
    [-18.55, 0.33, 2.91, 7.91, -1.32, -5.52, 1.08]
)  # by `python -m benchmarks.screen DATA WORK fit`


class Lettering(NamedTuple):
    rect: Rect
    signs: Floats

    @property
    def odds(self) -> float:
        """The log-odds that it can be read."""
        return float(self.signs @ WEIGHTS)


class Unexamined:
    """The parts of the picture that have changed since they were last read, or found to hold no text."""

    def __init__(self, first: Pixels) -> None:
        self._scale = 2 if max(first.shape) > LONGEST_SIDE else 1
        self._now = self._before = self._reduced(first)
        self._examined = _unlike(self._now)
        self._quiet = -1  # pictures since anything changed

    def advance(self, grey: Pixels, known: Iterable[Rect]) -> None:
        """What changes within a `known` line, such as a clock, is no news."""
        self._before, self._now = self._now, self._reduced(grey)
        changed = _above(cv2.absdiff(self._now, self._before), CHANGE)
        for rect in (each.scaled(1 / self._scale) for each in known):
            rect.of(self._examined)[:], rect.of(changed)[:] = rect.of(self._now), 0
        self._quiet = 0 if cv2.countNonZero(changed) >= FEWEST_PIXELS else self._quiet + 1

    def settle(self, rect: Rect) -> None:
        """What has only just appeared there could not be read yet, and stays unexamined."""
        reduced = rect.scaled(1 / self._scale)
        reduced.of(self._examined)[:] = reduced.of(self._before)

    def reopen(self, rect: Rect) -> None:
        reduced = rect.scaled(1 / self._scale)
        reduced.of(self._examined)[:] = _unlike(reduced.of(self._now))
        self._quiet = -1

    def lettering(self, least: float) -> list[Lettering]:
        """The likeliest first, and none within a likelier one."""
        if self._quiet > 1 and self._quiet % QUIET_GLANCE:
            return []
        found, pictures = list[Lettering](), [self._now, self._before, self._examined]
        for halvings in range(MOST_HALVINGS):
            if min(pictures[0].shape) < 4 * LOWEST:
                break
            scale = self._scale << halvings
            found += [Lettering(rect.scaled(scale), signs) for rect, signs in _lines(*pictures)]
            pictures = list(map(_halved, pictures))
        kept: list[Lettering] = []
        for each in sorted((each for each in found if each.odds >= least), key=lambda each: -each.odds):
            if all(each.rect.share_in(other.rect) < 0.5 for other in kept):
                kept.append(each)
        return kept

    def _reduced(self, grey: Pixels) -> Pixels:
        return _halved(grey) if self._scale > 1 else grey


def _unlike(grey: Pixels) -> Pixels:
    """A picture that differs from it everywhere."""
    return grey ^ np.uint8(128)


def _halved(grey: Pixels) -> Any:
    height, width = (side // 2 for side in grey.shape)
    return cv2.resize(grey[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)


def _lines(now: Pixels, before: Pixels, examined: Pixels) -> Iterator[tuple[Rect, Floats]]:
    """Letters are upright edges in a close row. Those that stay put stand out from a moving background."""
    changed = _above(cv2.absdiff(now, examined), CHANGE)
    if cv2.countNonZero(changed) < FEWEST_PIXELS:
        return
    upright: Any = cv2.morphologyEx(now, cv2.MORPH_GRADIENT, _block(1, 3))
    fresh = _above(upright, EDGE) & cv2.dilate(changed, _block(3, 5))
    steady = fresh & ~_above(cv2.absdiff(now, before), CHANGE)
    is_moving = cv2.countNonZero(steady) < MOVING_VIEW * cv2.countNonZero(fresh)
    for edges in (steady, fresh) if is_moving else (steady,):
        for rect in _rows(edges):
            yield rect, _signs(now, upright, rect)


def _rows(edges: Pixels) -> Iterator[Rect]:
    if cv2.countNonZero(edges) < FEWEST_PIXELS:
        return
    joined = cv2.morphologyEx(edges, cv2.MORPH_CLOSE, _block(1, 7))
    solid = cv2.morphologyEx(joined, cv2.MORPH_OPEN, _block(3, 9))
    for outline in cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        if LOWEST <= height <= HIGHEST and width >= max(2 * height, 14):
            yield Rect(x, y, x + width, y + height)


def _signs(grey: Pixels, upright: Pixels, rect: Rect) -> Floats:
    """Text is long, dense in edges, and has few just above and below it, where its background goes on."""
    rims = np.s_[[max(rect.top - 2, 0), min(rect.bottom + 1, len(grey) - 1)], rect.left : rect.right]
    mean, spread = (float(value[0, 0]) for value in cv2.meanStdDev(rect.of(grey)))
    inside, around = cv2.mean(rect.of(upright))[0], cv2.mean(upright[rims])[0]
    sizes = (rect.height, rect.width, inside, around + 0.05 * inside, spread + 1)
    return np.array([1, *map(math.log, sizes), abs(mean - cv2.mean(grey[rims])[0]) / (spread + 1)])


def _above(values: Any, level: int) -> Any:
    return cv2.threshold(values, level, 255, cv2.THRESH_BINARY)[1]


def _block(height: int, width: int) -> Pixels:
    return np.ones((height, width), np.uint8)
