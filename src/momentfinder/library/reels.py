"""One video as the library keeps it: ready to be searched without further work."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from momentfinder.cache import Arrays
from momentfinder.features import Features
from momentfinder.features.encoder import unit
from momentfinder.moments import Floats
from momentfinder.search.relevance import Matcher
from momentfinder.search.scene_changes import SceneChanges


@dataclass(frozen=True, eq=False)
class Reel:
    content: str
    frames: Floats  # times a query's vector, they give relevance
    scenes: SceneChanges
    warnings: tuple[str, ...] = ()

    @property
    def duration(self) -> float:
        return float(self.scenes.edges[-1])

    @classmethod
    def unpacked(cls, content: str, arrays: Arrays, matcher: Matcher) -> Self:
        frames = arrays["frames"].astype(np.float32)
        features = Features(frames, arrays["edges"], arrays["cuts"], arrays["warnings"].tolist())
        if arrays["matcher"] != matcher.fingerprint:  # indexed by another release: derive them again
            features = Features(unit(frames), features.edges, features.cuts, features.warnings)
            return cls(
                content, matcher.frames(features.vectors), SceneChanges.of(features), tuple(features.warnings)
            )
        scenes = SceneChanges(features.edges, *arrays["scenery"])
        return cls(content, frames, scenes, tuple(features.warnings))


def packed(features: Features, matcher: Matcher) -> Arrays:
    scenes = SceneChanges.of(features)
    return {
        "frames": matcher.frames(features.vectors).astype(np.float16),
        "edges": features.edges,
        "cuts": features.cuts,
        "scenery": np.array([scenes.cut, scenes.change, scenes.novelty], np.float32),
        "matcher": np.array(matcher.fingerprint),
        "warnings": np.array(features.warnings, dtype=str),
    }
