"""Where in a video a query's other parts hold: nothing unwanted is in sight, and the order is right.

All of it is on one scale, a cell's *sighting*: the evidence of presence that this cell alone would give.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from momentfinder.base.moments import Floats, runs_in
from momentfinder.search.spans import BACKGROUND_SHARE, LEAST_RISE, MOST_RISE, PLAIN_MATCH, Curve, smoothed

Mask = NDArray[np.bool_]

SEEN = 2.7  # the sighting at which a thing is as likely there as not
NOISE = 1.9  # that which a thing that is not there can reach
LEAST_STEP = 0.5  # by which a sighting must rise above the video's lowest to mean anything
KNOWN_PLACE, KNOWN_EVENT = 0.6, 0.4  # what it adds that the user speaks of a place or another event as known
OCCURRENCE_DROP, RUN_DROP = 0.2, 0.4  # of its rise: how far below its peak an event recurs, and goes on


class Anchor(NamedTuple):
    """An event that the wanted one follows or precedes."""

    curve: Curve
    evidence: float  # that it occurs in the video
    is_earlier: bool


@dataclass(frozen=True, eq=False)
class Circumstances:
    open_cells: Mask  # in which the event may lie. There is always one
    doubt: Floats  # what each cell's relevance loses for a glimpse of something unwanted
    ceiling: Floats  # for each cell, the evidence of the weakest of the other parts
    evidence: float  # that all the parts hold together, which is that of the weakest

    @classmethod
    def of(
        cls,
        wanted: Floats,
        relevance: Floats,
        unwanted: Sequence[Floats],
        anchors: Sequence[Anchor],
        asked: Mask | None,
        limit: float = np.inf,
    ) -> "Circumstances":
        """`wanted` and `unwanted` are sightings. `asked` marks the cells in the query's times and zones."""
        asked = np.ones(len(wanted), bool) if asked is None or not asked.any() else asked
        cells, doubt, ceiling = asked.copy(), np.zeros(len(wanted)), np.full(len(wanted), limit)
        for anchor in anchors:
            cells &= _beyond(anchor, relevance)
            ceiling = np.minimum(ceiling, anchor.evidence + KNOWN_EVENT)
        if not cells.any():
            return cls(asked, doubt, np.zeros(len(wanted)), min(best_of(wanted), 0))
        shown = cells & (wanted >= min(SEEN, wanted[cells].max() - 1))
        for sighting in unwanted:
            low = float(np.quantile(sighting[shown], BACKGROUND_SHARE))
            halfway = np.clip((low + sighting.max()) / 2, NOISE, SEEN)
            if (clear := cells & (sighting < max(halfway, low + LEAST_STEP))).any():
                cells = clear
            doubt = np.maximum(doubt, sighting - max(low, NOISE - LEAST_STEP))
            ceiling = np.minimum(ceiling, 2 * SEEN - sighting)
        return cls(cells, doubt, ceiling, best_of(np.minimum(wanted, ceiling)[cells]))

    def applied(self, curve: Curve) -> Curve:
        """The closed cells fall to the background. Where the curve is level, the open ones are the event."""
        values, cells = curve.values - self.doubt, self.open_cells
        is_level = np.ptp(curve.values[cells]) < LEAST_RISE
        if is_level and not curve.is_smooth:
            values = values + max(PLAIN_MATCH + LEAST_RISE - values[cells].max(), 0)
        floor = min(np.quantile(values, BACKGROUND_SHARE), values[cells].max() - is_level * MOST_RISE)
        return replace(curve, values=np.where(cells, values, floor))


def evidence_of_change(curve: Curve) -> float:
    """On the scale of sightings: that a state rises or falls by more than noise."""
    return SEEN + 2 * (float(np.ptp(curve.values)) - LEAST_STEP)


def best_of(values: Floats) -> float:
    """The mean of the two best seconds."""
    return float(np.sort(values)[-2:].mean())


def throughout_shots(values: Floats, cuts: Mask) -> Floats:
    """Each shot's best value. A place stays until the next cut, even where little of it can be made out."""
    firsts = np.union1d(0, np.flatnonzero(cuts[:-1]))
    return np.repeat(np.maximum.reduceat(values, firsts), np.diff(firsts, append=len(values)))


def _beyond(anchor: Anchor, relevance: Floats) -> Mask:
    """The cells after the anchor's first occurrence, or before its last."""
    curve = anchor.curve
    values, rise = curve.values if curve.is_smooth else smoothed(curve.values), min(curve.rise, MOST_RISE)
    runs = [
        (first, stop)
        for first, stop in runs_in(np.maximum(values, curve.values) >= curve.peak - RUN_DROP * rise)
        if values[first:stop].max() >= curve.peak - OCCURRENCE_DROP * rise
    ]
    places = np.arange(len(values))
    if not anchor.is_earlier:
        return np.asarray(places < runs[-1][0])
    first, stop = runs[0]
    if stop < len(values):
        return np.asarray(places >= stop)
    # It lasts, as a fall does. Then it is after its beginning, where the wanted event is no mere likeness.
    return np.asarray((places > first) & (relevance >= curve.values - LEAST_STEP))
