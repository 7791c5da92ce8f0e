"""The best moments of many videos, on one scale."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from momentfinder.library.reels import Reel
from momentfinder.moments import Floats
from momentfinder.search.proposals import Match, Proposer, against_rivals, presence_of, smoothed

FEWEST_SOUGHT = 20


@dataclass(frozen=True)
class Ranking:
    matches: list[tuple[Reel, Match]]
    evidence: float  # that the event occurs in any of the videos


class Shelf:
    """The videos in memory. Nothing in it changes, so any number of threads may rank at once."""

    def __init__(self, reels: Sequence[Reel]) -> None:
        self.reels = reels
        self.changing_seconds = sum(reel.scenes.changing_seconds for reel in reels)
        self._starts = np.cumsum([0, *(len(reel.frames) for reel in reels)])

    def rank(self, query: Floats, top: int) -> Ranking:
        """Peaks are settled from the highest down, so most videos cost only their product with `query`."""
        relevance = np.empty(self._starts[-1], np.float32)
        curves = np.split(relevance, self._starts[1:-1])
        query = query.astype(np.float32)
        for reel, curve in zip(self.reels, curves, strict=True):
            np.dot(reel.frames, query, out=curve)
        sought = max(2 * top, FEWEST_SOUGHT)
        peaks = np.maximum.reduceat(smoothed(relevance), self._starts[:-1])
        shortlist = np.argsort(-peaks, kind="stable")[:sought].tolist()
        proposers = {number: Proposer(curves[number], self.reels[number].scenes) for number in shortlist}
        queue = sorted((-proposer.peak, number) for number, proposer in proposers.items())
        found: list[tuple[Reel, Match]] = []
        while len(found) < sought and np.isfinite(queue[0][0]):
            number = queue[0][1]
            found.append((self.reels[number], proposers[number].take()))
            heapq.heapreplace(queue, (-proposers[number].peak, number))
        reels, matches = zip(*sorted(found, key=lambda pair: -pair[1].strength), strict=True)
        ranked = list(zip(reels, against_rivals(list(matches)), strict=True))
        return Ranking(ranked[:top], max(presence_of(curves[number]) for number in shortlist))
