"""For `uncertainty`: evidence against error (Figure 7), and the regularisers' gradients (Figure 3)."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from matplotlib import colormaps
from matplotlib.axes import Axes
from torch import Tensor

from momentfinder.base.moments import Floats
from momentfinder.datasets import Example
from momentfinder.models.folder import model_folder
from momentfinder.papers.demr.grounder import Demr
from momentfinder.papers.demr.inspection import boundary_errors
from momentfinder.papers.diagnostics.charts import binned_scatter, spread_out
from momentfinder.papers.diagnostics.probes.demr import DemrProbe
from momentfinder.papers.diagnostics.setup import Setup
from momentfinder.papers.diagnostics.statistics import correlation
from momentfinder.papers.evidential.losses import geom_regulariser, vanilla_regulariser
from momentfinder.papers.trainable import Sample
from momentfinder.papers.training.log import Row, read_log
from momentfinder.search.grounding import VideoSource

Regulariser = Callable[[Tensor, Tensor], Tensor]

REGULARISERS = {"Vanilla": vanilla_regulariser, "Geom": geom_regulariser}
GRID = np.linspace(0, 1, 9)
EPOCHS_DRAWN = 5


def gradient_field(regulariser: Regulariser) -> Floats:
    """Eqs. 12 and 14 on a grid [evidence, error]: the loss's negative gradient with respect to evidence."""
    error, evidence = (torch.tensor(axis) for axis in np.meshgrid(GRID, GRID))
    regulariser(error, evidence.requires_grad_()).sum().backward()
    assert evidence.grad is not None
    return -evidence.grad.numpy()


def evidential_panels(setup: Setup) -> tuple[dict[str, Any], list[Callable[[Axes], None]]]:
    numbers: dict[str, Any] = {}
    panels: list[Callable[[Axes], None]] = []
    if isinstance(setup.probe, DemrProbe):
        videos, errors, evidence = _foreground_clips(setup, setup.probe.grounder)
        numbers["evidence_with_error"] = correlation(evidence, errors, videos)
        panels.append(partial(_draw_evidence, errors, evidence))
    if history := _history(setup):
        numbers["over_training"] = history
        panels.append(partial(_draw_history, history))
    return numbers, panels + [partial(_draw_field, name) for name in REGULARISERS]


def _foreground_clips(setup: Setup, grounder: Demr) -> tuple[list[str], Floats, Floats]:
    """The video, error and evidence of every clip inside a true moment."""

    def survey(video: VideoSource, group: list[Example]) -> list[tuple[str, float, float]]:
        samples = [Sample(e.vid, video, e.as_query(), e.windows or ()) for e in group]
        clips = boundary_errors(grounder.survey(samples), grounder.config.decoding).foreground
        return [(group[0].vid, *pair) for pair in zip(clips.error, clips.evidence, strict=True)]

    rows = setup.over_videos("Reading the evidence", setup.answers.examples, survey)
    videos, errors, evidence = zip(*rows, strict=True)
    return list(videos), np.array(errors), np.array(evidence)


def _history(setup: Setup) -> list[Row]:
    """What validation logged, if the model's folder still has its log."""
    try:
        rows = read_log(model_folder(setup.model) / "log.jsonl")
        keys = ("epoch", "error_bins", "evidence_bins", "evidence_vs_error", "epistemic_vs_error")
        return [{key: row[key] for key in keys} for row in rows if "evidence_bins" in row]
    except (OSError, ValueError, KeyError):
        return []


def _draw_evidence(errors: Floats, evidence: Floats, axes: Axes) -> None:
    binned_scatter(axes, errors, evidence, logarithmic=True)
    axes.set(title="Clips inside true moments", xlabel="Boundary error (s)", ylabel="Evidence")


def _draw_history(history: Sequence[Row], axes: Axes) -> None:
    shown = spread_out(len(history), EPOCHS_DRAWN)
    for index, colour in zip(shown, colormaps["viridis"](np.linspace(0.85, 0, len(shown))), strict=True):
        row = history[index]
        # Its growth over training would hide the slope.
        relative = np.divide(row["evidence_bins"], np.mean(row["evidence_bins"]))
        axes.plot(row["error_bins"], relative, ".-", color=colour, label=f"{row['epoch']:.3g}")
    axes.set(
        title="On val, over training", xlabel="Boundary error (s), in 5 bins", ylabel="Evidence / its mean"
    )
    axes.legend(title="Epoch", fontsize="small", title_fontsize="small", frameon=True, framealpha=0.7)


def _draw_field(name: str, axes: Axes) -> None:
    pull = gradient_field(REGULARISERS[name])
    arrows = (GRID, GRID, np.zeros_like(pull), pull, pull)
    axes.quiver(
        *arrows, cmap="coolwarm", clim=(-1, 1), pivot="middle", scale=10 * np.abs(pull).max(), width=0.012
    )
    axes.set(title=f"Gradient field: {name}", xlabel="Scaled error", ylabel="Scaled evidence")
