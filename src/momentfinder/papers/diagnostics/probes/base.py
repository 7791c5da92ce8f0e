"""The interface between the analyses and a model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from momentfinder.base.moments import MAX_QUERY_CHARACTERS, Floats, Query
from momentfinder.features import Features
from momentfinder.search.grounding import Grounding, VideoSource


class Probe(ABC):
    is_language_model = False

    @abstractmethod
    def features(self, video: VideoSource) -> Features:
        """The output of the model's frozen vision encoder."""

    def times(self, video: VideoSource) -> Floats:
        """When each of those vectors was taken."""
        return self.features(video).centres

    @abstractmethod
    def ground(
        self, video: VideoSource, queries: Sequence[Query], altered: Features | None = None
    ) -> list[Grounding]:
        """The top moment for each query, from the video's own features or from `altered` ones."""

    def ground_garbled(
        self, video: VideoSource, query: Query, other: Query, share: float, draw: np.random.Generator
    ) -> Grounding:
        """The top moment after replacing that share of the query's words with words from `other`."""
        words = swapped(query.text.split(), other.text.split(), share, draw)
        return self.ground(video, [Query(" ".join(words)[:MAX_QUERY_CHARACTERS])])[0]


def swapped(
    tokens: Sequence[Any], others: Sequence[Any], share: float, draw: np.random.Generator
) -> list[Any]:
    """With the same seed, a larger share swaps every token that a smaller share does."""
    order, picks = draw.permutation(len(tokens)), draw.integers(len(others), size=len(tokens))
    changed = order < round(share * len(tokens))
    return [others[pick] if swap else own for own, pick, swap in zip(tokens, picks, changed, strict=True)]


def noised(vectors: Floats, level: float, draw: np.random.Generator) -> Floats:
    """Add Gaussian noise of `level` times each vector's size, and scale back to that size."""
    sizes = np.sqrt(np.square(vectors).mean(axis=-1, keepdims=True))
    noise = sizes * draw.standard_normal(vectors.shape, np.float32)
    return np.asarray((vectors + level * noise) / np.hypot(1, level), dtype=np.float32)
