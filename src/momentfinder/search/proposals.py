"""From relevance over time to separate moments, each with a distribution over its boundaries."""

from dataclasses import dataclass, replace

import numpy as np

from momentfinder.metrics.trust import RIGHT_EVENT_IOU, RIGHT_MOMENT_IOU
from momentfinder.moments import Floats, Span, iou
from momentfinder.odds import sigmoid
from momentfinder.search.candidates import Candidates, candidates
from momentfinder.search.scene_changes import SceneChanges

# Log-odds for each unit of a span's features, from `python -m benchmarks.default_fit`.
WEIGHTS = {
    "mean": 0.62,
    "vote": 0.15,
    "excess": 0.68,
    "gap": -0.39,
    "step": 0.4,
    "cut": 4.38,
    "change": 3.21,
    "novelty": 1.5,
    "weaker_novelty": 10.0,
    "inner_novelty": -4.26,
    "usual_length": 1.58,
}
FEWEST_SOUGHT = 10  # so that asking for fewer moments does not change the best one
SHORTLIST = 150  # spans; the rest carry next to no probability
TAIL = 0.05  # the probability left beyond a spread
RIVALRY = 2.5  # log-odds that a moment is the event, for each unit of strength above its best rival
PLAIN_MATCH = 3.5  # relevance that chance seldom reaches: a rival above it is a repeat, not an alternative


@dataclass(frozen=True, eq=False)
class Match:
    span: Span
    strength: float  # relevance, on a scale that holds between videos
    score: float  # from 0 to 1
    spreads: tuple[float, ...]  # seconds: the start earlier and later, then the end earlier and later
    options: Candidates  # the likeliest spans that it was chosen from, best first
    chances: Floats  # of each


class Proposer:
    """Hands out one video's moments in turn: settle the span around the highest peak, then set it aside."""

    def __init__(self, relevance: Floats, scenes: SceneChanges) -> None:
        self._relevance, self._scenery = relevance, scenes
        self._peaks, self._background = smoothed(relevance), _background(relevance)
        self._taken = [(0, 0), (len(relevance), len(relevance))]

    @property
    def peak(self) -> float:
        """The highest that is left, or minus infinity."""
        return float(self._peaks.max())

    def options(self) -> Candidates:
        seed, peak = int(self._peaks.argmax()), self.peak
        before = max(end for _, end in self._taken if end <= seed)
        after = min(start for start, _ in self._taken if start > seed)
        return candidates(self._relevance, self._scenery, seed, peak, self._background, (before, after))

    def take(self) -> Match:
        match, (first, last) = _settle(self.options())
        self._taken.append((first, last))
        self._peaks[first:last] = -np.inf
        return match


def find_matches(relevance: Floats, scenes: SceneChanges, top: int) -> list[Match]:
    """Ranked moments that do not overlap."""
    proposer = Proposer(relevance, scenes)
    matches: list[Match] = []
    while len(matches) < max(top, FEWEST_SOUGHT) and np.isfinite(proposer.peak):
        matches.append(proposer.take())
    return against_rivals(sorted(matches, key=lambda match: -match.strength))[:top]


def presence_of(relevance: Floats) -> float:
    """The evidence that the event occurs at all: the mean of the two best seconds."""
    return float(np.partition(relevance, -min(2, len(relevance)))[-2:].mean())


def smoothed(relevance: Floats) -> Floats:
    return np.convolve(np.pad(relevance, 1, "edge"), [0.25, 0.5, 0.25], "valid")


def _background(relevance: Floats) -> float | None:
    """The level without the event, or None if that fills nearly all of the video."""
    usual = float(np.quantile(relevance, 0.15))
    stands_out = usual >= PLAIN_MATCH / 2 and usual - smoothed(relevance).min() >= 2
    return None if usual >= PLAIN_MATCH or stands_out else usual


def _settle(options: Candidates) -> tuple[Match, list[int]]:
    """The span of highest expected IoU, and how its competitors for the same event differ from it."""
    log_odds = np.sum([WEIGHTS[name] * values for name, values in options.features.items()], axis=0)
    likely = np.argsort(-log_odds, kind="stable")[:SHORTLIST]
    chances = np.exp(log_odds - log_odds.max())
    best = likely[(iou(options.spans[likely, None], options.spans[likely]) @ chances[likely]).argmax()]
    start, end = options.spans[best].tolist()

    overlap = iou(options.spans, (start, end))
    same_event = overlap >= RIGHT_EVENT_IOU
    offsets = (options.spans[same_event] - (start, end)).T
    low, high = (
        np.array([np.quantile(o, share, weights=chances[same_event], method="inverted_cdf") for o in offsets])
        for share in (TAIL, 1 - TAIL)
    )
    match = Match(
        span=(start, end),
        strength=float(options.features["mean"][best] + 0.5 * np.log(min(end - start, 6) / 6)),
        score=float(chances[overlap >= RIGHT_MOMENT_IOU].sum() / chances[overlap > 0].sum()),
        spreads=tuple(np.maximum([-low[0], high[0], -low[1], high[1]], 0).tolist()),
        options=options.select(likely),
        chances=chances[likely] / chances[likely].sum(),
    )
    return match, options.cells[best].tolist()


def against_rivals(ranked: list[Match]) -> list[Match]:
    """Score each against its one strongest rival, so that many repeats do not dilute each other."""
    best, second = [*(match.strength for match in ranked), -np.inf][:2]
    rivals = np.minimum([second] + [best] * (len(ranked) - 1), PLAIN_MATCH)
    leads = [match.strength for match in ranked] - rivals
    scores = np.minimum.accumulate(sigmoid(RIVALRY * leads) * [match.score for match in ranked])
    return [replace(match, score=score) for match, score in zip(ranked, scores.tolist(), strict=True)]
