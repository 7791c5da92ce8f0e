"""DEMR sees one vector a clip, from stored features or from the default encoder."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from momentfinder.base.moments import Query
from momentfinder.features import Features
from momentfinder.papers.demr.grounder import Demr
from momentfinder.papers.demr.text_encoder import Words
from momentfinder.papers.diagnostics.probes.base import Probe, swapped
from momentfinder.search.grounding import Grounding, VideoSource


@dataclass
class DemrProbe(Probe):
    grounder: Demr

    def features(self, video: VideoSource) -> Features:
        return self.grounder.features(video)

    def ground(
        self, video: VideoSource, queries: Sequence[Query], altered: Features | None = None
    ) -> list[Grounding]:
        return self.grounder.ground(video, queries, 1, altered)

    def ground_garbled(
        self, video: VideoSource, query: Query, other: Query, share: float, draw: np.random.Generator
    ) -> Grounding:
        """Stored text features have no words to swap, so their rows are swapped instead."""
        if not self.grounder.config.fitted.stored_text:
            return super().ground_garbled(video, query, other, share, draw)
        own, foreign = self.grounder.texts.read([(video, query), (video, other)])
        garbled = Words(np.array(swapped(list(own.states), list(foreign.states), share, draw)))
        return self.grounder.ground(video, [query], 1, words=[garbled])[0]
