"""A video as a sequence of clip vectors, from stored features or through the encoder."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from momentfinder.errors import MomentFinderError, VideoError
from momentfinder.features import Encoder
from momentfinder.features.encoder import unit
from momentfinder.grounders.base import StoredFeatures, VideoSource
from momentfinder.grounders.demr.config import VideoSettings
from momentfinder.grounders.demr.stored import VIDEO_KEY, read_rows
from momentfinder.moments import Floats


@dataclass(frozen=True, eq=False)
class Clips:
    vectors: Floats  # [L, width]
    edges: Floats  # [L + 1], in seconds
    streams: tuple[int, ...]  # the widths that were joined
    warnings: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.vectors)

    @property
    def centres(self) -> Floats:
        return (self.edges[:-1] + self.edges[1:]) / 2

    @property
    def duration(self) -> float:
        return float(self.edges[-1] - self.edges[0])

    def part(self, first: int, stop: int) -> "Clips":
        return replace(self, vectors=self.vectors[first:stop], edges=self.edges[first : stop + 1])


class ClipReader:
    def __init__(self, settings: VideoSettings, device: str) -> None:
        self._settings, self._device = settings, device

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self._settings.encoder, self._device)

    def read(self, source: VideoSource) -> Clips:
        if isinstance(source, StoredFeatures):
            return _stored_clips(source, source.clip_seconds or self._settings.clip_seconds)
        features = self.encoder.features(source)
        return Clips(features.vectors, features.edges, (features.vectors.shape[1],), tuple(features.warnings))


def named(source: VideoSource) -> Path:
    """The file to name in a message."""
    return source.streams[0] if isinstance(source, StoredFeatures) else source


def _stored_clips(source: StoredFeatures, seconds: float | None) -> Clips:
    streams = [read_rows(path, VIDEO_KEY) for path in source.streams]
    counts = [len(stream) for stream in streams]
    if _far_apart(min(counts), max(counts)):
        raise VideoError(
            f"The streams of {named(source).name} have {' and '.join(map(str, counts))} rows. "
            "Join only features that were extracted with the same clip length."
        )
    count, duration, warnings = min(counts), source.duration, []
    if seconds is None:
        if duration is None:
            raise MomentFinderError("The annotations give no durations. Pass --clip-seconds with --features.")
        seconds = duration / count
    duration = duration or count * seconds
    if _far_apart(count, duration / seconds):
        warnings.append(
            f"{named(source)} has {count} rows for {duration:g} s, which is {duration / count:.3g} s a row "
            f"and not {seconds:g}. Check --clip-seconds."
        )
    starts = np.arange(count) * seconds
    starts = starts[starts < duration]
    vectors = np.hstack([unit(stream[: len(starts)]) for stream in streams])
    return Clips(vectors, np.append(starts, duration), tuple(s.shape[1] for s in streams), tuple(warnings))


def _far_apart(rows: float, others: float) -> bool:
    """By more than the clip or two that extractors drop or add at the end."""
    return abs(rows - others) > max(2, 0.2 * max(rows, others))
