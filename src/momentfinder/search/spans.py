"""Every span that a video offers, and the terms that speak for each. None favours a place in the video."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from momentfinder.base.moments import Floats, runs_in
from momentfinder.features.indexed import IndexedVideo

Cells = NDArray[np.intp]

FINEST = 24  # cells. Each longer octave of spans uses half as many edges, the likeliest ones
BACKGROUND_SHARE = 0.05  # of the cells lie below the background's level
LEAST_RISE, MOST_RISE = 0.7, 3.5  # of relevance: less is noise, and more says no more
PLAIN_MATCH = 3.0  # relevance that chance seldom reaches
LONG_RUN = 30  # cells on each side, between which a cell or two that differ do not end an event
USUAL_CHANGE = 0.7  # the quantile of a video's own changes above which one counts


@dataclass(frozen=True, eq=False)
class Curve:
    """The relevance of each cell, as the span model reads it."""

    values: Floats
    usual_seconds: float  # of such an event, where the evidence does not say
    is_smooth: bool = False

    @cached_property
    def peak(self) -> float:
        return float((self.values if self.is_smooth else smoothed(self.values)).max())

    @cached_property
    def rise(self) -> float:
        """Above the background, which may be brief. A video that matches plainly throughout has none."""
        lowest = float(smoothed(self.values).min())
        usual = float(np.quantile(self.values, BACKGROUND_SHARE))
        if usual >= PLAIN_MATCH and not self.is_smooth:
            usual = lowest if usual - lowest >= MOST_RISE / 2 else 0.0
        return max(self.peak - usual, 0.05)

    @property
    def scale(self) -> float:
        return min(max(self.rise, LEAST_RISE), MOST_RISE)

    @cached_property
    def high(self) -> NDArray[np.bool_]:
        """The cells above half height. A long event's peak is partly noise, so its usual level counts."""
        above = self.values[self.values >= self.peak - self.scale / 2 - 1e-4]
        top = min(self.peak, float(np.quantile(above, 0.75)))
        high = self.values >= top - min(max(top - self.peak + self.rise, LEAST_RISE), MOST_RISE) / 2
        return _bridged(high)

    @cached_property
    def sharpness(self) -> float:
        """1 if it jumps between two levels that lie far apart, and 0 if it drifts, however rare either is."""
        values = self.values.clip(min=self.peak - 1.5 * MOST_RISE)
        high, low = (
            values[self.high],
            values[~self.high] if not self.high.all() else np.array([self.peak - self.rise]),
        )
        between, within = (high.mean() - low.mean()) ** 2 / 4, (high.var() + low.var()) / 2
        explained = between / max(between + within, 1e-9)
        return float(np.clip((explained - 0.65) / 0.25, 0, 1) * np.tanh(self.rise / 1.5))


@dataclass(frozen=True, eq=False)
class SpanTable:
    """In the order of their starts."""

    curve: Curve
    edges: Floats
    first: Cells
    stop: Cells  # one past its last cell
    terms: dict[str, Floats]

    @cached_property
    def spans(self) -> Floats:
        return np.column_stack([self.edges[self.first], self.edges[self.stop]])


def span_table(curve: Curve, video: IndexedVideo, open_cells: NDArray[np.bool_] | None = None) -> SpanTable:
    """No span takes in a cell that is not open."""
    values, edges, scenes = curve.values, video.features.edges, video.scenes
    padded = np.pad(values, 2, constant_values=curve.peak - curve.rise)
    step = np.tanh((padded[2:-1] + padded[3:] - padded[1:-2] - padded[:-3]) / 2 / curve.scale)
    step[[0, -1]] = 0
    cut = np.sqrt(_unusual(scenes.cut) * _unusual(scenes.novelty))  # a sudden change, and to a new scene
    first, stop = _offered(5 * cut + np.abs(step) + np.abs(np.diff(padded[1:-1])) / curve.scale)
    if open_cells is not None:
        closed = np.append(0, np.cumsum(~open_cells))
        first, stop = (each[closed[first] == closed[stop]] for each in (first, stop))
    seconds = edges[stop] - edges[first]

    def mean(of_cells: Floats) -> Floats:
        sums = np.append(0, np.cumsum(of_cells * np.diff(edges)))
        return np.asarray((sums[stop] - sums[first]) / seconds)

    def standard(of_cells: Floats, noise: float) -> Floats:
        return mean((of_cells - of_cells.mean()) / (of_cells.std() + noise))

    bound = np.r_[cut.max(), cut[1:-1], cut.max()]  # an end of the video is as good a boundary as its best
    overlap, part = _fit_with_runs(curve.high, edges, first, stop)
    length = np.log(seconds / curve.usual_seconds)
    terms = {
        "mean": np.maximum(mean(values) - curve.peak, -4),
        "contrast": standard(values, 0.1) * np.sqrt(np.minimum(seconds, 16)) / 3,
        "step": step[first] - step[stop],
        "run": curve.sharpness * overlap,
        "part": curve.sharpness * np.log(part),  # a long run has many parts, which must not outvote it
        "cuts": bound[first] + bound[stop],
        "weaker_cut": np.minimum(bound[first], bound[stop]),
        "inner_cut": (stop - first > 1) * _greatest(cut, np.minimum(first + 1, stop - 1), stop),
        "cut_off": 1.0 * (first == 0) + (stop == len(values)),  # it may go on beyond the recording
        "length": length,
        "usual_length": np.exp(-(length**2)),
        "departure": standard(video.departures, 0.02),
    }
    return SpanTable(
        curve, edges, first, stop, {name: each.astype(np.float32) for name, each in terms.items()}
    )


def smoothed(relevance: Floats) -> Floats:
    return np.convolve(np.pad(relevance, 1, "edge"), [0.25, 0.5, 0.25], "valid")


def _unusual(changes: Floats) -> Floats:
    """In a slide show every second is a cut, and none of them says anything."""
    return np.maximum(changes - np.quantile(changes[1:-1] if len(changes) > 2 else changes, USUAL_CHANGE), 0)


def _offered(merits: Floats) -> tuple[Cells, Cells]:
    """About 36 spans for each cell, however long the video is. `merits` is for each edge."""
    count, block, pairs = len(merits) - 1, 1, []
    while block == 1 or FINEST * block // 2 < count:
        blocks = np.pad(merits, (0, -len(merits) % block), constant_values=-1).reshape(-1, block)
        kept = np.union1d(blocks.argmax(axis=1) + block * np.arange(len(blocks)), [0, count])
        shortest = 0 if block == 1 else FINEST * block // 2
        for lag in range(max(shortest // block - 2, 1), min(FINEST + 3, len(kept))):
            both = np.stack([kept[:-lag], kept[lag:]])
            lengths = both[1] - both[0]
            pairs.append(both[:, (shortest < lengths) & (lengths <= FINEST * block)])
        block *= 2
    first, stop = np.concatenate(pairs, axis=1)
    order = np.argsort(first, kind="stable")
    return first[order], stop[order]


def _bridged(high: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """With the low cells filled in whose surroundings are nearly all high."""
    around = np.convolve(np.pad(high, LONG_RUN), np.ones(2 * LONG_RUN + 1), "valid")
    return np.asarray(high | (around >= 2 * LONG_RUN - 1))


def _fit_with_runs(
    high: NDArray[np.bool_], edges: Floats, first: Cells, stop: Cells
) -> tuple[Floats, Floats]:
    """Each span's IoU with the nearest run, and its share of any long run that holds its middle."""
    runs, start, end = edges[runs_in(high)], edges[first], edges[stop]
    after = np.searchsorted(runs[:, 1], middle := (start + end) / 2).clip(max=len(runs) - 1)
    best, part = np.zeros(len(first)), np.ones(len(first))
    for begins, ends in (runs[after].T, runs[np.maximum(after - 1, 0)].T):
        shared = np.minimum(end, ends) - np.maximum(start, begins)
        best = np.maximum(best, shared / (np.maximum(end, ends) - np.minimum(start, begins)))
        part = np.where(
            (begins < middle) & (middle < ends), (shared + LONG_RUN) / (ends - begins + LONG_RUN), part
        )
    return best, part


def _greatest(values: Floats, first: Cells, stop: Cells) -> Floats:
    """Of the values from each `first` up to its `stop`, by a table of the greatest in each power of two."""
    table = [values]
    while 2 ** len(table) <= len(values):
        reach = 2 ** (len(table) - 1)
        table.append(np.maximum(table[-1], np.pad(table[-1][reach:], (0, reach), "edge")))
    greatest, power = np.array(table), np.log2(stop - first).astype(int)
    return np.asarray(np.maximum(greatest[power, first], greatest[power, stop - 2**power]))
