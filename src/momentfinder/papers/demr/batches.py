"""Turning clips and words into the network's padded inputs, and windows into its training labels."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from momentfinder.base.moments import Floats
from momentfinder.features import Features
from momentfinder.papers.demr.config import VideoSettings
from momentfinder.papers.demr.text_encoder import Words
from momentfinder.papers.fusion.targets import clip_targets
from momentfinder.papers.trainable import Sample

IGNORED = -100


class NetworkInputs(NamedTuple):
    """Times count from a window's start, in its `time_unit`."""

    video: Tensor  # [B, L, width]
    clips: Tensor  # [B, L], the mask
    starts: Tensor  # [B, L]
    ends: Tensor  # [B, L]
    text: Tensor  # [B, T, width]
    words: Tensor  # [B, T], the mask

    def to(self, device: torch.device, non_blocking: bool = False) -> "NetworkInputs":
        return NetworkInputs(*(tensor.to(device, non_blocking=non_blocking) for tensor in self))


class Labels(NamedTuple):
    foreground: Tensor  # [B, L]
    spans: Tensor  # [B, L, 2]
    ratings: Tensor  # [B, L]; the background has 0
    positive: Tensor  # [B]: one of the best clips
    negative: Tensor  # [B]: a background clip, or -1 if there is none
    hidden: Tensor  # [B, T]: a masked word's place in the vocabulary, or IGNORED


def time_unit(clips: Features, settings: VideoSettings) -> float:
    return settings.time_unit or clips.duration


def make_inputs(
    windows: Sequence[Features], queries: Sequence[Words], settings: VideoSettings
) -> NetworkInputs:
    edges = [(clips.edges - clips.edges[0]) / time_unit(clips, settings) for clips in windows]
    return NetworkInputs(
        padded([clips.vectors for clips in windows]),
        _mask([len(clips) for clips in windows]),
        padded([times[:-1] for times in edges]),
        padded([times[1:] for times in edges]),
        padded([words.states for words in queries]),
        _mask([len(words.states) for words in queries]),
    )


def training_window(
    clips: Features, sample: Sample, settings: VideoSettings, draw: np.random.Generator
) -> Features:
    """At most `max_clips` of the video, placed at random around one of the sample's moments."""
    length = min(len(clips), settings.max_clips or len(clips))
    if length == len(clips):
        return clips
    moments = [window for window in sample.windows if window[0] < clips.edges[-1]]
    start, end = moments[draw.integers(len(moments))]
    first = min(max(int(clips.edges.searchsorted(start, "right")) - 1, 0), len(clips) - 1)
    stop = min(max(int(clips.edges.searchsorted(end)), first + 1), len(clips))
    low, high = np.clip(sorted((stop - length, first)), 0, len(clips) - length)
    offset = int(draw.integers(low, high + 1))
    return clips.part(offset, offset + length)


def make_labels(
    windows: Sequence[Features],
    samples: Sequence[Sample],
    hidden: Sequence[NDArray[np.int64]],
    settings: VideoSettings,
    draws: Sequence[np.random.Generator],
) -> Labels:
    rows = [_labels(*each, settings) for each in zip(windows, samples, draws, strict=True)]
    foreground, spans, ratings, positive, negative = zip(*rows, strict=True)
    drawn = torch.tensor(positive), torch.tensor(negative)
    return Labels(
        padded(foreground, bool), padded(spans), padded(ratings), *drawn, padded(hidden, np.int64, IGNORED)
    )


def _labels(
    clips: Features, sample: Sample, draw: np.random.Generator, settings: VideoSettings
) -> tuple[NDArray[np.bool_], Floats, Floats, int, int]:
    centres, origin = clips.centres, clips.edges[0]
    moments = np.array(sample.windows).clip(origin, clips.edges[-1])
    foreground, spans = clip_targets(centres, moments[moments[:, 1] > moments[:, 0]])
    ratings = foreground.astype(np.float32)
    for (start, end), rating in sample.ratings:
        ratings[foreground & (start <= centres) & (centres < end)] = 1 + rating
    best, background = np.flatnonzero(ratings == ratings.max()), np.flatnonzero(~foreground)
    positive = int(best[draw.integers(len(best))])
    negative = int(background[draw.integers(len(background))]) if len(background) else -1
    return foreground, (spans - origin) / time_unit(clips, settings), ratings, positive, negative


def padded(rows: Sequence[NDArray[Any]], dtype: type = np.float32, filler: float = 0) -> Tensor:
    table: NDArray[Any] = np.full((len(rows), max(map(len, rows)), *rows[0].shape[1:]), filler, dtype)
    for place, row in zip(table, rows, strict=True):
        place[: len(row)] = row
    return torch.from_numpy(table)


def _mask(lengths: Sequence[int]) -> Tensor:
    return torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
