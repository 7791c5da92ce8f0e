"""A model's top moment for each labelled query, with its IoU, error and uncertainty."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from momentfinder.base.moments import Floats, Span
from momentfinder.datasets import Example
from momentfinder.metrics import blind_spans, top_ious
from momentfinder.metrics.retrieval import nearest_truths, padded
from momentfinder.search.grounding import Grounding

Mask = NDArray[np.bool_]

SCORE_DOUBT, EPISTEMIC = "1 - score", "epistemic"


@dataclass(frozen=True)
class Answers:
    """Where an answer was unreadable, its IoU is 0 and the rest is NaN."""

    examples: Sequence[Example]
    groundings: Sequence[Grounding]

    @classmethod
    def of(cls, pairs: Iterable[tuple[Example, Grounding]]) -> Self:
        return cls(*zip(*pairs, strict=True))

    def __add__(self, other: "Answers") -> "Answers":
        return Answers([*self.examples, *other.examples], [*self.groundings, *other.groundings])

    @cached_property
    def by_qid(self) -> dict[int | str, Grounding]:
        return {e.qid: grounding for e, grounding in zip(self.examples, self.groundings, strict=True)}

    @cached_property
    def videos(self) -> list[str]:
        return [example.vid for example in self.examples]

    @cached_property
    def durations(self) -> list[float]:
        return [e.duration or g.duration for e, g in zip(self.examples, self.groundings, strict=True)]

    @cached_property
    def spans(self) -> Floats:
        return padded(self._guesses, 1)[:, 0]

    @cached_property
    def ious(self) -> Floats:
        return top_ious(self._guesses, self._truths)

    def blind(self, fitted_on: Mask | bool = True) -> Floats:
        """The IoU of the one fixed span that suits those queries best."""
        chosen = np.broadcast_to(fitted_on, len(self.examples))
        known = [windows if fits else () for windows, fits in zip(self._truths, chosen, strict=True)]
        return top_ious(blind_spans(known, self.durations), self._truths)

    @cached_property
    def errors(self) -> Floats:
        """Seconds from the true boundaries, as the mean of start and end."""
        return np.asarray(np.abs(self.spans - nearest_truths(self._guesses, self._truths)).mean(axis=1))

    @cached_property
    def doubts(self) -> dict[str, Floats]:
        """Each measure of uncertainty that this model has. All but the first are in seconds."""
        rows = [_doubts(grounding) for grounding in self.groundings]
        names = dict.fromkeys([SCORE_DOUBT, *(name for row in rows for name in row)])
        return {name: np.array([row.get(name, np.nan) for row in rows]) for name in names}

    def doubt(self, name: str) -> Floats:
        return self.doubts.get(name, np.full(len(self.examples), np.nan))

    @property
    def main_doubt(self) -> str:
        return EPISTEMIC if EPISTEMIC in self.doubts else SCORE_DOUBT

    @property
    def _guesses(self) -> list[list[Span]]:
        return [[moment.span for moment in grounding.candidates] for grounding in self.groundings]

    @property
    def _truths(self) -> list[tuple[Span, ...]]:
        return [example.windows or () for example in self.examples]


def _doubts(grounding: Grounding) -> dict[str, float]:
    if not grounding.candidates:
        return {}
    top = grounding.candidates[0]
    kinds = {
        SCORE_DOUBT: [1 - top.score],
        "spread": top.spreads or None,
        "aleatoric": top.aleatoric,
        EPISTEMIC: top.epistemic,
    }
    return {name: float(np.mean(values)) for name, values in kinds.items() if values is not None}


def axis_label(doubt: str) -> str:
    return doubt if doubt == SCORE_DOUBT else f"{doubt} (s)"


def in_words(doubt: str) -> str:
    return f"uncertainty ({doubt})" if doubt == SCORE_DOUBT else f"{doubt} uncertainty"


def inside(times: Floats, example: Example) -> Mask:
    """Which of these times lie in a true moment."""
    starts, ends = np.reshape(example.windows or (), (-1, 2)).T
    return np.asarray(((starts <= times[:, None]) & (times[:, None] < ends)).any(axis=1))
