"""The picture behind `find --plot`: thumbnails, and each query's relevance and moments over time."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import FuncFormatter, MultipleLocator

from momentfinder.base.moments import Answer, clock, modest
from momentfinder.base.progress import printable
from momentfinder.plots.figure import BLUE, GREEN, GREY, ORANGE, figure
from momentfinder.video.reader import Video

WIDTH = 12.0  # inches
STRIP_HEIGHT = 0.8
TICK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400)


def plot_answers(video: Video, answers: Sequence[Answer], path: Path) -> None:
    duration = answers[0].duration
    with figure(path, WIDTH, STRIP_HEIGHT + 1 + 2.3 * len(answers)) as canvas:
        heights = [STRIP_HEIGHT] + [1.9] * len(answers)
        strip, *panels = canvas.subplots(len(heights), sharex=True, height_ratios=heights)
        _draw_strip(strip, video, duration)
        for panel, answer in zip(panels, answers, strict=True):
            if panel is not panels[0]:
                panel.sharey(panels[0])  # so that a weak match looks weak
            _draw_answer(panel, answer)
        for panel, answer in zip(panels, answers, strict=True):
            _draw_box(panel, video, answer)
        strip.set_xlim(0, duration)
        step = next((step for step in TICK_STEPS if duration / step <= 12), TICK_STEPS[-1])
        strip.xaxis.set_major_locator(MultipleLocator(step))
        strip.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: clock(seconds, 0)))
        canvas.legend(handles=_key(answers[0]), loc="outside lower center", ncols=4)


def _draw_strip(axes: Axes, video: Video, duration: float) -> None:
    count = max(round(0.95 * WIDTH / (STRIP_HEIGHT * video.size[0] / video.size[1])), 2)
    pictures = video.pictures_at((np.arange(count) + 0.5) * duration / count, video.fitted(240))
    pictures[:, :, [0, -1]] = 255
    axes.imshow(np.hstack(list(pictures)), extent=(0, duration, 0, 1), aspect="auto")
    axes.set_title(printable(video.path.name), color=GREY)
    axes.set_axis_off()


def _draw_answer(axes: Axes, answer: Answer) -> None:
    query = textwrap.fill(printable(answer.query), 110, max_lines=2, placeholder=" ...")
    words = answer.headline(answer.moments)
    axes.set_title(f'"{query}": {words}', fontweight="bold")
    axes.set_ylabel("relevance")
    if answer.relevance:
        axes.plot(answer.relevance.times, answer.relevance.values, color=BLUE, linewidth=1.4)
        axes.margins(y=0.3)
    else:
        axes.set_yticks([])
    for rank, moment in enumerate(answer.moments, 1):
        colour = GREEN if moment.occurrence else GREY
        axes.axvspan(moment.start, moment.end, color=colour, alpha=0.05 + 0.25 * moment.score, linewidth=1)
        axes.annotate(
            f"#{rank}  {modest(moment.score):.2f}",
            (sum(moment.span) / 2, 0.98 - 0.09 * ((rank - 1) % 3)),
            xycoords=axes.get_xaxis_transform(),
            ha="center",
            va="top",
            fontsize=9,
        )
        # Only the best moment's ranges are calibrated, and more would hide each other.
        for lane, bounds in enumerate((moment.start_range, moment.end_range)):
            if bounds and rank == 1:
                axes.axvspan(*bounds, 0.02 + 0.06 * lane, 0.07 + 0.06 * lane, color=ORANGE, alpha=0.8)


def _draw_box(axes: Axes, video: Video, answer: Answer) -> None:
    """Beside the curve: the middle of the best moment, with the box of its evidence."""
    if not answer.moments or not (box := answer.moments[0].box):
        return
    [picture] = video.pictures_at([sum(answer.moments[0].span) / 2], size := video.fitted(480))
    left, top, right, bottom = np.multiply(box, size * 2)
    beside = axes.inset_axes((1.01, 0, 0.24, 1))
    beside.imshow(picture, extent=(0, size[0], size[1], 0))
    beside.add_patch(
        Rectangle((left, top), right - left, bottom - top, fill=False, color=ORANGE, linewidth=2)
    )
    beside.set_title("where #1 is", color=GREY)
    beside.set_axis_off()


def _key(answer: Answer) -> list[Artist]:
    key: list[Artist] = [
        Line2D([], [], color=BLUE, label="relevance"),
        Patch(color=GREEN, alpha=0.3, label="moment, with rank and score"),
        Patch(color=GREY, alpha=0.3, label="guess"),
    ]
    if answer.level:
        key.append(Patch(color=ORANGE, label=f"where #1 starts and ends ({100 * answer.level:g}%)"))
    return key
