"""Made-up videos for the warm-up, each joined from randomly chosen labelled spans."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from momentfinder.base.moments import Query, Span
from momentfinder.base.progress import progress
from momentfinder.papers.evident.grounder import EvidentGrounder
from momentfinder.papers.evident.training_batch import window_of
from momentfinder.papers.evident.visual import VisualInput, VisualProcessor
from momentfinder.papers.trainable import Sample

LENGTH_ODDS = (0.25, 0.5, 0.25)  # of a clip's getting one, two or three frames
SAME_VIDEO_ODDS = 0.5  # of clips' coming from the first one's video, which makes them hard to tell apart
CANDIDATES = 64


class Frame(NamedTuple):
    time: float  # in its video
    read: tuple[Span, int]  # the window, and its number of frames, with which this one is cached
    place: int  # among those


@dataclass(eq=False)
class Clip:
    """A labelled span, with all the queries that describe it."""

    video: Path
    span: Span
    frames: list[Frame]
    seen: VisualInput  # the window around it, without pictures or tokens
    queries: list[Query] = field(default_factory=list)

    def clashes(self, other: "Clip") -> bool:
        """Whether a query of one may be true of the other."""
        overlap = self.video == other.video and self.span[0] < other.span[1] and other.span[0] < self.span[1]
        return overlap or not {q.text for q in self.queries}.isdisjoint(q.text for q in other.queries)

    def tokens(self, frames: Sequence[Frame], processor: VisualProcessor) -> Tensor:
        encoded = {
            (window, count): processor.complete(processor.read(self.video, window, frames=count), True)[0]
            for window, count in {frame.read for frame in frames}
        }
        return torch.stack([encoded[frame.read][frame.place] for frame in frames])


Montage = list[tuple[Clip, list[Frame]]]


def labelled_clips(samples: Sequence[Sample], grounder: EvidentGrounder) -> list[Clip]:
    """The labelled spans that contain an encoded frame: one of the model's, or one halfway between two."""
    by_window: dict[tuple[Path, Span], list[Sample]] = {}
    for sample in samples:
        by_window.setdefault(window_of(sample, grounder), []).append(sample)
    clips: dict[tuple[Path, Span], Clip] = {}
    with progress("Encoding the labelled spans", len(by_window)) as advance:
        for (video, window), own in by_window.items():
            seen, frames = _encoded_frames(video, window, grounder.processor)
            for sample in own:
                for span in sample.windows:
                    if inside := [frame for frame in frames if _well_inside(frame.time, span)]:
                        clip = clips.setdefault((video, span), Clip(video, span, inside, seen))
                        clip.queries.append(sample.query)
            advance(1)
    return list(clips.values())


def draw_montage(clips: Sequence[Clip], length: int, chance: np.random.Generator) -> Montage:
    """`length` frames, or fewer if the clips run out. No single clip supplies all of them."""
    candidates = [clips[index] for index in chance.permutation(len(clips))[:CANDIDATES]]
    if chance.random() < SAME_VIDEO_ODDS:
        siblings = [clip for clip in clips if clip.video == candidates[0].video]
        candidates = [siblings[index] for index in chance.permutation(len(siblings))] + candidates
    montage: Montage = []
    for clip in candidates:
        room = min(length - sum(len(frames) for _, frames in montage), length - 1, len(clip.frames))
        if room and not any(clip.clashes(other) for other, _ in montage):
            count = min(1 + chance.choice(len(LENGTH_ODDS), p=LENGTH_ODDS), room)
            places = np.sort(chance.choice(len(clip.frames), count, replace=False))
            montage.append((clip, [clip.frames[place] for place in places]))
    return [montage[index] for index in chance.permutation(len(montage))]


def _encoded_frames(video: Path, window: Span, processor: VisualProcessor) -> tuple[VisualInput, list[Frame]]:
    seen = processor.read(video, window)
    times = [seen.start + time for time in seen.times]
    halfway = ((times[0] + times[1]) / 2, (times[-2] + times[-1]) / 2)
    between = (times[0], times[-1]) if processor.config.sampling == "centres" else halfway
    reads = {window: seen}
    if between[0] < between[1]:
        reads[between] = processor.read(video, between, frames=len(times) - 1)
    frames = []
    for span, visual in reads.items():
        if processor.config.cache != "off":
            processor.complete(visual, training=True)
        frames += [Frame(visual.start + t, (span, len(visual.times)), n) for n, t in enumerate(visual.times)]
    return seen._replace(pictures=None, vision=None), sorted(frames)


def _well_inside(time: float, span: Span) -> bool:
    """Labels are rounded, so a frame at the very end may already show what follows."""
    return span[0] <= time < span[1] - 0.02 * (span[1] - span[0])
