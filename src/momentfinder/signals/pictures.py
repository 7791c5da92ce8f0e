"""How well each second's picture matches the query's words."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from momentfinder.base.cache import Arrays
from momentfinder.base.moments import Floats
from momentfinder.features import Features
from momentfinder.features.indexed import IndexedVideo
from momentfinder.features.joining import Stretch, joined_frames
from momentfinder.features.scene_changes import SceneChanges
from momentfinder.regions.watching import frames_of
from momentfinder.screen.watching import watchers_of
from momentfinder.signals.base import Signal
from momentfinder.signals.corpus import Probe
from momentfinder.signals.tracks import Recording, Track


class Frames(Track[IndexedVideo]):
    """A vector for each second. Its cells are those of every curve, so each video has this track."""

    name, activity, joins = "frames", "Indexing", True

    def fingerprint(self, recording: Recording) -> str:
        return self.matcher().encoder.fingerprint

    def make(self, recording: Recording) -> Arrays:
        beside = watchers_of(recording.path) if recording.screen_text else None
        return self.packed(frames_of(self.matcher().encoder, recording.path, recording.background, beside))

    def cached(self, recording: Recording) -> Arrays:
        """They are cached piece by piece as the video is watched."""
        return self.make(recording)

    def packed(self, features: Features) -> Arrays:
        video = self.matcher().index(features)
        return {
            "frames": (features.vectors * video.gains[:, None]).astype(np.float16),
            "edges": features.edges,
            "cuts": features.cuts,
            "scenery": np.array([video.scenes.cut, video.scenes.change, video.scenes.novelty], np.float32),
            "matcher": np.array(self.matcher().fingerprint),
            "warnings": np.array(features.warnings, dtype=str),
        }

    def read(self, video_id: str, arrays: Arrays) -> IndexedVideo:
        vectors = arrays["frames"].astype(np.float32)
        gains = np.sqrt(np.einsum("td,td->t", vectors, vectors))
        vectors /= gains[:, None]
        features = Features(vectors, arrays["edges"], arrays["cuts"], arrays["warnings"].tolist())
        if arrays["matcher"] != self.matcher().fingerprint:  # indexed with other constants
            gains = self.matcher().gains(vectors)
        return IndexedVideo(features, gains, SceneChanges(features.edges, *arrays["scenery"]), video_id)

    def joined(self, video_id: str, stretches: Sequence[Stretch[IndexedVideo]]) -> IndexedVideo:
        return joined_frames(video_id, stretches)


class Pictures(Signal):
    name, tracks, is_calibrated = "pictures", (Frames,), True

    def applies(self) -> bool:
        return bool(self.inquiry.query.text.strip())

    def probe(self) -> Probe:
        return Probe(words=self._vector)

    def relevance(self, video: IndexedVideo) -> Floats:
        return video.relevance(self._vector)

    @cached_property
    def _vector(self) -> Floats:
        return np.asarray(self.inquiry.matcher.queries([self.inquiry.sought])[0])
