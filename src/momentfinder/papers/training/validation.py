"""Scoring the model on the validation set, through the same `ground` method that `find` uses."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from accelerate.utils import gather_object

from momentfinder.base.moments import Floats, Span
from momentfinder.base.progress import progress
from momentfinder.metrics import accuracy, top_ious
from momentfinder.metrics.precision import MAX_WINDOWS, average_precisions
from momentfinder.papers.trainable import Sample
from momentfinder.search.grounding import Grounder, VideoSource

MEASURES = ("R1@0.3", "R1@0.5", "R1@0.7", "mIoU", "mAP")


class TopSpan(NamedTuple):
    spans: list[Span]  # best first; none if the answer was unreadable
    duration: float  # of its video

    def stretched_to(self, duration: float) -> list[Span]:
        scale = duration / self.duration
        return [(scale * start, scale * end) for start, end in self.spans]


def validate(
    grounder: Grounder, samples: Sequence[Sample], with_map: bool, rank: int = 0, processes: int = 1
) -> dict[str, float]:
    """mAP is optional because it needs ten answers to each query, which is slow for an LLM."""
    answers = top_spans(grounder, samples, rank, processes, MAX_WINDOWS if with_map else 1)
    measures = accuracy(ious_of(answers, samples))
    if with_map:
        ranked, truths = [answer.spans for answer in answers], [sample.windows for sample in samples]
        measures["mAP"] = 100 * average_precisions(ranked, truths)
    return {name: float(np.mean(values)) for name, values in measures.items()}


def ious_of(answers: Sequence[TopSpan], samples: Sequence[Sample]) -> Floats:
    return top_ious([answer.spans for answer in answers], [sample.windows for sample in samples])


def top_spans(
    grounder: Grounder, samples: Sequence[Sample], rank: int = 0, processes: int = 1, top: int = 1
) -> list[TopSpan]:
    """The processes share out the videos, and each gets the whole result, in the samples' order."""
    rows: dict[VideoSource, list[int]] = {}
    for row, sample in enumerate(samples):
        rows.setdefault(sample.source, []).append(row)
    mine = list(rows.items())[rank::processes]
    answers = []
    with progress("Validating", len(mine)) as advance:
        for source, asked in mine:
            groundings = grounder.ground(source, [samples[row].query for row in asked], top)
            for row, grounding in zip(asked, groundings, strict=True):
                answers.append(
                    (row, TopSpan([moment.span for moment in grounding.candidates], grounding.duration))
                )
            advance(1)
    return [answer for _, answer in sorted(gather_object(answers) if processes > 1 else answers)]
