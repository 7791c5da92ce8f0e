"""A still camera with small coloured visitors, written as a recorder would."""

from datetime import datetime, timedelta

import numpy as np

from momentfinder.video.writer import write_video
from tests.stand_in import COLOURS

NOON = datetime(2026, 3, 14, 12)


def picture_at(second, visits, view):
    """A visitor walks for four seconds, and then stands quite still."""
    shades = np.random.default_rng(view).integers(100, 156, (12, 12, 1), np.uint8)
    picture = np.tile(shades.repeat(8, 0).repeat(8, 1), 3)
    picture[:8, :8] = 128 + second % 13  # no two files are the same
    picture[:8, 8:16] = 128 + second // 13 % 13
    for colour, start, end in visits:
        if start <= second < end:
            picture[48:72, (left := 12 * min(second - start, 4)) : left + 24] = COLOURS[colour]
    return picture


def record(folder, start, end, visits=(), name="porch_{:%Y%m%d-%H%M%S}.mp4", view=0):
    """The seconds from `start` to `end` after noon."""
    path = folder / name.format(NOON + timedelta(seconds=start), number=start // 15)
    path.unlink(missing_ok=True)
    write_video(path, (picture_at(second, visits, view) for second in range(start, end)), 1)
    return path


def record_all(folder, seconds, visits, **options):
    return [record(folder, start, start + 15, visits, **options) for start in range(0, seconds, 15)]
