"""Times as the model reads and writes them (Section 4.1, Appendix C.3)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from momentfinder.grounders.evident.config import TimeFormat
from momentfinder.moments import Span

_NUMBER = r"(\d{1,9}(?:\.\d+)?)"
_BRACKETED = re.compile(rf"\[\s*{_NUMBER}\s*,\s*{_NUMBER}\s*\]")
_IN_WORDS = re.compile(rf"{_NUMBER}\s*(?:s|seconds)?\s*(?:-|to)\s*{_NUMBER}")  # untuned models write prose


@dataclass(frozen=True)
class Timestamps:
    """Whole seconds (`absolute`), or hundredths of the duration (`relative`)."""

    format: TimeFormat
    duration: float

    def tick(self, seconds: float) -> int:
        return round(100 * seconds / self.duration if self.format == "relative" else seconds)

    def seconds(self, tick: float) -> float:
        return min(tick * self.duration / 100 if self.format == "relative" else tick, self.duration)

    def label(self, seconds: float) -> str:
        return f"{self.tick(seconds)}" + ("" if self.format == "relative" else " seconds")

    def write(self, windows: Sequence[Span]) -> str:
        """The answer to learn: `[[56, 76], [96, 150]]`. No window is rounded away to nothing."""
        ticks = [(self.tick(start), self.tick(end)) for start, end in windows]
        return str([[a, b] if a < b else [max(a - 1, 0), max(a, 1)] for a, b in ticks])

    def read(self, answer: str) -> dict[Span, int]:
        """The answer's windows in order, each with where its text ends. Empty if it is unreadable."""
        windows: dict[Span, int] = {}
        for pair in list(_BRACKETED.finditer(answer)) or _IN_WORDS.finditer(answer):
            start, end = self.seconds(float(pair[1])), self.seconds(float(pair[2]))
            if start < end:
                windows.setdefault((start, end), pair.end())
        return windows
