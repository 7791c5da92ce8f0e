"""A model's stages with their calibration: the object that users hold."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack, overload

from momentfinder.base.conditions import NO_CONDITIONS, ConditionKeywords, Conditions
from momentfinder.base.errors import MomentFinderError
from momentfinder.base.moments import SURE_PRESENCE, Answer, Query, Sentences, sentences_in
from momentfinder.base.progress import warn
from momentfinder.base.vlm import Vlm
from momentfinder.calibration.rules import Calibration
from momentfinder.models.examples import Like, example_vector
from momentfinder.search.calibrating import Rules
from momentfinder.search.corpora import MarksOf, OneVideo
from momentfinder.search.grounding import Grounder, Grounding, Reranker, StoredFeatures, VideoSource
from momentfinder.search.pipeline import Pipeline
from momentfinder.search.span_model import SpanModel
from momentfinder.speech.sidecars import subtitles_of
from momentfinder.speech.whisper import Whisper

DEFAULT_TOP = 5


class FindOptions(ConditionKeywords, total=False):
    top: int
    like: str | os.PathLike[str] | None
    speech: bool | str
    every: bool
    careful: bool
    at_least: float


@dataclass(frozen=True)
class Model:
    """Made by `momentfinder.load`."""

    name: str
    grounder: Grounder | SpanModel
    calibration: Calibration | None = None
    careful: Sequence[Reranker] = ()
    # Where it answers from a shortlist: the model that makes the list, and itself as that list's reranker.
    shortlist: "tuple[Model, Reranker] | None" = None

    @overload
    def find(self, video: str | os.PathLike[str], query: str = ..., **_: Unpack[FindOptions]) -> Answer: ...

    @overload
    def find(
        self, video: str | os.PathLike[str], query: Sentences, **_: Unpack[FindOptions]
    ) -> list[Answer]: ...

    def find(
        self,
        video: str | os.PathLike[str],
        query: str | Sentences = "",
        *,
        top: int = DEFAULT_TOP,
        like: str | os.PathLike[str] | None = None,
        speech: bool | str = False,
        every: bool = False,
        careful: bool = False,
        at_least: float = SURE_PRESENCE,
        **conditions: Unpack[ConditionKeywords],
    ) -> Answer | list[Answer]:
        """When `query` happens in `video`. A list of queries gets a list of answers. It uses no marks."""
        path, whisper = Path(video).expanduser(), Whisper.asked(speech)
        asked = self.queries(sentences_in(query), like, every, careful, at_least, Conditions.of(**conditions))
        answers = self.answer(path, asked, top, subtitles=subtitles_of(path), whisper=whisper)
        return answers[0] if isinstance(query, str) else answers

    def queries(
        self,
        sentences: Sequence[str],
        like: Like | None = None,
        every: bool = False,
        careful: bool = False,
        at_least: float = SURE_PRESENCE,
        conditions: Conditions = NO_CONDITIONS,
    ) -> list[Query]:
        if careful and not conditions.vlm:
            conditions = replace(conditions, vlm=Vlm.usual())
        careful, flag = (True, "--vlm") if conditions.vlm else (careful, "--careful")
        if conditions.vlm and not self.careful:
            raise MomentFinderError(f"--vlm works only with the default model, not with {self.name}.")
        if careful and not conditions.vlm and not (self.careful and self.calibration):
            raise MomentFinderError(
                f"--careful works only with the calibrated default model, not with {self.name}."
            )
        if careful and like is not None:
            raise MomentFinderError(
                f"{flag} needs a sentence to check, so it cannot be combined with --like."
            )
        if isinstance(self.grounder, SpanModel) and self.calibration and not careful:
            _warn_if_out_of_reach(at_least, self.calibration.presence.ceiling)
        example, every = None, every or bool(conditions.count_by)
        if like is not None:
            if not isinstance(self.grounder, SpanModel):
                raise MomentFinderError(
                    "Only the default model searches by example. Leave out --like or --model."
                )
            example = example_vector(like, self.grounder.encoder)
        return [
            Query(
                sentence, like=example, every=every, careful=careful, at_least=at_least, conditions=conditions
            )
            for sentence in sentences
        ]

    def answer(
        self,
        source: VideoSource,
        queries: Sequence[Query],
        top: int = DEFAULT_TOP,
        *,
        overlapping: bool = False,
        subtitles: Sequence[Path] | None = None,
        whisper: Whisper | None = None,
        marks: MarksOf | None = None,
        default: Callable[[], SpanModel] | None = None,
    ) -> list[Answer]:
        """A search of one video. A paper's model learns its `marks` on the `default` model's vectors."""
        pipeline = self.pipeline(any(query.careful for query in queries), default)
        screen_text = isinstance(self.grounder, SpanModel) and self.grounder.config.screen_text
        corpus = OneVideo(
            source, lambda: pipeline.span_model().matcher, subtitles, whisper, marks, screen_text
        )
        return [
            Answer(
                **vars(outcome.judgement),
                video=str(source.streams[0] if isinstance(source, StoredFeatures) else source),
                duration=outcome.duration,
                model=self.name,
                moments=tuple(each.as_moment() for each in outcome.candidates),
                relevance=outcome.relevance,
            )
            for outcome in pipeline.search(corpus, queries, top, overlapping)
        ]

    def ground(self, source: VideoSource, queries: Sequence[Query], top: int) -> list[Grounding]:
        """Its own candidates, before calibration."""
        pipeline = self.pipeline(any(query.careful for query in queries))
        return pipeline.ground(OneVideo(source, lambda: pipeline.span_model().matcher), queries, top)

    def pipeline(self, careful: bool = False, default: Callable[[], SpanModel] | None = None) -> Pipeline:
        rules, grounder = Rules.of(self.calibration), self.grounder
        if self.shortlist:  # the retriever says whether the event occurs, unless the two were calibrated
            retriever, reranker = self.shortlist
            first = retriever.pipeline(default=default)
            rules = replace(rules, presence=self.calibration or retriever.calibration)
            return replace(first, rules=rules, rerankers=[*first.rerankers, reranker])
        if isinstance(grounder, SpanModel):
            rules = replace(rules, careful=grounder.config.careful)
            return Pipeline(lambda: grounder, rules, None, self.careful if careful else ())
        return Pipeline(default or _no_span_model, rules, grounder)


def _warn_if_out_of_reach(at_least: float, ceiling: float) -> None:
    if at_least > ceiling:  # an alert would stay silent for ever
        warn(f"From pictures alone, this model is at most {ceiling:.0%} sure. Lower --at-least.")


def _no_span_model() -> SpanModel:
    raise LookupError("Only marks need the default model beside a paper's, and they bring it with them.")
