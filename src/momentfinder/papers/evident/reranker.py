"""The shortlist: a first-pass model picks windows of a long video, and EVIDENT answers within each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Protocol

from momentfinder.base.candidate import Candidate
from momentfinder.base.moments import SAME_MOMENT_IOU, Query, Span, iou
from momentfinder.base.progress import progress
from momentfinder.papers.evident.config import ShortlistConfig
from momentfinder.search.grounding import Grounder, Grounding
from momentfinder.search.inquiry import Inquiry

CANDIDATES_A_WINDOW = 4  # neighbours share one window, so more are asked for than are needed
GRID = 4  # windows start at multiples of a quarter of their length, so that queries share frames


class WindowGrounder(Grounder, Protocol):
    def ground_within(self, video: Path, window: Span, queries: Sequence[Query], top: int) -> list[Grounding]:
        """As `ground`, looking only at `window`. Times are the video's."""


@dataclass(frozen=True)
class WindowReranker:
    """Refines the candidates of one video."""

    grounder: WindowGrounder
    config: ShortlistConfig

    @property
    def depth(self) -> int:
        return CANDIDATES_A_WINDOW * self.config.windows

    def rerank(
        self, inquiries: Sequence[Inquiry], retrieved: Sequence[Grounding], top: int
    ) -> list[Grounding]:
        queries, [video_id] = [inquiry.query for inquiry in inquiries], inquiries[0].corpus.ids
        video = inquiries[0].corpus.file(video_id)
        assert video
        if retrieved[0].duration <= self.config.window_seconds:
            placed = self.grounder.ground(video, queries, top)
        else:
            placed = self._place(video, queries, retrieved, top)
        return [
            replace(
                first,
                duration=own.duration,
                candidates=[replace(each, video=video_id) for each in own.candidates],
                relevance=own.relevance or first.relevance,
                warnings=list(dict.fromkeys([*first.warnings, *own.warnings])),
            )
            for own, first in zip(placed, retrieved, strict=True)
        ]

    def _place(
        self, video: Path, queries: Sequence[Query], retrieved: Sequence[Grounding], top: int
    ) -> list[Grounding]:
        duration, count = retrieved[0].duration, min(self.config.windows, top)
        lists = [
            windows_for(each.candidates[: self.depth], duration, self.config.window_seconds, count)
            for each in retrieved
        ]
        windows = sorted({window for chosen in lists for window in chosen})
        placed: dict[tuple[int, Span], Grounding] = {}
        with progress("Placing boundaries", len(windows)) as advance:
            for window in windows:
                askers = [number for number, chosen in enumerate(lists) if window in chosen]
                groundings = self.grounder.ground_within(video, window, [queries[n] for n in askers], top)
                placed.update({(n, window): found for n, found in zip(askers, groundings, strict=True)})
                advance(1)
        return [
            merge([(placed[number, window], score) for window, score in chosen.items()], duration, top)
            for number, chosen in enumerate(lists)
        ]


def windows_for(
    candidates: Sequence[Candidate], duration: float, length: float, count: int
) -> dict[Span, float]:
    """Windows around the best candidates, in their order, each with its candidate's score."""
    windows: dict[Span, float] = {}
    for candidate in candidates:
        seen = any(start <= candidate.start and candidate.end <= end for start, end in windows)
        if not seen and len(windows) < count:
            windows[window_around(candidate.span, duration, length)] = candidate.score
    return windows


def window_around(span: Span, duration: float, length: float) -> Span:
    """A window that holds `span` near its middle. A long span gets a longer one, with room on both sides."""
    length = min(max(length, 1.5 * (span[1] - span[0])), duration)
    step = length / GRID
    start = max(round((span[0] + span[1] - length) / 2 / step) * step, 0.0)
    return (start, start + length) if start + length < duration else (duration - length, duration)


def merge(windows: Sequence[tuple[Grounding, float]], duration: float, top: int) -> Grounding:
    """Each window's best moment in the retriever's order, then their second best, and so on.

    A model that sees one window cannot compare it with another, so its scores never reorder them.
    """
    best = windows[0][1] or 1.0
    ranked = [
        [replace(each, score=each.score * score / best) for each in grounding.candidates]
        for grounding, score in windows
    ]
    kept: list[Candidate] = []
    for each in (each for rank in zip_longest(*ranked) for each in rank if each):
        if len(kept) < top and all(iou(each.span, better.span) <= SAME_MOMENT_IOU for better in kept):
            ceiling = kept[-1].score if kept else 1.0
            kept.append(replace(each, end=min(each.end, duration), score=min(each.score, ceiling)))
    warnings = [warning for grounding, _ in windows for warning in grounding.warnings]
    return Grounding(duration, kept, 0.0, None, warnings=warnings)
