"""A video's regions, as a search sees them that looks only at some parts of the picture."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from momentfinder.base.moments import Box, Floats, Span, covered
from momentfinder.base.zones import Zone, in_zones
from momentfinder.regions.regions import SHARE, Regions
from momentfinder.regions.trajectories import LONGEST_GAP

OF_ROWS = ("times", "boxes", "trajectories", "places")
EMPTY_SHARE = 0.05  # of the whole frames match less than an empty zone is taken to


@dataclass(frozen=True, eq=False)
class Zoned(Regions):
    """Only the rows in the zones, so a trajectory that comes into one begins there."""

    @classmethod
    def of(cls, regions: Regions, zones: Sequence[Zone], marked: Sequence[Span] = ()) -> Self | None:
        """None if no row is left. A `marked` span with none in the zones keeps its own, to be learnt from."""
        kept = in_zones(regions.boxes, zones)
        for span in marked:
            if not kept[rows := covered(regions.times, [span])].any():
                kept |= rows
        whole = {each.name: getattr(regions, each.name) for each in fields(regions)}
        return cls(**whole | {name: whole[name][kept] for name in OF_ROWS}) if kept.any() else None

    @property
    def visits(self) -> list[Span]:
        """When something is in the zones, or has been lost there for a moment."""
        times = np.unique(self.times)
        runs = np.split(times, 1 + np.flatnonzero(np.diff(times) > LONGEST_GAP + 1.5))
        return [(float(run[0]) - 0.5, float(run[-1]) + 0.5) for run in runs]

    def gain(self, of_crops: Floats, of_frames: Floats, edges: Floats) -> Floats:
        """A whole frame may owe its match to something outside, so it can only lower a region's."""
        cells = np.unique(self.cells(edges))
        of_regions = super().gain(of_crops, of_frames, edges)[cells] / SHARE + of_frames[cells]
        seen = SHARE * of_regions + (1 - SHARE) * np.minimum(of_frames[cells], of_regions)
        values = np.interp(np.arange(len(of_frames)), cells, seen)
        values[~covered((edges[:-1] + edges[1:]) / 2, self.visits)] = min(
            np.quantile(of_frames, EMPTY_SHARE), seen.min()
        )
        return (values - of_frames).astype(np.float32)

    def box(self, of_crops: Floats, span: Span, least: float) -> Box | None:
        return super().box(of_crops, span, -np.inf)
