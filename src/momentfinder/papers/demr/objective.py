"""The weighted terms of each stage's loss (Eq. 16)."""

import torch
from torch import Tensor
from torch.nn import functional as F

from momentfinder.papers.demr.batches import IGNORED, Labels
from momentfinder.papers.demr.config import DemrConfig, LossSettings
from momentfinder.papers.demr.network import Fused, Located
from momentfinder.papers.evidential.losses import evidential_losses
from momentfinder.papers.fusion import saliency
from momentfinder.papers.fusion.moment_head import foreground_loss, generalised_iou_loss, shares, smooth_l1

Terms = dict[str, Tensor]


def reconstruction_loss(logits: Tensor, hidden: Tensor) -> Tensor:
    """Eq. 11, from the logits [blanks, vocabulary] of the blanks in `hidden` [B, T]. It is 0 without any."""
    return F.cross_entropy(logits, hidden[hidden != IGNORED], reduction="sum") / len(hidden)


def saliency_terms(fused: Fused, clips: Tensor, labels: Labels, settings: LossSettings) -> Terms:
    positives = fused.clips[torch.arange(len(clips), device=clips.device), labels.positive]
    contenders = saliency.contenders(fused.saliency, labels.positive, labels.ratings, clips)
    terms = {
        "across_videos": saliency.across_videos(positives, fused.query),
        "within_video": saliency.within_video(contenders, labels.positive),
        "same_position": saliency.same_position(contenders, labels.positive),
    }
    return _weighted(terms, settings)


def contrast_terms(fused: Fused, labels: Labels, settings: LossSettings) -> Terms:
    """Clip contrast, over the samples that have any background. The authors use it only in stage 2."""
    rows = torch.where(labels.negative >= 0)[0]
    positives, negatives = (fused.clips[rows, drawn[rows]] for drawn in (labels.positive, labels.negative))
    contrast = saliency.clip_contrast(positives, negatives, settings.contrast_temperature)
    return _weighted({"clip_contrast": contrast}, settings)


def moment_terms(located: Located, clips: Tensor, labels: Labels, settings: LossSettings) -> Terms:
    """Eq. 10 on the foreground, and the losses that rank the clips."""
    inside = labels.foreground
    spans, truth, share = located.belief.gamma[inside], labels.spans[inside], _shares(inside, settings)
    log_chances = located.logits.masked_fill(~clips, -torch.inf).log_softmax(1)
    terms = {
        "smooth_l1": (smooth_l1(spans, truth) * share).sum(),
        "iou": (generalised_iou_loss(spans, truth) * share).sum(),
        "foreground": (
            foreground_loss(located.logits[clips], inside[clips]) * _shares(clips, settings)
        ).sum(),
        "ranking": -(log_chances[inside] * share).sum(),
    }
    return _weighted(terms, settings)


def evidential_terms(located: Located, clips: Tensor, labels: Labels, config: DemrConfig) -> Terms:
    """A background clip learns its span's error, but gets no gradient that would move that span."""
    belief, inside = located.belief, labels.foreground
    belief = belief._replace(gamma=torch.where(inside[..., None], belief.gamma, belief.gamma.detach()))
    cells = inside if config.evidential_clips == "foreground" else clips
    share = _shares(cells, config.losses)
    return evidential_losses(belief.select(cells), labels.spans[cells], share, config.evidential)


def _shares(cells: Tensor, settings: LossSettings) -> Tensor:
    """To average over clips is to treat the whole batch as one sample."""
    return shares(cells if settings.average_over == "queries" else cells.reshape(1, -1))


def _weighted(terms: Terms, settings: LossSettings) -> Terms:
    return {name: getattr(settings, name) * term for name, term in terms.items()}
