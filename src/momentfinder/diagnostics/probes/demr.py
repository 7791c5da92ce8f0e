"""DEMR sees one vector a clip, from stored features or from the default encoder."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from momentfinder.diagnostics.probes.base import Probe, Seen, hooked, swapped
from momentfinder.grounders.base import Grounding, StoredFeatures, VideoSource
from momentfinder.grounders.demr.grounder import Demr
from momentfinder.grounders.demr.text_encoder import Words
from momentfinder.moments import Floats, Query


class DemrProbe(Probe):
    grounder: Demr

    def see(self, video: VideoSource) -> Seen:
        clips = self.grounder.videos.raw(video)
        return Seen(clips.vectors, clips.centres, clips.duration)

    def ground_from(self, vectors: Floats, video: VideoSource, queries: Sequence[Query]) -> list[Grounding]:
        reader = self.grounder.videos.reader
        # A guided model also takes its hints from the encoder's track.
        owner, method = (
            (reader, "read") if isinstance(video, StoredFeatures) else (reader.encoder, "features")
        )
        with hooked(owner, method, lambda read: replace(read, vectors=vectors)):
            return self.ground(video, queries)

    def ground_garbled(
        self, video: VideoSource, query: Query, other: Query, share: float, draw: np.random.Generator
    ) -> Grounding:
        """Stored text features have no words to swap, so their rows are."""
        if not self.grounder.config.fitted.stored_text:
            return super().ground_garbled(video, query, other, share, draw)
        own, foreign = self.grounder.texts.read([(video, query), (video, other)])
        garbled = Words(np.array(swapped(list(own.states), list(foreign.states), share, draw)))
        with hooked(self.grounder.texts, "read", lambda _: [garbled]):
            return self.ground(video, [query])[0]
