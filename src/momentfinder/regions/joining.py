"""The regions of files that follow each other, as those of one video."""

from collections.abc import Sequence

import numpy as np

from momentfinder.base.moments import Floats
from momentfinder.features.joining import Stretch
from momentfinder.regions.regions import Regions, Rows
from momentfinder.regions.trajectories import LONGEST_GAP, Linker

REACH = LONGEST_GAP + 1  # seconds on each side of a joint, within which a thing may be lost and found


def joined_regions(stretches: Sequence[Stretch[Regions]]) -> Regions | None:
    """A trajectory that reaches the end of one file goes on in the next."""
    rows: list[tuple[Floats, Floats, Rows, Floats]] = []
    crops = count = 0
    for regions, offset, until in stretches:
        times = regions.times + offset
        if (kept := (times >= 0) & (times < until)).any():
            times, boxes = times[kept], regions.boxes[kept]
            own = np.unique(regions.trajectories[kept], return_inverse=True)[1]
            numbers = count + np.arange(own.max() + 1)
            if rows:
                ending = _boxes(rows[-1][0][::-1], rows[-1][1][::-1], rows[-1][2][::-1], offset)
                starting = _boxes(times, boxes, own, offset)
                linked = Linker({n: (box, 0) for n, box in ending.items()}, count).link(
                    list(starting.values())
                )
                for trajectory, number in zip(starting, linked, strict=True):
                    numbers[trajectory] = number if number < count else numbers[trajectory]
            rows.append((times, boxes, numbers[own], regions.places[kept] + crops))
            count += len(numbers)
        crops += len(regions.vectors)
    if not rows:
        return None
    times, boxes, numbers, places = map(np.concatenate, zip(*rows, strict=True))
    vectors, gains = zip(*((each.value.vectors, each.value.gains) for each in stretches), strict=True)
    return Regions(times, boxes, numbers, places, np.concatenate(vectors), np.concatenate(gains))


def _boxes(times: Floats, boxes: Floats, numbers: Rows, joint: float) -> dict[int, Floats]:
    """The first box of each trajectory that comes near the joint."""
    near = np.flatnonzero(np.abs(times - joint) <= REACH)[::-1]
    return {int(numbers[row]): boxes[row] for row in near}
