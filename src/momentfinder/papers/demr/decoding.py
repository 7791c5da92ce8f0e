"""From one proposed span for each clip to a ranked list of moments."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from momentfinder.base.moments import Floats, Span, iou, suppress_overlaps
from momentfinder.features import Features
from momentfinder.papers.demr.config import DecodingSettings

VOTERS = 128
STRETCHES = np.array([(-early, late) for early in (0, 0.15, 0.3) for late in (0, 0.15, 0.3)])  # of the length


class ClipPredictions(NamedTuple):
    """For each clip of a video. Times and standard deviations are in seconds, for start and end."""

    logits: Floats
    saliency: Floats
    evidence: Floats
    spans: Floats
    aleatoric: Floats
    epistemic: Floats
    spreads: Floats


class Choice(NamedTuple):
    clip: int
    span: Span
    score: float


def ranked(proposals: ClipPredictions, settings: DecodingSettings, clips: Features, top: int) -> list[Choice]:
    """The spans that survive non-maximum suppression, best first, each with its clip's index."""
    owners, spans, merits = np.arange(len(proposals.spans)), proposals.spans, proposals.logits
    if by_vote := settings.rank_by == "consensus":
        owners, spans, merits = _consensus(proposals, clips.duration)
    if settings.round_to_clips:
        spans = rounded(spans, clips.edges)
    scores = merits.clip(0, 1) if by_vote else expit(merits)
    kept = suppress_overlaps(spans, merits, settings.nms_iou, top)
    return [Choice(int(owners[i]), (float(spans[i, 0]), float(spans[i, 1])), float(scores[i])) for i in kept]


def rounded(spans: Floats, edges: Floats) -> Floats:
    """Each time moved to the nearest edge. A span that would become empty takes the clip at its middle."""
    centres = (edges[:-1] + edges[1:]) / 2
    nearest = centres.searchsorted(spans)
    middle = edges[1:-1].searchsorted(spans.mean(1, keepdims=True))
    return edges[np.where(np.diff(nearest) > 0, nearest, middle + np.arange(2))]


def _consensus(proposals: ClipPredictions, duration: float) -> tuple[NDArray[np.intp], Floats, Floats]:
    """Rank by vote. Assume that the true moment is one of the spans, weighted by foreground score.

    Each span is widened to maximise its probability of an IoU above 0.5, and is ranked by that probability.
    """
    clips = np.argsort(-proposals.logits, kind="stable")[:VOTERS]
    spans, chances = proposals.spans[clips], softmax(proposals.logits[clips])
    stretched = (spans[:, None] + STRETCHES * np.diff(spans)[:, None]).clip(0, duration)  # [clip, stretch, 2]
    merits = expit(10 * (iou(stretched[:, :, None], spans) - 0.5)) @ chances
    rows, best = np.arange(len(clips)), merits.argmax(1)
    return clips, stretched[rows, best], merits[rows, best]
