"""A video as a sequence of clip vectors, from stored features or through the encoder."""

import os
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from momentfinder.base.errors import MomentFinderError, VideoError
from momentfinder.features import Encoder, Features
from momentfinder.features.features import unit
from momentfinder.papers.demr.config import VideoSettings
from momentfinder.papers.demr.stored import VIDEO_KEY, read_rows
from momentfinder.search.grounding import StoredFeatures, VideoSource


class FeatureReader:
    def __init__(self, settings: VideoSettings, device: str) -> None:
        self._settings, self._device = settings, device

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self._settings.encoder, self._device)

    def read(self, source: VideoSource) -> Features:
        if isinstance(source, StoredFeatures):
            return _stored_clips(source, source.clip_seconds or self._settings.clip_seconds)
        features = self.encoder.features(source)
        return replace(features, streams=(features.vectors.shape[1],))


def named(source: VideoSource) -> Path:
    """The file to name in a message."""
    return source.streams[0] if isinstance(source, StoredFeatures) else source


def stream_folders(source: VideoSource) -> tuple[str, ...]:
    """Each stream's folder relative to their common parent, so that the dataset can be moved."""
    if not isinstance(source, StoredFeatures) or len(source.streams) < 2:
        return ()
    folders = [Path(os.path.abspath(stream)).parent for stream in source.streams]
    shared = [parent for parent in folders[0].parents if all(parent in each.parents for each in folders)]
    return tuple((folder.relative_to(shared[0]) if shared else folder).as_posix() for folder in folders)


def _stored_clips(source: StoredFeatures, seconds: float | None) -> Features:
    streams = [read_rows(path, VIDEO_KEY) for path in source.streams]
    counts = [len(stream) for stream in streams]
    if _far_apart(min(counts), max(counts)):
        raise VideoError(
            f"The feature files named {named(source).name} have {' and '.join(map(str, counts))} rows. "
            "All --features folders must have the same clip length."
        )
    count, duration, warnings = min(counts), source.duration, []
    if seconds is None:
        if duration is None:
            raise MomentFinderError(
                "The labels give no video durations. Pass --clip-seconds with --features."
            )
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
    edges = np.append(starts, duration)
    return Features(vectors, edges, np.zeros_like(edges), warnings, tuple(s.shape[1] for s in streams))


def _far_apart(rows: float, others: float) -> bool:
    """Whether two row counts differ by more than the clip or two that extractors drop or add."""
    return abs(rows - others) > max(2, 0.2 * max(rows, others))
