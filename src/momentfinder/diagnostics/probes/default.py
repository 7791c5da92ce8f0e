"""The default grounder sees one vector a second."""

from collections.abc import Sequence
from dataclasses import replace

from momentfinder.diagnostics.probes.base import Probe, Seen, hooked
from momentfinder.grounders.base import Grounding, VideoSource
from momentfinder.grounders.default import DefaultGrounder
from momentfinder.moments import Floats, Query


class DefaultProbe(Probe):
    grounder: DefaultGrounder

    def see(self, video: VideoSource) -> Seen:
        features = self.grounder.features(video)
        return Seen(features.vectors, features.centres, features.duration)

    def ground_from(self, vectors: Floats, video: VideoSource, queries: Sequence[Query]) -> list[Grounding]:
        with hooked(self.grounder, "features", lambda features: replace(features, vectors=vectors)):
            return self.ground(video, queries)
