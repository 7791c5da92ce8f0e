"""DEMR's fusion, moment and evidential heads on the backbone's states (DEMR's Table 2).

Times are shares of the window's duration. Q is the number of query tokens.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from momentfinder.base.candidate import Candidate
from momentfinder.base.moments import Floats, Span, iou
from momentfinder.papers.evident.batch import PromptBatch
from momentfinder.papers.evident.config import HeadConfig
from momentfinder.papers.evidential.head import Belief, EvidentialHead
from momentfinder.papers.evidential.losses import evidential_losses
from momentfinder.papers.fusion.blocks import Fusion
from momentfinder.papers.fusion.moment_head import (
    MomentHead,
    foreground_loss,
    generalised_iou_loss,
    shares,
    smooth_l1,
)

L1_WEIGHT, IOU_WEIGHT, FOREGROUND_WEIGHT = 10, 4, 4  # DEMR's


class HeadInput(NamedTuple):
    """The head's input for one sample. These tokens precede the answer, so they cannot leak it."""

    frames: Tensor  # [T, D], the mean of each frame's tokens
    words: Tensor  # [Q, D]


class FramePredictions(NamedTuple):
    foreground: Tensor  # [B, T] logits
    belief: Belief  # [B, T, 2], of the start and end that each frame proposes


def head_inputs(batch: PromptBatch, hidden: Tensor) -> list[HeadInput]:
    frames = batch.layout.frames_of(hidden).float().mean(dim=2)
    return [HeadInput(frames[row], hidden[row, words].float()) for row, words in enumerate(batch.query)]


class UncertaintyHead(nn.Module):
    def __init__(self, backbone_width: int, config: HeadConfig) -> None:
        super().__init__()
        width, dropout, self.config = config.fusion.width, config.input_dropout, config
        self.frames, self.words = (
            nn.Sequential(nn.LayerNorm(backbone_width), nn.Dropout(dropout), nn.Linear(backbone_width, width))
            for _ in range(2)
        )
        self.fusion = Fusion(config.fusion)
        self.fusion.read_only("video")
        self.moments, self.evidence = MomentHead(width), EvidentialHead(width)
        self.evidence.requires_grad_(config.evidential.objective != "none")

    def forward(self, states: list[HeadInput], centres: Tensor) -> FramePredictions:
        """`centres`, [B, T], are the frames' times."""
        frames = torch.stack([sample.frames for sample in states])
        words = pad_sequence([sample.words for sample in states], batch_first=True)
        real_words = pad_sequence([words.new_ones(len(s.words)).bool() for s in states], batch_first=True)
        real_frames = torch.ones_like(centres, dtype=torch.bool)
        with torch.autocast(frames.device.type, enabled=False):
            changes = frames - frames.mean(dim=1, keepdim=True)  # what all frames share cannot tell when
            fused, _ = self.fusion(self.frames(changes), real_frames, self.words(words), real_words)
            foreground, spans = self.moments(fused, real_frames, centres)
            return FramePredictions(foreground, self.evidence(fused, spans))

    def losses(self, predictions: FramePredictions, foreground: Tensor, targets: Tensor) -> dict[str, Tensor]:
        """DEMR's weighted terms, given which frames [B, T] are in a moment, and the nearest [B, T, 2].

        The model can write a window anywhere, so background frames too learn how far off they are.
        """
        belief, everywhere = predictions.belief, torch.ones_like(foreground)
        spans, truth, weights = belief.gamma[foreground], targets[foreground], shares(foreground)
        belief = belief._replace(gamma=belief.gamma.where(foreground[..., None], belief.gamma.detach()))
        return {
            "smooth_l1": L1_WEIGHT * (smooth_l1(spans, truth) * weights).sum(),
            "iou": IOU_WEIGHT * (generalised_iou_loss(spans, truth) * weights).sum(),
            "foreground": FOREGROUND_WEIGHT * foreground_loss(predictions.foreground, foreground).mean(),
            **evidential_losses(
                belief.select(everywhere), targets[everywhere], shares(everywhere), self.config.evidential
            ),
        }


def backing(window: Span, predictions: FramePredictions) -> Floats:
    """Each frame's support for a window: its foreground probability times its own span's IoU with it."""
    proposed = predictions.belief.gamma[0].clamp(0, 1).cpu().numpy()
    return np.asarray(
        predictions.foreground[0].sigmoid().cpu().numpy() * np.maximum(iou(proposed, window), 1e-3)
    )


def in_seconds(belief: Belief, duration: float) -> list[tuple[float, float]]:
    """The aleatoric and epistemic standard deviations, and the spreads, of one window's boundaries."""
    deviations = (belief.aleatoric.sqrt(), belief.epistemic.sqrt(), belief.spread)
    return [(start, end) for start, end in (torch.stack(deviations) * duration).tolist()]


def judge_by_frame(window: Span, duration: float, predictions: FramePredictions) -> Candidate:
    """For a head without an `ErrorFit`: the score and uncertainty of the frame that backs a window most.

    Each boundary's spread combines the head's uncertainty with its distance from the written window.
    """
    belief = Belief(*(parameter[0].cpu() for parameter in predictions.belief))
    proposed = belief.gamma.clamp(0, 1).numpy() * duration
    support = backing((window[0] / duration, window[1] / duration), predictions)
    frame = int(support.argmax())
    aleatoric, epistemic, doubt = in_seconds(belief.select(torch.tensor(frame)), duration)
    spreads = tuple(np.hypot(doubt, proposed[frame] - window).tolist())
    return Candidate(
        *window, float(support[frame]), aleatoric=aleatoric, epistemic=epistemic, spreads=spreads
    )
