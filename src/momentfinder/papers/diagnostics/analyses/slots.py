"""What the slots attend to, beside DINOv2's clusters (EVIDENT's Figures 5 and 10 to 12)."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure, SubFigure
from torch import Tensor

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.moments import Floats
from momentfinder.datasets import Example
from momentfinder.papers.diagnostics.charts import caption, picture, spread_out
from momentfinder.papers.diagnostics.finding import Finding, NotApplicable
from momentfinder.papers.diagnostics.probes.evident import EvidentProbe
from momentfinder.papers.diagnostics.setup import Setup
from momentfinder.papers.diagnostics.statistics import estimate, paired_difference, shown, verdict
from momentfinder.papers.evident import distillation
from momentfinder.papers.evident.model import BEFORE_DECODER
from momentfinder.papers.evident.training_module import slot_attention
from momentfinder.plots.figure import GREY
from momentfinder.search.grounding import VideoSource, video_file

VIDEOS_DRAWN = 2
COLOURS = ("#2563eb", "#f97316", "#22c55e", "#e11d9e", "#facc15", "#06b6d4", "#7c3aed", "#78350f")
TITLES = {
    "entropy": "Entropy of a slot",
    "similarity": "Cosine between slots",
    "agreement": "Agreement with DINOv2",
}


class SlotMaps(NamedTuple):
    vid: str
    video: VideoSource
    times: list[float]
    measures: dict[str, Floats]  # each by layer
    masks: Floats  # [2, T, N]: each token's strongest slot in the last layer, and its cluster's slot


def measure(attention: Tensor, clusters: Tensor, draw: np.random.Generator) -> dict[str, Floats]:
    """Each layer's measures, from Â [layers, T, K, N] and clusters [T, K, N]."""
    shuffled = clusters[..., draw.permutation(clusters.shape[-1])]
    measures = {
        "entropy": [distillation.slot_entropy(layer) for layer in attention],
        "similarity": [distillation.slot_similarity(layer) for layer in attention],
        "agreement": [distillation.agreement(layer, clusters) for layer in attention],
        "chance_agreement": [distillation.agreement(layer, shuffled) for layer in attention],
    }
    return {name: torch.stack(values).cpu().numpy() for name, values in measures.items()}


def masks_of(attention: Tensor, clusters: Tensor) -> Floats:
    """Clusters have no order, so each takes the number of the slot that it is matched to."""
    slot_of_cluster = distillation.match(distillation.pair_costs(attention, clusters)).argsort(dim=-1)
    matched = slot_of_cluster.gather(-1, clusters.argmax(dim=-2))
    return torch.stack([attention.argmax(dim=-2), matched]).cpu().numpy()


def analyse(setup: Setup, probe: EvidentProbe) -> Finding:
    grounder, config = probe.grounder, probe.grounder.config
    if not config.has_slots:
        raise NotApplicable(f"{setup.model} has no slots. Pass a --model trained with an evident recipe.")
    try:
        grounder.processor.add_teacher()
    except MomentFinderError as error:
        raise NotApplicable(f"{error} Name another DINOv2 with --set teacher=NAME.") from error

    def read(video: VideoSource, group: list[Example]) -> Iterator[SlotMaps]:
        visual = grounder.processor.read(video_file(video), clusters=True)
        vision, labels = grounder.processor.complete(visual, clusters=True)
        assert labels is not None
        traces = grounder.prefill(visual._replace(vision=vision), group[0].as_query())[1].traces
        attention = slot_attention(traces)[:, 0]
        clusters = distillation.cluster_maps(labels, config.adapter.slots)
        measures = measure(attention, clusters, setup.draw(group[0]))
        yield SlotMaps(group[0].vid, video, visual.times, measures, masks_of(attention[-1], clusters))

    results = setup.over_videos("Reading the slots", setup.queries, read)
    videos, layers = [result.vid for result in results], config.adapter_layers or (BEFORE_DECODER,)
    tables = {name: np.array([result.measures[name] for result in results]) for name in results[0].measures}
    means = {name: estimate(table.mean(axis=1), videos) for name, table in tables.items()}
    lead = paired_difference(
        tables["agreement"].mean(axis=1), tables["chance_agreement"].mean(axis=1), videos
    )
    uniform = float(np.log(grounder.backbone.grid**2))
    summary = (
        f"The slots {verdict(lead, 'follow', 'avoid', 'do not clearly follow')} DINOv2's clusters: in "
        f"{len(videos):,} videos they agree on {shown(means['agreement'], '.0%')} of the tokens, against "
        f"{means['chance_agreement'].value:.0%} by chance. Their entropy is {means['entropy'].value:.2f} and "
        f"their cosine similarity is {means['similarity'].value:.2f}. Slots that all attend evenly to every "
        f"token would give {uniform:.2f} and 1."
    )
    by_layer = {name: table.mean(axis=0) for name, table in tables.items()}
    numbers: dict[str, Any] = {**means, "above_chance": lead, "layers": layers, "by_layer": by_layer}
    drawn = results[:VIDEOS_DRAWN]

    def draw(canvas: Figure) -> None:
        *parts, curves = canvas.subfigures(
            len(drawn) + 1, height_ratios=[*[4] * len(drawn), 2.6], squeeze=False
        ).flat
        for part, result in zip(parts, drawn, strict=True):
            _draw_masks(part, result, probe)
        marks = {"entropy": uniform, "similarity": 1.0, "agreement": means["chance_agreement"].value}
        for axes, (name, mark) in zip(curves.subplots(1, 3), marks.items(), strict=True):
            axes.plot(layers, by_layer[name], "o-")
            axes.axhline(
                mark, color=GREY, linestyle=":", label="chance" if name == "agreement" else "collapsed"
            )
            axes.set(
                title=TITLES[name], xlabel="Layer", xticks=[layers[i] for i in spread_out(len(layers), 12)]
            )
            axes.set_ylim(0, 1.05 * max(mark, 1))
            axes.legend(fontsize="small", loc="lower right")

    return Finding(summary, numbers, draw, (10, 4 * len(drawn) + 2.9))


def _draw_masks(part: SubFigure, result: SlotMaps, probe: EvidentProbe) -> None:
    frames, grounder = probe.pictures(result.video), probe.grounder
    side, slots = grounder.backbone.grid, grounder.config.adapter.slots
    chosen, palette = spread_out(len(frames)), ListedColormap(np.resize(COLOURS, slots).tolist())
    panels = part.subplots(3, len(chosen), squeeze=False)
    for column, frame in zip(panels.T, chosen, strict=True):
        column[0].set_title(f"{result.times[frame]:.1f} s", fontsize="small", loc="center")
        picture(column[0], frames[frame])
        for axes, mask in zip(column[1:], result.masks[:, frame], strict=True):
            picture(axes, frames[frame].mean(axis=-1), cmap="gray", vmin=0, vmax=255)
            picture(axes, mask.reshape(side, side), cmap=palette, vmin=-0.5, vmax=slots - 0.5, alpha=0.5)
    for axes, label in zip(panels[:, 0], (caption(result.vid, 16), "last slots", "DINOv2"), strict=True):
        axes.set_ylabel(label, fontsize="small")
