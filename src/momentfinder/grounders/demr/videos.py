"""Videos as one model reads them: checked against what it was trained on, whitened, and kept in memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from momentfinder.errors import MomentFinderError, VideoError
from momentfinder.grounders.base import Footage, StoredFeatures
from momentfinder.grounders.demr.clips import ClipReader, Clips, named
from momentfinder.grounders.demr.config import Trained, VideoSettings
from momentfinder.grounders.trainable import Sample, by_footage
from momentfinder.moments import Floats
from momentfinder.progress import progress, warn

KEPT_BYTES = 2**31


class Videos:
    def __init__(self, config: Trained, device: str) -> None:
        self.reader = ClipReader(config.video, device)
        self._fitted = config.fitted
        self._whitening: Floats | None = None
        self._kept: dict[Footage, Clips] = {}
        self._kept_bytes = 0

    def whiten_with(self, matrix: Floats) -> None:
        if self._whitening is None or not np.array_equal(matrix, self._whitening):
            self._whitening, self._kept, self._kept_bytes = matrix, {}, 0

    def read(self, footage: Footage) -> Clips:
        if footage in self._kept:
            return self._kept[footage]
        clips = self.raw(footage)
        return clips if self._whitening is None else replace(clips, vectors=clips.vectors @ self._whitening)

    def keep(self, samples: Sequence[Sample]) -> dict[Footage, int]:
        """Read each video now, so that a bad one fails before training. Returns their lengths in clips."""
        grouped, lengths = by_footage(samples), {}
        doubts: list[str] = []
        for footage in _with_progress(list(grouped)):
            clips = self.read(footage)
            if self._kept_bytes + clips.vectors.nbytes <= KEPT_BYTES:
                self._kept[footage] = clips
                self._kept_bytes += clips.vectors.nbytes
            lengths[footage] = len(clips)
            doubts += clips.warnings[:1]
            _refuse_late_labels(grouped[footage], clips.duration)
        if doubts:
            warn(f"{doubts[0]} ({len(doubts):,} of {len(grouped):,} videos have a warning.)")
        return lengths

    def each_raw(self, footages: Sequence[Footage]) -> Iterator[Floats]:
        return (self.raw(footage).vectors for footage in _with_progress(footages))

    def raw(self, footage: Footage) -> Clips:
        fitted = self._fitted
        if fitted.stored_video and not isinstance(footage, StoredFeatures):
            raise MomentFinderError(
                f"This model was trained on stored features ({_widths(fitted.streams)} wide), which "
                f"momentfinder cannot compute from {footage}. Use `predict` with --features, or train a "
                "model with --videos."
            )
        if not fitted.stored_video and isinstance(footage, StoredFeatures):
            raise MomentFinderError("This model was trained on videos. Pass --videos instead of --features.")
        clips = self.reader.read(footage)
        if clips.streams != fitted.streams:
            raise VideoError(
                f"The features of {named(footage)} are {_widths(clips.streams)} wide, and the model reads "
                f"{_widths(fitted.streams)}. Pass the streams that it was trained on, in the same order."
            )
        return clips


def whitening_map(videos: Iterable[Floats], settings: VideoSettings) -> Floats:
    """[width, components]: onto the principal axes, partly evened out, to a mean square of 1."""
    moments, count = np.zeros((1, 1)), 0
    for vectors in videos:
        rows = vectors - vectors.mean(0) if settings.centre else vectors
        moments, count = moments + rows.T @ rows, count + len(rows)
    variances, axes = (
        part[..., ::-1][..., : settings.components] for part in np.linalg.eigh(moments / count)
    )
    variances = variances.clip(min=0) + 1e-3 * variances.mean() + 1e-12  # few videos leave some axes empty
    signs = np.sign(axes[np.abs(axes).argmax(0), np.arange(len(variances))])  # alike on every machine
    left = variances ** (1 - settings.whitening)
    return np.asarray(axes * signs * np.sqrt(left / left.mean() / variances), dtype=np.float32)


def _widths(streams: Sequence[int]) -> str:
    return " + ".join(map(str, streams))


def _with_progress(footages: Sequence[Footage]) -> Iterator[Footage]:
    with progress("Reading videos", len(footages)) as advance:
        for footage in footages:
            yield footage
            advance(1)


def _refuse_late_labels(samples: Sequence[Sample], duration: float) -> None:
    """A file without durations cannot be checked until its videos are read."""
    for sample in samples:
        if (start := min(sample.windows)[0]) >= duration:
            raise MomentFinderError(
                f'"{sample.query.text}" is labelled from {start:g} s, but {named(sample.footage)} ends at '
                f"{duration:g} s. Correct its times."
            )
