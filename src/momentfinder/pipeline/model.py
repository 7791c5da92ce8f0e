"""A grounder with its calibration: the object that users hold."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from momentfinder.calibration.rules import Calibration
from momentfinder.errors import MomentFinderError
from momentfinder.grounders.base import Grounder, Grounding, StoredFeatures, VideoSource
from momentfinder.moments import Answer, Floats, Moment, Query

DEFAULT_TOP = 5


@dataclass(frozen=True)
class Model:
    """Made by `momentfinder.load`."""

    name: str
    grounder: Grounder
    calibration: Calibration | None = None

    def find(self, video: str | os.PathLike[str], query: str, *, top: int = DEFAULT_TOP) -> Answer:
        """When `query` happens in `video`, as at most `top` ranked moments."""
        return self.answer(Path(video).expanduser(), [Query(query)], top)[0]

    def answer(self, source: VideoSource, queries: Sequence[Query], top: int = DEFAULT_TOP) -> list[Answer]:
        if top < 1:
            raise MomentFinderError(f"top is {top}; ask for at least one moment.")
        video = str(source.streams[0] if isinstance(source, StoredFeatures) else source)
        groundings = self.grounder.ground(source, queries, top)
        return [
            self.present(video, q.text, grounding) for q, grounding in zip(queries, groundings, strict=True)
        ]

    def present(self, video: str, query: str, grounding: Grounding) -> Answer:
        """A grounder's own answer, calibrated."""
        found, presence, moments = grounding.found, grounding.presence, tuple(grounding.moments)
        if self.calibration:
            rule, seconds = self.calibration.presence, chances_in(grounding)
            found, presence = rule.found(presence, seconds), rule.probability(presence, seconds)
            moments = _calibrated_moments(grounding, self.calibration)
        return Answer(
            video=video,
            query=query,
            duration=float(grounding.duration),
            model=self.name,
            found=bool(found and moments),
            presence=float(presence),
            level=self.calibration.level if self.calibration else None,
            warnings=tuple(grounding.warnings),
            moments=moments,
            relevance=grounding.relevance,
        )


def chances_in(grounding: Grounding) -> float:
    """Seconds of footage that could match by chance."""
    return grounding.duration if grounding.changing_seconds is None else grounding.changing_seconds


def spreads_of(grounding: Grounding) -> Floats:
    """[moment, 4]. Where a grounder has no uncertainty of its own, a longer moment counts as less exact."""
    spreads = grounding.spreads or [(moment.end - moment.start,) for moment in grounding.moments]
    return np.array([np.repeat(spread, 4 // len(spread)) for spread in spreads], dtype=float).reshape(-1, 4)


def _calibrated_moments(grounding: Grounding, calibration: Calibration) -> tuple[Moment, ...]:
    moments = grounding.moments
    spans = np.array([moment.span for moment in moments]).reshape(-1, 2)
    bounds = calibration.ranges.bounds(spans, spreads_of(grounding), grounding.duration).tolist()
    scores = calibration.score.probabilities(
        np.array([m.score for m in moments]), grounding.presence
    ).tolist()
    return tuple(
        replace(moment, score=score, start_range=(bound[0], bound[1]), end_range=(bound[2], bound[3]))
        for moment, score, bound in zip(moments, scores, bounds, strict=True)
    )
