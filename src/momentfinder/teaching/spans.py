"""From a learnt level to moments, each with the probability that it is the right event."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from momentfinder.base.moments import Floats, Span, runs_in
from momentfinder.base.odds import sigmoid
from momentfinder.features.indexed import IndexedVideo
from momentfinder.features.sampling import WEAKEST_CUT
from momentfinder.teaching.learning import Learner

THRESHOLDS = (0.5, 0.25)  # the lower one only adds guesses, where the higher finds nothing
MOST_SPANS = 2000  # of one video, at one threshold
# Log-odds for each unit of a span's terms, from `python -m benchmarks.teaching fit`.
WEIGHTS = {"level": 7.04, "length": 1.1, "words": 1.48, "marks": 1.02, "familiarity": 26.57}
INTERCEPT = -29.42


@dataclass(frozen=True)
class TaughtSpan:
    span: Span
    terms: dict[str, float]

    @cached_property
    def probability(self) -> float:
        log_odds = INTERCEPT + sum(WEIGHTS[name] * value for name, value in self.terms.items())
        return float(sigmoid(log_odds))


def taught_spans(learner: Learner, video: IndexedVideo) -> Iterator[TaughtSpan]:
    """The stretches of familiar footage in which the level is high. They do not overlap."""
    level, familiarity, words = learner.level(video), learner.familiarity(video), learner.words(video)
    level = _smoothed(level, int(learner.usual_seconds / 10)) * (familiarity > 0)
    taken = np.zeros(len(level), bool)
    for threshold in THRESHOLDS:
        for first, stop in _runs(level, threshold):
            cells = slice(first, stop)
            if taken[cells].any():
                continue
            taken[cells] = True
            start, end = (_crossing(video, level, edge, threshold) for edge in (first, stop))
            terms = {
                "level": min(level[cells].mean(), 1),
                "length": -abs(np.log((end - start) / learner.usual_seconds)),
                "words": min(words[cells].mean() - learner.marked_relevance, 0),
                "marks": -1 / len(learner.right),
                "familiarity": familiarity[cells].mean(),
            }
            yield TaughtSpan((start, end), terms)


def _runs(level: Floats, threshold: float) -> list[list[int]]:
    """The first cell of each, and one past its last."""
    runs = runs_in(level > threshold)
    sums = np.append(0, np.cumsum(level - threshold))
    return list(runs[np.argsort(sums[runs[:, 0]] - sums[runs[:, 1]])[:MOST_SPANS]].tolist())


def _crossing(video: IndexedVideo, level: Floats, edge: int, threshold: float) -> float:
    """When the level passes the threshold, between the two cells that meet at this edge."""
    features = video.features
    if edge in (0, len(level)) or features.cuts[edge] >= WEAKEST_CUT:
        return float(features.edges[edge])
    before, middle, after = features.edges[edge - 1 : edge + 2]
    share = (threshold - level[edge - 1]) / (level[edge] - level[edge - 1])
    return float((before + middle) / 2 + np.clip(share, 0.05, 0.95) * (after - before) / 2)


def _smoothed(level: Floats, reach: int) -> Floats:
    """A long event is not cut in two by a second that differs."""
    window = np.bartlett(2 * reach + 3)[1:-1]
    return np.convolve(np.pad(level, reach, "edge"), window / window.sum(), "valid")
