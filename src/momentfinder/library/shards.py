"""One part of the vector index: every other second and every crop of some hours, at four bits a dimension.

It is scanned whole. A sentence lies far from all frames, so graphs and clusters, which follow the
likeness of frames to each other, lead it astray.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from momentfinder.base.cache import load_entry, save_entry
from momentfinder.base.files import atomic, stamp_of
from momentfinder.base.moments import Floats
from momentfinder.base.zones import touches
from momentfinder.features.indexed import IndexedVideo
from momentfinder.regions.regions import SHARE, Regions
from momentfinder.signals.corpus import Limits, Probe

LAYOUT = 4  # of the files; shards of another are made again
ROWS_AT_ONCE = 256  # whose floats fit in a core's cache
PLACE = np.dtype([("span", "f4", 2), ("box", "f2", 4)])  # when and where a row lies; a whole frame has no box


class ShardError(Exception):
    """It has been removed or damaged since it was listed."""


@dataclass(frozen=True, eq=False)
class Shard:
    path: Path  # of this table; the vectors and their places lie beside it
    ids: list[str]
    changing_seconds: Floats  # of each video
    with_regions: NDArray[np.bool_]
    starts: NDArray[np.intp]  # each video's first row
    gains: Floats  # of each row
    least: Floats  # what 0 stands for, in each dimension
    steps: Floats  # and what each of the 15 further levels adds
    stamp: tuple[int, ...]  # of the vectors' file, as it was written

    @classmethod
    def write(cls, path: Path, videos: Iterable[tuple[IndexedVideo, Regions | None]]) -> None:
        if not (entries := [(v.id, v.scenes.changing_seconds, bool(r), *_rows(v, r)) for v, r in videos]):
            return
        ids, changing, with_regions, rows, gains, places = zip(*entries, strict=True)
        vectors = np.concatenate(rows, dtype=np.float32)
        least, steps = vectors.min(axis=0), np.ptp(vectors, axis=0) / 15
        levels = np.rint((vectors - least) / np.where(steps > 0, steps, 1)).astype(np.uint8)
        low, high = _halves(levels)
        with atomic(path.with_suffix(".npy"), private=True) as draft:
            np.save(draft, low | high << 4)
        with atomic(path.with_suffix(".places"), private=True) as draft:
            np.concatenate(places).tofile(draft)
        table = {
            "ids": np.array(ids),
            "changing_seconds": np.array(changing),
            "with_regions": np.array(with_regions),
            "starts": np.cumsum([0, *map(len, rows[:-1])]),
            "gains": np.concatenate(gains, dtype=np.float32),
            "least": least,
            "steps": steps,
            "stamp": np.array(stamp_of(path.with_suffix(".npy"))),
        }
        save_entry(path, table)

    @classmethod
    def read(cls, path: Path) -> Self | None:
        if (table := load_entry(path)) is None:
            return None
        ids, stamp = table["ids"].tolist(), tuple(table["stamp"].tolist())
        names = "changing_seconds", "with_regions", "starts", "gains", "least", "steps"
        arrays = {name: table[name] for name in names}
        return cls(path, ids, stamp=stamp, **arrays)

    @property
    def is_untouched(self) -> bool:
        """A checksum would take longer than the search."""
        return stamp_of(self.path.with_suffix(".npy")) == self.stamp

    def peaks(self, probe: Probe) -> Floats:
        """How well each video's best row matches."""
        matches = np.zeros_like(self.gains)
        if probe.words is not None:
            matches += self.gains * self._products(probe.words)
        if probe.picture is not None:
            matches += self._products(probe.picture)
        if probe.limits and any(probe.limits):
            matches[~self._inside(probe.limits)] = -np.inf
        return np.maximum.reduceat(matches, self.starts)

    def _inside(self, limits: Limits) -> NDArray[np.bool_]:
        """The rows that may lie inside. Their places are read only for a query that has limits."""
        try:
            places = np.memmap(self.path.with_suffix(".places"), PLACE, "r", shape=len(self.gains))
        except (OSError, ValueError) as error:
            raise ShardError from error
        inside = touches(places["box"], limits.zones) if limits.zones else np.ones(len(places), bool)
        for video_id, rows in zip(self.ids, map(slice, self.starts, [*self.starts[1:], None]), strict=True):
            if windows := limits.windows.get(video_id):
                (start, end), (opens, closes) = places["span"][rows].T, np.transpose(windows)
                inside[rows] &= ((start[:, None] < closes) & (opens < end[:, None])).any(axis=1)
        return inside

    def _products(self, vector: Floats) -> Floats:
        """A byte is its low level plus 16 times its high one, so only the high one needs unpacking."""
        low, high = _halves((vector * self.steps).astype(np.float32))
        codes, rest = self._codes(), high - 16 * low
        parts = (codes[start : start + ROWS_AT_ONCE] for start in range(0, len(codes), ROWS_AT_ONCE))
        products = [part.astype(np.float32) @ low + (part >> 4).astype(np.float32) @ rest for part in parts]
        return np.asarray(np.concatenate(products) + float(vector @ self.least))

    def _codes(self) -> NDArray[np.uint8]:
        """For each query anew, so that memory does not grow with the library."""
        try:
            return np.asarray(np.load(self.path.with_suffix(".npy"), mmap_mode="r"))
        except (OSError, ValueError, EOFError) as error:
            raise ShardError from error


def _halves(array: NDArray[Any]) -> list[NDArray[Any]]:
    """Of its last axis. An odd one gains a zero."""
    return np.split(np.pad(array, [(0, 0)] * (array.ndim - 1) + [(0, array.shape[-1] % 2)]), 2, axis=-1)


def _rows(video: IndexedVideo, regions: Regions | None) -> tuple[Floats, Floats, NDArray[np.void]]:
    """Vectors, gains and places. Frames are smoothed over three seconds, and crops mixed with frames."""
    last, frames = len(video.gains) - 1, video.features.vectors
    cells = (np.arange(0, last + 2, 2)[:, None] + [-1, 0, 1]).clip(0, last)
    mixes = [(video.gains[cells] * np.array([0.25, 0.5, 0.25], np.float32), frames[cells])]
    places = np.empty(len(cells), PLACE)
    places["span"], places["box"] = video.features.edges[cells[:, ::2] + [0, 1]], np.nan
    if regions:
        crops, rows, nearest = np.unique(regions.places.round().astype(int), True, True)
        places = np.append(places, _places(regions, nearest))
        cells = regions.cells(video.features.edges)[rows]
        weights = np.column_stack([(1 - SHARE) * video.gains[cells], SHARE * regions.gains[crops]])
        mixes.append((weights, np.stack([frames[cells], regions.vectors[crops]], axis=1)))
    gains = np.concatenate([weights.sum(axis=1) for weights, _ in mixes])
    vectors = np.concatenate([(weights[:, None] @ parts)[:, 0] for weights, parts in mixes])
    return vectors / gains[:, None], gains, places


def _places(regions: Regions, crops: NDArray[np.intp]) -> NDArray[np.void]:
    """For each crop, around all the seconds and boxes that it stands for."""
    least, most = np.full((crops.max() + 1, 3), np.inf), np.full((crops.max() + 1, 3), -np.inf)
    np.minimum.at(least, crops, np.column_stack([regions.times - 0.5, regions.boxes[:, :2]]))
    np.maximum.at(most, crops, np.column_stack([regions.times + 0.5, regions.boxes[:, 2:]]))
    places = np.empty(len(least), PLACE)
    places["span"], places["box"] = np.c_[least[:, 0], most[:, 0]], np.c_[least[:, 1:], most[:, 1:]]
    return places
