"""A line that is on screen: whether it is still there, and when it is worth reading again."""

import re
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from momentfinder.screen.ocr import ocr
from momentfinder.screen.prints import Print
from momentfinder.screen.rects import Rect
from momentfinder.video.reader import Pixels

RESTED = 4  # pictures. A line that stays so long is no clock, and is read as soon as it changes again
BULLET = re.compile(r"^[•·▪■●○◦►▶➢*]+ *")


@dataclass(eq=False)
class Followed:
    text: str  # empty if it cannot be read, or is running
    start: float
    first_seen: Rect
    corners: NDArray[np.float32]  # from the top left of its print
    read: Print  # as it looked when it was read
    latest: Print
    calm: int = 0  # pictures for which it has looked as it does now
    unlike: int = 0  # pictures in a row in which it did not look as when it was read
    sharpest: tuple[float, float] = (0, 0)  # the greatest change among those, and its time
    patience: int = 1  # how many calm pictures it waits for before it is read again
    has_ticked: bool = False  # its digits changed, and did not settle
    is_running: bool = False  # a clock or a counter, which is not read until it stops

    def is_still_in(self, grey: Pixels, time: float) -> bool:
        """A clock that has stopped is not, so that it is found anew."""
        if not (now := self.latest.found_in(grey)):
            return False
        change, self.latest = self.latest.change_to(now), now
        self.calm = self.calm + 1 if change <= 1 else 0
        self.sharpest = max((change, time), self.sharpest if self.unlike else (0, 0))
        self.unlike = 0 if self.read.is_same(now) else self.unlike + 1
        if self.calm >= RESTED and not self.unlike:
            self.patience = 1
        return not (self.is_running and self.calm >= RESTED)

    @property
    def is_due(self) -> bool:
        """Whether it has changed, and has either settled or been waited for long enough."""
        has_waited = self.calm >= min(self.patience, RESTED) or self.unlike > 2 * self.patience
        return bool(self.unlike) and has_waited and not self.is_running

    def text_in(self, grey: Pixels, room: float = 0) -> str:
        """With `room` times its height added at each end."""
        along, down = self.corners[[1, 3]] - self.corners[0]
        step = room * along * np.linalg.norm(down) / np.linalg.norm(along)
        corners = (self.corners + self.latest.rect[:2] + np.outer([-1, 1, 1, -1], step)).astype(np.float32)
        width, height = (max(round(float(np.linalg.norm(corners[n] - corners[0]))), 1) for n in (1, 3))
        level = np.array([(0, 0), (width, 0), (0, height)], np.float32)
        turn = cv2.getAffineTransform(corners[[0, 1, 3]], level)
        picture = cv2.warpAffine(grey, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
        text = ocr().text(np.asarray(picture, np.uint8))
        return BULLET.sub("", text) if letters_of(text) else ""


def letters_of(text: str, digits: bool = True) -> str:
    return re.sub(r"[\W_]" if digits else r"[\W_\d]", "", text).casefold()
