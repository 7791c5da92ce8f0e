"""A video's regions as a search reads them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from momentfinder.base.moments import Box, Floats, Span
from momentfinder.features.features import Features, unit

SHARE = 2 / 3  # of the say in a second that has a region; the whole frame has the rest
LOOK_SHARE = 1 / 3  # likewise in what marks learn from, where the place matters more
SHORTEST_VISIT = 3  # seconds; a briefer trajectory is mostly a fragment of another

Rows = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Regions:
    """A row for each box of each second. Only some rows have a crop; the others lie between two that do."""

    times: Floats
    boxes: Floats
    trajectories: Rows
    places: Floats  # among the crops: 4.25 is a quarter of the way from crop 4 to crop 5
    vectors: Floats  # of each crop
    gains: Floats

    def of_rows(self, of_crops: Floats) -> Floats:
        return np.asarray(np.interp(self.places, np.arange(len(of_crops)), of_crops))

    def cells(self, edges: Floats) -> Rows:
        return np.searchsorted(edges[1:-1], self.times, "right")

    def gain(self, of_crops: Floats, of_frames: Floats, edges: Floats) -> Floats:
        """What each cell's best region adds to the value of its whole frame. It can be less than nothing."""
        best = np.full(len(of_frames), np.nan, np.float32)
        np.fmax.at(best, self.cells(edges), self.of_rows(of_crops).astype(np.float32))
        return SHARE * np.nan_to_num(best - of_frames)

    def looks(self, frames: Features, say: float = LOOK_SHARE) -> Floats:
        """For each cell, one vector of its whole frame and its largest region, which has that `say`."""
        cells, firsts = np.unique(self.cells(frames.edges), return_index=True)  # the largest comes first
        looks = frames.vectors.copy()
        looks[cells] = unit((1 - say) * looks[cells] + say * self._between(self.places[firsts]))
        return looks

    def likest(self, query: Floats, span: Span) -> Floats | None:
        """Of the regions within the span, the one that matches best: its vector times its gain."""
        places = self.places[(span[0] <= self.times) & (self.times < span[1])]
        crops = self._between(places) * np.interp(places, np.arange(len(self.gains)), self.gains)[:, None]
        return crops[(crops @ query).argmax()] if len(crops) else None

    def box(self, of_crops: Floats, span: Span, least: float) -> Box | None:
        """Around all the places, within the span, of the trajectory that has the greatest value there."""
        rows = np.flatnonzero((span[0] <= self.times) & (self.times < span[1]))
        values = np.interp(self.places[rows], np.arange(len(of_crops)), of_crops)
        if values.max(initial=-np.inf) <= least:
            return None
        best = self.trajectories[rows[values.argmax()]]
        boxes = self.boxes[rows[self.trajectories[rows] == best]]
        left, top, right, bottom = np.append(boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)).tolist()
        return left, top, right, bottom

    def ends(self, of_crops: Floats, edges: Floats) -> Floats:
        """[2, cell]: where a trajectory enters, and where one leaves, that one's greatest value. Else NaN."""
        numbers = np.unique(self.trajectories, return_inverse=True)[1]
        cells, count = self.cells(edges), numbers.max() + 1
        first, last, best = np.full(count, len(edges)), np.zeros(count, int), np.full(count, -np.inf)
        np.minimum.at(first, numbers, cells)
        np.maximum.at(last, numbers, cells)
        np.maximum.at(best, numbers, self.of_rows(of_crops))
        values = np.full((2, len(edges) - 1), np.nan)
        for row, at, is_seen in ((0, first, first > 0), (1, last, last < len(edges) - 2)):
            counted = is_seen & (last - first >= SHORTEST_VISIT)
            np.fmax.at(values[row], at[counted], best[counted])
        return values

    def _between(self, places: Floats) -> Floats:
        before, share = np.divmod(places, 1)
        pair = self.vectors[np.minimum(before.astype(int) + np.array([[0], [1]]), len(self.vectors) - 1)]
        return np.asarray(pair[0] + share[:, None] * (pair[1] - pair[0]))
