"""Times as the model reads and writes them (Section 4.1, Appendix C.3)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Self

from momentfinder.base.moments import Span
from momentfinder.papers.evident.config import EvidentConfig, TimeFormat

_NUMBER = r"\d{1,9}(?:\.\d+)?"
_CLOCK = r"\d{1,3}(?::\d\d){1,2}(?:\.\d+)?"
_SECONDS = r"\s*(?:seconds?|secs?|s)\b"
_MINUTES = rf"{_NUMBER}\s*(?:minutes?|mins?|m)(?![a-z])(?:,?\s*(?:and\s+)?{_NUMBER}{_SECONDS})?"
_TIME = rf"(?<![\d:.])({_CLOCK}|{_MINUTES}|{_NUMBER})(?![\d:]|\.\d)(?:{_SECONDS})?"
# The form that tuning teaches, and then those that untuned models write. The first that occurs is read.
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"""[\[(]\s*["']?{_TIME}["']?\s*,\s*["']?{_TIME}["']?\s*[\])]""",
        rf"\b(?:start|begin)[^\d]{{0,40}}{_TIME}[^\d]{{0,80}}?\b(?:end|stop|finish)[^\d]{{0,40}}{_TIME}",
        rf"\bbetween[\s<*]+{_TIME}[\s>*]+and[\s<*]+{_TIME}",
        rf"{_TIME}[\s>*]*(?:[-\u2013\u2014~]+>?|to|until|through)[\s<*]*{_TIME}",
    )
]


@dataclass(frozen=True)
class Timestamps:
    """Whole seconds (`absolute`), or hundredths of the duration: `relative` as 5, `padded` as 05."""

    format: TimeFormat
    duration: float
    frames: Sequence[float] = ()  # their times, if an answer names a moment's first and last frame

    @classmethod
    def of(cls, config: EvidentConfig, times: Sequence[float], duration: float) -> Self:
        return cls(config.timestamps, duration, sorted(set(times)) if config.answers == "frames" else ())

    def tick(self, seconds: float) -> int:
        return round(seconds if self.format == "absolute" else 100 * seconds / self.duration)

    def seconds(self, tick: float) -> float:
        return min(tick if self.format == "absolute" else tick * self.duration / 100, self.duration)

    def label(self, seconds: float) -> str:
        return self._digits(self.tick(seconds)) + (" seconds" if self.format == "absolute" else "")

    def write(self, windows: Sequence[Span]) -> str:
        """The answer to learn: `[[56, 76], [96, 150]]`. No window is rounded away to nothing."""
        pairs = (f"[{self._digits(start)}, {self._digits(end)}]" for start, end in map(self._ticks, windows))
        return f"[{', '.join(pairs)}]"

    def read(self, answer: str) -> dict[Span, int]:
        """The answer's windows in order, each with where its text ends. Empty if it is unreadable."""
        windows: dict[Span, int] = {}
        for pair in next(filter(None, (list(form.finditer(answer)) for form in _FORMS)), ()):
            start, end = map(self._read_time, pair.groups())
            if self.frames and start <= end:
                start, end = self._stretch_of(start)[0], self._stretch_of(end)[1]
            if start < end:
                windows.setdefault((start, end), pair.end())
        return windows

    def _read_time(self, text: str) -> float:
        """A bare number is in this format's ticks. Minutes are minutes in any format."""
        if re.fullmatch(_NUMBER, text):
            return self.seconds(float(text))
        parts = [float(part) for part in re.findall(_NUMBER, text)]
        parts += [0.0] * (len(parts) == 1)  # whole minutes
        return min(reduce(lambda larger, smaller: 60 * larger + smaller, parts), self.duration)

    def _digits(self, tick: int) -> str:
        return f"{tick:02}" if self.format == "padded" else str(tick)

    def _ticks(self, window: Span) -> tuple[int, int]:
        start, end = map(self.tick, self._outer_frames(window) if self.frames else window)
        return (start, end) if self.frames or start < end else (max(start - 1, 0), max(start, 1))

    def _outer_frames(self, window: Span) -> Span:
        """A window that lies between two frames gets the nearer."""
        inside = [time for time in self.frames if window[0] <= time < window[1]]
        inside = inside or [self.frames[self._nearest(sum(window) / 2)]]
        return inside[0], inside[-1]

    def _stretch_of(self, seconds: float) -> Span:
        """The span that the nearest frame covers, which reaches halfway to each of its neighbours."""
        edges = [0.0, *((a + b) / 2 for a, b in pairwise(self.frames)), self.duration]
        frame = self._nearest(seconds)
        return edges[frame], edges[frame + 1]

    def _nearest(self, seconds: float) -> int:
        return min(range(len(self.frames)), key=lambda frame: abs(self.frames[frame] - seconds))
