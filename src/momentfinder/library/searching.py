"""Putting a question to the library, or to one video with the library's marks."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from momentfinder.base.cache import content_key
from momentfinder.base.conditions import NO_CONDITIONS, ConditionKeywords, Conditions
from momentfinder.base.errors import MomentFinderError
from momentfinder.base.moments import (
    SURE_PRESENCE,
    Answer,
    Floats,
    Query,
    Relevance,
    Sentences,
    Span,
    sentences_in,
)
from momentfinder.base.progress import warn
from momentfinder.features.matcher import Matcher
from momentfinder.library.corpus import LibraryCorpus, Opened
from momentfinder.library.dates import Dates
from momentfinder.library.encoding import Encoding
from momentfinder.library.inputs import Inputs
from momentfinder.library.joined import JoinedCorpus
from momentfinder.library.marks import Mark, Marks
from momentfinder.library.results import Hit, Results, export_results
from momentfinder.library.scope import Places, Scope
from momentfinder.library.selection import MOST_VIDEOS
from momentfinder.library.store import FileRecord, Store
from momentfinder.library.timelines import Timeline, timelines_of
from momentfinder.library.vector_index import Durations, VectorIndex
from momentfinder.models.examples import Like
from momentfinder.models.model import Model
from momentfinder.rerank.boundaries import Boundaries
from momentfinder.search.corpora import OneVideo
from momentfinder.search.pipeline import Pipeline, require_top
from momentfinder.search.span_model import SpanModel
from momentfinder.search.verdict import Outcome
from momentfinder.signals.pictures import Frames
from momentfinder.signals.regions import Crops
from momentfinder.speech.sidecars import subtitles_of
from momentfinder.speech.whisper import Whisper
from momentfinder.teaching.learning import Marked, cells_in

QUESTION_POOL = 30
MOST_INSTRUCTIVE = 0.3  # the chance of being right at which a moment's mark teaches most
LEAST_CHANCE = 0.05  # a moment that is less likely to be right is not worth a question


class SearchOptions(ConditionKeywords, total=False):
    top: int
    model: Model | None
    like: Like | None
    untaught: bool
    within: Places
    export: str | os.PathLike[str] | None
    handles: float
    every: bool
    careful: bool
    at_least: float


class Searcher:
    def __init__(self, store: Store, encoding: Encoding, index: VectorIndex, marks: Marks) -> None:
        self._store, self._encoding, self._index, self._marks = store, encoding, index, marks
        self._latest: Opened = {}  # replaced, never changed, so that threads can share it

    def search(
        self,
        query: str | Sentences,
        scope: Scope,
        top: int,
        model: Model | None = None,
        like: Like | None = None,
        untaught: bool = False,
        every: bool = False,
        careful: bool = False,
        at_least: float = SURE_PRESENCE,
        export: str | os.PathLike[str] | None = None,
        handles: float = 0.0,
        conditions: Conditions = NO_CONDITIONS,
    ) -> Results | list[Results]:
        sentences, inputs = sentences_in(query), Inputs(self._store.path.parent, like=like)
        require_top(top)
        if export:
            from momentfinder.export.formats import check_export

            check_export(Path(export).expanduser(), inputs, handles)
        dates = Dates(self._store)
        files = scope.searched(dates) if scope else None
        chosen, timelines = {file.content: file for file in files or ()}, timelines_of(self._store, files)
        dates.preferred = set(chosen.values())
        if not (held := self._store.durations()):
            raise MomentFinderError("The library is empty. Add videos with: momentfinder index FOLDER")
        durations = {each: seconds for each, seconds in held.items() if not chosen or each in chosen}
        queries = (model or self._encoding.model).queries(
            sentences, like, every, careful, at_least, conditions
        )
        found = []
        for asked in queries:
            with self._store.kept_open():
                marks = () if untaught else self._marks.of(asked.text)
                corpus = self._corpus(durations, marks, timelines, dates)
                [outcome] = self._pipeline(model, asked.careful).search(corpus, [asked], top)
                found.append(replace(self._results(outcome, corpus, chosen), inputs=inputs))
            self._latest = corpus.opened
        if export:
            export_results(found, export, handles)
        return found[0] if isinstance(query, str) else found

    def along(
        self, query: Query, timeline: Timeline, model: Model | None, untaught: bool
    ) -> tuple[Outcome, Results]:
        """The same occurrences twice: on the timeline's clock, and in its files."""
        dates, first = Dates(self._store), timeline.files[0]
        with self._store.kept_open():
            dates.preferred = [f for f in self._store.files(first.video_id) if f.path == Path(first.path)]
            durations = {file.video_id: file.duration for file in timeline.files}
            corpus = self._corpus(
                durations, () if untaught else self._marks.of(query.text), [timeline], dates
            )
            [outcome] = self._pipeline(model, careful=False).search(corpus, [query], 1)
            if query.careful and outcome.judgement.verdict != "absent":  # most footage needs no second look
                [outcome] = self._pipeline(model, careful=True).search(corpus, [query], 1)
            self._latest = corpus.opened
            return outcome, self._results(outcome, corpus, {})

    def question(self, query: str, scope: Scope, conditions: Conditions) -> Hit | None:
        results = self.search(query, scope, len(self._marks.of(query)) + QUESTION_POOL, conditions=conditions)
        assert isinstance(results, Results)
        likely = (hit for hit in results.hits if results.presence * hit.moment.score >= LEAST_CHANCE)
        hits = [hit for hit in likely if hit.available and not hit.moment.marked]
        return hits[most_instructive([results.presence * hit.moment.score for hit in hits])] if hits else None

    def answers(
        self,
        model: Model,
        video: Path,
        queries: Sequence[Query],
        top: int,
        untaught: bool,
        whisper: Whisper | None,
    ) -> list[Answer]:
        def marks(query: str, matcher: Callable[[], Matcher]) -> list[Marked]:
            try:
                return [] if untaught else self._marks_for(video, query, matcher)
            except MomentFinderError as error:  # one video can be searched without a library
                warn(f"No marks are used. {error}")
                return []

        default, subtitles = self._encoding.span_model, subtitles_of(video)
        return model.answer(
            video, queries, top, subtitles=subtitles, whisper=whisper, marks=marks, default=default
        )

    def relevance(
        self, video_id: str, text: str, like: Like | None, untaught: bool, conditions: Conditions
    ) -> Relevance | None:
        if (duration := self._store.duration(video_id)) is None:
            return None
        [query] = (model := self._encoding.model).queries([text], like, conditions=conditions)
        corpus = self._corpus({video_id: duration}, () if untaught else self._marks.of(query.text))
        return model.pipeline().search(corpus, [query], 1)[0].relevance

    def frames(self, video_id: str, span: Span) -> Floats | None:
        corpus = self._corpus({})
        if (video := corpus.read(Frames, [video_id]).get(video_id)) is None:
            return None
        regions = corpus.read(Crops, [video_id]).get(video_id)
        vectors = regions.looks(video.features, 1) if regions else video.features.vectors
        return vectors[cells_in(video, span)]

    def _corpus(
        self,
        durations: Durations,
        marks: Sequence[Mark] = (),
        timelines: Sequence[Timeline] = (),
        dates: Dates | None = None,
    ) -> JoinedCorpus:
        matcher = self._encoding.matcher
        corpus = JoinedCorpus(
            self._store, self._index, matcher, durations, timelines, marks, self._latest, dates
        )
        corpus.reads_screen = self._encoding.screen_text() is not False
        return corpus

    def _pipeline(self, model: Model | None, careful: bool) -> Pipeline:
        """A model that cannot read the library's vectors places the boundaries of what the default finds."""
        if model is None:
            return self._encoding.model.pipeline(careful)
        own = model.grounder
        if isinstance(own, SpanModel) and own.matcher.fingerprint == self._encoding.matcher().fingerprint:
            return model.pipeline(careful)
        first = self._encoding.model.pipeline(careful)
        rules = replace(first.rules, ranges=model.calibration)
        return replace(first, rules=rules, rerankers=[*first.rerankers, Boundaries(model)])

    def _marks_for(self, video: Path, query: str, matcher: Callable[[], Matcher]) -> list[Marked]:
        """A query's marks, on vectors that can be compared with the video's."""
        if not (marks := self._marks.of(query)):
            return []
        own, corpus = self._marks.id_of(video), LibraryCorpus(self._store, self._index, matcher, {}, marks)
        marked = corpus.marks(query) if self._encoding.suits(matcher()) else _encoded_anew(marks, corpus)
        # A re-tagged file has other bytes than the one that was marked.
        here = {
            each.video: replace(each.video, id=content_key(video)) for each in marked if each.video.id == own
        }
        return [replace(each, video=here.get(each.video, each.video)) for each in marked]

    def _results(self, outcome: Outcome, corpus: JoinedCorpus, chosen: Mapping[str, FileRecord]) -> Results:
        """With warnings about their files. Of several copies, the `chosen` one is named."""
        judgement, warnings, hits = outcome.judgement, list(outcome.judgement.warnings), []
        ids = list(dict.fromkeys(each.video for each in outcome.candidates))
        shown, locate = corpus.read(Frames, ids[:MOST_VIDEOS]), cache(self._store.locate)
        unavailable: dict[Path, None] = {}
        for each in outcome.candidates:
            timeline, copy = corpus.timeline(each.video), chosen.get(each.video)
            parts = timeline.parts(each.span)
            places = [locate(p.video_id, copy.path if copy else p.video) or (p.video, False) for p in parts]
            parts = [part._replace(video=path) for part, (path, _) in zip(parts, places, strict=True)]
            if away := [path for path, there in places if not there]:
                unavailable |= dict.fromkeys(away)
            elif each.video in shown:
                warnings += shown[each.video].features.warnings
            moment = each.as_moment().shifted(-timeline.file_at(each.start).offset)
            hits.append(Hit(*parts[0][:3], not away, moment, tuple(parts) if parts[1:] else ()))
        if unavailable:  # an unplugged drive may hold hundreds
            first, *others = unavailable
            which = f"{first} and {len(others):,} more of these videos are" if others else f"{first} is"
            warnings.append(f"{which} unplugged, moved or changed.")
        if judgement.count is not None and ids[1:]:
            hits.sort(key=lambda hit: (0, at) if (at := hit.moment.at) else (1, hit.video, hit.moment.start))
        judgement = replace(judgement, warnings=tuple(dict.fromkeys(warnings)))
        return Results(**vars(judgement), hits=tuple(hits))


def _encoded_anew(marks: Sequence[Mark], corpus: LibraryCorpus) -> list[Marked]:
    """For an encoder that is not the library's: the marks whose files are at hand."""
    tracks = {}
    for video_id in {mark.video_id for mark in marks}:
        if file := corpus.file(video_id):
            one = OneVideo(file, corpus.matcher)
            tracks[video_id] = replace(one.read(Frames)[one.id], id=video_id), one.read(Crops).get(one.id)
    return [
        Marked(video, mark.span, mark.right, mark.id, regions)
        for mark in marks
        if mark.video_id in tracks
        for video, regions in [tracks[mark.video_id]]
    ]


def most_instructive(chances: Sequence[float]) -> int:
    return int(np.argmin(np.abs(np.subtract(chances, MOST_INSTRUCTIVE))))
