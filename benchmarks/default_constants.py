"""Fit all of the default model's constants, and write its folder.

    python -m benchmarks.default_constants DATA OUT

The model that is written has seen every real set. `benchmarks.real_footage` measures the same fit with each
set left out in turn.
"""

import argparse
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from benchmarks.cases import SHIPPED, cases_of, matcher, plain_cases, planted_tables
from benchmarks.near_misses import near_misses
from momentfinder.base.files import write_text
from momentfinder.base.moments import iou
from momentfinder.base.odds import sigmoid
from momentfinder.calibration.footage import Footage, SeenFootage
from momentfinder.calibration.presence import PresenceRule
from momentfinder.calibration.ranges import OUTWARD, RangeRule
from momentfinder.calibration.rules import CALIBRATION_FILE, Calibration, ScoreRule
from momentfinder.metrics.trust import RIGHT_EVENT_IOU, RIGHT_MOMENT_IOU
from momentfinder.models.folder import ModelCard
from momentfinder.models.model import Model
from momentfinder.search.config import SpanWeights
from momentfinder.search.span_model import SpanModel, presence_signs, score_signs, spread_signs, weighed

LEVEL, MISS_RATE = 0.9, 0.1
LEAST_LEVEL = 0.87  # which the ranges keep on each large set, and not only on average
# How much each set counts, and every how many of its queries are used.
SETS = {
    "scenes": (1, 1),
    "falls": (1, 1),
    "cctv": (1, 1),
    "wide": (0.5, 1),
    "home": (1, 1),
    "charades_clip": (0.5, 16),
    "activitynet_sample": (1, 3),
    "web_train": (1, 3),
}
MADE_UP = ("plain", "written")
WEB_TRAIN_VIDEOS, PLANTED_SAY = 20, 0.3
RANKS, LATER_SAY = 4, 0.3  # moments tried for each query, and how much those after the first count
# The videos differ too much in length to have a usual one. With this one, the best chance match in ten
# minutes to three hours of them is about as strong as the rule expects.
USUAL_SECONDS = 35.0


@cache
def fitting_cases(data):
    cases = [
        case
        for name, (_, every) in SETS.items()
        for case in cases_of(data, name, WEB_TRAIN_VIDEOS if name == "web_train" else None)[::every]
    ]
    return cases + plain_cases(cases) + near_misses(cases)


def span_model(config, own_matcher):
    model = SpanModel(config, own_matcher.encoder)
    model.matcher = own_matcher
    return model


def fit(cases):
    placed = [case for case in cases if case.example.windows and case.kind != "plain"]
    config = SHIPPED.model_copy(update={"spans": _fit_spans(placed)})
    found = [(case, span_model(config, case.matcher).retrieve(case.inquiry, RANKS, RANKS)) for case in placed]
    config = config.model_copy(update={"score": _fit_score(found)})
    return with_presence(config.model_copy(update={"spread": _fit_spread(found)}), cases)


def with_presence(config, cases, unused=()):
    """The model, with the weights of all signs of presence but the `unused`, and its calibration."""
    asked = [case for case in cases if case.matcher is matcher()]
    config = config.model_copy(update={"presence": _fit_presence(asked, unused)})
    usual = [case for case in asked if case.kind != "written"]  # few real queries are meant to mislead
    return Model("fitted", span_model(config, matcher()), _calibration(config, usual))


def _says(cases):
    """Each set has its own say, however many queries it has. The made-up queries are two more sets."""
    groups = [case.kind if case.kind in MADE_UP else case.set for case in cases]
    sizes, says = Counter(groups), dict.fromkeys(MADE_UP, 1) | {name: say for name, (say, _) in SETS.items()}
    weights = np.array([says[group] / sizes[group] for group in groups])
    return weights / weights.mean()


@cache
def _terms_and_ious(case):
    return _rows(case.table, case.example.windows)


@cache
def _planted():
    return [_rows(table, windows) for table, windows in planted_tables()]


def _rows(table, windows):
    overlaps = iou(table.spans[:, None], np.array(windows)).max(axis=1)
    return np.column_stack(list(table.terms.values())), overlaps.astype(np.float32) + 0.001


def _fit_spans(cases):
    """The broad weights must cover all spans that fit a label. The sharp ones need find only one."""
    rows, says, names = list(map(_terms_and_ious, cases)), _says(cases), list(cases[0].table.terms)
    total = sum(SETS[name][0] for name in {case.set for case in cases})
    planted = np.full(len(_planted()), PLANTED_SAY / total * len(cases) / len(_planted()))
    rows, says = rows + _planted(), np.append(says, planted)
    broad = _fit_softmax(rows, says, 8, False, np.zeros(len(names)))
    sharp = _fit_softmax(rows, says, 10, True, broad)
    named = (dict(zip(names, weights.round(2).tolist(), strict=True)) for weights in (sharp, broad))
    return SpanWeights(sharp=next(named), broad=next(named))


def _fit_softmax(rows, says, power, any_will_do, weights):
    """By Newton's method. A span's merit is its IoU to that power."""
    terms, sizes = np.vstack([each for each, _ in rows]), np.array([len(each) for each, _ in rows])
    starts, merits = np.cumsum(sizes) - sizes, np.concatenate([overlaps for _, overlaps in rows]) ** power
    says, ridge = (says / says.sum()).astype(np.float32), 0.003 * terms[::17].var(axis=0) + 1e-6

    def shares(values):
        return values / np.add.reduceat(values, starts).repeat(sizes)

    for _ in range(25):
        log_odds = terms @ weights.astype(np.float32)
        chances = shares(np.exp(log_odds - np.maximum.reduceat(log_odds, starts).repeat(sizes)))
        targets = shares(merits * (chances + 1e-12) if any_will_do else merits)
        weighted = terms * (chances * says.repeat(sizes))[:, None]
        means = np.add.reduceat(weighted, starts)
        slope = means.sum(axis=0) - (targets * says.repeat(sizes)) @ terms + ridge * weights
        step = np.linalg.solve(weighted.T @ terms - (means.T / says) @ means + np.diag(ridge), slope)
        weights = weights - step / max(np.sqrt(slope @ step), 1)
        if slope @ step < 1e-3:
            break
    return weights


def _fit_score(found):
    signs, right, says = [], [], []
    for (case, moments), say in zip(found, _says([case for case, _ in found]), strict=True):
        for rank, each in enumerate(moments):
            signs.append(score_signs(each, _presence_signs(case)["lead"]))
            right.append(iou(each.reading.span, case.example.windows).max() >= RIGHT_MOMENT_IOU)
            says.append(say * (LATER_SAY if rank else 1))
    return _fit_logistic(signs, np.array(right), np.array(says))


@cache
def _presence_signs(case):
    return presence_signs(case.inquiry, case.video)


def _fit_presence(cases, unused):
    """Scaled so that the evidence stays in units of relevance."""
    occurs = np.array([bool(case.example.windows) for case in cases])
    signs = [_presence_signs(case) | {"bias": 1.0} for case in cases]
    signs = [{name: value for name, value in each.items() if name not in unused} for each in signs]
    weights = _fit_logistic(signs, occurs, _even_odds(cases, occurs))
    return {name: round(weight / weights["peak"], 2) for name, weight in weights.items() if name != "bias"}


def _even_odds(cases, occurs):
    says = np.zeros(len(cases))
    for members in (occurs, ~occurs):
        says[members] = (
            _says([case for case, is_in in zip(cases, members, strict=True) if is_in]) / members.sum()
        )
    return says / says.mean()


def _fit_spread(found):
    """A smooth quantile regression of each side's error, then the scale at which all four hold at once."""
    right = [
        (case, moments[0], case.example.windows[overlaps.argmax()])
        for case, moments in found
        if (overlaps := iou(moments[0].reading.span, case.example.windows)).max() >= RIGHT_EVENT_IOU
    ]
    sides, says = [spread_signs(each) for _, each, _ in right], _says([case for case, *_ in right])
    errors = OUTWARD * np.array([np.subtract(truth, each.reading.span) for _, each, truth in right]).repeat(
        2, axis=1
    )
    targets, counts, beyond = np.log(errors.clip(min=0) + 0.25).ravel(), says.repeat(4), 0.05

    def pinball(predicted):
        excess = 4 * (targets - predicted)
        return counts @ (np.logaddexp(0, excess) - beyond * excess), -4 * counts * (sigmoid(excess) - beyond)

    weights = _minimise([side for moment in sides for side in moment], pinball)
    worst = (errors / np.exp([[weighed(side, weights) for side in moment] for moment in sides])).max(axis=1)
    sets = np.array([case.set for case, *_ in right])
    needed = [
        np.quantile(worst[sets == name], LEAST_LEVEL) for name, size in Counter(sets).items() if size >= 30
    ]
    scale = max(np.quantile(worst, LEVEL, weights=says, method="inverted_cdf"), *needed)
    return weights | {"bias": round(weights["bias"] + float(np.log(scale)), 2)}


def _fit_logistic(signs, outcomes, says):
    return _minimise(
        signs,
        lambda odds: (says @ (np.logaddexp(0, odds) - outcomes * odds), says * (sigmoid(odds) - outcomes)),
    )


def _minimise(signs, loss):
    """Weights by sign. `loss` gives its value and slopes from the weighted sums."""
    names, table = list(signs[0]), np.array([list(row.values()) for row in signs])
    ridge = table.var(axis=0)

    def objective(weights):
        value, slopes = loss(table @ weights)
        return value + ridge @ weights**2 / 2, table.T @ slopes + ridge * weights

    fitted = minimize(objective, np.zeros(len(names)), jac=True).x
    return dict(zip(names, fitted.round(2).tolist(), strict=True))


def _calibration(config, cases):
    """Scores and spreads are fitted already. The threshold for "absent" is the lowest that any set needs."""
    occurs, sets = np.array([bool(case.example.windows) for case in cases]), np.array([c.set for c in cases])
    raw = sigmoid([weighed(_presence_signs(c), config.presence) - config.threshold for c in cases])
    seconds = np.array([case.video.scenes.changing_seconds for case in cases])
    rule = PresenceRule.fit(raw, seconds, 1.0 * occurs, MISS_RATE, _even_odds(cases, occurs))
    rule = rule.model_copy(update={"usual_seconds": USUAL_SECONDS})
    members = (occurs & (sets == name) for name in set(sets))
    lowest = min(
        rule.threshold_for(raw[each], seconds[each], MISS_RATE) for each in members if each.sum() >= 20
    )
    videos = {case.video for case in cases}
    return Calibration(
        level=LEVEL,
        miss_rate=MISS_RATE,
        ranges=RangeRule(floor=0, multiplier=1),
        score=ScoreRule(score_slope=1, presence_slope=0, intercept=0),
        presence=rule.model_copy(update={"threshold": lowest}),
        seen=SeenFootage.of([Footage(v.stillness, matcher().blankness(v.features.vectors)) for v in videos]),
        fitted_on=f"{occurs.sum()} present and {(~occurs).sum()} absent queries on {len(videos)} videos",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    model = fit(fitting_cases(arguments.data))
    config = model.grounder.config.model_dump(mode="json", exclude_defaults=True)
    ModelCard(grounder="similarity", config=config).save(arguments.out)
    calibration = model.calibration.model_dump_json(
        indent=2, exclude={"fitted_to", "base", "overrides", "second_look"}
    )
    write_text(arguments.out / CALIBRATION_FILE, calibration + "\n")


if __name__ == "__main__":
    main()
