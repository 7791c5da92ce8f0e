"""A grounder with its calibration: the object that users hold."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from momentfinder.calibration.rules import Calibration
from momentfinder.errors import MomentFinderError
from momentfinder.grounders.base import Grounder, Grounding, StoredFeatures, VideoSource
from momentfinder.moments import Answer, Floats, Moment, Query

if TYPE_CHECKING:
    from momentfinder.pipeline.examples import Like

DEFAULT_TOP = 5


@dataclass(frozen=True)
class Model:
    """Made by `momentfinder.load`."""

    name: str
    grounder: Grounder
    calibration: Calibration | None = None

    def find(
        self,
        video: str | os.PathLike[str],
        query: str = "",
        *,
        top: int = DEFAULT_TOP,
        like: str | os.PathLike[str] | None = None,
        speech: bool | str = False,
    ) -> Answer:
        """When `query` happens in `video`, as at most `top` ranked moments. It uses no marks."""
        from momentfinder.pipeline.said import with_said
        from momentfinder.speech.whisper import Whisper

        path, whisper = Path(video).expanduser(), Whisper.asked(speech)
        answers = self.answer(path, self.queries([query], like), top)
        return (answers if like else with_said(answers, path, top, whisper))[0]

    def queries(self, sentences: Sequence[str], like: "Like | None" = None) -> list[Query]:
        if like is None:
            return list(map(Query, sentences))
        from momentfinder.pipeline.examples import example_vector

        example = example_vector(like, self.grounder)
        return [Query(sentence, like=example) for sentence in sentences or [""]]

    def answer(self, source: VideoSource, queries: Sequence[Query], top: int = DEFAULT_TOP) -> list[Answer]:
        require_top(top)
        video = str(source.streams[0] if isinstance(source, StoredFeatures) else source)
        groundings = self.grounder.ground(source, queries, top)
        return [
            Answer(
                video=video,
                query=query.text,
                duration=float(grounding.duration),
                model=self.name,
                found=grounding.found,
                presence=grounding.presence,
                level=self.level,
                warnings=tuple(grounding.warnings),
                moments=tuple(grounding.moments),
                relevance=grounding.relevance,
            )
            for query, grounding in zip(queries, map(self.calibrated, groundings), strict=True)
        ]

    @property
    def level(self) -> float | None:
        return self.calibration.level if self.calibration else None

    def calibrated(self, grounding: Grounding) -> Grounding:
        found, presence, moments = grounding.found, grounding.presence, grounding.moments
        if self.calibration:
            rule, seconds = self.calibration.presence, chances_in(grounding)
            found, presence = rule.found(presence, seconds), rule.probability(presence, seconds)
            moments = _calibrated_moments(grounding, self.calibration)
        return replace(grounding, found=bool(found and moments), presence=float(presence), moments=moments)


def require_top(top: int) -> None:
    if top < 1:
        raise MomentFinderError(f"top is {top}; ask for at least one moment.")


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
    durations = [[video.features.duration] for video in grounding.videos] or grounding.duration
    bounds = calibration.ranges.bounds(spans, spreads_of(grounding), durations).tolist()
    scores = calibration.score.probabilities(
        np.array([m.score for m in moments]), grounding.presence
    ).tolist()
    return tuple(
        replace(moment, score=score, start_range=(bound[0], bound[1]), end_range=(bound[2], bound[3]))
        for moment, score, bound in zip(moments, scores, bounds, strict=True)
    )
