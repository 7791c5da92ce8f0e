"""Uncertainty as noise is added to the video or the query (DEMR's Table 3 and Figure 5)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import gaussian_kde

from momentfinder.base.moments import Floats
from momentfinder.datasets import Example
from momentfinder.metrics import Estimate
from momentfinder.metrics.bootstrap import mean
from momentfinder.papers.diagnostics.answers import EPISTEMIC, Answers, axis_label, in_words
from momentfinder.papers.diagnostics.charts import legend_below
from momentfinder.papers.diagnostics.finding import Finding, NotApplicable
from momentfinder.papers.diagnostics.probes.base import noised
from momentfinder.papers.diagnostics.setup import Setup
from momentfinder.papers.diagnostics.statistics import estimate, shown, verdict
from momentfinder.plots.figure import GREY
from momentfinder.search.grounding import Grounding, VideoSource

LEVELS = {"visual": (0, 0.5, 1, 2, 4), "text": (0, 0.25, 0.5, 0.75, 1)}
AXES = {"visual": "Noise / feature magnitude", "text": "Share of the words replaced"}


def analyse(setup: Setup) -> Finding:
    answers, doubt = setup.answers, setup.answers.main_doubt
    if len({example.query for example in answers.examples}) < 2:
        raise NotApplicable("It swaps words between queries, so it needs at least two different queries.")
    if np.isnan(answers.doubts[doubt]).all():
        raise NotApplicable(
            "None of the model's answers was readable, so there is no uncertainty to analyse."
        )
    runs = {"visual": _under_visual_noise(setup), "text": _under_text_noise(setup)}
    values = {side: np.array([run.doubt(doubt) for run in runs[side]]) for side in runs}
    sides = {side: _response(LEVELS[side], values[side], runs[side]) for side in runs}
    visual, text = (float(np.nanvar([e.value for e in side["uncertainty"]])) for side in sides.values())
    trends = {
        name: verdict(side["change"], "rises", "falls", "does not clearly change")
        for name, side in sides.items()
    }
    summary = (
        f"On {len(answers.examples):,} queries, {in_words(doubt)} {trends['visual']} with visual noise and "
        f"{trends['text']} with swapped words. At the strongest noise, the changes are "
        f"{shown(sides['visual']['change'], '+.2f')} and {shown(sides['text']['change'], '+.2f')}. "
        f"Var_vis is {visual:.3g} and Var_text is {text:.3g}."
    )
    numbers = {"measure": doubt, "Var_vis": visual, "Var_text": text, "Delta_Var": abs(visual - text)}

    def draw(canvas: Figure) -> None:
        panels = canvas.subplots(2, 3, sharey="col")
        for (spread, trend, accuracy), (name, side) in zip(panels, sides.items(), strict=True):
            _draw_densities(spread, values[name], LEVELS[name], np.array(list(values.values())), doubt)
            spread.set_title(f"{name.title()} noise: uncertainty")
            _draw_trend(trend, LEVELS[name], side["uncertainty"])
            trend.set(title="Mean uncertainty, 95% intervals", xlabel=AXES[name], ylabel=axis_label(doubt))
            _draw_trend(accuracy, LEVELS[name], side["mIoU"])
            accuracy.axhline(100 * mean(answers.blind()), color=GREY, linestyle=":", label="blind guess")
            accuracy.set(title="Accuracy", xlabel=AXES[name], ylabel="mIoU")
            legend_below(accuracy, drop=0.25)

    return Finding(summary, numbers | sides, draw, (11, 6.5))


def _under_visual_noise(setup: Setup) -> list[Answers]:
    def spoil(video: VideoSource, group: list[Example]) -> Iterator[tuple[Example, Sequence[Grounding]]]:
        features, queries = setup.probe.features(video), [example.as_query() for example in group]
        spoilt = (noised(features.vectors, level, setup.draw(group[0])) for level in LEVELS["visual"][1:])
        by_level = [setup.probe.ground(video, queries, replace(features, vectors=each)) for each in spoilt]
        return zip(group, zip(*by_level, strict=True), strict=True)

    return _by_level(setup.answers, setup.over_videos("Adding noise", setup.answers.examples, spoil))


def _under_text_noise(setup: Setup) -> list[Answers]:
    def spoil(video: VideoSource, group: list[Example]) -> Iterator[tuple[Example, Sequence[Grounding]]]:
        for example in group:
            pair = example.as_query(), _unrelated(example, setup).as_query()
            garbled = partial(setup.probe.ground_garbled, video, *pair)
            yield example, [garbled(share, setup.draw(example)) for share in LEVELS["text"][1:]]

    return _by_level(setup.answers, setup.over_videos("Swapping words", setup.answers.examples, spoil))


def _unrelated(example: Example, setup: Setup) -> Example:
    """Another query, and if possible of another video."""
    others = [other for other in setup.answers.examples if other.query != example.query]
    others = [other for other in others if other.vid != example.vid] or others
    return others[setup.draw(example).integers(len(others))]


def _by_level(clean: Answers, spoilt: Sequence[tuple[Example, Sequence[Grounding]]]) -> list[Answers]:
    examples = [example for example, _ in spoilt]
    rows = [(clean.by_qid[example.qid], *groundings) for example, groundings in spoilt]
    return [Answers(examples, level) for level in zip(*rows, strict=True)]


def _response(levels: Sequence[float], doubts: Floats, runs: Sequence[Answers]) -> dict[str, Any]:
    """Includes the trend, because a head with a constant output would get a perfect `Delta_Var`."""
    videos = runs[0].videos
    change = estimate(doubts[-1] - doubts[0], videos)
    return {
        "levels": levels,
        "uncertainty": [estimate(level, videos) for level in doubts],
        "mIoU": [estimate(100 * run.ious, videos) for run in runs],
        "change": change,
        "trend": verdict(change, "rising", "falling", "unclear"),
    }


def _draw_trend(axes: Axes, levels: Sequence[float], figures: Sequence[Estimate]) -> None:
    axes.plot(levels, [figure.value for figure in figures], "o-")
    axes.fill_between(levels, [f.low for f in figures], [f.high for f in figures], alpha=0.2)
    axes.set_xticks(levels, [f"{level:g}" for level in levels])


def _draw_densities(
    axes: Axes, doubts: Floats, levels: Sequence[float], everything: Floats, name: str
) -> None:
    if name == EPISTEMIC:  # which has a long tail
        doubts, everything = np.log10(doubts), np.log10(everything)
    grid = np.linspace(np.nanmin(everything), np.nanmax(everything), 200)
    colours = colormaps["viridis"](np.linspace(0, 0.85, len(levels)))
    for values, level, colour in zip(doubts, levels, colours, strict=True):
        known = values[~np.isnan(values)]
        if known.size and np.ptp(known) > 1e-6:
            axes.plot(grid, gaussian_kde(known)(grid), color=colour, label=f"{level:g}")
        else:
            axes.axvline(mean(known), color=colour, label=f"{level:g}")
    axes.set(xlabel="log10 of " * (name == EPISTEMIC) + axis_label(name), ylabel="Density")
    legend_below(axes, drop=0.25, columns=3)
