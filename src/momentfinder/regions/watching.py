"""One reading of a video gives the vectors of its whole frames and of its regions.

Before a steady camera the whole frame changes little. So while something moves, fewer frames are encoded,
and what that saves is spent on crops.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from zlib import crc32

import numpy as np

from momentfinder.base.cache import Arrays, entry_path, key_of, load_entry
from momentfinder.base.moments import Floats
from momentfinder.features import Encoder, Features
from momentfinder.features.extraction import Watcher, features_in, watched
from momentfinder.features.features import unit
from momentfinder.features.sampling import WEAKEST_CUT, SampledFrame
from momentfinder.features.striding import is_one_view
from momentfinder.features.thinning import thin
from momentfinder.regions.background import Background
from momentfinder.regions.cropping import cropped
from momentfinder.regions.trajectories import Linker
from momentfinder.video.reader import Pixels, Video

METHOD = 1  # change it whenever regions would come out differently
BUDGET = 1.2  # encodings, for each that whole frames alone would take
LEAST_BUDGET = 0.5  # crops for each second in which something stands out, however little the frame changes
LONG_SHOT = 14  # seconds of one view among others: a recorder that switches cameras, and no edited film
FRAME_STEP = 4  # seconds between whole frames, while crops are taken
UNCHANGED = 3.0  # the mean difference, of 255, within the box of a thing that has not moved


@dataclass(frozen=True)
class Sighting:
    sample: int
    box: Floats
    trajectory: int
    has_moved: bool  # since the trajectory's last sighting in this piece


def frames_of(
    encoder: Encoder,
    path: Path,
    background: Arrays | None = None,
    beside: Mapping[Path, Watcher] | None = None,
) -> Features:
    """`background` is what `background_after` gave for the file that this one goes on from."""
    video = Video(path)
    return features_in(_watched(encoder, video, True, background, beside), video)


def regions_of(encoder: Encoder, path: Path, background: Arrays | None = None) -> Arrays:
    """Whole frames are not encoded for them, since a library may hold those already."""
    whole = load_entry(_entry(encoder, path, True, background))
    whole = whole or _watched(encoder, Video(path), False, background)
    if not len(whole["times"]):
        return {}
    before = np.repeat(np.cumsum(whole["crop_counts"]) - whole["crop_counts"], whole["row_counts"])
    kept = {name: whole[name] for name in ("times", "boxes", "trajectories")}
    crops = whole["crops"].reshape(whole["crop_counts"].sum(), -1)
    return kept | {"places": whole["places"] + before, "crops": crops}


def background_after(encoder: Encoder, path: Path, background: Arrays | None) -> Arrays:
    """Call it last. What was made from another file's background is of no further use, and is removed."""
    whole = load_entry(entry := _entry(encoder, path, True, background)) or {}
    if background:
        entry.unlink(missing_ok=True)
    state = _state_in(whole)
    return Background.restored(state).state() if state and len(state["backgrounds"]) else {}


def _watched(
    encoder: Encoder,
    video: Video,
    with_frames: bool,
    background: Arrays | None,
    beside: Mapping[Path, Watcher] | None = None,
) -> Arrays:
    entry, size = _entry(encoder, video.path, with_frames, background), (encoder.files.side,) * 2
    return watched(
        video, entry, size, encoder.is_fast, RegionWatcher(encoder, with_frames, background), beside
    )


def _entry(encoder: Encoder, path: Path, with_frames: bool, background: Arrays | None) -> Path:
    digests = [crc32(array.tobytes()) for array in (background or {}).values()]
    kind = "tracks/frames" if with_frames else "tracks/regions"
    return entry_path(kind, key_of(encoder.key(path), METHOD, *digests))


def _state_in(arrays: Arrays) -> Arrays:
    return {name.partition(".")[2]: array for name, array in arrays.items() if name.startswith("state.")}


class RegionWatcher(Watcher):
    wants_full_size = True

    def __init__(self, encoder: Encoder, with_frames: bool, background: Arrays | None = None) -> None:
        self._encoder, self._with_frames = encoder, with_frames
        self._background, self._linker = (
            Background.restored(background) if background else Background(),
            Linker(),
        )

    def resume(self, state: Arrays) -> None:
        own = _state_in(state)
        self._background, self._linker = Background.restored(own), Linker.restored(own)

    def look(self, samples: list[SampledFrame]) -> Callable[[], Arrays]:
        is_steady = is_one_view(samples)
        sightings = self._sightings(samples, is_steady)
        state = {
            f"state.{name}": array
            for name, array in {**self._background.state(), **self._linker.state()}.items()
        }
        self.resume(state)  # with its rounding, so that a run that was stopped goes on alike
        whole, budget = self._plan(samples, sightings, is_steady)
        chosen = _chosen(sightings, budget)
        crops = self._crops(samples, [sightings[row] for row in chosen])
        pictures = [replace(sample, full_size=None) for sample in samples]
        rows = _rows(pictures, sightings, chosen)

        def encode() -> Arrays:
            vectors = self._encoder.pictures(crops) if len(crops) else np.empty(0)
            arrays = {**state, **rows, "crops": vectors.astype(np.float16).ravel()}
            if self._with_frames:
                arrays["vectors"] = self._frames(pictures, whole).astype(np.float16)
            return arrays

        return encode

    def _sightings(self, samples: Sequence[SampledFrame], is_steady: bool) -> list[Sighting]:
        sightings, latest = [], dict[int, Pixels]()
        pictures = [sample.picture for sample in samples]
        for number, boxes in enumerate(self._background.boxes(pictures, 3 if is_steady else LONG_SHOT)):
            picture = samples[number].picture
            for box, trajectory in zip(boxes, self._linker.link(boxes), strict=True):
                left, top, right, bottom = (box * len(picture)).round().astype(int)
                inside = np.s_[top:bottom, left:right]
                before = latest.get(trajectory)
                moved = (
                    before is None or np.abs(picture[inside] - before[inside].astype(int)).mean() > UNCHANGED
                )
                if moved:
                    latest[trajectory] = picture
                sightings.append(Sighting(number, box, trajectory, bool(moved)))
        return sightings

    def _plan(
        self, samples: Sequence[SampledFrame], sightings: Sequence[Sighting], is_steady: bool
    ) -> tuple[list[int] | None, int]:
        """The whole frames to encode, or None for the usual ones, and how many crops."""
        wanted = sum(each.has_moved for each in sightings)
        if not (self._encoder.is_fast and wanted):
            return None, wanted
        usual, busy = thin(samples)[0], {each.sample for each in sightings}
        if not is_steady:
            return None, round(LEAST_BUDGET / 2 * len(busy))
        if len(usual) + wanted <= BUDGET * len(usual):
            return None, wanted
        whole = [0]
        for number in usual[1:]:
            around = [number - 1, number, min(number + 1, len(samples) - 1)]
            is_plain = busy.issuperset(around) and max(samples[n].cut for n in around[1:]) < WEAKEST_CUT
            if not is_plain or number - whole[-1] >= FRAME_STEP or number == usual[-1]:
                whole.append(number)
        return whole, round(max(BUDGET * len(usual) - len(whole), LEAST_BUDGET * len(busy), 1))

    def _frames(self, samples: list[SampledFrame], whole: list[int] | None) -> Floats:
        if whole is None:
            return self._encoder.frames(samples)
        usual, weights = thin(samples)
        between = np.column_stack([np.interp(usual, whole, row) for row in np.eye(len(whole))])
        return unit(weights @ between @ self._encoder.pictures(np.stack([samples[n].picture for n in whole])))

    def _crops(self, samples: Sequence[SampledFrame], sightings: Sequence[Sighting]) -> Pixels:
        crops = np.empty((len(sightings), *samples[0].picture.shape), np.uint8)
        for number in {each.sample for each in sightings}:
            full_size = samples[number].full_size
            assert full_size
            places = [place for place, each in enumerate(sightings) if each.sample == number]
            crops[places] = cropped(full_size(), [sightings[n].box for n in places], self._encoder.files.side)
        return crops


def _chosen(sightings: Sequence[Sighting], budget: int) -> list[int]:
    """The sightings to crop, by trajectory and then in time order.

    Each next one is the furthest from its trajectory's other crops, and larger things count for more.
    """
    if not sightings:
        return []
    times, numbers = np.array([(each.sample, each.trajectory) for each in sightings]).T
    areas = np.array([np.prod(each.box[2:] - each.box[:2]) for each in sightings])
    largest = np.zeros(times.max() + 1)
    np.maximum.at(largest, times, areas)
    weights = np.sqrt(areas / largest[times]) * [each.has_moved for each in sightings]
    gaps = 1.0 + np.minimum(np.bincount(numbers - numbers.min())[numbers - numbers.min()], 8)
    chosen: list[int] = []
    while len(chosen) < budget and (merits := gaps * weights).max() > 0:
        chosen.append(row := int(merits.argmax()))
        gaps = np.where(numbers == numbers[row], np.minimum(gaps, np.abs(times - times[row])), gaps)
    return sorted(chosen, key=lambda row: (numbers[row], times[row]))


def _rows(samples: Sequence[SampledFrame], sightings: Sequence[Sighting], chosen: Sequence[int]) -> Arrays:
    """Those of the trajectories that have a crop."""
    crops: dict[int, list[tuple[int, int]]] = {}
    for place, row in enumerate(chosen):
        crops.setdefault(sightings[row].trajectory, []).append((sightings[row].sample, place))
    kept = [each for each in sightings if each.trajectory in crops]
    starts = [sample.start for sample in samples]
    lengths = np.diff(starts, append=starts[-1] + 0.2)
    return {
        "times": np.array([starts[e.sample] + lengths[e.sample] / 2 for e in kept], float),
        "boxes": np.array([each.box for each in kept], np.float32).reshape(-1, 4),
        "trajectories": np.array([each.trajectory for each in kept], np.int32),
        "places": np.array([np.interp(e.sample, *np.transpose(crops[e.trajectory])) for e in kept], float),
        "crop_counts": np.array([len(chosen)]),
        "row_counts": np.array([len(kept)]),
    }
