"""A video's regions, as a search sees them that looks only at some parts of the picture."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from momentfinder.base.moments import Box, Floats, Span, covered, runs_in
from momentfinder.base.zones import Zone, in_zones
from momentfinder.regions.regions import SHARE, Regions, Rows
from momentfinder.regions.trajectories import FURTHEST_STEP, LONGEST_GAP

OF_ROWS = ("times", "boxes", "trajectories", "places")
LEAST_LEAP = 0.15  # of the picture, between one box and the next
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
        if not kept.any():
            return None
        whole = {each.name: getattr(regions, each.name) for each in fields(regions)}
        whole["trajectories"], whole["places"] = _untangled(regions, kept)
        kept &= ~np.isnan(whole["places"])
        return cls(**whole | {name: whole[name][kept] for name in OF_ROWS}) if kept.any() else None

    def occupied(self, edges: Floats) -> NDArray[np.bool_]:
        """The cells in which something is in the zones, or is lost there for a moment."""
        cells = np.zeros(len(edges) - 1, bool)
        cells[self.cells(edges)] = True
        for first, stop in runs_in(~cells):
            is_at_an_end = first == 0 or stop == len(cells)
            cells[first:stop] = stop - first <= (1 if is_at_an_end else LONGEST_GAP)
        return cells

    def gain(self, of_crops: Floats, of_frames: Floats, edges: Floats) -> Floats:
        """A whole frame may owe its match to something outside, so it can only lower a region's."""
        cells = np.unique(self.cells(edges))
        of_regions = super().gain(of_crops, of_frames, edges)[cells] / SHARE + of_frames[cells]
        seen = SHARE * of_regions + (1 - SHARE) * np.minimum(of_frames[cells], of_regions)
        values = np.interp(np.arange(len(of_frames)), cells, seen)
        values[~self.occupied(edges)] = min(np.quantile(of_frames, EMPTY_SHARE), seen.min())
        return (values - of_frames).astype(np.float32)

    def box(self, of_crops: Floats, span: Span, least: float) -> Box | None:
        return super().box(of_crops, span, -np.inf)


def _untangled(regions: Regions, inside: NDArray[np.bool_]) -> tuple[Rows, Floats]:
    """Trajectories and places, such that no row in a zone owes its match to another thing's crop.

    A trajectory is cut where it leaps. A row then relies on the crops of its own piece, on those that were
    taken in a zone if there are any. With none at all its place is NaN.
    """
    order = np.lexsort((regions.times, regions.trajectories))
    boxes, places, goes_on = (
        regions.boxes[order],
        regions.places[order],
        np.diff(regions.trajectories[order]) == 0,
    )
    gaps = np.maximum(boxes[1:, :2] - boxes[:-1, 2:], boxes[:-1, :2] - boxes[1:, 2:])
    sides = boxes[:, 2:] - boxes[:, :2]
    leaps = (gaps > np.maximum(FURTHEST_STEP * np.maximum(sides[1:], sides[:-1]), LEAST_LEAP)).any(axis=1)
    pieces = np.cumsum(np.append(0, leaps | ~goes_on))
    # The rows before a trajectory's first crop, and those after its last, have that crop's place too.
    is_whole, moves_on = places % 1 == 0, goes_on & (np.diff(places) > 0) & (np.diff(places) <= 1)
    rows = np.append(np.flatnonzero(is_whole[:-1] & moves_on), np.flatnonzero(is_whole))
    cropped = np.sort(rows[np.unique(places[rows], return_index=True)[1]])
    own, position = np.full(len(places), np.nan), np.arange(len(places)) + 2 * len(places) * pieces
    for usable in filter(len, (cropped, cropped[inside[order][cropped]])):
        between = np.interp(position, position[usable], np.arange(len(usable)))
        before, nearest, after = (usable[f(between).astype(int)] for f in (np.floor, np.round, np.ceil))
        is_between = (places[before] == np.floor(places)) & (places[after] == np.ceil(places))
        own = np.where(pieces[nearest] == pieces, places[nearest], own)
        own = np.where(is_between & (pieces[before] == pieces) & (pieces[after] == pieces), places, own)
    return pieces[back := np.argsort(order)], own[back]
