"""The part of calibration that weighs a multimodal LLM's answers against the first stage."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from momentfinder.base.candidate import Candidate
from momentfinder.base.moments import Floats
from momentfinder.base.odds import logit, sigmoid
from momentfinder.calibration.second_look import SecondLookRule
from momentfinder.search.config import CarefulSettings
from momentfinder.search.grounding import Grounding

FIRM = 4.0  # log-odds beyond which an uncalibrated model is taken to be no surer
LONGEST_LEAD = 6.0  # of one moment over another, so that a firm "yes" overtakes any firm "no"
RULED_OUT = 0.1  # the event is, if an uncalibrated model gives every moment a lower chance of "yes"


def by_local_look(first: Grounding, settings: CarefulSettings) -> Grounding:
    """Presence follows the best agreement, and a candidate that has less falls back."""
    agreements = answers_in(first, "agreement")
    if np.isnan(agreements).all():
        return first
    best = float(np.nanmax(agreements))
    prior = settings.prior_weight * logit(first.presence)
    presence = float(sigmoid(prior + settings.agreement_weight * best + settings.bias))
    scores = _log_scores(first) + settings.lag_weight * (agreements - best)
    candidates = [replace(each, is_repeat=None) for each in first.candidates]
    return _revised(first, presence, presence >= settings.found_from, _reranked(candidates, scores))


def by_served_look(first: Grounding, rule: SecondLookRule | None) -> Grounding:
    """Without a rule that was fitted to this model, its word reorders and lowers, and never raises."""
    answers = answers_in(first, "vlm")
    if not first.judge or np.isnan(answers).all():
        return first
    if rule and rule.judge == first.judge:
        presence = rule.presence.probability(presence_signs(first))
        scores = score_signs(first) @ rule.score_weights + rule.score_bias
        # A moment is no occurrence if its own answer would have left presence under one half.
        lags = rule.presence.weights[1] * (np.nanmax(answers) - answers)
        candidates = _reranked(_rejecting(first.candidates, (lags > 0) & (lags > logit(presence))), scores)
        return _revised(first, presence, presence >= rule.presence.threshold, candidates, first.calibrated)
    if rule:
        first = replace(first, warnings=[*first.warnings, rule.misfit(first.judge)])
    firm = answers.clip(-FIRM, FIRM)
    yes, own = float(sigmoid(np.nanmax(firm))), _log_scores(first)
    scores = own.clip(min=own.max() - LONGEST_LEAD) + firm - np.nanmax(firm)
    candidates = _reranked(_rejecting(first.candidates, answers < 0), scores)
    return _revised(
        first, first.presence * min(2 * yes, 1), bool(first.plausible and yes >= RULED_OUT), candidates
    )


def answers_in(grounding: Grounding, name: str) -> Floats:
    """NaN for a candidate that was not looked at."""
    return np.array([each.evidence.get(name, np.nan) for each in grounding.candidates])


def presence_signs(first: Grounding) -> Floats:
    return np.array([logit(first.presence), np.nanmax(answers_in(first, "vlm"))])


def score_signs(first: Grounding) -> Floats:
    return np.column_stack([_log_scores(first), answers_in(first, "vlm")])


def _revised(
    first: Grounding, presence: float, plausible: bool, candidates: list[Candidate], calibrated: bool = False
) -> Grounding:
    """If one of the best moments could not be looked at, the event may lie there, and the verdict stands."""
    if any("unseen" in each.evidence for each in candidates):
        return replace(first, candidates=candidates, calibrated=False)
    return replace(
        first, presence=presence, plausible=plausible, candidates=candidates, calibrated=calibrated
    )


def _rejecting(candidates: Sequence[Candidate], rejected: NDArray[np.bool_]) -> list[Candidate]:
    return [
        replace(each, is_repeat=False) if no else each for each, no in zip(candidates, rejected, strict=True)
    ]


def _reranked(candidates: Sequence[Candidate], log_odds: Floats) -> list[Candidate]:
    """One with NaN keeps its score. It passes the best that was looked at only if it led them all."""
    own, looked_at = np.array([each.score for each in candidates]), ~np.isnan(log_odds)
    scores = np.minimum(own, np.where(looked_at.cumsum() > 0, sigmoid(np.nanmax(log_odds)), 1))
    scores[looked_at] = sigmoid(log_odds[looked_at])
    return [replace(candidates[n], score=float(scores[n])) for n in np.argsort(-scores, kind="stable")]


def _log_scores(grounding: Grounding) -> Floats:
    return logit([each.score for each in grounding.candidates])
