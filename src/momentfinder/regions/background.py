"""A running background for each view of a camera, and the boxes of what differs from it.

The background follows slow changes of light, but not under what was found, so someone who stays is still
found. A picture that is unlike every background starts a new view, as when a recorder switches cameras or a
lamp goes on. A moving camera never stays in one view, so nothing is found in its footage.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from momentfinder.base.cache import Arrays
from momentfinder.base.moments import Floats
from momentfinder.regions.blobs import Mask, box_of, grown, is_overlay, patches
from momentfinder.video.reader import Pixels

CHANGE = 24  # of 255: the least difference that counts
SAME_VIEW = 12  # the median difference between two pictures of one view
MOST_VIEWS = 6  # that are remembered
FOLLOWING = 0.3  # the share by which the background moves towards each picture
LONGEST_STAY = 600  # seconds without moving, after which a thing is part of the scene
IDLE_STEP = 4  # seconds between updates of the background while nothing moves
MOST_REGIONS = 3
LARGEST = 0.6  # of the picture. A crop of more shows nothing that the whole frame does not
MOST_SHAKE = 0.06  # of the picture's side


@dataclass
class View:
    picture: Floats
    stays: Floats  # for each pixel under a region: 1, plus the seconds since that last moved


class Background:
    def __init__(self, views: Sequence[View] = ()) -> None:
        self._views = list(views)  # the latest last

    @classmethod
    def restored(cls, state: Arrays) -> Self:
        pairs = zip(state["backgrounds"], state["stays"], strict=True)
        return cls([View(picture.astype(np.float32), stays.astype(np.float32)) for picture, stays in pairs])

    def state(self) -> Arrays:
        return {
            "backgrounds": np.array([view.picture.round() for view in self._views], np.uint8),
            "stays": np.array([view.stays for view in self._views], np.uint16),
        }

    def boxes(self, pictures: Sequence[Pixels], shortest_view: int = 3) -> list[list[Floats]]:
        """For each picture, one a second: the boxes of what stands out, largest first.

        A view gets a background only if it lasts for so many of the pictures.
        """
        found: list[list[Floats]] = []
        for number, picture in enumerate(pictures):
            view = self._view_of(picture, pictures[number:], shortest_view)
            neighbour = pictures[number - 1 if number else min(1, len(pictures) - 1)]
            moved = _strongest(np.maximum(picture, neighbour) - np.minimum(picture, neighbour)) > CHANGE
            if view and (moved.any() or view.stays.any() or number % IDLE_STEP == 0):
                found.append(_differences(view, picture.astype(np.float32), moved))
            else:
                found.append([])
        return found

    def _view_of(self, picture: Pixels, coming: Sequence[Pixels], shortest: int) -> View | None:
        distances = [_distance(picture, view.picture) for view in self._views]
        if min(distances, default=np.inf) <= SAME_VIEW:
            self._views.append(self._views.pop(int(np.argmin(distances))))
            return self._views[-1]
        if len(coming) < shortest:
            return None
        alike = [other for other in coming if _distance(picture, other) <= SAME_VIEW]
        if len(alike) < shortest:
            return None
        usual = np.median(alike[:: len(alike) // 12 + 1], axis=0).astype(np.float32)
        self._views = [*self._views[1 - MOST_VIEWS :], View(usual, np.zeros(usual.shape[:2], np.float32))]
        return self._views[-1]


def _differences(view: View, picture: Floats, moved: Mask) -> list[Floats]:
    """It also moves the view's background on."""
    if any(shift := _shake(view.picture, picture)):
        view.picture, view.stays = _shifted(view.picture, shift, picture), _shifted(view.stays, shift, 0)
    usual = np.minimum(view.picture * _gain(view.picture, picture), 255)
    strongest = _strongest(np.abs(picture - usual))
    stays, gone, boxes = np.zeros_like(view.stays), np.zeros(strongest.shape, bool), []
    if (strongest > CHANGE).any():
        # An edge in the background flickers with the slightest shake.
        edges_then, edges_now = _edges(usual), _edges(picture)
        for patch in patches(strongest > CHANGE + 0.5 * np.minimum(edges_then, edges_now)):
            left, top, right, bottom = box = box_of(patch)
            if (right - left) * (bottom - top) > LARGEST or is_overlay(box):
                continue
            moves, stayed = moved[patch].mean() > 0.1, float(np.median(view.stays[patch]))
            if not (moves or 0 < stayed < LONGEST_STAY) or _is_ghost(patch, edges_then, edges_now):
                gone |= patch
                continue
            stays[patch] = 1 if moves else stayed + 1
            boxes.append(box)
            if len(boxes) == MOST_REGIONS:
                break
    share = np.where(grown(gone, 2), 1, np.where(grown(stays > 0, 2), 0, FOLLOWING)).astype(np.float32)
    view.picture, view.stays = usual + share[..., None] * (picture - usual), stays
    return boxes


def _is_ghost(patch: Mask, edges_then: Floats, edges_now: Floats) -> bool:
    """Whether its outline is in the background and not in the picture: something has left from there."""
    outline = grown(patch) & grown(~patch, 3)
    return bool(edges_now[outline].sum() < 0.7 * edges_then[outline].sum())


def _shake(then: Floats, now: Floats) -> tuple[int, int]:
    """By how many rows and columns the picture has moved, by phase correlation."""
    if _distance(then, now) < 2:
        return 0, 0
    before, after = (np.fft.rfft2(picture[..., 1]) for picture in (then, now))
    product = after * before.conj()
    peaks = np.fft.irfft2(product / (np.abs(product) + 1e-6), then.shape[:2])
    side = len(peaks)
    rows, columns = ((int(n) + side // 2) % side - side // 2 for n in divmod(peaks.argmax(), side))
    if max(abs(rows), abs(columns)) > MOST_SHAKE * side:
        return 0, 0
    closer = _distance(_shifted(then, (rows, columns), now), now) < _distance(then, now)
    return (rows, columns) if closer else (0, 0)


def _shifted(values: Floats, shift: tuple[int, int], fill: Floats | float) -> Floats:
    moved, side = np.broadcast_to(fill, values.shape).astype(np.float32), len(values)
    target, source = (tuple(slice(max(n * way, 0), side + min(n * way, 0)) for n in shift) for way in (1, -1))
    moved[target] = values[source]
    return moved


def _edges(picture: Floats) -> Floats:
    green = picture[..., 1]
    down, across = np.gradient(green)
    return np.asarray(2 * (np.abs(down) + np.abs(across)))


def _distance(one: Floats | Pixels, other: Floats | Pixels) -> float:
    """Apart from a change of exposure."""
    return float(_median(np.abs(_few(other) * _gain(other, one) - _few(one)).ravel()))


def _gain(then: Floats | Pixels, now: Floats | Pixels) -> Floats:
    """For each colour."""
    ratios = (_few(now) + np.float32(1)) / (_few(then) + np.float32(1))
    return _median(ratios.reshape(-1, 3).T).clip(0.4, 2.5)


def _median(values: Floats) -> Floats:
    """Along the last axis. On so few values, `np.median` takes several times as long."""
    ranked, count = np.sort(values), values.shape[-1]
    return np.asarray((ranked[..., (count - 1) // 2] + ranked[..., count // 2]) / 2)


def _strongest(differences: Floats | Pixels) -> Floats | Pixels:
    return np.maximum(np.maximum(differences[..., 0], differences[..., 1]), differences[..., 2])


def _few(picture: Floats | Pixels) -> Floats | Pixels:
    step = max(len(picture) // 28, 1)
    return picture[step // 2 :: step, step // 2 :: step]
