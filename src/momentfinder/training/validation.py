"""Validation asks the grounder, as a user would, and scores its first answer."""

from collections.abc import Sequence

import numpy as np
from accelerate.utils import gather_object

from momentfinder.grounders.trainable import Sample, Trainable, by_source
from momentfinder.metrics import accuracy, top_ious
from momentfinder.progress import progress

MEASURES = ("R1@0.3", "R1@0.5", "R1@0.7", "mIoU")


def capped(samples: Sequence[Sample], most: int | None) -> list[Sample]:
    """At most so many, spread evenly over the file."""
    count = len(samples) if most is None else min(most, len(samples))
    return [samples[index * len(samples) // count] for index in range(count)]


def validate(grounder: Trainable, samples: Sequence[Sample], rank: int, processes: int) -> dict[str, float]:
    """The processes share out the videos, and each gets the whole result."""
    mine = list(by_source(samples).items())[rank::processes]
    ious: list[float] = []
    with progress("Validating", len(mine)) as advance:
        for source, asked in mine:
            answers = grounder.ground(source, [sample.query for sample in asked], 1)
            spans = [[moment.span for moment in answer.moments] for answer in answers]
            ious += top_ious(spans, [sample.windows for sample in asked]).tolist()
            advance(1)
    everyone = gather_object(ious) if processes > 1 else ious
    return {name: float(np.mean(values)) for name, values in accuracy(everyone).items()}
