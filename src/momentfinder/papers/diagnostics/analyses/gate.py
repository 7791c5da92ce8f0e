"""The subject's, the object's and the joint gate over time (EVIDENT's Figure 13)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from momentfinder.base.moments import Floats
from momentfinder.datasets import Example
from momentfinder.papers.diagnostics.answers import inside
from momentfinder.papers.diagnostics.charts import caption, legend_below, one_a_video, picture, spread_out
from momentfinder.papers.diagnostics.finding import Finding, NotApplicable
from momentfinder.papers.diagnostics.probes.evident import EvidentProbe
from momentfinder.papers.diagnostics.setup import Setup
from momentfinder.papers.diagnostics.statistics import estimate, shown, verdict
from momentfinder.plots.figure import GREY
from momentfinder.search.grounding import VideoSource

GATES = ("subject", "object", "joint")
QUERIES_DRAWN = 4


class GateCurves(NamedTuple):
    example: Example
    video: VideoSource
    times: Floats
    gates: Floats  # [GATES, T], the mean of the gated layers


def preference(gated: GateCurves) -> Floats:
    """Each gate's mean inside the true moment minus its mean outside. NaN if either has no frame."""
    true = inside(gated.times, gated.example)
    if true.all() or not true.any():
        return np.full(len(GATES), np.nan)
    return np.asarray(gated.gates[:, true].mean(axis=1) - gated.gates[:, ~true].mean(axis=1))


def analyse(setup: Setup, probe: EvidentProbe) -> Finding:
    grounder = probe.grounder
    if not grounder.config.gated_layers:
        raise NotApplicable(f"{setup.model} has no gate. Pass a --model trained with an evident recipe.")

    def read(video: VideoSource, group: list[Example]) -> Iterator[GateCurves]:
        visual = probe.visual(video)
        for example in group:
            traces = grounder.prefill(visual, example.as_query())[1].traces.values()
            layers = [
                torch.cat([trace.entity_scores[0], trace.gate])
                for trace in traces
                if trace.entity_scores is not None and trace.gate is not None
            ]
            yield GateCurves(example, video, probe.times(video), torch.stack(layers).mean(0).cpu().numpy())

    results = setup.over_videos("Reading the gate", setup.queries, read)
    videos, columns = [gated.example.vid for gated in results], np.transpose([*map(preference, results)])
    leads = {name: estimate(column, videos) for name, column in zip(GATES, columns, strict=True)}
    claim = verdict(leads["joint"], "opens on", "closes on", "does not clearly favour")
    summary = (
        f"The gate {claim} the true moment: on {leads['joint'].n:,} queries, its mean inside minus its "
        f"mean outside is {shown(leads['joint'], '+.2f')}, on a scale of 0 to 1."
        if leads["joint"].n
        else "The gates are drawn but not scored: no query has frames both inside and outside a true moment."
    )
    curves = [
        {"qid": g.example.qid, "times": g.times, **dict(zip(GATES, g.gates, strict=True))} for g in results
    ]
    drawn = one_a_video(results, videos, QUERIES_DRAWN)
    rows = (len(drawn) + 1) // 2

    def draw(canvas: Figure) -> None:
        for part, gated in zip(canvas.subfigures(rows, 2, squeeze=False).flat, drawn, strict=False):
            strip, axes = part.subplots(2, height_ratios=[1, 2.2])
            frames = probe.pictures(gated.video)
            picture(strip, np.hstack(list(frames[spread_out(len(frames))])), aspect="auto")
            strip.set_title(caption(gated.example.query, 55), fontsize=10)
            _draw_gates(axes, gated, grounder.concepts_of([gated.example.as_query()])[0])

    return Finding(summary, {"true_minus_other_frames": leads, "queries": curves}, draw, (11, 3.3 * rows))


def _draw_gates(axes: Axes, gated: GateCurves, concepts: tuple[str | None, str | None]) -> None:
    for name, word, curve, colour in zip(GATES, concepts, gated.gates, ("C0", "C1"), strict=False):
        axes.plot(gated.times, curve, ".-", color=colour, label=caption(f"{name}: {word or 'none'}", 24))
    axes.plot(gated.times, gated.gates[-1], ".-", color="black", linewidth=2, label="joint")
    for number, window in enumerate(gated.example.windows or ()):
        axes.axvspan(*window, color=GREY, alpha=0.2, linewidth=0, label=None if number else "true moment")
    axes.set(xlabel="Seconds", ylabel="Gate", ylim=(-0.05, 1.05))
    legend_below(axes, drop=0.3, columns=4)
