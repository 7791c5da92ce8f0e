"""The picture behind `--count-by --plot`: a bar for each hour or day, and the gaps in the footage."""

import math
import textwrap
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from momentfinder.base.counts import Count
from momentfinder.base.moments import Judgement, runs_in
from momentfinder.base.progress import printable
from momentfinder.plots.figure import BLUE, GREY, figure

WIDTH, MOST_TICKS = 12.0, 16
GAP: Any = {"facecolor": "#f3f4f6", "edgecolor": "#d1d5db", "hatch": "//", "linewidth": 0}


def plot_counts(answers: Sequence[Judgement], path: Path) -> None:
    with figure(path, WIDTH, 0.5 + 2.9 * len(answers)) as canvas:
        for [axes], answer in zip(canvas.subplots(len(answers), squeeze=False), answers, strict=True):
            query = textwrap.fill(printable(answer.query), 110, max_lines=2, placeholder=" ...")
            subject = f'"{query}"' if query else "The example"
            axes.set_title(f"{subject}: {answer.headline()}", fontweight="bold")
            _draw(axes, answer.counts or ())
        key = [
            Patch(color=BLUE, label="occurrences"),
            Line2D([], [], color=GREY, linewidth=3, label="footage, but no occurrence"),
            Patch(**GAP, label="no footage"),
        ]
        canvas.legend(handles=key, loc="outside lower center", ncols=3)


def _draw(axes: Axes, rows: Sequence[Count]) -> None:
    axes.bar(range(len(rows)), [row.count or 0 for row in rows], 0.85, color=BLUE)
    quiet = np.array([place for place, row in enumerate(rows) if row.count == 0])
    axes.hlines(0 * quiet, quiet - 0.42, quiet + 0.42, GREY, linewidth=3, clip_on=False, zorder=3)
    for first, stop in runs_in(np.array([row.count is None for row in rows], bool)):
        axes.axvspan(first - 0.5, stop - 0.5, **GAP)
    ticks = range(0, len(rows), math.ceil(len(rows) / MOST_TICKS) or 1)
    shown = [rows[place] for place in ticks]
    axes.set_xticks(ticks, list(map(_label, shown, [None, *shown])))
    axes.set_xlim(-0.5, max(len(rows), 1) - 0.5)
    axes.set_ylim(0, max(axes.get_ylim()[1], 1))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_ylabel("occurrences")


def _label(row: Count, earlier: Count | None) -> str:
    """A tick's label. The second line, the date or year, is shown only when it changes."""
    top, bottom = ("%H:%M", "%Y-%m-%d") if isinstance(row.at, datetime) else ("%m-%d", "%Y")
    is_new = not earlier or earlier.at.strftime(bottom) != row.at.strftime(bottom)
    top += " ..." * row.is_long_gap
    return row.at.strftime(f"{top}\n{bottom}" if is_new else top)
