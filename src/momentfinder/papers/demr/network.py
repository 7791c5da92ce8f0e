"""DEMR's network (Figure 2b): two projections, the fusion, and four heads."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from momentfinder.papers.demr.batches import NetworkInputs
from momentfinder.papers.demr.config import Trained
from momentfinder.papers.evidential.head import Belief, EvidentialHead
from momentfinder.papers.fusion.blocks import Fusion
from momentfinder.papers.fusion.moment_head import MomentHead
from momentfinder.papers.fusion.saliency import SaliencyHead

CHANGE_CLIPS = 2.0  # the reach of `changes`
HINTS = 8  # the last features of a guided model's clips
DRIFT_CLIPS = 3.0  # how long the training noise stays alike


class Fused(NamedTuple):
    video: Tensor  # [B, L, W]
    text: Tensor  # [B, T, W]
    clips: Tensor  # [B, L, W], unit vectors from before the fusion
    query: Tensor  # [B, W], likewise
    saliency: Tensor  # [B, L]


class Located(NamedTuple):
    logits: Tensor  # [B, L], of being in the moment
    belief: Belief  # [B, L, 2]; its γ is each clip's span


class Network(nn.Module):
    def __init__(self, config: Trained) -> None:
        super().__init__()
        self.config, width, fitted = config, config.fusion.width, config.fitted
        features = min(config.video.components or sum(fitted.streams), sum(fitted.streams))
        features = features * (1 + config.video.changes) + 2 * config.fusion.positions + HINTS * config.guided
        linear = config.projection.linear
        self.video = _projection(features, width, config.projection.video_dropout, linear)
        self.text = _projection(fitted.text_width, width, config.projection.text_dropout, linear)
        self.saliency = SaliencyHead(width)
        self.match = nn.Linear(width + 1, width) if config.match else None
        self.fusion = Fusion(config.fusion)
        self.reconstruction = nn.Linear(width, len(fitted.vocabulary) + 1)  # the last is any other word
        self.moments = MomentHead(width, config.dilations)
        self.evidence = EvidentialHead(width + 2 * config.disagreement)

    def fuse(self, inputs: NetworkInputs) -> Fused:
        video, text = self.video(self._clip_features(inputs)), self.text(_standardised(inputs.text))
        clips, query = self.saliency(video, text, inputs.words)
        product = clips * query[:, None]
        saliency = product.sum(-1)
        if self.match is not None:
            video = self.match(torch.cat([product, saliency[..., None]], dim=-1) * product.shape[-1])
        video, text = self.fusion(video, inputs.clips, text, inputs.words)
        return Fused(video, text, clips, query, saliency)

    def locate(self, inputs: NetworkInputs, fused: Fused) -> Located:
        logits, spans = self.moments(fused.video, inputs.clips, (inputs.starts + inputs.ends) / 2)
        if self.match is not None:
            logits = logits + fused.saliency * fused.query.shape[-1] ** 0.5
        states = fused.video
        if self.config.disagreement:
            states = torch.cat([states, _disagreement(logits.detach(), spans.detach(), inputs.clips)], dim=-1)
        return Located(logits, self.evidence(states, spans))

    def _clip_features(self, inputs: NetworkInputs) -> Tensor:
        settings, mask = self.config.video, inputs.clips
        video, hints = inputs.video.tensor_split([inputs.video.shape[-1] - HINTS * self.config.guided], -1)
        if settings.centre:
            video = video - video.sum(1, keepdim=True) / mask.sum(1)[:, None, None]
        if settings.noise and self.training:
            video = video + settings.noise * _drift(video)
        parts = [video, hints, _changes(video, mask)] if settings.changes else [video, hints]
        if self.config.fusion.positions:
            parts.append(torch.stack([inputs.starts, inputs.ends], dim=-1))
        return torch.cat(parts, dim=-1)


def _projection(features: int, width: int, dropout: float, linear: bool) -> nn.Module:
    if linear:
        return nn.Sequential(nn.Dropout(dropout), nn.Linear(features, width))
    first, second = (
        (nn.LayerNorm(size), nn.Dropout(dropout), nn.Linear(size, width)) for size in (features, width)
    )
    return nn.Sequential(*first, nn.ReLU(), *second)


def _standardised(states: Tensor) -> Tensor:
    """Each token scaled to a mean square of 1, whichever encoder or file it comes from."""
    return F.rms_norm(states, states.shape[-1:])


def _changes(video: Tensor, mask: Tensor) -> Tensor:
    """What follows each clip minus what precedes it: this tells a door that opens from one that shuts."""
    places = torch.arange(mask.shape[1], device=mask.device)
    ahead = (places - places[:, None]) / CHANGE_CLIPS  # [L, L]
    weights = torch.exp(-ahead.square() / 4) * mask[:, None] + 1e-12 * (ahead == 0)
    weights = weights / weights.sum(-1, keepdim=True)
    return 2 * (weights * (ahead - (weights * ahead).sum(-1, keepdim=True))) @ video


def _drift(video: Tensor) -> Tensor:
    """Noise of unit variance that changes slowly, because white noise would average out over a moment."""
    samples, clips, width = video.shape
    places = torch.arange(clips, device=video.device) / DRIFT_CLIPS + torch.rand((), device=video.device)
    knots = torch.arange(-1, clips / DRIFT_CLIPS + 3, device=video.device)
    blend = F.normalize(torch.exp(-(places[:, None] - knots).square()), dim=1)
    return blend @ torch.randn(samples, len(knots), width, device=video.device)


def _disagreement(logits: Tensor, spans: Tensor, mask: Tensor) -> Tensor:
    """How far, on a log scale, each clip's start and end lie from those of the clips that score well."""
    chances = logits.masked_fill(~mask, -torch.inf).softmax(1)
    distances = ((spans[:, :, None] - spans[:, None]).abs() * chances[:, None, :, None]).sum(2)
    return 8 * torch.log(0.1 + 5 * distances)
