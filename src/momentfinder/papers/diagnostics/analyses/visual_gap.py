"""Accuracy by how much a video looks like the source (EVIDENT's Appendices B.2 and B.3)."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from momentfinder.base.moments import Floats
from momentfinder.datasets import Example
from momentfinder.features.features import unit
from momentfinder.models.predict import by_video
from momentfinder.papers.diagnostics.analyses.concept_gap import common_lemmas, equal_subsets, is_seen
from momentfinder.papers.diagnostics.answers import Mask
from momentfinder.papers.diagnostics.charts import accuracy_bars, legend_below
from momentfinder.papers.diagnostics.finding import Finding, NotApplicable
from momentfinder.papers.diagnostics.probes import Probe
from momentfinder.papers.diagnostics.setup import Setup
from momentfinder.papers.diagnostics.statistics import (
    correlation,
    gap,
    group_accuracy,
    pearson,
    shown,
    shown_gap,
    verdict,
)
from momentfinder.plots.figure import GREY
from momentfinder.search.grounding import VideoSource

QUINTILES = ("Q1", "Q2", "Q3", "Q4", "Q5")  # from the closest to the farthest


def describe(probe: Probe, video: VideoSource, group: list[Example]) -> list[tuple[str, Floats]]:
    """A video's visual features, averaged over space and time."""
    vectors = probe.features(video).vectors
    return [(group[0].vid, vectors.reshape(-1, vectors.shape[-1]).mean(axis=0))]


def quintiles_of(similarity: Floats) -> NDArray[np.intp]:
    ranks = np.argsort(np.argsort(-similarity, kind="stable"))
    return ranks * len(QUINTILES) // len(ranks)


def analyse(setup: Setup) -> Finding:
    vocabulary = common_lemmas(setup.source_queries)
    described = partial(describe, setup.probe)
    own = dict(setup.over_videos("Describing videos", setup.labelled, described))
    if len(own) < len(QUINTILES):
        raise NotApplicable(f"It needs at least 5 usable videos, and {setup.annotations} has {len(own)}.")
    one_each = setup.sampled([group[0] for group in by_video(setup.source_queries)])
    source = np.array([*dict(setup.over_source("Describing the source", one_each, described)).values()])
    centroid = unit(source.mean(axis=0))
    within, similarity = unit(source) @ centroid, unit(np.array(list(own.values()))) @ centroid

    answers, quintile = setup.answers, quintiles_of(similarity)
    place = {vid: n for n, vid in enumerate(own)}
    rows = [place[vid] for vid in answers.videos]
    members = {name: quintile[rows] == number for number, name in enumerate(QUINTILES)}
    groups = {name: group_accuracy(answers, chosen) for name, chosen in members.items()}
    lead = gap(answers, members["Q1"], members["Q5"])

    subsets = equal_subsets(is_seen(answers.examples, vocabulary), setup.draw())
    indicator = np.select(list(subsets.values()), [1, 0], np.nan)
    overlap = correlation(indicator, similarity[rows], answers.videos, pearson)
    table = {name: [int((chosen & q).sum()) for q in members.values()] for name, chosen in subsets.items()}

    claim = verdict(lead["mIoU"], "lowers accuracy", "raises accuracy", "makes no clear difference")
    summary = (
        f"Unfamiliar footage {claim}. Of {len(own):,} videos, the mIoU of the 20% most similar to --source "
        f"minus that of the 20% least similar is {shown_gap(lead['mIoU'])}."
    )
    if overlap.n:
        summary += f" The correlation of seen words with familiar footage is {shown(overlap, '.2f')}."
    numbers: dict[str, Any] = {"accuracy": groups, "gap": lead, "cross_table": table, "correlation": overlap}
    numbers["source_similarity"] = {"mean": within.mean(), "sd": within.std(), "videos": len(within)}
    numbers["similarity"] = dict(zip(own, similarity, strict=True))

    heights = [4.2, 2.8] if overlap.n else [4.2]  # with all queries seen, or none, there is nothing to cross

    def draw(canvas: Figure) -> None:
        (spread, accuracy), *below = canvas.subplots(len(heights), 2, height_ratios=heights, squeeze=False)
        _draw_similarity(spread, within, similarity, quintile)
        shades = list(colormaps["Blues"](np.linspace(0.9, 0.35, len(QUINTILES))))
        accuracy_bars(accuracy, groups, "Accuracy, from the closest (Q1) to the farthest", shades)
        for lanes, crossed in below:
            _draw_lanes(lanes, similarity[rows], subsets, setup.draw())
            lanes.set_title(f"Similarity by query group: r = {shown(overlap, '.2f')}")
            _draw_table(crossed, table)

    return Finding(summary, numbers, draw, (10, sum(heights)))


def _draw_similarity(axes: Axes, source: Floats, own: Floats, quintile: NDArray[np.intp]) -> None:
    edges = np.histogram_bin_edges(np.append(source, own).astype(float), bins=24).tolist()
    for name, values, colour in (("source", source, GREY), ("analysed", own, "C0")):
        shares, label = np.full(len(values), 100 / len(values)), f"{name} ({len(values):,} videos)"
        axes.hist(values.astype(float), edges, weights=shares, alpha=0.6, color=colour, label=label)
    borders = [own[quintile == number].min() for number in range(len(QUINTILES) - 1)]
    axes.vlines(borders, *axes.get_ylim(), color="black", linestyle=":", linewidth=1, label="quintiles")
    axes.set(title="Similarity to the source", xlabel="Cosine to the source's centroid", ylabel="% of videos")
    legend_below(axes)


def _draw_lanes(axes: Axes, similarity: Floats, subsets: dict[str, Mask], draw: np.random.Generator) -> None:
    for lane, chosen in enumerate(subsets.values()):
        axes.scatter(similarity[chosen], lane + draw.uniform(-0.25, 0.25, chosen.sum()), s=10, alpha=0.5)
        axes.plot(similarity[chosen].mean(), lane, "D", color="black")
    axes.set(yticks=[0, 1], yticklabels=list(subsets), ylim=(1.5, -0.5))
    axes.set_xlabel("Cosine to the source's centroid; diamonds are means")


def _draw_table(axes: Axes, table: dict[str, list[int]]) -> None:
    counts = np.array(list(table.values()))
    axes.imshow(counts, cmap="Blues", vmin=0, vmax=2 * counts.max() + 1, aspect="auto")
    for (row, column), count in np.ndenumerate(counts):
        axes.text(column, row, f"{count:,}", ha="center", va="center")
    axes.set(title="Queries in each quintile", xticks=range(len(QUINTILES)), xticklabels=QUINTILES)
    axes.set(yticks=[0, 1], yticklabels=list(table), frame_on=False)
