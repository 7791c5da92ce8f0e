"""Word-to-patch similarity, and attention on the true frames (EVIDENT's Figures 2a and 2c)."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure, SubFigure

from momentfinder.base.moments import Floats
from momentfinder.datasets import Example
from momentfinder.papers.diagnostics.answers import Mask, inside
from momentfinder.papers.diagnostics.charts import bars, caption, legend_below, one_a_video, picture
from momentfinder.papers.diagnostics.finding import Finding, NotApplicable
from momentfinder.papers.diagnostics.probes.decoder import AttentionMaps, attention_maps, middle_layers
from momentfinder.papers.diagnostics.probes.evident import EvidentProbe
from momentfinder.papers.diagnostics.setup import Setup
from momentfinder.papers.diagnostics.statistics import estimates, paired_difference, shown, verdict
from momentfinder.papers.language.concepts import by_rules
from momentfinder.plots.figure import GREY
from momentfinder.search.grounding import VideoSource

QUERIES_DRAWN = 3


class QueryAttention(NamedTuple):
    example: Example
    video: VideoSource
    word: str
    true: Mask  # of the frames
    maps: dict[str, AttentionMaps]  # untuned, and tuned if the model is


def focus(attention: Floats, true: Mask) -> float:
    """Figure 2c: attention on a true frame relative to that on any frame. 1 is no preference."""
    return float(attention[true].mean() / attention.mean())


def analyse(setup: Setup, probe: EvidentProbe) -> Finding:
    grounder = probe.grounder
    is_tuned = any(name.startswith("model.") for name in grounder.added)
    variants = ["untuned", "tuned"] if is_tuned else ["untuned"]

    def read(video: VideoSource, group: list[Example]) -> Iterator[QueryAttention]:
        visual = probe.visual(video)
        for example in group:
            true, query = inside(probe.times(video), example), example.as_query()
            if true.any() and not true.all():
                subject, thing = example.concepts or by_rules(example.query)
                word = thing or subject or example.query
                maps = {
                    name: attention_maps(grounder, visual, query, word, name == "tuned") for name in variants
                }
                yield QueryAttention(example, video, word, true, maps)

    if not (results := setup.over_videos("Reading the attention", setup.labelled, read)):
        raise NotApplicable(
            "No query has frames both inside and outside its true moment. Try a larger --set frames=N."
        )
    videos = [result.example.vid for result in results]
    ratios = {name: [focus(r.maps[name].attention, r.true) for r in results] for name in variants}
    figures, layers = estimates(ratios, videos), middle_layers(len(grounder.model.decoder.layers))
    numbers: dict[str, Any] = {"layers": list(layers), "focus": figures}
    summary = (
        f"On {len(results):,} queries, the untuned model attends to a frame in the true moment "
        f"{shown(figures['untuned'], '.2f')} times as much as to an average frame."
    )
    if is_tuned:
        numbers["gain"] = gain = paired_difference(ratios["tuned"], ratios["untuned"], videos)
        claim = verdict(
            gain, "moved attention toward", "moved attention away from", "did not clearly move attention to"
        )
        summary += f" Tuning {claim} the true moment: that ratio changed by {shown(gain, '+.2f')}."
    drawn = one_a_video(results, videos, QUERIES_DRAWN)

    def draw(canvas: Figure) -> None:
        left, chart = canvas.subfigures(1, 2, width_ratios=[2.2, 1], squeeze=False).flat
        for part, result in zip(left.subfigures(len(drawn), squeeze=False).flat, drawn, strict=True):
            _draw_maps(part, result, probe)
        axes = chart.subplots()
        bars(axes, list(figures), list(figures.values()), color=["C1", "C0"], width=0.6)
        axes.axhline(1, color=GREY, linestyle=":", label="no preference")
        axes.set(title=f"Attention in layers {layers[0]}-{layers[-1]}", xlim=(-0.7, len(figures) - 0.3))
        axes.set_ylabel("On a true frame, relative to any frame")
        legend_below(axes, drop=0.05)

    return Finding(summary, numbers, draw, (10, max(2.4 * len(drawn), 3.6)))


def _draw_maps(part: SubFigure, result: QueryAttention, probe: EvidentProbe) -> None:
    """Draw the middle frame of the true moment, and each patch's similarity to the word."""
    frame, side = np.flatnonzero(result.true)[result.true.sum() // 2], probe.grounder.backbone.grid
    pixels = probe.pictures(result.video)[frame]
    plain, *panels = part.subplots(1, 1 + len(result.maps))
    part.suptitle(caption(result.example.query, 75), fontsize=10)
    picture(plain, pixels)
    plain.set_xlabel("a true frame")
    for axes, (name, maps) in zip(panels, result.maps.items(), strict=True):
        picture(axes, pixels.mean(axis=-1), cmap="gray", vmin=0, vmax=255)
        heat = picture(axes, maps.similarity[frame].reshape(side, side), cmap="inferno", alpha=0.65)
        part.colorbar(heat, ax=axes, shrink=0.8).ax.tick_params(labelsize="x-small")
        axes.set_xlabel(f'{name}: cosine to "{caption(result.word, 14)}"', fontsize="small")
