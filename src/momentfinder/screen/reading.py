"""Reading each line of text once, when it has settled, and following it for as long as it stays.

Each step is taken only if the cheaper one before it gives cause: edges that look like letters, then reading
a few of them, and only then finding and reading all lines in those rows of the picture.
"""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from momentfinder.screen.lettering import Lettering, Unexamined
from momentfinder.screen.lines import TIME, Shown
from momentfinder.screen.ocr import ocr
from momentfinder.screen.prints import Print
from momentfinder.screen.rects import Rect
from momentfinder.video.reader import Pixels

HISTORY = 8  # pictures, in which the start of a line is sought
REMEMBERED = 200  # lines that are gone. One that returns, or was scrolled, is not read again
# The log-odds that lettering needs to be read: at first, and at least. Each reading in vain raises the bar,
# and each picture lowers it, so that footage without text is tried about once in 25 seconds at most.
FIRST_BAR, LOWEST_BAR, IN_VAIN, RELENTING = 1.0, -1.0, 0.5, 0.02
PLAINLY_TEXT = 4.0  # log-odds. If such lettering cannot be read as one line, it may be several
FOUND_HEIGHT, SMALLEST_SIDE = 10, 480  # pixels, down to which letters and pictures are shrunk to find lines
RESTED = 4  # pictures. A line that stays so long is no counter, and is read as soon as it changes again
MOST_PATIENCE = 16  # pictures that a line waits, at most, after it was read again in vain
ROOM = 0.5  # of a line's height: what is watched at each of its ends, where a digit may be added
BULLET = re.compile(r"^[•·▪■●○◦►▶➢*]+ *")


@dataclass(eq=False)
class Followed:
    """A line that is on screen."""

    text: str  # empty if it cannot be read, or is a clock
    start: float
    first_seen: Rect
    corners: NDArray[np.float32]  # from the top left of its print
    read: Print  # as it looked when it was read
    latest: Print
    calm: int = 0  # pictures for which it has looked as it does now
    unlike: int = 0  # pictures in a row in which it did not look as when it was read
    sharpest: tuple[float, float] = (0, 0)  # the greatest change among those, and its time
    patience: float = 1
    has_ticked: bool = False  # its digits changed soon after they last did


class Gone(NamedTuple):
    look: Print
    text: str
    time: float


class ScreenReader:
    """Takes the pictures of one video in order, about one a second, all of one size."""

    def __init__(self, first: Pixels, time: float) -> None:
        self._history = deque([(time, first)], HISTORY)
        self._unexamined, self._bar = Unexamined(first), FIRST_BAR
        self._followed: list[Followed] = []
        self._remembered = deque[Gone](maxlen=REMEMBERED)
        self._ended: list[Shown] = []

    def see(self, grey: Pixels, time: float) -> None:
        self._history.append((time, grey))
        self._followed = [kept for line in self._followed if (kept := self._follow(line))]
        self._unexamined.advance(grey, (line.latest.rect for line in self._followed))
        self._bar = max(self._bar - RELENTING, LOWEST_BAR)
        self._examine()

    def takes(self, grey: Pixels) -> bool:
        return grey.shape == self._grey.shape

    def take_lines(self, end: float) -> list[Shown]:
        """Those that ended since the last call, and up to `end` those that are still on screen."""
        lines, self._ended = self._ended, []
        return lines + [self._line(each, end) for each in self._followed if each.text]

    @property
    def _time(self) -> float:
        return self._history[-1][0]

    @property
    def _grey(self) -> Pixels:
        return self._history[-1][1]

    def _follow(self, line: Followed) -> Followed | None:
        if not (now := line.latest.found_in(self._grey)):
            self._end(line, self._time)
            return None
        change, line.latest = line.latest.change_to(now), now
        line.calm = line.calm + 1 if change <= 1 else 0
        line.sharpest = max((change, self._time), line.sharpest if line.unlike else (0, 0))
        line.unlike = 0 if line.read.is_same(now) else line.unlike + 1
        if line.calm >= RESTED and not line.unlike:
            line.patience = 1
        is_due = line.calm >= min(line.patience, RESTED) or line.unlike > 2 * line.patience
        return self._read_again(line) if line.unlike and is_due else line

    def _read_again(self, line: Followed) -> Followed | None:
        """A pointer may have crossed it, or a digit changed, or it may be another line altogether."""
        text, again = self._text_of(line, ROOM), replace(line, read=line.latest, unlike=0)
        if _letters(text) == _letters(line.text):
            return replace(again, patience=min(2 * line.patience, MOST_PATIENCE))
        time = line.sharpest[1]
        is_renumbered = bool(text) and _letters(text, digits=False) == _letters(line.text, digits=False)
        is_soon = time - line.start < RESTED
        is_restless = not line.calm and TIME.search(line.text + text)
        if is_restless or (is_renumbered and line.has_ticked and is_soon):
            return replace(again, text="", patience=np.inf)
        self._end(line, time)
        if is_renumbered and len(_letters(text)) == len(_letters(line.text)):
            return replace(again, text=text, start=time, patience=1, has_ticked=is_soon)
        return None  # it is found anew, with its new size

    def _end(self, line: Followed, time: float) -> None:
        self._unexamined.reopen(line.latest.rect)
        if line.text:
            self._ended.append(self._line(line, time))
            self._remembered.append(Gone(line.read, line.text, time))

    def _line(self, line: Followed, end: float) -> Shown:
        height, width = self._grey.shape
        left, top, right, bottom = line.first_seen
        return Shown(line.start, end, line.text, (left / width, top / height, right / width, bottom / height))

    def _examine(self) -> None:
        likely = self._unexamined.lettering(least=min(self._bar, 0))
        settled = [each for each in likely if self._has_settled(each.rect)]
        for each in settled:
            if each.odds < self._bar:
                return
            if each.odds >= self._bar + PLAINLY_TEXT or holds_a_word(self._grey, each.rect):
                is_news = self._read_rows(settled)
                self._bar = LOWEST_BAR if is_news else self._bar + 2 * IN_VAIN
                return
            self._unexamined.settle(_with_margin(each.rect, self._grey))
            self._bar += IN_VAIN

    def _has_settled(self, rect: Rect) -> bool:
        if any(rect.share_in(line.latest.rect) > 0.8 for line in self._followed):
            return False
        now = Print.of(self._grey, _with_margin(rect, self._grey))
        before = now.found_in(self._history[-2][1])
        return before is not None and (before.rect == now.rect or now.is_same(before))

    def _read_rows(self, lettering: list[Lettering]) -> bool:
        """Whether they held any text that was not there a moment ago."""
        known = {_letters(gone.text) for gone in list(self._remembered)[-5:]}
        known |= {"", *(_letters(line.text) for line in self._followed)}
        before = set(self._followed)
        height, width = self._grey.shape
        reaches = [each.rect.grown(0, 1.5 * each.rect.height, self._grey) for each in lettering]
        rows = Rect(0, min(each.top for each in reaches), width, max(each.bottom for each in reaches))
        lowest = min(each.rect.height for each in lettering)
        scale = min(max(FOUND_HEIGHT / lowest, SMALLEST_SIDE / max(height, width)), 1)
        for corners in self._lines_in(rows, scale):
            self._take(corners)
        self._unexamined.settle(rows)
        return any(_letters(line.text) not in known for line in self._followed if line not in before)

    def _lines_in(self, rows: Rect, scale: float) -> Iterator[NDArray[np.float32]]:
        size = np.array([max(round(side * scale / 32), 1) * 32 for side in (rows.width, rows.height)])
        picture = cv2.resize(rows.of(self._grey), size.tolist(), interpolation=cv2.INTER_AREA)
        for corners in ocr().lines(np.asarray(picture, np.uint8)):
            is_cut = (corners[:, 1].min() < 1 and rows.top > 0) or (
                corners[:, 1].max() >= size[1] - 1 and rows.bottom < len(self._grey)
            )
            if not is_cut:
                yield (corners * (rows.width, rows.height) / size + (0, rows.top)).astype(np.float32)

    def _take(self, corners: NDArray[np.float32]) -> None:
        tight = Rect(
            *np.floor(corners.min(axis=0)).astype(int).tolist(),
            *np.ceil(corners.max(axis=0)).astype(int).tolist(),
        )
        tight = tight.grown(0, 0, self._grey)
        if min(tight.width, tight.height) < 4 or any(
            tight.share_in(line.latest.rect) > 0.75 for line in self._followed
        ):
            return
        now = Print.of(self._grey, tight.grown(ROOM * tight.height, 0, self._grey))
        if not now.found_in(self._history[-2][1]):
            return
        line = Followed("", self._start_of(now), tight, corners - np.float32(now.rect[:2]), now, now)
        line.text = self._recalled(tight) or self._text_of(line)
        for part in [each for each in self._followed if each.latest.rect.share_in(now.rect) > 0.75]:
            line.start = max(line.start, self._history[-2][0])
            self._end(part, line.start)
            self._followed.remove(part)
        self._followed.append(line)

    def _recalled(self, rect: Rect) -> str | None:
        for look, text, _ in reversed(self._remembered):
            is_as_wide = abs(look.rect.width - look.rect.height - rect.width) < rect.height / 2
            if is_as_wide and (now := look.found_in(self._grey, near=rect)) and look.is_same(now):
                return text
        return None

    def _start_of(self, look: Print) -> float:
        """Not before the end of the line that stood in its place."""
        ends = (gone.time for gone in self._remembered if gone.look.rect.share_in(look.rect) > 0.5)
        start, earliest = self._time, max(ends, default=0)
        for time, grey in list(self._history)[-2::-1]:
            if time < earliest or not (before := look.found_in(grey)):
                break
            start, look = time, before
        return start

    def _text_of(self, line: Followed, room: float = 0) -> str:
        along, down = line.corners[[1, 3]] - line.corners[0]
        step = room * along * np.linalg.norm(down) / np.linalg.norm(along)
        corners = (line.corners + line.latest.rect[:2] + np.outer([-1, 1, 1, -1], step)).astype(np.float32)
        width, height = (max(round(float(np.linalg.norm(corners[n] - corners[0]))), 1) for n in (1, 3))
        level = cv2.getAffineTransform(
            corners[[0, 1, 3]], np.array([(0, 0), (width, 0), (0, height)], np.float32)
        )
        picture = cv2.warpAffine(self._grey, level, (width, height), borderMode=cv2.BORDER_REPLICATE)
        text = ocr().text(np.asarray(picture, np.uint8))
        return BULLET.sub("", text) if _letters(text) else ""


def holds_a_word(grey: Pixels, rect: Rect) -> bool:
    """A fence reads as "111"."""
    beginning = rect._replace(right=min(rect.right, rect.left + 10 * rect.height))
    letters = _letters(ocr().text(_with_margin(beginning, grey).of(grey)))
    return len(set(letters)) >= (3 if letters.isascii() else 2)


def _with_margin(rect: Rect, grey: Pixels) -> Rect:
    return rect.grown(0.35 * rect.height + 1, 0.35 * rect.height + 1, grey)


def _letters(text: str, digits: bool = True) -> str:
    return re.sub(r"[\W_]" if digits else r"[\W_\d]", "", text).casefold()
