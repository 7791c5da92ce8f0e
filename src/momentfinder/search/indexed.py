"""A video made ready for any query."""

from dataclasses import dataclass

from momentfinder.features import Features
from momentfinder.moments import Floats
from momentfinder.search.scene_changes import SceneChanges


@dataclass(frozen=True, eq=False)
class IndexedVideo:
    features: Features
    gains: Floats  # for each cell: what puts its cosines on the scale of relevance
    scenes: SceneChanges
    id: str = ""  # in a library

    def relevance(self, query: Floats) -> Floats:
        return self.features.vectors @ query * self.gains
