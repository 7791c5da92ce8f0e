"""Sampling T frames from a window of video, and caching their visual tokens and DINOv2 clusters."""

import math
import shutil
from bisect import bisect
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from rich.filesize import decimal
from torch import Tensor

from momentfinder.base import pretrained
from momentfinder.base.cache import (
    content_key,
    entry_path,
    key_of,
    load_entry,
    require_writable_cache,
    save_entry,
)
from momentfinder.base.errors import MomentFinderError, VideoError
from momentfinder.base.files import cache_folder
from momentfinder.base.moments import Span, clock
from momentfinder.base.progress import note
from momentfinder.papers.evident.backbones import Backbone
from momentfinder.papers.evident.config import EvidentConfig, Sampling
from momentfinder.papers.evident.teacher import Teacher
from momentfinder.video.reader import Pixels, Video, changed_while_read

TOKENS, CLUSTERS = "visual-tokens", "cluster-maps"  # folders in the cache
NEAR_FRAMES = 1.5  # on each side of a likely time, whose pictures are kept


class VisualInput(NamedTuple):
    """The frames of one window of a video, with their tokens and clusters if those are known."""

    start: float  # in the video
    duration: float
    times: list[float]  # of the frames, from `start`
    warnings: list[str]
    key: str = ""  # names its frames in the cache
    pictures: Tensor | None = None  # uint8 [T, H, W, 3]; not decoded when the rest is cached
    vision: Tensor | None = None  # [T, V, N, D]
    labels: Tensor | None = None  # [T, N], the teacher's clusters


def sample_frames(
    path: Path, window: Span, count: int, side: int, sampling: Sampling = "ends"
) -> VisualInput:
    """`count` frames spread evenly over the window, squashed to a square."""
    video, (start, end) = Video(path), window
    shown, kept, size = list[Span](), dict[int, Pixels](), (side, side)
    likely = _likely_times(video, window, count, sampling)
    for frame in takewhile(lambda frame: frame.time < end, video.frames(start)):
        reach = NEAR_FRAMES * (frame.end - frame.time)
        if bisect(likely, frame.time - reach) < bisect(likely, frame.end + reach):
            kept[len(shown)] = video.picture(frame, size)
        shown.append((frame.time, frame.end))
    if not shown or shown[-1][1] <= start:
        raise VideoError(f"{path} has no frame from {clock(start)} on.")
    last = shown[-1][1]
    duration = min(last, end) - start
    if sampling == "centres":
        times = [start + (place + 0.5) * duration / count for place in range(count)]
    else:
        times = [shown[index][0] for index in np.linspace(0, len(shown) - 1, count).round().astype(int)]
    numbers = (
        (np.searchsorted([time for time, _ in shown], np.add(times, 1e-6), "right") - 1).clip(0).tolist()
    )
    missed = {number: time for number, time in zip(numbers, times, strict=True) if number not in kept}
    kept.update(zip(missed, video.pictures_at(list(missed.values()), size), strict=True))
    return VisualInput(
        start=start,
        duration=duration,
        times=[max(time - start, 0.0) for time in times],
        warnings=video.warnings(last) if last < end else [],
        pictures=torch.from_numpy(np.stack([kept[number] for number in numbers])),
    )


def _likely_times(video: Video, window: Span, count: int, sampling: Sampling) -> list[float]:
    """The frames' times, estimated from the header. A frame that this misses is decoded a second time."""
    start, end = window[0], min(window[1], video.rough_duration or window[1])
    shares = (np.arange(count) + 0.5) / count if sampling == "centres" else np.linspace(0, 1, count)
    return list(start + shares * (end - start)) if end < math.inf else []


class VisualProcessor:
    """`read` is CPU work that a loader's workers can do. `complete` runs the frozen models on the rest."""

    def __init__(self, backbone: Backbone, config: EvidentConfig) -> None:
        self.backbone, self.config = backbone, config
        self.whole: Span = (0.0, config.first_seconds or math.inf)
        self.teacher: Teacher | None = None
        self._makers = {TOKENS: pretrained.fingerprint(config.backbone)}

    def add_teacher(self) -> None:
        name, slots = self.config.distillation.teacher, self.config.adapter.slots
        self.teacher = Teacher.load(name, self.backbone, slots)
        self._makers[CLUSTERS] = key_of(pretrained.fingerprint(name), slots, self.backbone.grid)

    def read(
        self, path: Path, window: Span | None = None, clusters: bool = False, frames: int | None = None
    ) -> VisualInput:
        """`clusters` asks for the teacher's clusters too."""
        window, use_cache = window or self.whole, self.config.cache != "off"
        key = self._key(path, window, frames) if use_cache else ""
        tokens = load_entry(self._entry(TOKENS, key)) if use_cache else None
        clustered = load_entry(self._entry(CLUSTERS, key)) if use_cache and clusters else None
        if tokens and (clustered or not clusters):
            duration = float(tokens["duration"])
            warnings = Video(path).warnings(window[0] + duration) if tokens["ends_early"] else []
            visual = VisualInput(window[0], duration, tokens["times"].tolist(), warnings)
        else:
            visual = sample_frames(path, window, *self._framing(frames))
            if use_cache and key != self._key(path, window, frames):
                raise changed_while_read(path)
        vision = torch.from_numpy(tokens["bytes"]).view(self.backbone.dtype) if tokens else None
        labels = torch.from_numpy(clustered["labels"]) if clustered else None
        return visual._replace(key=key, vision=vision, labels=labels)

    def complete(
        self, visual: VisualInput, training: bool = False, clusters: bool = False
    ) -> tuple[Tensor, Tensor | None]:
        """The window's visual tokens and clusters, on the device."""
        store = self.config.cache == "always" or (training and self.config.cache == "training")
        vision, labels = visual.vision, visual.labels
        if vision is None:
            assert visual.pictures is not None
            vision = self.backbone.encode(visual.pictures)
            if store:
                facts = {
                    "times": visual.times,
                    "duration": visual.duration,
                    "ends_early": bool(visual.warnings),
                }
                arrays = {name: np.array(value) for name, value in facts.items()}
                arrays["bytes"] = vision.cpu().view(torch.uint8).numpy()  # NumPy has no bf16
                save_entry(self._entry(TOKENS, visual.key), arrays)
        if clusters and labels is None:
            assert visual.pictures is not None
            assert self.teacher
            labels = self.teacher.labels(visual.pictures)
            if store:
                save_entry(self._entry(CLUSTERS, visual.key), {"labels": labels.cpu().numpy()})
        return vision.to(self.backbone.device), None if labels is None else labels.to(self.backbone.device)

    def check_disk_space(self, windows: set[tuple[Path, Span]]) -> None:
        """Say how much disk the cache is about to take, and refuse if there is not that much."""
        require_writable_cache()
        backbone = self.backbone
        missing = sum(not self._entry(TOKENS, self._key(*window)).exists() for window in windows)
        values = self.config.frames * backbone.maps * backbone.grid**2 * backbone.width
        needed, free = missing * values * backbone.dtype.itemsize, shutil.disk_usage(cache_folder()).free
        size = f"Caching the visual tokens takes {decimal(needed)} in {cache_folder()}"
        if needed > free:
            raise MomentFinderError(
                f"{size}, which has {decimal(free)} free. Move MOMENTFINDER_CACHE, or pass --set cache=off."
            )
        if missing:
            note(f"{size}. --set cache=off computes them at every step instead.")

    def _framing(self, frames: int | None) -> tuple[int, int, Sampling]:
        return frames or self.config.frames, self.backbone.frame_size, self.config.sampling

    def _key(self, path: Path, window: Span, frames: int | None = None) -> str:
        return key_of(content_key(path), window, *self._framing(frames))

    def _entry(self, kind: str, key: str) -> Path:
        return entry_path(kind, key_of(key, self._makers[kind], str(self.backbone.dtype)))
