"""The stage that turns evidence into `presence`, scores and ranges. Nothing changes them after it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from momentfinder.base.candidate import Candidate
from momentfinder.base.moments import Floats
from momentfinder.base.odds import logit, sigmoid
from momentfinder.calibration.ranges import RangeRule
from momentfinder.calibration.rules import Calibration
from momentfinder.search.config import CarefulSettings
from momentfinder.search.grounding import Grounding
from momentfinder.search.second_look import by_local_look, by_served_look
from momentfinder.signals.base import Signal

PLAUSIBLE = 0.3  # an event that any signal gives this chance is not ruled out
PRESENCE_SLOPE = 2.7  # log-odds of presence for each unit of relevance
LEAST_TRUST, MOST_FREED = 0.1, 0.9
JUDGED = 5  # moments that presence rests on, so that the verdict is the same however many are listed


@dataclass(frozen=True)
class Rules:
    """The calibration of each number. They differ where one model finds the event and another places it."""

    presence: Calibration | None = None
    score: Calibration | None = None
    ranges: Calibration | None = None
    careful: CarefulSettings | None = None

    @classmethod
    def of(cls, calibration: Calibration | None) -> Self:
        return cls(calibration, calibration, calibration)

    @property
    def level(self) -> float | None:
        return self.ranges.level if self.ranges else None


def calibrated(grounding: Grounding, rules: Rules, signals: Sequence[Signal] = ()) -> Grounding:
    """`presence` is a probability only if no evidence went into it that the calibration never saw."""
    grounding = _with_ranges(grounding, rules.ranges)
    stated = [each for each in grounding.candidates if each.signal and _trust(each)]
    own = replace(grounding, candidates=[each for each in grounding.candidates if not each.signal])
    own = _by_the_rules(own, rules)
    if rules.careful:
        own = by_local_look(own, rules.careful)
    own = by_served_look(own, rules.presence.second_look if rules.presence else None)
    unfitted = {signal.name for signal in signals if not signal.is_calibrated}
    if any(unfitted & each.evidence.keys() for each in own.candidates):
        own = replace(own, calibrated=False)
    if not stated and all(_trust(each) == 1 for each in own.candidates):
        return own
    return _by_signals(own, stated, signals)


def chances_in(grounding: Grounding) -> float:
    """Seconds of footage that could match by chance."""
    return grounding.duration if grounding.changing_seconds is None else grounding.changing_seconds


def spreads_of(candidate: Candidate) -> Floats:
    """For each of the four sides. Without any of its own, a longer candidate counts as less exact."""
    spreads = candidate.spreads or (candidate.end - candidate.start,)
    return np.repeat(np.array(spreads, float), 4 // len(spreads))


def _with_ranges(grounding: Grounding, calibration: Calibration | None) -> Grounding:
    if not calibration:
        return grounding
    # A signal states 90% ranges. Errors are taken to fall off exponentially, which gives other levels.
    stated = RangeRule(floor=0, multiplier=-math.log10(1 - calibration.level))

    def ranged(each: Candidate) -> Candidate:
        rule, duration = stated if each.signal else calibration.ranges, grounding.duration_of(each)
        [[a, b, c, d]] = rule.bounds(np.array([each.span]), spreads_of(each)[None], duration).tolist()
        return replace(each, start_range=(a, b), end_range=(c, d))

    return replace(
        grounding, candidates=[c if c.spreads is None else ranged(c) for c in grounding.candidates]
    )


def _by_the_rules(raw: Grounding, rules: Rules) -> Grounding:
    grounding, footage = raw, raw.footage
    if rules.score:
        scores = rules.score.score.probabilities(_scores(raw.candidates), raw.presence)
        grounding = replace(grounding, candidates=_scored(raw.candidates, scores))
    if not (calibration := rules.presence):
        return grounding
    rule, seconds = calibration.presence, chances_in(raw)
    unseen = calibration.seen.warnings(footage) if calibration.seen and footage else []
    return replace(
        grounding,
        presence=rule.probability(raw.presence, seconds),
        plausible=bool(rule.found(raw.presence, seconds)),
        warnings=[*raw.warnings, *unseen],
        calibrated=True,
    )


def _by_signals(own: Grounding, stated: Sequence[Candidate], signals: Sequence[Signal]) -> Grounding:
    """One ranking, by each candidate's chance of being right whether or not the event occurs.

    A query means a rival signal with the chance of that signal's best candidate, and otherwise a picture.
    """
    rivals = {signal.name for signal in signals if signal.rivals_pictures}
    before = 0.5 if own.plausible is None else own.presence
    trusted = _still_trusted(own.candidates[: JUDGED + sum(signal.spare for signal in signals)], before)
    candidates = _believed(own.candidates, trusted, any(c.signal not in rivals for c in stated))
    rival = max((each.score for each in stated if each.signal in rivals), default=0.0)
    seen = max([trusted, *(each.score for each in stated if each.signal not in rivals)])
    presence = rival + (1 - rival) * seen

    def given_presence(each: Candidate) -> Candidate:
        share = (1 if each.signal in rivals else 1 - rival) / max(presence, 1e-9)
        score, belief = (min(share * chance, 1.0) for chance in (each.score, each.belief))
        return each if each.marked else replace(each, score=score, belief=belief)

    ranked = map(given_presence, [*(replace(each, belief=each.score) for each in stated), *candidates])
    plausible = own.plausible is not False and trusted >= min(before, PLAUSIBLE)
    return replace(
        own,
        presence=presence,
        plausible=plausible or any(each.score >= PLAUSIBLE for each in stated),
        candidates=sorted(ranked, key=lambda each: (not each.marked, -each.score)),
        calibrated=False,
    )


def _still_trusted(own: Sequence[Candidate], presence: float) -> float:
    """Presence rested on the highest peak. Now it rests on the highest that the signals still trust."""
    if not own:
        return 0.0
    trust, peaks = np.array([(_trust(each), each.evidence.get("peak", 0)) for each in own]).T
    return float((trust * sigmoid(logit(presence) - PRESENCE_SLOPE * (peaks.max() - peaks))).max())


def _believed(own: Sequence[Candidate], presence: float, replaced: bool) -> list[Candidate]:
    """What the signals leave of each candidate's chance."""
    if not own:
        return []
    trust, scores = np.array(list(map(_trust, own))), _scores(own)
    # The share of a doubted candidate passes to the others, unless a signal has better ones to offer.
    freed = 0.0 if replaced else min(float((scores * (1 - trust)).max()), MOST_FREED)
    beliefs = presence * trust / max(trust.max(), LEAST_TRUST)
    chances = beliefs * np.maximum(scores, np.minimum(scores / (1 - freed), freed))
    return [
        replace(each, score=chance, belief=belief)
        for each, chance, belief in zip(own, chances.tolist(), beliefs.tolist(), strict=True)
        if _trust(each)
    ]


def _trust(candidate: Candidate) -> float:
    return candidate.evidence.get("trust", 1.0)


def _scores(candidates: Sequence[Candidate]) -> Floats:
    return np.array([each.score for each in candidates])


def _scored(candidates: Sequence[Candidate], scores: Floats) -> list[Candidate]:
    return [replace(each, score=score) for each, score in zip(candidates, scores.tolist(), strict=True)]
