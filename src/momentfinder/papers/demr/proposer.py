"""Fixed rules that propose spans around each peak of relevance, for a guided DEMR to rescore.

Trained weights are tied to these terms and constants. A change here changes the answers of saved models.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from momentfinder.base.moments import Floats, iou
from momentfinder.features.scene_changes import SceneChanges
from momentfinder.papers.demr.config import GuideSettings

PEAKS = 10
LIKELIEST = 150  # spans; the rest carry next to no probability
SURROUND = 45  # cells looked at beyond those that plainly belong to the event
DEEPEST_DROP = 1.75  # relevance further below the peak is not the event
LONGEST_GAP = 8.0  # seconds of contrary evidence after which the event does not plainly go on
MOST_EDGES = 64
USUAL_SECONDS = 9.0


class Peak(NamedTuple):
    """The likeliest spans around one peak, best first."""

    strength: float  # the relevance of the span that the rules alone would choose
    cells: NDArray[np.intp]  # [span, 2]: first, and one past the last
    terms: Floats  # [span, term]: weighted, so that a row adds up to its log-odds
    chances: Floats


def propose_peaks(relevance: Floats, scenes: SceneChanges, settings: GuideSettings) -> list[Peak]:
    """The peaks, strongest first. Each peak's best span is excluded before the next peak is sought."""
    smooth = np.convolve(np.pad(relevance, 1, "edge"), [0.25, 0.5, 0.25], "valid")
    usual, plain = float(np.quantile(relevance, 0.15)), settings.plain_match
    fills_video = usual >= plain or (usual >= plain / 2 and usual - smooth.min() >= 2)
    peaks: list[Peak] = []
    taken = [(0, 0), (len(relevance), len(relevance))]
    while len(peaks) < PEAKS and smooth.max() > -np.inf:
        seed, height = int(smooth.argmax()), float(smooth.max())
        free = max(end for _, end in taken if end <= seed), min(start for start, _ in taken if start > seed)
        threshold = height - float(np.clip((height - (0 if fills_video else usual)) / 2, 0, DEEPEST_DROP))
        cells, terms = _candidates(relevance, scenes, seed, threshold, 0 if fills_video else threshold, free)

        weighted = np.array([weight * terms[name] for name, weight in settings.span_weights])
        log_odds = weighted.sum(axis=0)
        likely = np.argsort(-log_odds, kind="stable")[:LIKELIEST]
        chances, spans = np.exp(log_odds[likely] - log_odds.max()), scenes.edges[cells[likely]]
        best = likely[(iou(spans[:, None], spans) @ chances).argmax()]
        first, last = cells[best]
        strength = terms["mean"][best] + 0.5 * np.log(min(scenes.edges[last] - scenes.edges[first], 6) / 6)
        peaks.append(Peak(float(strength), cells[likely], weighted.T[likely], chances / chances.sum()))
        taken.append((first, last))
        smooth[first:last] = -np.inf
    return sorted(peaks, key=lambda peak: -peak.strength)


def _candidates(
    relevance: Floats, scenes: SceneChanges, seed: int, threshold: float, beyond: float, free: tuple[int, int]
) -> tuple[NDArray[np.intp], dict[str, Floats]]:
    """Spans near the cell `seed` and within the cells `free`. Outside the video, relevance is `beyond`."""
    core = (
        seed - _run_length(relevance[free[0] : seed][::-1], threshold),
        seed + _run_length(relevance[seed : free[1]], threshold),
    )
    first, last = max(core[0] - SURROUND, free[0]), min(core[1] + SURROUND, free[1])
    inside, edges = relevance[first:last], scenes.edges[first : last + 1]
    marks = {name: _with_ends(values, first, last) for name, values in scenes.kinds.items()}
    before, after = (relevance[cell] if 0 <= cell < len(relevance) else beyond for cell in (first - 1, last))
    step = np.diff(inside, prepend=before, append=after)

    merit = sum(mark / (mark.max() + 1e-9) for mark in (*marks.values(), np.abs(step)))
    kept = np.argsort(-np.asarray(merit), kind="stable")[:MOST_EDGES]
    kept = np.union1d(kept, np.array([first, *core, seed, seed + 1, last]) - first)
    low, high = np.triu_indices(len(kept), 1)
    start, end = kept[low], kept[high]
    seconds = edges[end] - edges[start]

    def running(values: Floats) -> Floats:
        return np.append(0, np.cumsum(values * np.diff(edges)))[kept]

    def total(values: Floats) -> Floats:
        sums = running(values)
        return np.asarray(sums[high] - sums[low])

    votes = np.tanh(inside - threshold)
    novelty = marks["novelty"]
    terms = {
        "mean": total(inside) / seconds,
        "vote": total(votes) / seconds,
        "excess": np.log1p(total(np.maximum(inside - threshold, 0))),
        "gap": _deepest_fall(running(votes))[low, high],
        "step": step[start] - step[end],
        **{name: mark[start] + mark[end] for name, mark in marks.items()},
        "weaker_novelty": np.minimum(novelty[start], novelty[end]),
        "inner_novelty": _greatest_after(np.maximum.reduceat(novelty, kept)[:-1])[low, high - 1],
        # A bump, not a slope: it settles doubtful cases, and costs an hour no more than a minute.
        "usual_length": np.exp(-2 * np.log(seconds / USUAL_SECONDS) ** 2),
    }
    return np.column_stack([start, end]) + first, terms


def _run_length(relevance: Floats, threshold: float) -> int:
    """For how many cells, from the first, the relevance stays mostly above `threshold`."""
    sums = np.append(0, np.cumsum(np.tanh(relevance - threshold)))
    fallen = np.maximum.accumulate(sums) - sums > LONGEST_GAP
    return int(sums[: fallen.argmax() if fallen.any() else None].argmax())


def _with_ends(changes: Floats, first: int, last: int) -> Floats:
    """Score the video's first and last edge like the strongest scene change in this range."""
    marks = changes[first : last + 1].copy()
    marks[[first == 0, *[False] * (last - first - 1), last == len(changes) - 1]] = marks.max()
    return marks


def _deepest_fall(sums: Floats) -> Floats:
    """[i, j]: the most that the running sum falls anywhere between i and j."""
    onwards = np.where(np.tri(len(sums), k=-1, dtype=bool), -np.inf, sums)
    return np.maximum.accumulate(np.maximum.accumulate(onwards, axis=1) - sums, axis=1)


def _greatest_after(values: Floats) -> Floats:
    """[i, j]: the greatest of the values after i, up to and including j."""
    return np.maximum.accumulate(np.triu(np.tile(values, (len(values), 1)), 1), axis=1)
