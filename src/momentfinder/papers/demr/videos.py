"""A model's video features: checked against its training inputs, whitened, and kept in memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from momentfinder.base.errors import MomentFinderError, VideoError
from momentfinder.base.moments import Floats
from momentfinder.base.progress import progress, warn
from momentfinder.features import Features
from momentfinder.papers.demr.config import Trained, VideoSettings
from momentfinder.papers.demr.reader import FeatureReader, named, stream_folders
from momentfinder.papers.trainable import Sample, by_source, late_label
from momentfinder.search.grounding import StoredFeatures, VideoSource

KEPT_BYTES = 2**31


class VideoFeatures:
    def __init__(self, config: Trained, device: str) -> None:
        self.reader = FeatureReader(config.video, device)
        self._fitted = config.fitted
        self._whitening: Floats | None = None
        self._kept: dict[VideoSource, Features] = {}
        self._kept_bytes = 0

    def whiten_with(self, matrix: Floats) -> None:
        if self._whitening is None or not np.array_equal(matrix, self._whitening):
            self._whitening, self._kept, self._kept_bytes = matrix, {}, 0

    def read(self, source: VideoSource) -> Features:
        if source in self._kept:
            return self._kept[source]
        return self.whitened(self.raw(source))

    def whitened(self, clips: Features) -> Features:
        return clips if self._whitening is None else replace(clips, vectors=clips.vectors @ self._whitening)

    def keep(self, samples: Sequence[Sample]) -> dict[VideoSource, int]:
        """Read each video now, so that a bad one fails before training. Returns their lengths in clips."""
        grouped, lengths = by_source(samples), {}
        doubts: list[str] = []
        for source in _with_progress(list(grouped)):
            clips = self.read(source)
            if self._kept_bytes + clips.vectors.nbytes <= KEPT_BYTES:
                self._kept[source] = clips
                self._kept_bytes += clips.vectors.nbytes
            lengths[source] = len(clips)
            doubts += clips.warnings[:1]
            for sample in grouped[source]:
                if min(sample.windows)[0] >= clips.duration:
                    raise late_label(sample, named(source), clips.duration)
        if doubts:
            warn(f"{doubts[0]} ({len(doubts):,} of {len(grouped):,} videos have a warning.)")
        return lengths

    def each_raw(self, sources: Sequence[VideoSource]) -> Iterator[Floats]:
        return (self.raw(source).vectors for source in _with_progress(sources))

    def raw(self, source: VideoSource) -> Features:
        fitted = self._fitted
        if fitted.stored_video and not isinstance(source, StoredFeatures):
            raise MomentFinderError(
                f"This model was trained on stored features ({_widths(fitted.streams)} wide), which "
                f"momentfinder cannot compute from {source}. Use `predict` with --features, or train a "
                "model with --videos."
            )
        if not fitted.stored_video and isinstance(source, StoredFeatures):
            raise MomentFinderError("This model was trained on videos. Pass --videos instead of --features.")
        clips = self.reader.read(source)
        if clips.streams != fitted.streams:
            raise VideoError(
                f"The features of {named(source)} are {_widths(clips.streams)} wide, but the model needs "
                f"{_widths(fitted.streams)}. Pass the --features that it was trained on, in the same order."
            )
        return self._in_order(clips, stream_folders(source))

    def _in_order(self, clips: Features, given: tuple[str, ...]) -> Features:
        """Streams of one width can be told apart only by their folders' names."""
        trained = self._fitted.stream_folders
        if not trained or given == trained or len(set(clips.streams)) == len(clips.streams):
            return clips
        order = f"This model was trained on the --features {', then '.join(trained)}"
        if any(ours != theirs and ours in trained for ours, theirs in zip(given, trained, strict=True)):
            raise MomentFinderError(f"{order}. Pass them in that order.")
        doubt = f"{order}. Check that {', then '.join(given)} is the same order."
        return replace(clips, warnings=[*clips.warnings, doubt])


def whitening_map(videos: Iterable[Floats], settings: VideoSettings) -> Floats:
    """A PCA matrix [width, components] that partly whitens the features, to a mean square of 1."""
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


def _with_progress(sources: Sequence[VideoSource]) -> Iterator[VideoSource]:
    with progress("Reading videos", len(sources)) as advance:
        for source in sources:
            yield source
            advance(1)
