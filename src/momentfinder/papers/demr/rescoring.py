"""Learnt corrections to the proposer's odds for its candidate spans. They start at zero."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from momentfinder.papers.fusion.moment_head import generalised_iou_loss

GAIN = 3.0  # these few weights have further to go than the network's, at the same learning rate
TOLERANCE = 0.1  # of IoU: a candidate this far below the best one counts 1/e as much
UNCOVERED = 1e-6  # the expected IoU given to a clip that no candidate holds


class CandidateBatch(NamedTuple):
    """K spans for each sample. An empty span is padding."""

    spans: Tensor  # [B, K, 2]
    log_odds: Tensor  # [B, K], the proposer's
    features: Tensor  # [B, K, F]


class Rescoring(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.zeros(features + 3))

    def forward(self, candidates: CandidateBatch, centres: Tensor, logits: Tensor, spans: Tensor) -> Tensor:
        """Log chances [B, K], given the network's `logits` [B, L] and `spans` [B, L, 2] at `centres` [B, L].

        The network gives each candidate two features: its clips' mean logit, and their spans' IoU with it.
        """
        inside = _holds(candidates.spans, centres)
        shares = inside / inside.sum(-1, keepdim=True).clamp(min=1)
        score = (shares * logits[:, None]).sum(-1)
        agreement = (shares * _iou(candidates.spans[:, :, None], spans[:, None])).sum(-1)
        opinions = torch.stack([candidates.log_odds, score, 10 * agreement], dim=-1)
        correction = GAIN * (torch.cat([opinions, candidates.features], dim=-1) * self.weights).sum(-1)
        return (candidates.log_odds + correction).masked_fill(~inside.any(-1), -1e4).log_softmax(-1)


def rescoring_loss(
    log_chances: Tensor, candidates: CandidateBatch, truth: Tensor, foreground: Tensor
) -> Tensor:
    """The negative log probability of the best-fitting candidates, weighted by the best one's IoU."""
    fits = (_iou(candidates.spans[:, :, None], truth[:, None]) * foreground[:, None]).amax(-1)
    best = fits.amax(-1, keepdim=True)
    return -(best[:, 0] * (log_chances + (fits - best) / TOLERANCE).logsumexp(-1)).mean()


def best_for_each_clip(
    log_chances: Tensor, candidates: CandidateBatch, centres: Tensor, own: Tensor
) -> tuple[Tensor, Tensor]:
    """For each clip, the highest expected IoU [B, L] of a candidate that contains it, and that span.

    A clip outside them all keeps its `own` span.
    """
    spans = candidates.spans
    expected = (_iou(spans[:, :, None], spans[:, None]) * log_chances.exp()[:, None]).sum(-1)
    merits, best = torch.where(_holds(spans, centres), expected[..., None] + UNCOVERED, 0).max(1)
    chosen = spans.gather(1, best[..., None].expand(-1, -1, 2))
    return merits.clamp(UNCOVERED, 1 - UNCOVERED), torch.where(merits[..., None] > 0, chosen, own)


def _holds(spans: Tensor, centres: Tensor) -> Tensor:
    """[B, K, L]. Padding clips lie at 0, which no span holds."""
    return (spans[..., :1] < centres[:, None]) & (centres[:, None] < spans[..., 1:])


def _iou(first: Tensor, second: Tensor) -> Tensor:
    return (1 - generalised_iou_loss(first, second)).clamp(min=0)
