"""The one way from a question to its answer, for `find`, `search`, `predict` and the page.

tracks -> evidence -> spans -> second look -> calibration -> verdict
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from momentfinder.base.counts import counts_by
from momentfinder.base.errors import MomentFinderError
from momentfinder.base.moments import Query, ReadAs
from momentfinder.search.calibrating import JUDGED, Rules, calibrated
from momentfinder.search.confined import Confined, confined
from momentfinder.search.corpora import OneVideo
from momentfinder.search.counting import completed
from momentfinder.search.grounding import Grounder, Grounding, Reranker
from momentfinder.search.inquiry import Inquiry
from momentfinder.search.span_model import SpanModel
from momentfinder.search.verdict import MORE_OCCURRENCES, Outcome, decided
from momentfinder.signals.corpus import Corpus


@dataclass(frozen=True)
class Pipeline:
    span_model: Callable[[], SpanModel]  # loaded only if it is needed
    rules: Rules = field(default_factory=Rules)
    grounder: Grounder | None = None  # a paper's model, which proposes the spans in the span model's place
    rerankers: Sequence[Reranker] = ()

    def search(
        self, corpus: Corpus, queries: Sequence[Query], top: int, overlapping: bool = False
    ) -> list[Outcome]:
        """The benchmarks' measures expect `overlapping` moments from the papers' models."""
        require_top(top)
        inquiries = self._inquiries(corpus, queries, max(top, JUDGED))
        outcomes = []
        for inquiry, grounding in zip(inquiries, self._grounded(corpus, inquiries), strict=True):
            weighed = calibrated(_with_signals(grounding, inquiry), self.rules, inquiry.signals)
            taught = sum(signal.taught for signal in inquiry.signals)
            outcome = decided(weighed, inquiry.query, top, overlapping, self.rules.level, taught)
            if inquiry.query.every and outcome.judgement.found and grounding.candidates and not self.grounder:
                outcome = self._with_the_rest(outcome, inquiry, grounding.candidates[0].video, corpus)
            read_as = ReadAs(inquiry.query.text) if self.grounder else inquiry.parts.read_as
            outcome = replace(outcome, judgement=replace(outcome.judgement, read_as=read_as))
            outcomes.append(_on_the_clock(outcome, inquiry))
        return outcomes

    def ground(self, corpus: Corpus, queries: Sequence[Query], top: int) -> list[Grounding]:
        """The model's own candidates before calibration, which is what a calibration is fitted to."""
        return self._grounded(corpus, self._inquiries(corpus, queries, top))

    def _with_the_rest(self, outcome: Outcome, inquiry: Inquiry, best: str, corpus: Corpus) -> Outcome:
        """A table would show what was not read as hours without events. A list only says that it is cut."""
        query, judgement = inquiry.query, outcome.judgement
        if query.conditions.count_by:
            listed = replace(query, conditions=replace(query.conditions, count_by=None))
            return completed(
                outcome, inquiry.selection, best, corpus, lambda part: self.search(part, [listed], 1)[0]
            )
        more = [MORE_OCCURRENCES] if inquiry.selection.unread else []
        return replace(outcome, judgement=replace(judgement, warnings=(*judgement.warnings, *more)))

    def _inquiries(self, corpus: Corpus, queries: Sequence[Query], top: int) -> list[Inquiry]:
        return [
            Inquiry(query, confined(corpus, query.conditions), self._lead_weight, top) for query in queries
        ]

    def _lead_weight(self) -> float:
        return self.span_model().config.presence["lead"]

    def _grounded(self, corpus: Corpus, inquiries: Sequence[Inquiry]) -> list[Grounding]:
        top = max(inquiry.depth for inquiry in inquiries)
        sought = max([top, *(reranker.depth for reranker in self.rerankers)])
        if self.grounder:
            assert isinstance(corpus, OneVideo)
            stated = [each.query.conditions for each in inquiries]
            if any(each.period.words or each.zones or each.names_parts for each in stated):
                raise MomentFinderError(
                    "This model cannot filter by time, zone, --after, --before or --without. "
                    "Leave out --model, or use the model with `search`."
                )
            groundings = [
                replace(each, candidates=[replace(c, video=corpus.id) for c in each.candidates])
                for each in self.grounder.ground(corpus.footage, [each.query for each in inquiries], sought)
            ]
        else:
            spans = self.span_model()
            spans.matcher.queries([inquiry.sought for inquiry in inquiries])  # quicker together
            groundings = [spans.propose(inquiry, sought) for inquiry in inquiries]
        for reranker in self.rerankers:
            if any(each.candidates for each in groundings):
                groundings = reranker.rerank(inquiries, groundings, top)
        return groundings


def require_top(top: int) -> None:
    if top < 1:
        raise MomentFinderError(f"top is {top}; ask for at least one moment.")


def _with_signals(grounding: Grounding, inquiry: Inquiry) -> Grounding:
    """With the spans that signals delimit themselves, after each signal has reviewed all the others'."""
    candidates, relevance = list(grounding.candidates), grounding.relevance
    for signal in inquiry.signals:
        candidates += [
            replace(each, signal=signal.name, end=min(each.end, grounding.duration_of(each)))
            for each in inquiry.corpus.placed(signal.candidates())
            if each.start < grounding.duration_of(each)
        ]
    if isinstance(inquiry.corpus, Confined):
        candidates = list(inquiry.corpus.inside(candidates, inquiry.signals))
        if not candidates and not inquiry.videos:
            inquiry.corpus.require_footage()
    if inquiry.query.conditions.names_parts:  # a sentence's own parts are among the words said, or marked
        candidates = [each for each in candidates if not each.signal or inquiry.conjunction.allows(each)]
    for signal in inquiry.signals:
        own = [each for each in candidates if each.signal == signal.name]
        candidates = [*signal.review([each for each in candidates if each.signal != signal.name]), *own]
        if grounding.candidates and (shown := signal.shown(grounding.candidates[0].video)):
            relevance = shown
    return replace(grounding, candidates=candidates, relevance=relevance)


def _on_the_clock(outcome: Outcome, inquiry: Inquiry) -> Outcome:
    conditions, judgement = inquiry.query.conditions, outcome.judgement
    clocks = inquiry.corpus.clocks({each.video for each in outcome.candidates})
    timed = [
        replace(each, at=clock.at(each.start)) if (clock := clocks.get(each.video)) else each
        for each in outcome.candidates
    ]
    if conditions.count_by:
        dates = inquiry.corpus.dates()
        times = [each.at or dates[each.video].day for each in timed]
        counts = counts_by(conditions.count_by, conditions.period, dates.values(), times)
        judgement = replace(judgement, counts=counts)
    return replace(outcome, judgement=judgement, candidates=timed)
