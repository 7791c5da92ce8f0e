"""Whether an occurrence in the latest footage is news, judged by the relevance of the minutes before it."""

from collections.abc import Iterable

import numpy as np

from momentfinder.base.candidate import Candidate
from momentfinder.base.moments import Floats, Query, Relevance, Span
from momentfinder.reading.parts import parts_of
from momentfinder.search.spans import BACKGROUND_SHARE, LEAST_RISE, smoothed
from momentfinder.search.verdict import Outcome

TOUCHING = 1.5  # seconds
UNSEEN_END = 2.0  # seconds before the footage stops, in which staying looks like leaving


def is_settled(candidate: Candidate, outcome: Outcome, query: Query) -> bool:
    """Someone who only stays does not enter or leave, though a search has no better moment to offer."""
    phase = parts_of(query).phase
    if phase == "lasts" or candidate.signal or not (curve := outcome.relevance):
        return True
    if phase == "ends" and candidate.end > outcome.duration - UNSEEN_END:
        return False
    usual = np.median(curve.values)
    return bool(_during(curve, candidate.span).max() - usual >= (curve.values.max() - usual) / 2)


def goes_on(candidate: Candidate, announced: Iterable[Span], outcome: Outcome) -> bool:
    """It touches one that was announced, or the relevance stays high between the two."""
    gaps = [(min(end, candidate.end), max(start, candidate.start)) for start, end in announced]
    if any(end - start <= TOUCHING for start, end in gaps):
        return True
    if candidate.said or candidate.shown or not (curve := outcome.relevance):
        return False
    curve = Relevance(curve.times, smoothed(curve.values))
    level = float(np.median(_during(curve, candidate.span)))
    dip = max((level - float(np.quantile(curve.values, BACKGROUND_SHARE))) / 2, LEAST_RISE)
    return any(_during(curve, gap).min() > level - dip for gap in gaps)


def _during(curve: Relevance, span: Span) -> Floats:
    inside = (span[0] <= curve.times) & (curve.times <= span[1])
    return curve.values[inside] if inside.any() else curve.at([sum(span) / 2])
