"""Labelled queries as training batches."""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from momentfinder.grounders.evident.batch import Batch, collate
from momentfinder.grounders.evident.clips import Clip
from momentfinder.grounders.evident.grounder import EvidentGrounder, video_file
from momentfinder.grounders.fusion.targets import clip_targets
from momentfinder.grounders.trainable import Sample
from momentfinder.moments import Span
from momentfinder.video.reader import Video


class Lesson(NamedTuple):
    batch: Batch  # prompts followed by their answers
    clips: list[Clip]
    # For the head, in shares of each clip's duration:
    centres: Tensor  # [B, T]
    foreground: Tensor  # [B, T]
    targets: Tensor  # [B, T, 2]


def stretch_of(sample: Sample, grounder: EvidentGrounder) -> tuple[Path, Span]:
    """What the model sees of a sample: the whole video, or of a long one a window as the shortlist gives.

    Windows lie on a grid, so that the queries of a video share cached frames.
    """
    video, shortlist = video_file(sample.source), grounder.config.shortlist
    duration, length = _rough_duration(video), shortlist.window_seconds
    if shortlist.use != "always" or duration <= length or grounder.config.first_seconds:
        return video, grounder.clips.whole
    starts = np.linspace(0, duration - length, math.ceil(2 * (duration - length) / length) + 1)
    start = float(starts[np.abs(starts + length / 2 - np.mean(sample.windows[0])).argmin()])
    return video, (start, start + length)


def make_lesson(samples: Sequence[Sample], grounder: EvidentGrounder) -> Lesson:
    clips, prompts, rows = [], [], []
    for sample in samples:
        clip = grounder.clips.read(*stretch_of(sample, grounder), taught=grounder.config.distills)
        windows = _windows_in(clip, sample.windows)
        centres = np.array(clip.times) / clip.duration
        clips.append(clip)
        prompts.append(grounder.write_prompt(clip, sample.query, windows))
        rows.append((centres, *clip_targets(centres, np.array(windows) / clip.duration)))
    centre, foreground, target = (torch.from_numpy(np.stack(column)) for column in zip(*rows, strict=True))
    return Lesson(collate(prompts, grounder.backbone), clips, centre.float(), foreground, target.float())


def _windows_in(clip: Clip, windows: Sequence[Span]) -> list[Span]:
    """On the clip's clock. If no label lies in the clip, its last frame is the closest true answer."""
    cut = np.clip(np.array(windows) - clip.start, 0, clip.duration).tolist()
    return [(start, end) for start, end in cut if start < end] or [(clip.times[-1], clip.duration)]


@cache
def _rough_duration(video: Path) -> float:
    return Video(video).rough_duration or 0.0
