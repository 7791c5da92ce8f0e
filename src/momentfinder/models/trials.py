"""A model's answers beside the truth: what a calibration is fitted on, and judged by."""

from collections.abc import Sequence

import numpy as np

from momentfinder.base.moments import Query, iou
from momentfinder.base.odds import fit_logistic
from momentfinder.calibration.presence import PresenceFit
from momentfinder.calibration.rules import Trials
from momentfinder.calibration.second_look import Judge, SecondLookRule
from momentfinder.datasets import Example
from momentfinder.metrics import Estimate, estimates, top_ious, trust
from momentfinder.metrics.retrieval import hits, nearest_truths, occurrence_f1
from momentfinder.search.calibrating import chances_in, spreads_of
from momentfinder.search.grounding import Grounding
from momentfinder.search.second_look import presence_signs, score_signs
from momentfinder.search.verdict import decided

SURE = 0.9


def trials_of(examples: Sequence[Example], groundings: Sequence[Grounding]) -> Trials:
    """A query whose event occurs three times is tried on its three best moments."""
    rows = [
        (example.windows or (), grounding, rank)
        for example, grounding in zip(examples, groundings, strict=True)
        for rank in range(max(min(len(example.windows or ()), len(grounding.candidates)), 1))
    ]
    truths = [windows for windows, _, _ in rows]
    spans = [[moment.span for moment in g.candidates[rank : rank + 1]] for _, g, rank in rows]
    return Trials(
        first=np.array([rank == 0 for _, _, rank in rows]),
        presence=np.array([g.presence for _, g, _ in rows]),
        seconds=np.array([chances_in(g) for _, g, _ in rows]),
        occurs=np.array([float(bool(windows)) for windows in truths]),
        scores=np.array([g.candidates[rank].score if g.candidates else np.nan for _, g, rank in rows]),
        spans=np.array([one[0] if one else (np.nan, np.nan) for one in spans]),
        spreads=np.array(
            [spreads_of(g.candidates[rank]) if g.candidates else np.full(4, np.nan) for _, g, rank in rows]
        ),
        truths=nearest_truths(spans, truths),
        ious=np.where(list(map(bool, spans)), top_ious(spans, truths), np.nan),
    )


def second_look_rule(
    examples: Sequence[Example], firsts: Sequence[Grounding], judge: Judge, miss_rate: float
) -> SecondLookRule:
    """From the first stage's calibrated answers, whose candidates hold the served model's."""
    tried = [(e.windows or (), first) for e, first in zip(examples, firsts, strict=True) if first.candidates]
    occurs = np.array([float(bool(windows)) for windows, _ in tried])
    presence = PresenceFit.fit(np.array([presence_signs(first) for _, first in tried]), occurs, miss_rate)
    present = [(windows, first) for windows, first in tried if windows]
    signs = np.vstack([score_signs(first) for _, first in present])
    ious = np.array(
        [iou(each.span, windows).max() for windows, first in present for each in first.candidates]
    )
    looked_at = ~np.isnan(signs[:, 1])
    (own, answer), bias = fit_logistic(signs[looked_at], 1.0 * (ious[looked_at] >= trust.RIGHT_MOMENT_IOU))
    return SecondLookRule(judge=judge, presence=presence, score_weights=(own, answer), score_bias=bias)


def trust_measures(examples: Sequence[Example], calibrated: Sequence[Grounding]) -> dict[str, Estimate]:
    """Whether the promises hold for each query's best moment, with intervals."""
    tried = trials_of(examples, calibrated)
    best, truths = tried.select(tried.first), [example.windows or () for example in examples]
    tops = [grounding.candidates[0] if grounding.candidates else None for grounding in calibrated]
    bounds = [
        (*m.start_range, *m.end_range) if m and m.start_range and m.end_range else [np.nan] * 4 for m in tops
    ]
    outcomes = [decided(g, Query(e.query, every=True), 1) for e, g in zip(examples, calibrated, strict=True)]
    verdicts = np.array([outcome.judgement.verdict for outcome in outcomes])
    occurrences = [[each.span for each in outcome.candidates] for outcome in outcomes]
    right = hits(best.ious, trust.RIGHT_MOMENT_IOU)
    f1 = occurrence_f1(occurrences, truths, trust.RIGHT_EVENT_IOU)
    measures = {
        "Ranges that hold both true times (%)": 100 * trust.covered(bounds, best.truths, best.ious),
        "Width of a range (s)": trust.range_widths(bounds, best.ious),
        "Mean score minus the share right (%)": 100 * (best.scores - right),
        "Brier score (%)": 100 * trust.brier(best.scores, right),
        "Present events found (%)": 100 - 100 * trust.misses(verdicts == "found", best.occurs),
        "Present events missed (%)": 100 * trust.misses(verdicts != "absent", best.occurs),
        "Absent events answered (%)": 100 * trust.false_alarms(verdicts == "found", best.occurs),
        f"Absent events with a presence of {SURE} (%)": 100
        * trust.false_alarms(best.presence >= SURE, best.occurs),
    }
    if any(repeated := [len(windows) > 1 for windows in truths]):
        measures["F1 on repeated events (%)"] = 100 * np.where(repeated, f1, np.nan)
    return estimates(measures, [example.vid for example in examples])
