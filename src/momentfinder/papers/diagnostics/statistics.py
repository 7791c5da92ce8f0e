"""Comparisons with intervals bootstrapped by video, and how to word them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import rankdata

from momentfinder.base.moments import Floats
from momentfinder.metrics import Estimate, accuracy
from momentfinder.metrics.bootstrap import Resampled, mean, resample_means, resample_statistic
from momentfinder.papers.diagnostics.answers import Answers, Mask

FEWEST_VIDEOS = 5  # resampling fewer gives intervals that are far too narrow

Group = dict[str, Any]  # an estimate for each measure, and under "blind" a plain value for each


def _estimated(figure: Resampled, *groups: Resampled) -> Estimate:
    """It gets an interval only if it, and each group that it compares, has enough videos."""
    enough = all(np.count_nonzero(each.sizes) >= FEWEST_VIDEOS for each in (figure, *groups))
    return figure.estimate() if enough else replace(figure.estimate(), low=np.nan, high=np.nan)


def estimates(measures: Mapping[str, ArrayLike], videos: Sequence[str]) -> dict[str, Estimate]:
    return {name: _estimated(figure) for name, figure in resample_means(measures, videos).items()}


def estimate(values: ArrayLike, videos: Sequence[str]) -> Estimate:
    return estimates({"": values}, videos)[""]


def paired_difference(values: ArrayLike, others: ArrayLike, videos: Sequence[str]) -> Estimate:
    return estimate(np.subtract(values, others), videos)


def group_accuracy(answers: Answers, members: Mask | bool = True, fitted_on: Mask | bool = True) -> Group:
    """One group's accuracy. By default the blind guess is fitted on all queries, so groups share it."""
    both = (answers.ious, answers.blind(fitted_on))
    own, blind = (accuracy(np.where(members, ious, np.nan)) for ious in both)
    return estimates(own, answers.videos) | {"blind": {name: mean(values) for name, values in blind.items()}}


def gap(answers: Answers, first: Mask, second: Mask) -> dict[str, Estimate]:
    """How far the first group's accuracy lies above the second's."""
    ones, others = (
        resample_means(accuracy(np.where(members, answers.ious, np.nan)), answers.videos)
        for members in (first, second)
    )
    gaps = {}
    for name, one in ones.items():
        other = others[name]
        gaps[name] = _estimated(replace(one - other, sizes=one.sizes + other.sizes), one, other)
    return gaps


def pearson(first: Floats, second: Floats) -> float:
    """NaN where either side is constant."""
    varied = len(first) > 1 and np.ptp(first) > 0 and np.ptp(second) > 0
    return float(np.corrcoef(first, second)[0, 1]) if varied else np.nan


def spearman(first: Floats, second: Floats) -> float:
    return pearson(rankdata(first), rankdata(second))


def correlation(
    first: Floats, second: Floats, videos: Sequence[str], kind: Callable[[Floats, Floats], float] = spearman
) -> Estimate:
    known = ~np.isnan(first + second)
    return _estimated(resample_statistic(lambda rows: kind(first[rows], second[rows]), videos, known))


def correlation_lead(first: Floats, rival: Floats, target: Floats, videos: Sequence[str]) -> Estimate:
    """How much better `first` ranks the target than `rival` does."""

    def lead(rows: NDArray[np.intp]) -> float:
        return spearman(first[rows], target[rows]) - spearman(rival[rows], target[rows])

    return _estimated(resample_statistic(lead, videos, ~np.isnan(first + rival + target)))


def verdict(figure: Estimate, above: str, below: str, unclear: str) -> str:
    """`above` or `below` if the whole interval lies on that side of 0, and otherwise `unclear`."""
    return above if figure.low > 0 else below if figure.high < 0 else unclear


def shown_gap(figure: Estimate) -> str:
    """A large gap may have no interval, which would otherwise read as a contradiction of `verdict`."""
    return shown(figure) + " (too few videos for an interval)" * bool(np.isnan(figure.low))


def shown(figure: Estimate, spec: str = ".1f") -> str:
    if np.isnan(figure.value):
        return "undefined"
    return f"{figure.value:{spec}}" if np.isnan(figure.low) else f"{figure:{spec}}"
