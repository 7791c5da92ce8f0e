"""The frames of files that follow each other, as those of one video."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from momentfinder.features.features import Features
from momentfinder.features.indexed import IndexedVideo
from momentfinder.features.scene_changes import SceneChanges

Value = TypeVar("Value", covariant=True)


class Stretch(NamedTuple, Generic[Value]):
    """One file's track, on a timeline."""

    value: Value
    offset: float  # where the file starts, which may be before the timeline does
    until: float  # where the next file takes over


def joined_frames(video_id: str, stretches: Sequence[Stretch[IndexedVideo]]) -> IndexedVideo:
    """Each file's last cell lasts until the next file starts."""
    cells = []
    for video, offset, until in stretches:
        own, centres = video.features, video.features.centres + offset
        kept = (centres >= 0) & (centres < until)
        cells.append(
            (own.vectors[kept], own.edges[:-1][kept] + offset, own.cuts[:-1][kept], video.gains[kept])
        )
    vectors, starts, cuts, gains = map(np.concatenate, zip(*cells, strict=True))
    edges, cuts = np.r_[0, starts[1:], stretches[-1].until], np.r_[0, cuts[1:], 0].astype(np.float32)
    features = Features(vectors, edges, cuts, [w for each in stretches for w in each.value.features.warnings])
    return IndexedVideo(features, gains, SceneChanges.of(features), video_id)
