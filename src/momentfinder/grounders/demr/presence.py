"""Whether the event is in the video at all, fitted on queries paired with their own and other videos."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from momentfinder.grounders.demr.config import PresenceFit
from momentfinder.grounders.demr.decoding import ClipPredictions
from momentfinder.grounders.trainable import Sample
from momentfinder.moments import Floats
from momentfinder.odds import fit_logistic

MISS_RATE = 0.1
BEST_CLIPS = 3


def signs(proposals: ClipPredictions) -> Floats:
    """The foreground score and the saliency of the best few clips."""
    return np.array(
        [np.sort(values)[-BEST_CLIPS:].mean() for values in (proposals.logits, proposals.saliency)]
    )


def judge(seen: Floats, fit: PresenceFit | None) -> tuple[float, bool]:
    """`presence` and `found`. Until it is fitted, the foreground score stands in and everything is found."""
    if fit is None:
        return float(expit(seen[0])), True
    presence = float(expit(seen @ np.array(fit.weights) + fit.bias))
    return presence, presence >= fit.threshold


def mismatched(samples: Sequence[Sample]) -> list[Sample]:
    """Each query asked of another video, unless that video has the same query."""
    videos = {sample.vid: sample for sample in samples}
    names, labelled = list(videos), {(sample.vid, sample.query.text) for sample in samples}
    if len(names) < 2:
        return []
    places, draw = {name: place for place, name in enumerate(names)}, np.random.default_rng(0)
    others = (videos[names[places[s.vid] - draw.integers(1, len(names))]] for s in samples)
    return [
        replace(other, query=sample.query, windows=())
        for sample, other in zip(samples, others, strict=True)
        if (other.vid, sample.query.text) not in labelled
    ]


def fit_presence(present: Floats, absent: Floats) -> PresenceFit:
    """Logistic regression at even odds on [queries, signs], with no sign allowed to count against."""
    outcomes = np.repeat([1.0, 0.0], [len(present), len(absent)])
    balance = len(outcomes) / 2 / np.where(outcomes, len(present), len(absent))
    weights, bias = fit_logistic(np.vstack([present, absent]), outcomes, balance)
    # Just below the query at that rank, so that rounding cannot turn it into a miss.
    threshold = np.quantile(expit(present @ np.array(weights) + bias), MISS_RATE, method="lower") - 1e-5
    return PresenceFit(weights=tuple(weights), bias=bias, threshold=float(threshold))
