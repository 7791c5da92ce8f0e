"""The default grounder sees one vector a second."""

from collections.abc import Sequence
from dataclasses import replace

from momentfinder.diagnostics.probes.base import Probe, Seen, hooked
from momentfinder.grounders.base import Footage, Grounding
from momentfinder.grounders.similarity import SimilarityGrounder
from momentfinder.moments import Floats, Query


class SimilarityProbe(Probe):
    grounder: SimilarityGrounder

    def see(self, footage: Footage) -> Seen:
        track = self.grounder.track(footage)
        return Seen(track.vectors, track.centres, track.duration)

    def ground_from(self, vectors: Floats, footage: Footage, queries: Sequence[Query]) -> list[Grounding]:
        with hooked(self.grounder, "track", lambda track: replace(track, vectors=vectors)):
            return self.ground(footage, queries)
