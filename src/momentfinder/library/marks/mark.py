"""One mark, which spans may be marked, and when a later mark replaces an earlier one."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.moments import SAME_MOMENT_IOU, Span, clock, iou

COLUMNS = "id, query, path, content, start, end, is_right"
ROUNDING = 0.5  # seconds by which a typed end may pass the video's

Signatures = Mapping[str, str]  # by video id; two files that differ only in their tags have the same


@dataclass(frozen=True)
class Mark:
    id: int
    query: str
    video: Path  # where it was last seen
    video_id: str
    start: float
    end: float
    right: bool
    in_library: bool = True  # false once its video was deleted, forgotten or replaced by other content

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> Self:
        number, query, path, video_id, start, end, right = row
        return cls(number, query, Path(os.fsdecode(path)), video_id, float(start), float(end), bool(right))

    @property
    def span(self) -> Span:
        return self.start, self.end


def in_force(history: Sequence[Mark], signatures: Signatures) -> list[Mark]:
    """Those that no later one replaced. A sweep through time compares only marks that overlap."""
    replaced, reaching = set(), defaultdict[tuple[str, str], list[Mark]](list)
    for mark in sorted(history, key=lambda mark: mark.start):
        others = reaching[subject(mark, signatures)]
        others[:] = [other for other in others if other.end > mark.start]
        for other in others:
            if on_same_moment(mark, other):
                replaced.add(min(mark.id, other.id))
        others.append(mark)
    return [mark for mark in history if mark.id not in replaced]


def subject(mark: Mark, signatures: Signatures) -> tuple[str, str]:
    """The query and the footage. Only marks of one subject replace each other."""
    return query_key(mark.query), signatures.get(mark.video_id, mark.video_id)


def on_same_moment(one: Mark, other: Mark) -> bool:
    """A small mark inside a large one of the other kind is an exception to it, and both hold."""
    shared = min(one.end, other.end) - max(one.start, other.start)
    redrawn = one.right and other.right and shared > min(m.end - m.start for m in (one, other)) / 2
    return bool(redrawn or iou(one.span, other.span) >= SAME_MOMENT_IOU)


def checked_spans(
    video: Path,
    duration: float,
    right: Iterable[Span],
    wrong: Iterable[Span],
    slack: float = ROUNDING,
    reach: float = 0.0,
) -> list[tuple[Span, bool]]:
    """Each span, and whether it is right. One may end as late as `reach`, in the files that follow."""
    reach = max(reach, duration)
    spans = [(span, is_right) for is_right, given in ((True, right), (False, wrong)) for span in given]
    if not spans:
        raise MomentFinderError("There is nothing to mark. Give a span, as in --right 0:12-0:15.")
    for (start, end), _ in spans:
        name = f"{video.name}: the span {start:g}-{end:g}"
        if not start < end:
            raise MomentFinderError(f"{name} does not start before it ends. Give it as START-END.")
        if start < 0 or start >= duration + slack - ROUNDING or end > reach + slack:
            raise MomentFinderError(f"{name} lies outside the video, which lasts {clock(duration)}.")
    for span, _ in (each for each in spans if each[1]):
        if any(iou(span, other) >= SAME_MOMENT_IOU for other, is_right in spans if not is_right):
            raise MomentFinderError(
                f"{video.name}: {span[0]:g}-{span[1]:g} is both right and wrong. Keep one."
            )
    return [((float(start), float(min(end, reach))), is_right) for (start, end), is_right in spans]


def query_key(query: str) -> str:
    """Case, spacing and a full stop do not make another query."""
    return " ".join(unicodedata.normalize("NFKC", storable(query)).casefold().split()).rstrip(".")


def storable(query: str) -> str:
    return query.strip().encode(errors="replace").decode()
