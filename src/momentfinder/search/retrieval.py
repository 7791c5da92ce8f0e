"""The one similarity search: the best moments of any number of videos, on one scale."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from momentfinder.moments import Floats
from momentfinder.odds import sigmoid
from momentfinder.search.proposals import Proposal, Proposer, smoothed
from momentfinder.search.scene_changes import SceneChanges
from momentfinder.search.settings import SearchSettings

FEWEST_SOUGHT = 10  # so that asking for fewer moments does not change the best one


@dataclass(frozen=True)
class Retrieval:
    proposals: list[Proposal]  # ranked; those of one video do not overlap
    videos: list[int]  # the one that each lies in
    evidence: float  # that the event occurs in any of them: the mean of a video's two best seconds


def retrieve(
    curves: Sequence[Floats], scenes: Sequence[SceneChanges], top: int, settings: SearchSettings
) -> Retrieval:
    """From each video's relevance. Peaks are settled from the highest down, so most videos cost nothing."""
    sought = max(top, FEWEST_SOUGHT) * min(len(curves), 2)
    starts = np.cumsum([0, *map(len, curves[:-1])])
    peaks = np.maximum.reduceat(smoothed(np.concatenate(curves)), starts)
    shortlist = np.argsort(-peaks, kind="stable")[:sought].tolist()
    proposers = {video: Proposer(curves[video], scenes[video], settings) for video in shortlist}
    queue = sorted((-proposer.peak, video) for video, proposer in proposers.items())
    found: list[tuple[Proposal, int]] = []
    while len(found) < sought and np.isfinite(queue[0][0]):
        video = queue[0][1]
        found.append((proposers[video].take(), video))
        heapq.heapreplace(queue, (-proposers[video].peak, video))
    proposals, videos = zip(*sorted(found, key=lambda pair: -pair[0].strength), strict=True)
    evidence = max(float(np.sort(curves[video])[-2:].mean()) for video in shortlist)
    return Retrieval(_against_rivals(proposals, settings)[:top], list(videos[:top]), evidence)


def _against_rivals(ranked: Sequence[Proposal], settings: SearchSettings) -> list[Proposal]:
    """Score each against its one strongest rival, so that many repeats do not dilute each other."""
    best, second = [*(each.strength for each in ranked), -np.inf][:2]
    rivals = np.minimum([second] + [best] * (len(ranked) - 1), settings.plain_match)
    leads = [each.strength for each in ranked] - rivals
    scores = np.minimum.accumulate(sigmoid(settings.rivalry * leads) * [each.score for each in ranked])
    return [replace(each, score=score) for each, score in zip(ranked, scores.tolist(), strict=True)]
