"""Labelled queries as training batches."""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from momentfinder.base.moments import Span
from momentfinder.papers.evident.batch import PromptBatch, collate
from momentfinder.papers.evident.config import EvidentConfig
from momentfinder.papers.evident.grounder import EvidentGrounder
from momentfinder.papers.evident.visual import VisualInput
from momentfinder.papers.fusion.targets import clip_targets
from momentfinder.papers.trainable import Sample, late_label
from momentfinder.search.grounding import video_file
from momentfinder.video.reader import Video


class TrainingBatch(NamedTuple):
    prompts: PromptBatch  # followed by their answers
    visuals: list[VisualInput]
    # For the head, in shares of each window's duration:
    centres: Tensor  # [B, T]
    foreground: Tensor  # [B, T]
    targets: Tensor  # [B, T, 2]


def visible_labels(sample: Sample, config: EvidentConfig) -> list[Span]:
    """The labels that start before the video's end, and before `first_seconds`."""
    end = min(_rough_duration(video_file(sample.source)) or math.inf, config.first_seconds or math.inf)
    return [window for window in sample.windows if window[0] < end]


def window_of(sample: Sample, grounder: EvidentGrounder) -> tuple[Path, Span]:
    """The part of a sample's video to train on: all of it, or for a long one a window around the label.

    Windows lie on a grid, so that the queries of a video share cached frames.
    """
    video, shortlist = video_file(sample.source), grounder.config.shortlist
    duration, length = _rough_duration(video), shortlist.window_seconds
    if shortlist.use != "always" or duration <= length or grounder.config.first_seconds:
        return video, grounder.processor.whole
    starts = np.linspace(0, duration - length, math.ceil(2 * (duration - length) / length) + 1)
    label = np.clip((visible_labels(sample, grounder.config) or sample.windows)[0], 0, duration)
    start = float(starts[np.abs(starts + length / 2 - label.mean()).argmin()])
    return video, (start, start + length)


def training_batch(
    samples: Sequence[Sample], visuals: list[VisualInput], grounder: EvidentGrounder
) -> TrainingBatch:
    prompts, rows = [], []
    for sample, visual in zip(samples, visuals, strict=True):
        windows = labels_in(visual, sample)
        centres = np.array(visual.times) / visual.duration
        prompts.append(grounder.write_prompt(visual, sample.query, windows))
        rows.append((centres, *clip_targets(centres, np.array(windows) / visual.duration)))
    centre, foreground, target = (torch.from_numpy(np.stack(column)) for column in zip(*rows, strict=True))
    return TrainingBatch(
        collate(prompts, grounder.backbone), visuals, centre.float(), foreground, target.float()
    )


def labels_in(visual: VisualInput, sample: Sample) -> list[Span]:
    """The labels, timed from the window's start. It fails if the video is shorter than its header says."""
    cut = np.clip(np.array(sample.windows) - visual.start, 0, visual.duration).tolist()
    if not (labels := [(start, end) for start, end in cut if start < end]):
        raise late_label(sample, video_file(sample.source), visual.start + visual.duration)
    return labels


@cache
def _rough_duration(video: Path) -> float:
    return Video(video).rough_duration or 0.0
