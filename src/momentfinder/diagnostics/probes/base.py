"""What the analyses ask of every grounder."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from momentfinder.grounders.base import Grounder, Grounding, VideoSource
from momentfinder.moments import MAX_QUERY_CHARACTERS, Floats, Query


class Seen(NamedTuple):
    """A video as the model's frozen vision encoder gives it."""

    vectors: Floats  # [time, ..., width]
    times: Floats
    duration: float


class Probe(ABC):
    is_language_model = False

    def __init__(self, grounder: Grounder) -> None:
        self.grounder = grounder

    @abstractmethod
    def see(self, video: VideoSource) -> Seen: ...

    @abstractmethod
    def ground_from(self, vectors: Floats, video: VideoSource, queries: Sequence[Query]) -> list[Grounding]:
        """As `ground`, with `vectors` in place of those that `see` gives."""

    def ground(self, video: VideoSource, queries: Sequence[Query]) -> list[Grounding]:
        return self.grounder.ground(video, queries, 1)

    def ground_garbled(
        self, video: VideoSource, query: Query, other: Query, share: float, draw: np.random.Generator
    ) -> Grounding:
        """With that share of the query's words swapped for words of another."""
        words = swapped(query.text.split(), other.text.split(), share, draw)
        return self.ground(video, [Query(" ".join(words)[:MAX_QUERY_CHARACTERS])])[0]


def swapped(
    tokens: Sequence[Any], others: Sequence[Any], share: float, draw: np.random.Generator
) -> list[Any]:
    """With the same draw, a larger share swaps all that a smaller one did."""
    order, picks = draw.permutation(len(tokens)), draw.integers(len(others), size=len(tokens))
    changed = order < round(share * len(tokens))
    return [others[pick] if swap else own for own, pick, swap in zip(tokens, picks, changed, strict=True)]


def noised(vectors: Floats, level: float, draw: np.random.Generator) -> Floats:
    """Add Gaussian noise of `level` times each vector's size, and scale back to that size."""
    sizes = np.sqrt(np.square(vectors).mean(axis=-1, keepdims=True))
    noise = sizes * draw.standard_normal(vectors.shape, np.float32)
    return np.asarray((vectors + level * noise) / np.hypot(1, level), dtype=np.float32)


@contextmanager
def hooked(owner: object, method: str, change: Callable[[Any], Any]) -> Iterator[None]:
    """A forward hook for a plain object: meanwhile, what its method returns passes through `change`."""
    original = getattr(owner, method)
    setattr(owner, method, lambda *arguments: change(original(*arguments)))
    try:
        yield
    finally:
        delattr(owner, method)
