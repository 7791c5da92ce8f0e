"""95% intervals from resampling whole videos, because the queries of one video are not independent."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from momentfinder.moments import Floats

RESAMPLES = 1000
_BATCH = 50  # resamples in memory at once


@dataclass(frozen=True)
class Estimate:
    """A figure over `n` queries. It is NaN if there are none, and so is the interval of a single video."""

    value: float
    low: float
    high: float
    n: int

    def __format__(self, spec: str) -> str:
        spec = spec or ".1f"
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"


def estimates(measures: Mapping[str, ArrayLike], videos: Sequence[str]) -> dict[str, Estimate]:
    """The mean of each measure over queries, leaving out NaN, with its interval."""
    groups, count = _numbered(videos)
    values = np.array(list(measures.values()), dtype=float).reshape(len(measures), len(videos))
    sums, sizes = (
        np.array([np.bincount(groups, row, count) for row in table]).reshape(len(measures), count)
        for table in (np.nan_to_num(values), ~np.isnan(values))
    )
    with np.errstate(invalid="ignore"):
        means = sums.sum(axis=1) / sizes.sum(axis=1)
        resampled = np.hstack([(sums @ draws.T) / (sizes @ draws.T) for draws in _draws(count)])
    return {
        name: _estimate(mean, spread, size)
        for name, mean, spread, size in zip(measures, means, resampled, sizes, strict=True)
    }


def estimate(values: ArrayLike, videos: Sequence[str]) -> Estimate:
    return estimates({"": values}, videos)[""]


def paired_difference(values: ArrayLike, others: ArrayLike, videos: Sequence[str]) -> Estimate:
    """How far `values` lies above `others`, on the same queries."""
    return estimate(np.asarray(values, dtype=float) - np.asarray(others, dtype=float), videos)


def estimate_statistic(statistic: Callable[[NDArray[np.intp]], float], videos: Sequence[str]) -> Estimate:
    """The same for a figure that is not a mean: `statistic(rows)` computes it from those queries."""
    groups, count = _numbered(videos)
    rows = np.arange(len(videos))
    resampled = [
        statistic(rows.repeat(draw[groups].astype(int))) for draws in _draws(count) for draw in draws
    ]
    return _estimate(statistic(rows), np.array(resampled), np.bincount(groups))


def _numbered(videos: Sequence[str]) -> tuple[NDArray[np.intp], int]:
    names, groups = np.unique(np.asarray(videos), return_inverse=True)
    return groups, len(names)


def _draws(videos: int) -> Iterator[Floats]:
    """Batches of [resample, video]: how often each video was drawn. Seeded, so that a score repeats."""
    generator = np.random.default_rng(0)
    for _ in range(RESAMPLES // _BATCH):
        picks = generator.integers(videos, size=(_BATCH, videos))
        yield np.array([np.bincount(row, minlength=videos) for row in picks], dtype=float)


def _estimate(value: float, resampled: Floats, sizes: NDArray[np.number]) -> Estimate:
    """`sizes` holds the queries that count in each video."""
    defined = resampled[~np.isnan(resampled)]
    enough = np.count_nonzero(sizes) > 1 and defined.size
    low, high = np.percentile(defined, [2.5, 97.5]) if enough else (np.nan, np.nan)
    return Estimate(float(value), float(low), float(high), int(sizes.sum()))
