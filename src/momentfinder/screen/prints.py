"""Knowing a line of text again by its strokes, whatever moves behind it. That costs far less than reading."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import cv2
import numpy as np

from momentfinder.screen.lettering import CHANGE
from momentfinder.screen.rects import Rect
from momentfinder.video.reader import Pixels

HEIGHT = 28  # pixels, to which a higher line is shrunk
# The correlation of two lines' strokes from which one may be an edit of the other, and from which the same.
ALIKE, UNEDITED = 0.6, 0.8
SWAY = 0.02  # of the picture's width: how far a line may move in a second. A ticker moves further
FAINT = 0.25  # of the strongest strokes. A pixel that changes by less does so by noise
LETTER = 0.002  # of a square as high as the line: the change in ink that may make another letter


@dataclass(frozen=True, eq=False)
class Print:
    rect: Rect
    pixels: Pixels
    is_light: bool  # its ink, against its background

    @classmethod
    def of(cls, grey: Pixels, rect: Rect) -> Self:
        pixels = _shrunk(rect.of(grey), rect)
        return cls(rect, pixels, bool(pixels.mean() > np.median(pixels[[0, -1]])))

    def at(self, grey: Pixels, rect: Rect) -> "Print":
        return Print(rect, _shrunk(rect.of(grey), rect), self.is_light)

    def found_in(self, grey: Pixels, near: Rect | None = None) -> "Print | None":
        """The same line or an edit of it, where it was or close by."""
        here = self.at(grey, self.rect)
        if not near and self._is_unchanged(here):
            return here
        reach = SWAY * max(grey.shape)
        around = (
            near.grown(near.height, near.height / 2, grey) if near else self.rect.grown(reach, reach, grey)
        )
        if around.width < self.rect.width or around.height < self.rect.height:
            return None
        strokes = _strokes(_shrunk(around.of(grey), self.rect), self.is_light, len(self.pixels))
        likeness = cv2.matchTemplate(strokes, self._strokes, cv2.TM_CCOEFF_NORMED)
        _, best, _, (x, y) = cv2.minMaxLoc(likeness)
        if best < ALIKE:
            return None
        left = around.left + round(_peak(likeness[y], x) * around.width / strokes.shape[1])
        top = around.top + round(_peak(likeness[:, x], y) * around.height / strokes.shape[0])
        left, top = min(left, around.right - self.rect.width), min(top, around.bottom - self.rect.height)
        moved = self.at(grey, self.rect.moved(left - self.rect.left, top - self.rect.top))
        return max([here] * (not near) + [moved], key=self._likeness)

    def is_same(self, other: "Print") -> bool:
        return self.change_to(other) <= 1

    def change_to(self, other: "Print") -> float:
        """Above 1 if a letter may differ. Noise changes all letters a little, and an edit some a lot."""
        if self._is_unchanged(other):
            return 0.0
        if other._strength < self._strength / 3 or self._likeness(other) < UNEDITED:
            return np.inf
        own, others = (each._strokes / np.float32(each._strength) for each in (self, other))
        changed, height = np.maximum(np.abs(own - others) - FAINT, 0), len(own)
        by_letter = np.convolve(changed.sum(axis=0), np.ones(height // 2 + 1), "same")
        return float(by_letter.max() / (LETTER * height**2 + 4 * np.median(by_letter)))

    def _is_unchanged(self, other: "Print") -> bool:
        return cv2.norm(self.pixels, other.pixels, cv2.NORM_INF) <= CHANGE

    def _likeness(self, other: "Print") -> float:
        return float(cv2.matchTemplate(self._strokes, other._strokes, cv2.TM_CCOEFF_NORMED)[0, 0])

    @cached_property
    def _strokes(self) -> Any:
        return _strokes(self.pixels, self.is_light, len(self.pixels))

    @cached_property
    def _strength(self) -> float:
        values = self._strokes.ravel()
        return max(float(np.partition(values, rank := int(0.97 * len(values)))[rank]), 1)


def _peak(values: Any, place: int) -> float:
    """The top of the parabola through the highest value and its neighbours."""
    if not 0 < place < len(values) - 1:
        return place
    before, top, after = values[place - 1 : place + 2].tolist()
    return float(place + (after - before) / (2 * (2 * top - before - after) + 1e-9))


def _shrunk(grey: Pixels, line: Rect) -> Any:
    if line.height <= HEIGHT:
        return grey.copy()
    size = [max(round(side * HEIGHT / line.height), 1) for side in grey.shape[::-1]]
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA)


def _strokes(grey: Pixels, is_light: bool, height: int) -> Any:
    """How far each pixel stands out from its surroundings, in things no thicker than a letter's strokes."""
    side = height // 3 | 1
    return cv2.morphologyEx(
        grey, cv2.MORPH_TOPHAT if is_light else cv2.MORPH_BLACKHAT, np.ones((side + 2, side + 2), np.uint8)
    )
