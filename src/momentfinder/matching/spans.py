"""From relevance over time to separate moments, each with a distribution over its boundaries."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from momentfinder.matching.region import Candidates, candidates
from momentfinder.matching.scenery import Scenery
from momentfinder.metrics.trust import RIGHT_EVENT_IOU, RIGHT_MOMENT_IOU
from momentfinder.moments import Floats, Span, iou

# Log-odds for each unit of a span's features, from `python -m benchmarks.default_fit`.
WEIGHTS = {
    "mean": 0.2,
    "vote": 1.1,
    "excess": 0.8,
    "gap": -0.5,
    "step": 0.42,
    "cut": 5.6,
    "change": 1.4,
    "novelty": 3.3,
    "weaker_novelty": 8.9,
    "inner_novelty": -4.0,
    "usual_length": 1.7,
}
FEWEST_SOUGHT = 10  # so that asking for fewer moments does not change the best one
SHORTLIST = 150  # spans; the rest carry next to no probability
TAIL = 0.1  # the probability left beyond a spread
RIVALRY = 2.5  # log-odds that a moment is the event, for each unit of strength above its best rival


@dataclass(frozen=True, eq=False)
class Match:
    span: Span
    strength: float  # relevance, on a scale that holds between videos
    score: float  # from 0 to 1
    spreads: tuple[float, ...]  # seconds: the start earlier and later, then the end earlier and later
    options: Candidates  # the likeliest spans that it was chosen from, best first
    chances: Floats  # of each


def find_matches(
    relevance: Floats, scenery: Scenery, top: int, weights: Mapping[str, float] = WEIGHTS
) -> list[Match]:
    """Ranked moments that do not overlap: take the highest peak, settle its span, and go on with the rest."""
    peaks, background = smoothed(relevance), background_of(relevance)
    taken = [(0, 0), (len(relevance), len(relevance))]
    matches: list[Match] = []
    while len(matches) < max(top, FEWEST_SOUGHT) and np.isfinite(peaks.max()):
        seed = int(peaks.argmax())
        free = max(end for _, end in taken if end <= seed), min(start for start, _ in taken if start > seed)
        options = candidates(relevance, scenery, seed, peaks[seed], min(background, peaks[seed]), free)
        match, (first, last) = _settle(options, weights)
        matches.append(match)
        taken.append((first, last))
        peaks[first:last] = -np.inf
    return _ranked(matches)[:top]


def presence_of(relevance: Floats) -> float:
    """The evidence that the event occurs at all: the mean of the few best seconds."""
    return float(np.partition(relevance, -min(3, len(relevance)))[-3:].mean())


def smoothed(relevance: Floats) -> Floats:
    return np.convolve(np.pad(relevance, 1, "edge"), [0.25, 0.5, 0.25], "valid")


def background_of(relevance: Floats) -> float:
    return float(np.quantile(relevance, 0.15))


def _settle(options: Candidates, weights: Mapping[str, float]) -> tuple[Match, list[int]]:
    """The span of highest expected IoU, and how its competitors for the same event differ from it."""
    log_odds = np.sum([weights[name] * values for name, values in options.features.items()], axis=0)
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


def _ranked(matches: list[Match]) -> list[Match]:
    """Each moment is weighed against its one strongest rival, so that many repeats do not dilute each other."""
    ordered = sorted(matches, key=lambda match: -match.strength)
    strengths = np.array([match.strength for match in ordered])
    rivals = np.append(strengths[1:2] if len(ordered) > 1 else -np.inf, strengths[[0] * (len(ordered) - 1)])
    shares = (1 + np.tanh(RIVALRY * (strengths - rivals) / 2)) / 2
    scores = np.minimum.accumulate(shares * [match.score for match in ordered])
    return [replace(match, score=score) for match, score in zip(ordered, scores.tolist(), strict=True)]
