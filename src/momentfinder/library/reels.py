"""One video as the library keeps it: ready to be searched without further work."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from momentfinder.cache import Arrays
from momentfinder.encoders import Track
from momentfinder.encoders.encoder import unit
from momentfinder.matching.relevance import Matcher
from momentfinder.matching.scenery import Scenery
from momentfinder.moments import Floats


@dataclass(frozen=True, eq=False)
class Reel:
    content: str
    frames: Floats  # times a query's vector, they give relevance
    scenery: Scenery
    warnings: tuple[str, ...] = ()

    @property
    def duration(self) -> float:
        return float(self.scenery.edges[-1])

    @classmethod
    def unpacked(cls, content: str, arrays: Arrays, matcher: Matcher) -> Self:
        frames = arrays["frames"].astype(np.float32)
        track = Track(frames, arrays["edges"], arrays["cuts"], arrays["warnings"].tolist())
        if arrays["matcher"] != matcher.fingerprint:  # indexed by another release: derive them again
            track = Track(unit(frames), track.edges, track.cuts, track.warnings)
            return cls(content, matcher.frames(track.vectors), Scenery.of(track), tuple(track.warnings))
        scenery = Scenery(track.edges, *arrays["scenery"])
        return cls(content, frames, scenery, tuple(track.warnings))


def packed(track: Track, matcher: Matcher) -> Arrays:
    scenery = Scenery.of(track)
    return {
        "frames": matcher.frames(track.vectors).astype(np.float16),
        "edges": track.edges,
        "cuts": track.cuts,
        "scenery": np.array([scenery.cut, scenery.change, scenery.novelty], np.float32),
        "matcher": np.array(matcher.fingerprint),
        "warnings": np.array(track.warnings, dtype=str),
    }
