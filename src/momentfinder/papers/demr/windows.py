"""Running the network over a video of any length, through overlapping windows."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
import torch

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.moments import Floats
from momentfinder.features import Features
from momentfinder.papers.demr.batches import make_inputs, time_unit
from momentfinder.papers.demr.decoding import ClipPredictions
from momentfinder.papers.demr.network import Network
from momentfinder.papers.demr.text_encoder import Words

CLIPS_AT_ONCE = 4096
SHORTEST_SECONDS = 0.1


class Window(NamedTuple):
    """The network sees clips `first` to `stop`, but only its answers for the slice `kept` are used."""

    first: int
    stop: int
    kept: slice


def cover(clips: int, length: int | None) -> list[Window]:
    """Windows that overlap by at least half. A clip is answered by the one that it is most central in."""
    length = min(clips, length or clips)
    firsts = [*range(0, clips - length, max(length // 2, 1)), clips - length]
    seams = [0, *((one + following + length) // 2 for one, following in pairwise(firsts)), clips]
    return [
        Window(first, first + length, slice(begin - first, end - first))
        for first, (begin, end) in zip(firsts, pairwise(seams), strict=True)
    ]


def propose(
    network: Network, clips: Features, queries: Sequence[Words], length: int | None
) -> list[ClipPredictions]:
    windows = cover(len(clips), length)
    jobs, at_once = list(product(queries, windows)), max(CLIPS_AT_ONCE // windows[0].stop, 1)
    parts = [
        p for first in range(0, len(jobs), at_once) for p in _answer(network, clips, jobs[first:][:at_once])
    ]
    return [
        ClipPredictions(*map(np.concatenate, zip(*parts[first : first + len(windows)], strict=True)))
        for first in range(0, len(parts), len(windows))
    ]


def _answer(
    network: Network, clips: Features, jobs: Sequence[tuple[Words, Window]]
) -> Iterator[ClipPredictions]:
    settings, device = network.config.video, network.evidence.linear.weight.device
    seen = [clips.part(window.first, window.stop) for _, window in jobs]
    inputs = make_inputs(seen, [words for words, _ in jobs], settings).to(device)
    with torch.no_grad():
        fused = network.fuse(inputs)
        logits, belief = network.locate(inputs, fused)
    doubts = belief.aleatoric.sqrt(), belief.epistemic.sqrt(), belief.spread
    outputs = [
        t.cpu().double().numpy() for t in (logits, fused.saliency, belief.evidence, belief.gamma, *doubts)
    ]
    if not all(np.isfinite(output).all() for output in outputs):
        raise MomentFinderError(
            "The model's output is NaN or infinite. Train it again with a lower learning_rate."
        )
    for row, (part, (_, window)) in enumerate(zip(seen, jobs, strict=True)):
        scores, saliency, evidence, *times = (output[row, window.kept] for output in outputs)
        spans, *deviations = (values * time_unit(part, settings) for values in times)
        yield ClipPredictions(
            scores, saliency, evidence, _inside(part.edges[0] + spans, clips.duration), *deviations
        )


def _inside(spans: Floats, duration: float) -> Floats:
    """Clip the spans to the video, and keep them long enough to survive rounding."""
    shortest = min(SHORTEST_SECONDS, duration)
    starts = spans[:, 0].clip(0, duration - shortest)
    return np.column_stack([starts, spans[:, 1].clip(starts + shortest, duration)])
