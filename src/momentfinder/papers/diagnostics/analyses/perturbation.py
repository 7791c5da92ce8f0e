"""How much accuracy drops with noise on part of a video (EVIDENT's Figure 3c)."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from momentfinder.datasets import Example
from momentfinder.metrics import Estimate, accuracy
from momentfinder.papers.diagnostics.answers import Answers, Mask, inside
from momentfinder.papers.diagnostics.charts import accuracy_bars, bars
from momentfinder.papers.diagnostics.finding import Finding, NotApplicable
from momentfinder.papers.diagnostics.probes.base import noised
from momentfinder.papers.diagnostics.setup import Setup
from momentfinder.papers.diagnostics.statistics import group_accuracy, paired_difference, shown, verdict
from momentfinder.plots.figure import GREY
from momentfinder.search.grounding import Grounding, VideoSource

NOISE = 4.0  # times the features' own size, which leaves little of them
PLACES = {"none": "no noise", "true": "true interval", "random": "random interval", "rest": "all the rest"}
COLOURS = (GREY, "C1", "C0", "C2")


def random_interval(true: Mask, draw: np.random.Generator) -> Mask:
    """A mask of as many rows as `true` has, but outside it. They are consecutive if there is room."""
    outside, count = np.flatnonzero(~true), int(true.sum())
    runs = np.lib.stride_tricks.sliding_window_view(outside, count)
    unbroken = runs[runs[:, -1] - runs[:, 0] < count]
    return np.isin(np.arange(len(true)), draw.choice(unbroken if len(unbroken) else runs))


def analyse(setup: Setup) -> Finding:
    probe, clean = setup.probe, setup.answers.by_qid

    def perturb(video: VideoSource, group: list[Example]) -> Iterator[tuple[Example, list[Grounding]]]:
        features, times = probe.features(video), probe.times(video)
        for example in group:
            true, draw = inside(times, example), setup.draw(example)
            if 0 < true.sum() <= (~true).sum():
                noisy, groundings = noised(features.vectors, NOISE, draw), [clean[example.qid]]
                for rows in (true, random_interval(true, draw), ~true):
                    vectors = features.vectors.copy()
                    vectors[rows] = noisy[rows]
                    groundings += probe.ground(
                        video, [example.as_query()], replace(features, vectors=vectors)
                    )
                yield example, groundings

    if not (results := setup.over_videos("Adding noise", setup.answers.examples, perturb)):
        raise NotApplicable(
            "Every true moment contains no frame, or more than half of its video's frames. Use more queries."
        )
    runs = {place: Answers.of((e, each[n]) for e, each in results) for n, place in enumerate(PLACES)}
    groups = {place: group_accuracy(answers) for place, answers in runs.items()}
    drops = {place: _drop(runs["none"], runs[place]) for place in list(PLACES)[1:]}
    excess = _drop(runs["random"], runs["true"])
    claim = verdict(
        excess["mIoU"],
        "relies on the true moment's frames",
        "suffers more from noise away from the true moment",
        "shows no clear reliance on the true moment's frames",
    )
    summary = (
        f"The model {claim}. On {len(results):,} queries, noise on the true moment lowers mIoU by "
        f"{shown(drops['true']['mIoU'])}. Noise on a random interval lowers it by "
        f"{shown(drops['random']['mIoU'])}, and noise on everything else by {shown(drops['rest']['mIoU'])}."
    )
    numbers = {"noise": NOISE, "accuracy": groups, "drop": drops, "true_minus_random": excess}

    def draw(canvas: Figure) -> None:
        levels, *losses = canvas.subplots(1, 3, width_ratios=[5, 2, 2])
        accuracy_bars(
            levels, {PLACES[p]: group for p, group in groups.items()}, "Accuracy under noise", COLOURS
        )
        losses[1].sharey(losses[0])
        for axes, measure in zip(losses, ("R1@0.7", "mIoU"), strict=True):
            bars(axes, list(drops), [drop[measure] for drop in drops.values()], color=COLOURS[1:])
            axes.axhline(0, color="black", linewidth=0.8)
            axes.set(title=f"Drop in {measure}", xlabel="Where the noise is", ylabel="Percentage points")

    return Finding(summary, numbers | {"left_out": len(clean) - len(results)}, draw)


def _drop(before: Answers, after: Answers) -> dict[str, Estimate]:
    higher, lower = accuracy(before.ious), accuracy(after.ious)
    return {name: paired_difference(higher[name], lower[name], before.videos) for name in higher}
