"""Relevance to an example picture, on the scale that sentences have."""

import numpy as np

from momentfinder.moments import Floats
from momentfinder.search.indexed import IndexedVideo

UNRELATED, SPREAD = 0.6, 0.075  # the mean and deviation of the cosine between frames of unrelated clips


def likeness(video: IndexedVideo, example: Floats, words: Floats | None = None) -> Floats:
    """With `words`, the two are summed so that unrelated footage still has a deviation of 1."""
    alike = (video.features.vectors @ example - UNRELATED) / SPREAD
    return alike if words is None else (alike + words) / np.float32(np.sqrt(2))
