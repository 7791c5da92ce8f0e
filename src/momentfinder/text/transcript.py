"""A video's timed text: its lines, and the passages that a query is compared with."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from momentfinder.base.cache import Arrays
from momentfinder.base.moments import Floats

# A sentence may run over several lines, so short runs of them are passages too.
MOST_LINES = 3
MOST_CHARACTERS = 160
LONGEST_PAUSE = 2.0
SENTENCE_ENDS = tuple(".?!\u3002\uff1f\uff01\u061f\u0964")

Run = tuple[int, int]  # the places of a passage's first line, and of the line after its last


class Line(NamedTuple):
    """A subtitle, a spoken sentence, or words on screen."""

    start: float
    end: float
    text: str  # without line breaks


@dataclass(frozen=True, eq=False)
class Transcript:
    lines: Sequence[Line]
    runs: Sequence[Run]  # one for each passage
    boxes: Floats | None = None  # [line, 4]: where each line stands, if it is in the picture
    vectors: Floats | None = None  # each line's meaning
    encoder: str = ""  # what made them

    @classmethod
    def of(cls, *sources: Sequence[Line]) -> Self:
        """From the lines of each subtitle file or sound track. No passage joins two sources."""
        lines, runs = list[Line](), list[Run]()
        for source in dict.fromkeys(map(tuple, sources)):
            runs += [(len(lines) + first, len(lines) + stop) for first, stop in runs_of(source)]
            lines += source
        return cls(lines, runs)

    def passage(self, place: int) -> Line:
        lines = self.lines[slice(*self.runs[place])]
        start, end = min(line.start for line in lines), max(line.end for line in lines)
        return Line(start, end, " ".join(line.text for line in lines))

    @property
    def passages(self) -> list[Line]:
        return list(map(self.passage, range(len(self.runs))))

    def passages_with(self, line: int) -> list[int]:
        first, stop = self._bounds
        return list(np.flatnonzero((first <= line) & (line < stop)).tolist())

    @cached_property
    def _bounds(self) -> NDArray[np.int32]:
        return np.array(self.runs, np.int32).reshape(-1, 2).T

    def packed(self) -> Arrays:
        text = "\n".join(line.text for line in self.lines).encode(errors="replace")
        return {
            "spans": np.array([line[:2] for line in self.lines]).reshape(-1, 2),
            "text": np.frombuffer(text, np.uint8),
            "runs": self._bounds.T,
            **({} if self.boxes is None else {"boxes": self.boxes}),
            **({} if self.vectors is None else {"vectors": self.vectors.astype(np.float16)}),
            "encoder": np.array(self.encoder),
        }

    @classmethod
    def unpacked(cls, arrays: Arrays) -> Self:
        spans, texts = arrays["spans"].tolist(), arrays["text"].tobytes().decode().split("\n")
        lines = [Line(start, end, text) for (start, end), text in zip(spans, texts, strict=False)]
        if "runs" not in arrays:
            return cls(*_parted(lines))
        vectors = arrays["vectors"].astype(np.float32) if "vectors" in arrays else None
        runs = [(first, stop) for first, stop in arrays["runs"].tolist()]
        return cls(lines, runs, arrays.get("boxes"), vectors, str(arrays["encoder"]))


def runs_of(lines: Sequence[Line]) -> Iterator[Run]:
    for first, line in enumerate(lines):
        yield first, first + 1
        end, length = line.end, len(line.text)
        for stop, following in enumerate(lines[first + 1 : first + MOST_LINES], first + 2):
            if following.start - end > LONGEST_PAUSE or length + len(following.text) > MOST_CHARACTERS:
                break
            end, length = max(end, following.end), length + 1 + len(following.text)
            yield first, stop


def _parted(passages: Iterable[Line]) -> tuple[list[Line], list[Run]]:
    """Earlier releases stored the passages themselves: each line, then the runs that start with it."""
    lines, runs, last = list[Line](), list[Run](), None
    for passage in passages:
        if last and passage.start == last.start and passage.text.startswith(f"{last.text} "):
            runs.append((runs[-1][0], runs[-1][1] + 1))
        else:
            runs.append((len(lines), len(lines) + 1))
            lines.append(passage)
        last = passage
    return lines, runs
