"""Upright rectangles of whole pixels."""

from typing import NamedTuple

from momentfinder.video.reader import Pixels


class Rect(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def of(self, picture: Pixels) -> Pixels:
        return picture[self.top : self.bottom, self.left : self.right]

    def scaled(self, factor: float) -> "Rect":
        return Rect(*(round(side * factor) for side in self))

    def moved(self, x: int, y: int) -> "Rect":
        return Rect(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def grown(self, x: float, y: float, picture: Pixels) -> "Rect":
        """By so much on each side, as far as the picture goes."""
        (height, width), x, y = picture.shape, round(x), round(y)
        return Rect(
            max(self.left - x, 0),
            max(self.top - y, 0),
            min(self.right + x, width),
            min(self.bottom + y, height),
        )

    def share_in(self, other: "Rect") -> float:
        width = min(self.right, other.right) - max(self.left, other.left)
        height = min(self.bottom, other.bottom) - max(self.top, other.top)
        return max(width, 0) * max(height, 0) / (self.width * self.height)
