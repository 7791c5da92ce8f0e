import numpy as np

from momentfinder.base.zones import in_zones
from momentfinder.regions.regions import Regions
from momentfinder.regions.zoned import Zoned

LEFT = [(0, 0, 0.5, 1)]


def trajectory(lefts, places):
    boxes = np.array([(left, 0.3, left + 0.1, 0.7) for left in lefts])
    crops = np.eye(int(max(places)) + 1)
    return Regions(
        np.arange(len(lefts)) + 0.5, boxes, np.zeros(len(lefts), int), np.array(places), crops, crops[0]
    )


def test_a_row_relies_on_the_crops_of_its_own_thing():
    crossing = trajectory([0.55, 0.4, 0.4, 0.55], [0, 1 / 3, 2 / 3, 1])
    assert Zoned.of(crossing, LEFT).places.tolist() == [1 / 3, 2 / 3]
    arriving = trajectory([0.55, 0.4, 0.3, 0.2, 0.1], [0, 0.5, 1, 1.5, 2])
    assert Zoned.of(arriving, LEFT).places.tolist() == [1, 1, 1.5, 2]
    assert Zoned.of(trajectory([0.8, 0.7, 0.1, 0.1], [0.0, 1, 1, 1]), LEFT) is None


def test_a_match_in_the_whole_frame_cannot_raise_a_zone():
    zoned, frames = Zoned.of(trajectory([0.1, 0.2], [0.0, 1]), LEFT), np.array([9.0, 9, 9, 9])
    assert (frames + zoned.gain(np.array([1.0, 2]), frames, np.arange(5))).round(3).tolist() == [1, 2, 1, 1]


def test_a_brief_loss_does_not_end_a_visit():
    zoned = Zoned.of(trajectory([0.1] * 3, [0.0, 0.5, 1]), LEFT)
    zoned.times[:] = 1.5, 4.5, 8.1
    assert "".join(map(str, 1 * zoned.occupied(np.arange(10)))) == "111110001"


def test_a_change_of_light_is_not_in_every_corner():
    assert in_zones([(0, 0, 1, 0.9), (0, 0, 0.2, 0.3)], [(0, 0, 0.2, 0.2)]).tolist() == [False, True]
