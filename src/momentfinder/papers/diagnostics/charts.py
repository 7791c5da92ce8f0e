"""Panels that several analyses draw."""

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from momentfinder.base.moments import Floats
from momentfinder.base.progress import printable
from momentfinder.metrics import Estimate
from momentfinder.papers.diagnostics.statistics import Group

Item = TypeVar("Item")

MEASURES = ("R1@0.5", "R1@0.7", "mIoU")


def bars(axes: Axes, places: ArrayLike, figures: Sequence[Estimate], **style: Any) -> None:
    """Bars with their 95% intervals."""
    places = np.asarray(places)
    axes.bar(places, [figure.value for figure in figures], **style)
    axes.vlines(places, [f.low for f in figures], [f.high for f in figures], color="black", linewidth=1)


def accuracy_bars(axes: Axes, groups: Mapping[str, Group], title: str, colours: Sequence[Any] = ()) -> None:
    width = 0.8 / len(groups)
    for number, (name, group) in enumerate(groups.items()):
        places = np.arange(len(MEASURES)) + (number + 0.5) * width - 0.4
        style = {"width": 0.92 * width, "color": colours[number] if colours else f"C{number}"}
        label = f"{name} (n={group['mIoU'].n:,})"
        bars(axes, places, [group[measure] for measure in MEASURES], label=label, **style)
        blind = [group["blind"][measure] for measure in MEASURES]
        (marks,) = axes.plot(places, blind, "D", color="white", markeredgecolor="black", markersize=5)
    axes.set(title=title, ylabel="%, with 95% intervals", xticks=range(len(MEASURES)), xticklabels=MEASURES)
    axes.set_ylim(bottom=0)
    handles, labels = axes.get_legend_handles_labels()
    legend_below(axes, [*handles, marks], [*labels, "blind guess"], drop=0.08)


def legend_below(axes: Axes, *entries: Any, drop: float = 0.18, columns: int = 2) -> None:
    axes.legend(*entries, loc="upper center", bbox_to_anchor=(0.5, -drop), ncols=columns, fontsize="small")


def picture(axes: Axes, pixels: ArrayLike, **style: Any) -> Any:
    """Draw on the unit square, so that a token grid of any size can be laid over its frame."""
    axes.set(xticks=[], yticks=[], frame_on=False)
    return axes.imshow(np.asarray(pixels), extent=(0, 1, 0, 1), **style)


def caption(text: str, width: int = 60, lines: int = 1) -> str:
    """Users' text, cut to fit."""
    return textwrap.fill(printable(text), width, max_lines=lines, placeholder="...")


def binned_scatter(axes: Axes, across: Floats, up: Floats, logarithmic: bool = False) -> None:
    """A scatter plot, with a line through the medians of five equal bins from left to right."""
    points = np.column_stack([across, up])[~np.isnan(across + up)]
    points = points[np.argsort(points[:, 0])]
    axes.scatter(points[:, 0], points[:, 1], s=8, alpha=min(0.6, 8 / np.sqrt(1 + len(points))), linewidths=0)
    medians = [np.median(fifth, axis=0) for fifth in np.array_split(points, 5) if len(fifth)]
    axes.plot(*np.transpose(medians), "o-", color="C1", markersize=4)
    if logarithmic and len(points) and points[:, 1].max() > 30 * points[:, 1].min() > 0:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")  # the stock one writes mathtext
        axes.minorticks_off()


def spread_out(count: int, most: int = 8) -> list[int]:
    """At most so many indices, evenly from the first to the last."""
    return sorted({round(place) for place in np.linspace(0, count - 1, most)})


def one_a_video(items: Sequence[Item], videos: Sequence[str], most: int) -> list[Item]:
    """The examples to draw, without cherry-picking: the first of each video, then the second of each."""
    seen: Counter[str] = Counter()
    turns = []
    for video in videos:
        turns.append(seen[video])
        seen[video] += 1
    return [items[index] for index in np.argsort(turns, kind="stable")[:most]]
