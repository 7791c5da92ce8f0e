"""The default model's accuracy and confidence on each set, with that whole set left out of the fit.

    python -m benchmarks.real_footage DATA [--sets scenes falls]

That is how a user's own footage stands to it. A blind guess is shown beside each figure.
"""

import argparse
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.cases import cases_of, plain_cases
from benchmarks.default_constants import fit, fitting_cases, span_model, with_presence
from momentfinder.base.moments import Query
from momentfinder.features.counterfactuals import NO_SHORTFALLS
from momentfinder.metrics import blind_ious, estimate, paired_difference, top_ious, trust
from momentfinder.metrics.bootstrap import mean, resample_statistic
from momentfinder.metrics.retrieval import hits
from momentfinder.models.trials import trust_measures
from momentfinder.search.calibrating import Rules, calibrated

SETS = ("home", "charades_clip", "cctv", "wide", "scenes", "falls", "activitynet_sample", "web_test")
CHARADES = ("home", "charades_clip")  # they count as one set
SMALL = ("wide", "scenes", "falls")  # under 50 queries each


@cache
def fitted_without(data, names):
    return fit([case for case in fitting_cases(data) if case.set not in names])


def model_for(data, name):
    """`web_test` is never fitted on, though `web_train`, which is like it, is."""
    return fitted_without(data, CHARADES if name in CHARADES else (name,))


def answer(model, case):
    pipeline = replace(model, grounder=span_model(model.grounder.config, case.matcher)).pipeline()
    [raw] = pipeline.ground(case.corpus, [Query(case.example.query)], 10)
    return calibrated(raw, Rules.of(model.calibration))


def ious_of(cases, answers):
    return top_ious(
        [[each.span for each in a.candidates] for a in answers], [c.example.windows for c in cases]
    )


def show(title, cases, answers):
    examples, ious = [case.example for case in cases], ious_of(cases, answers)
    videos, right = [example.vid for example in examples], hits(ious, trust.RIGHT_MOMENT_IOU)
    blind = blind_ious([example.windows for example in examples], [c.video.features.duration for c in cases])
    figures = {"mIoU": estimate(100 * ious, videos), "Blind mIoU": estimate(100 * blind, videos)}
    figures |= {"Right (%)": estimate(100 * right, videos)} | trust_measures(examples, answers)
    for kind in ("unrelated", "near miss"):
        if any(members := [case.kind == kind for case in cases]):
            found = np.where(members, [100.0 * (each.presence >= 0.7) for each in answers], np.nan)
            figures[f"Found, of absent events: {kind} (%)"] = estimate(found, videos)
    constant = 100 * mean(trust.constant_brier(right))
    print(f"\n{title}: {len(set(videos))} videos; a constant's Brier score is {constant:.1f}")
    print("\n".join(f"  {name:48} {figure}  n={figure.n}" for name, figure in figures.items()), flush=True)


def show_near_misses(data, cases):
    """How well presence tells present events from near misses, with the counterfactuals and without."""
    cases = [case for case in cases if case.example.windows or case.kind == "near miss"]
    present, videos = np.array([bool(c.example.windows) for c in cases]), [c.example.vid for c in cases]
    areas = []
    for unused in ((), tuple(NO_SHORTFALLS)):
        models = {
            name: with_presence(
                model_for(data, name).grounder.config,
                [c for c in fitting_cases(data) if c.set != name],
                unused,
            )
            for name in {case.set for case in cases}
        }
        presence = np.array([answer(models[case.set], case).presence for case in cases])
        areas.append(resample_statistic(partial(_area, presence, present), videos))
    print(f"  AUC against near misses {areas[0].estimate():.2f}, and {areas[1].estimate():.2f} without")
    print(f"  counterfactuals, which add {(areas[0] - areas[1]).estimate():.2f}")


def _area(presence, present, rows):
    pairs = np.subtract.outer(presence[rows][present[rows]], presence[rows][~present[rows]])
    return (1 + np.sign(pairs).mean()) / 2 if pairs.size else np.nan


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    arguments, answered = parser.parse_args(), []
    for name in arguments.sets:
        cases, model = cases_of(arguments.data, name), model_for(arguments.data, name)
        answers = [answer(model, case) for case in cases]
        show(name, cases, answers)
        if any(case.regions for case in cases):
            present = [
                (case, each) for case, each in zip(cases, answers, strict=True) if case.example.windows
            ]
            without = [answer(model, replace(case, regions=None)) for case, _ in present]
            own, videos = [case for case, _ in present], [case.example.vid for case, _ in present]
            gain = paired_difference(
                100 * ious_of(*zip(*present, strict=True)), 100 * ious_of(own, without), videos
            )
            print(f"  {'What regions add to mIoU':48} {gain}")
        answered += zip(cases, answers, strict=True)
        answered += [(case, answer(model, case)) for case in plain_cases(cases)]
    pools = {
        "charades_clip, test_ood": lambda case: case.kind == "test_ood",
        "fixed_camera": lambda case: case.set in ("scenes", "falls") and case.kind != "plain",
        "The small sets": lambda case: case.set in SMALL and case.kind != "plain",
        "Plain words": lambda case: case.kind == "plain",
    }
    for title, belongs in pools.items():
        if pooled := [pair for pair in answered if belongs(pair[0])]:
            show(title, *zip(*pooled, strict=True))
            if title == "fixed_camera":
                show_near_misses(arguments.data, [case for case, _ in pooled])


if __name__ == "__main__":
    main()
