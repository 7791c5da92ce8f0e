"""Where labels lie in their videos, and the accuracy at rare positions (DEMR's Figure 8 and Table 5)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from momentfinder.base.moments import Floats
from momentfinder.datasets import Example
from momentfinder.papers.diagnostics.answers import Answers, Mask, axis_label, in_words
from momentfinder.papers.diagnostics.charts import accuracy_bars
from momentfinder.papers.diagnostics.finding import Finding, NotApplicable
from momentfinder.papers.diagnostics.setup import Setup, with_moments
from momentfinder.papers.diagnostics.statistics import (
    correlation,
    gap,
    group_accuracy,
    shown,
    shown_gap,
    verdict,
)
from momentfinder.search.grounding import VideoSource
from momentfinder.video.reader import Video

CELLS = 20  # along each of start and end
RARE_SHARE = 0.2


def cells_of(shares: Floats, cells: int = CELLS) -> tuple[NDArray[np.intp], ...]:
    """Spans in shares of their videos, [n, 2], as indices into a [start, end] grid."""
    return tuple((np.nan_to_num(shares) * cells).astype(int).clip(0, cells - 1).T)


def label_density(shares: Floats) -> Floats:
    """[start, end]: the smoothed percentage of labels in each cell."""
    counts, possible = np.zeros((CELLS, CELLS)), np.triu(np.ones((CELLS, CELLS)))
    np.add.at(counts, cells_of(shares), 1)
    smooth = possible * gaussian_filter(counts, 1) / np.maximum(gaussian_filter(possible, 1), 1e-9)
    return np.asarray(100 * smooth / smooth.sum())


def analyse(setup: Setup) -> Finding:
    origin = setup.source or setup.annotations
    labels = _label_shares(
        setup, with_moments(setup.source_queries, origin) if setup.source else setup.labelled
    )
    density = label_density(labels)
    possible = np.sort(density[np.triu_indices(CELLS)])[::-1]
    crowding = float(possible[: len(possible) // 10].sum())
    summary = f"{crowding:.0f}% of the labels in {origin.name} fall on 10% of the possible spans."
    numbers: dict[str, Any] = {"labels": len(labels), "busiest_tenth": crowding, "density": density}

    def draw_labels(axes: Axes) -> None:
        _draw_map(axes, density, f"{len(labels):,} true moments", "% of labels, smoothed", "Blues")

    if setup.folders is None or (len(setup.answers.examples) < 2 and not setup.ood):
        return Finding(summary, numbers, lambda canvas: draw_labels(canvas.subplots()), (6, 4.6))

    answers, rare = _with_rare(setup, density)
    groups = {"iid": group_accuracy(answers, ~rare, ~rare), "ood": group_accuracy(answers, rare, ~rare)}
    blind_lead = groups["iid"]["blind"]["mIoU"] - groups["ood"]["blind"]["mIoU"]
    lead, doubt = gap(answers, ~rare, rare), answers.main_doubt
    guesses = answers.spans / np.array(answers.durations)[:, None]
    awareness = correlation(answers.doubt(doubt), -density[cells_of(guesses)], answers.videos)
    numbers |= {"accuracy": groups, "gap": lead, "measure": doubt, "uncertainty_with_rarity": awareness}
    summary += (
        f" The model is {verdict(lead['mIoU'], 'worse', 'better', 'not clearly worse')} on "
        f"{setup.ood.name if setup.ood else 'the 20% of queries with the rarest timing'}: its mIoU drops by "
        f"{shown_gap(lead['mIoU'])}, and the blind guess's by {blind_lead:.1f}. "
        f"Its {in_words(doubt)} is {verdict(awareness, 'higher', 'lower', 'not clearly higher')} where "
        f"labels are rare (Spearman's correlation {shown(awareness, '.2f')})."
    )

    def draw(canvas: Figure) -> None:
        true, unsure, accuracy = canvas.subplots(1, 3)
        draw_labels(true)
        medians = _median_map(guesses, answers.doubt(doubt))
        _draw_map(unsure, medians, "The model's top moments", f"Median of {axis_label(doubt)}", "viridis")
        accuracy_bars(accuracy, groups, "Usual (iid) and rare (ood) timing")

    return Finding(summary, numbers, draw, (13, 4.2))


def _with_rare(setup: Setup, density: Floats) -> tuple[Answers, Mask]:
    """The answers, and which are out of distribution: those of --ood, or else the most rarely timed."""
    answers = setup.answers
    if setup.ood:
        both = answers + setup.answer(setup.ood_queries)
        return both, np.arange(len(both.examples)) >= len(answers.examples)
    pairs = zip(answers.examples, answers.durations, strict=True)
    usual = [density[cells_of(np.divide(e.windows or (), duration))].max() for e, duration in pairs]
    return answers, np.argsort(np.argsort(usual, kind="stable")) < RARE_SHARE * len(usual)


def _label_shares(setup: Setup, examples: Sequence[Example]) -> Floats:
    durations = {example.vid: example.duration for example in examples if example.duration}

    def measure(video: VideoSource, group: list[Example]) -> list[tuple[str, float]]:
        if not isinstance(video, Path):
            return [(group[0].vid, setup.probe.features(video).duration)]
        opened = Video(video)
        return [(group[0].vid, opened.stated_duration or opened.scan().duration)]

    if unknown := [example for example in examples if example.vid not in durations]:
        if setup.folders is None:
            raise NotApplicable(f"{setup.source or setup.annotations} gives no durations. Pass --videos DIR.")
        durations |= (setup.over_source if setup.source else setup.over_videos)(
            "Measuring videos", unknown, measure
        )
    return np.vstack([np.divide(e.windows or (), durations[e.vid]) for e in examples if e.vid in durations])


def _median_map(shares: Floats, values: Floats, cells: int = CELLS // 2) -> Floats:
    known = ~np.isnan(values)
    flat = np.ravel_multi_index(cells_of(shares[known], cells), (cells, cells))
    medians = np.full(cells**2, np.nan)
    for cell in np.unique(flat):
        medians[cell] = np.median(values[known][flat == cell])
    return medians.reshape(cells, cells)


def _draw_map(axes: Axes, grid: Floats, title: str, scale: str, colours: str) -> None:
    possible = np.where(np.triu(np.ones_like(grid)), grid, np.nan)
    image = axes.imshow(possible.T, origin="lower", extent=(0, 1, 0, 1), cmap=colours, aspect="auto")
    axes.figure.colorbar(image, ax=axes, label=scale)
    axes.set(title=title, xlabel="Start, as a share of the video", ylabel="End")
