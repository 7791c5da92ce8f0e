"""`--careful`: fit its weights, and measure each set with the weights that the other gives.

    python -m benchmarks.careful DATA [--also wide] [--no-crops] [--timed 12]

A near miss has the right nouns with the wrong action or attribute; `fixed_camera` gives those odd ids.
The model's answers are cached, so a second run asks only about frames that the first stage newly picks.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

import momentfinder
from benchmarks.footage import absent_set, labelled_set
from momentfinder.base.moments import Query
from momentfinder.base.odds import logit
from momentfinder.calibration.presence import PresenceFit
from momentfinder.metrics import estimate, paired_difference, top_ious, trust
from momentfinder.metrics.bootstrap import resample_statistic
from momentfinder.rerank import careful, views
from momentfinder.search.calibrating import Rules, calibrated
from momentfinder.search.corpora import OneVideo
from momentfinder.search.second_look import answers_in
from momentfinder.search.verdict import decided

SETS = ("scenes", "falls")


def second_looks(model, data, name, every=1):
    labels, folders = labelled_set(data, name)
    for example in [*list(labels)[::every], *list(absent_set(data, name))[::every]]:
        corpus = OneVideo(folders.source(example), lambda: model.grounder.matcher)
        [raw] = model.pipeline(careful=True).ground(corpus, [example.as_query()], 5)
        yield example, calibrated(raw, Rules.of(model.calibration)), raw


def seconds_a_query(model, data, every):
    """With the backbone loaded, and nothing of its work in the cache."""
    with patch("momentfinder.rerank.careful.remembered", lambda _, __, compute: compute()):
        looks = second_looks(model, data, "scenes", every)
        times = [time.process_time() for _ in looks]
    return np.diff(times)


def reconsidered(model, raw, settings):
    return calibrated(raw, replace(Rules.of(model.calibration), careful=settings))


def fit(looks, settings):
    """Both signs get the same say, by their spread. Two free weights swing widely from set to set."""
    signs = np.array(
        [(logit(before.presence), np.nanmax(answers_in(raw, "agreement"))) for _, before, raw in looks]
    )
    scales = signs.std(axis=0)
    occurs = np.array([float(bool(e.windows)) for e, *_ in looks])
    fitted = PresenceFit.fit((signs / scales).sum(axis=1, keepdims=True), occurs, 0.1)
    values = (*(fitted.weights[0] / scales), fitted.bias, fitted.threshold)
    values = np.round(values, 2).tolist()
    return settings.changed(
        dict(zip(("prior_weight", "agreement_weight", "bias", "found_from"), values, strict=True))
    )


def show(title, looks, after):
    examples, before, _ = zip(*looks, strict=True)
    videos, present = [e.vid for e in examples], np.array([bool(e.windows) for e in examples])
    has_near_misses = title in ("fixed_camera", *SETS)
    near = ~present & np.array([not has_near_misses or e.qid % 2 == 1 for e in examples])
    print(
        f"\n{title}: {present.sum()} present and {(~present).sum()} absent queries, {len(set(videos))} videos"
    )
    areas, ious = [], []
    for label, answers in (("default", before), ("careful", after)):
        presence = np.array([answer.presence for answer in answers])
        found = np.array([decided(answer, Query("it"), 1).judgement.found for answer in answers])

        def area(rows, absent, presence=presence):
            ours, theirs = presence[rows[present[rows]], None], presence[rows[absent[rows]]]
            return ((ours > theirs) + 0.5 * (ours == theirs)).mean() if theirs.size and ours.size else np.nan

        areas.append(resample_statistic(lambda rows: area(rows, near), videos))
        ious.append(
            100 * top_ious([[m.span for m in a.candidates] for a in answers], [e.windows for e in examples])
        )
        figures = {
            "AUC, all absent": resample_statistic(lambda rows: area(rows, ~present), videos).estimate(),
            **({"AUC, near misses": areas[-1].estimate()} if has_near_misses else {}),
            "present, not found": estimate(trust.misses(found, present), videos),
            "absent, found": estimate(trust.false_alarms(found, present), videos),
            **(
                {"near misses found": estimate(np.where(near, found, np.nan), videos)}
                if has_near_misses
                else {}
            ),
            "absent at 0.9": estimate(trust.false_alarms(presence >= 0.9, present), videos),
        }
        print(
            f"  {label}: mIoU {estimate(ious[-1], videos)};",
            "; ".join(f"{k} {v:.2f}" for k, v in figures.items()),
        )
    print(f"  gain in mIoU {paired_difference(ious[1], ious[0], videos)}")
    print(f"  gain in AUC{' against near misses' * has_near_misses} {(areas[1] - areas[0]).estimate():.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--also", nargs="*", default=[], help="other sets, on which nothing is fitted")
    parser.add_argument("--no-crops", action="store_true", help="show the model whole frames only")
    parser.add_argument("--timed", type=int, metavar="N", help="only time every Nth query of `scenes`")
    arguments = parser.parse_args()
    model = momentfinder.load()
    if arguments.no_crops:
        careful.views_at = lambda *given: views.views_at(*given)[:1]
    if arguments.timed:
        print(f"CPU-seconds a query: {seconds_a_query(model, arguments.data, arguments.timed).round(1)}")
        return
    settings = model.grounder.config.careful
    looks = {name: list(second_looks(model, arguments.data, name)) for name in SETS}
    print("For search/config.py:", fit([look for each in looks.values() for look in each], settings))
    after = {}
    for name, own in looks.items():
        fitted = fit([look for other in looks.keys() - {name} for look in looks[other]], settings)
        after[name] = [reconsidered(model, raw, fitted) for *_, raw in own]
        show(name, own, after[name])
    show("fixed_camera", *([each for name in SETS for each in by_set[name]] for by_set in (looks, after)))
    for name in arguments.also:
        others = list(second_looks(model, arguments.data, name))
        show(name, others, [reconsidered(model, raw, settings) for *_, raw in others])


if __name__ == "__main__":
    main()
