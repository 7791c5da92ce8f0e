"""Reading each line of text once, when it has settled, and following it for as long as it stays.

Each step is taken only if the cheaper one before it gives cause: edges that look like letters, then reading
a few of them, and only then finding and reading all lines in those rows of the picture.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from momentfinder.screen.following import RESTED, Followed, letters_of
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
PLAINLY_TEXT = 4.0  # log-odds above the bar, from which lettering needs no trial reading
FOUND_HEIGHT, SMALLEST_SIDE = 10, 480  # pixels, down to which letters and pictures are shrunk to find lines
MOST_PATIENCE = 16  # pictures that a line waits, at most, after it was read again in vain
WITHIN = 0.75  # of its area: a rect that lies so far in a line is a part of it
ROOM = 0.5  # of a line's height: what is watched at each of its ends, where a digit may be added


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
        if line.is_still_in(self._grey, self._time):
            return self._read_again(line) if line.is_due else line
        self._end(line, self._time)
        return None

    def _read_again(self, line: Followed) -> Followed | None:
        """A pointer may have crossed it, or a digit changed, or it may be another line altogether."""
        text, again = line.text_in(self._grey, ROOM), replace(line, read=line.latest, unlike=0)
        if letters_of(text) == letters_of(line.text):
            return replace(again, patience=min(2 * line.patience, MOST_PATIENCE))
        _, time = line.sharpest
        is_renumbered = bool(text) and letters_of(text, digits=False) == letters_of(line.text, digits=False)
        is_soon = time - line.start < RESTED
        is_clock = TIME.search(line.text + text) and (not line.calm or (is_renumbered and is_soon))
        if is_clock or (is_renumbered and line.has_ticked and not line.calm):
            if not is_soon:
                self._end(line, time)
            return replace(again, text="", is_running=True)
        self._end(line, time)
        if is_renumbered and len(letters_of(text)) == len(letters_of(line.text)):
            return replace(again, text=text, start=time, patience=1, has_ticked=not line.calm)
        return None  # it is found anew, with its new size

    def _end(self, line: Followed, time: float) -> None:
        self._unexamined.reopen(line.latest.rect)
        if line.text and line.start < time:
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

    def _is_followed(self, rect: Rect) -> bool:
        return any(rect.share_in(line.latest.rect) > WITHIN for line in self._followed)

    def _has_settled(self, rect: Rect) -> bool:
        if self._is_followed(rect):
            return False
        now = Print.of(self._grey, _with_margin(rect, self._grey))
        before = now.found_in(self._history[-2][1])
        return before is not None and (before.rect == now.rect or now.is_same(before))

    def _read_rows(self, lettering: list[Lettering]) -> bool:
        """Whether they held any text that was not there a moment ago."""
        known = {letters_of(gone.text) for gone in list(self._remembered)[-5:]}
        known |= {"", *(letters_of(line.text) for line in self._followed)}
        before = set(self._followed)
        height, width = self._grey.shape
        reaches = [each.rect.grown(0, 1.5 * each.rect.height, self._grey) for each in lettering]
        rows = Rect(0, min(each.top for each in reaches), width, max(each.bottom for each in reaches))
        lowest = min(each.rect.height for each in lettering)
        scale = min(max(FOUND_HEIGHT / lowest, SMALLEST_SIDE / max(height, width)), 1)
        for corners in self._lines_in(rows, scale):
            self._take(corners)
        self._unexamined.settle(rows)
        return any(letters_of(line.text) not in known for line in self._followed if line not in before)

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
        lowest, highest = np.floor(corners.min(axis=0)), np.ceil(corners.max(axis=0))
        tight = Rect(*map(int, (*lowest, *highest))).grown(0, 0, self._grey)
        if min(tight.width, tight.height) < 4 or self._is_followed(tight):
            return
        now = Print.of(self._grey, tight.grown(ROOM * tight.height, 0, self._grey))
        if not now.found_in(self._history[-2][1]):
            return
        line = Followed(
            "", self._start_of(now), tight, corners - np.array(now.rect[:2], np.float32), now, now
        )
        line.text = self._recalled(tight) or line.text_in(self._grey)
        for part in [each for each in self._followed if each.latest.rect.share_in(now.rect) > WITHIN]:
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


def holds_a_word(grey: Pixels, rect: Rect) -> bool:
    """A fence reads as "111"."""
    beginning = rect._replace(right=min(rect.right, rect.left + 10 * rect.height))
    letters = letters_of(ocr().text(_with_margin(beginning, grey).of(grey)))
    return len(set(letters)) >= (3 if letters.isascii() else 2)


def _with_margin(rect: Rect, grey: Pixels) -> Rect:
    return rect.grown(0.35 * rect.height + 1, 0.35 * rect.height + 1, grey)
