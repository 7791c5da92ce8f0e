"""Intervals for a mean over several training runs."""

import numpy as np

from momentfinder.metrics.bootstrap import RESAMPLES, Estimate


def over_seeds_and_videos(values):
    """The mean of {(seed, video, query): value}. Its 95% interval resamples the seeds and the videos."""
    chance, weights = np.random.default_rng(0), np.ones((RESAMPLES, len(values)))
    for names in list(zip(*values, strict=True))[:2]:
        distinct, groups = np.unique(names, return_inverse=True)
        weights *= chance.multinomial(len(distinct), np.full(len(distinct), 1 / len(distinct)), RESAMPLES)[
            :, groups
        ]
    numbers, weights = np.array(list(values.values())), weights[weights.any(axis=1)]
    low, high = np.percentile(weights @ numbers / weights.sum(axis=1), [2.5, 97.5])
    return Estimate(numbers.mean(), low, high, len(numbers))
