"""Spans, moments and answers. Times are seconds on a player's clock; spans are half-open."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from momentfinder.errors import MomentFinderError

Span = tuple[float, float]
Floats = NDArray[np.floating[Any]]

SAME_MOMENT_IOU = 0.5  # two answers that overlap more are one
MAX_QUERY_CHARACTERS = 2000
MAX_VIDEO_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Query:
    """A sentence to look for, with what an annotation file knows about it."""

    text: str
    qid: int | str | None = None  # names its stored text features
    concepts: tuple[str | None, str | None] | None = None  # subject and object, where annotated
    like: tuple[float, ...] | None = None  # an example's unit vector; with one, `text` may be empty

    def __post_init__(self) -> None:
        if not self.text.strip() and not self.like:
            raise MomentFinderError('The query is empty. Say what to look for, as in "a dog jumps".')
        if len(self.text) > MAX_QUERY_CHARACTERS:
            raise MomentFinderError(
                f"The query has {len(self.text):,} characters; the limit is {MAX_QUERY_CHARACTERS:,}."
            )


@dataclass(frozen=True)
class Moment:
    """One place where the event may happen."""

    start: float
    end: float
    score: float
    start_range: Span | None = None
    end_range: Span | None = None
    aleatoric: tuple[float, float] | None = None  # standard deviations of start and end
    epistemic: tuple[float, float] | None = None
    marked: bool = False  # the user called it right
    said: str | None = None  # the speech or subtitles that matched

    @property
    def span(self) -> Span:
        return self.start, self.end

    def to_dict(self) -> dict[str, Any]:
        others = {"marked": self.marked, "said": self.said}
        numbers = {key: value for key, value in asdict(self).items() if key not in others}
        return {key: _rounded(value, 4 if key == "score" else 3) for key, value in numbers.items()} | others


@dataclass(frozen=True, eq=False)
class Relevance:
    """How well the video matches the query over time: `values[i]` holds around `times[i]`."""

    times: Floats
    values: Floats

    def at(self, times: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.asarray(times, dtype=float), self.times, self.values))


@dataclass(frozen=True)
class Answer:
    """When the event happens and how sure that is. `moments` is ranked, and holds guesses if not `found`."""

    video: str
    query: str
    duration: float
    model: str
    found: bool
    presence: float
    level: float | None
    warnings: tuple[str, ...]
    moments: tuple[Moment, ...]
    relevance: Relevance | None = None
    taught: int = 0  # how many marks corrected it

    def to_dict(self) -> dict[str, Any]:
        """What `find --json` prints."""
        return {
            "video": self.video,
            "query": self.query,
            "duration": round(self.duration, 3),
            "model": self.model,
            "found": self.found,
            "presence": round(self.presence, 4),
            "level": self.level,
            "taught": self.taught,
            "warnings": list(self.warnings),
            "moments": [moment.to_dict() for moment in self.moments],
        }


def _rounded(value: Any, digits: int) -> Any:
    return None if value is None else np.round(np.asarray(value, dtype=float), digits).tolist()


def iou(first: ArrayLike, second: ArrayLike) -> Floats:
    """Intersection over union of spans, which lie along the last axis; the other axes broadcast."""
    a, b = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    shared = np.maximum(np.minimum(a[..., 1], b[..., 1]) - np.maximum(a[..., 0], b[..., 0]), 0)
    hull = np.maximum(a[..., 1], b[..., 1]) - np.minimum(a[..., 0], b[..., 0])
    return np.asarray(shared / np.where(hull > 0, hull, 1))


def suppress_overlaps(spans: Floats, scores: Floats, max_iou: float, keep: int) -> list[int]:
    """Non-maximum suppression: indices of the best spans, none overlapping a better one above `max_iou`."""
    remaining = np.argsort(-scores, kind="stable")
    kept: list[int] = []
    while remaining.size and len(kept) < keep:
        best, remaining = remaining[0], remaining[1:]
        kept.append(int(best))
        remaining = remaining[iou(spans[remaining], spans[best]) <= max_iou]
    return kept


def clock(seconds: float, decimals: int = 1) -> str:
    """A time as h:mm:ss.s."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    width = 3 + decimals if decimals else 2
    return f"{int(minutes // 60)}:{int(minutes % 60):02d}:{rest:0{width}.{decimals}f}"


def modest(probability: float) -> float:
    """As shown to a person: never 0 or 1, which no calibration can support."""
    return min(max(probability, 0.01), 0.99)
