"""Reflective Flipped Fusion, and the plain joint attention that it is compared with."""

import math
from typing import Literal, NamedTuple, Self

import torch
from pydantic import Field, PositiveInt, model_validator
from torch import Tensor, nn
from torch.nn import functional as F

from momentfinder.base.settings import Settings

Side = Literal["video", "text"]


class FusionSettings(Settings):
    block: Literal["rff", "joint"] = "rff"  # "joint" is Table 3's baseline
    blocks: PositiveInt = 4
    width: PositiveInt = 512
    heads: PositiveInt = 8
    feed_forward: PositiveInt = 512
    dropout: float = Field(default=0.1, ge=0, lt=1)
    positions: bool = True  # whether a clip is told where in the video it lies

    @model_validator(mode="after")
    def _divisible(self) -> Self:
        if self.width % self.heads or self.width % 2:
            raise ValueError(f"width {self.width} must be even and a multiple of heads, {self.heads}")
        return self


class Tokens(NamedTuple):
    states: Tensor  # [B, L or T, W]
    mask: Tensor  # [B, L or T]
    positions: Tensor | float = 0.0  # added to queries and keys, never to values


class Attention(nn.Module):
    """Eqs. 8 and 9 with several heads, a residual and a norm: `readers` are updated from `source`."""

    def __init__(self, settings: FusionSettings) -> None:
        super().__init__()
        width, self.heads = settings.width, settings.heads
        self.query, self.key, self.value, self.out = (nn.Linear(width, width) for _ in range(4))
        self.dropout, self.norm = nn.Dropout(settings.dropout), nn.LayerNorm(width)

    def forward(self, readers: Tokens, source: Tokens) -> Tokens:
        read = F.scaled_dot_product_attention(
            self._split(self.query(readers.states + readers.positions)),
            self._split(self.key(source.states + source.positions)),
            self._split(self.value(source.states)),
            source.mask[:, None, None, :],
        )
        update = self.dropout(self.out(read.transpose(1, 2).flatten(2)))
        return readers._replace(states=self.norm(readers.states + update))

    def _split(self, states: Tensor) -> Tensor:
        return states.view(*states.shape[:2], self.heads, -1).transpose(1, 2)


class Refinement(nn.Module):
    """Self-attention (Eq. 9), then a feed-forward layer."""

    def __init__(self, settings: FusionSettings) -> None:
        super().__init__()
        width, hidden = settings.width, settings.feed_forward
        self.attention = Attention(settings)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, width), nn.Dropout(settings.dropout)
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, tokens: Tokens) -> Tokens:
        states = self.attention(tokens, tokens).states
        return tokens._replace(states=self.norm(states + self.feed_forward(states)))


class RffBlock(nn.Module):
    """Eq. 7: one cross-attention serves both directions, then each side refines itself."""

    def __init__(self, settings: FusionSettings) -> None:
        super().__init__()
        self.cross = Attention(settings)
        self.video, self.text = Refinement(settings), Refinement(settings)

    def forward(self, video: Tokens, text: Tokens, only: Side | None) -> tuple[Tokens, Tokens]:
        return (
            video if only == "text" else self.video(self.cross(video, text)),
            text if only == "video" else self.text(self.cross(text, video)),
        )


class JointBlock(nn.Module):
    """Self-attention over the joined video and text tokens."""

    def __init__(self, settings: FusionSettings) -> None:
        super().__init__()
        self.both = Refinement(settings)

    def forward(self, video: Tokens, text: Tokens, only: Side | None) -> tuple[Tokens, Tokens]:
        sides = [
            (side.states, side.mask, torch.zeros_like(side.states) + side.positions) for side in (video, text)
        ]
        joined = self.both(Tokens(*(torch.cat(parts, dim=1) for parts in zip(*sides, strict=True)))).states
        clips = video.mask.shape[1]
        return video._replace(states=joined[:, :clips]), text._replace(states=joined[:, clips:])


class Fusion(nn.Module):
    """A stack of blocks, from video [B, L, W] and text [B, T, W] to states of the same shapes."""

    def __init__(self, settings: FusionSettings) -> None:
        super().__init__()
        block = RffBlock if settings.block == "rff" else JointBlock
        self.blocks = nn.ModuleList(block(settings) for _ in range(settings.blocks))
        self.modalities = nn.Parameter(0.02 * torch.randn(2, settings.width))
        self.positions = settings.positions
        self._only: Side | None = None

    def read_only(self, side: Side) -> None:
        """Declare that only one output is used. The other's last branch is then skipped and frozen."""
        self._only = side
        if isinstance(last := self.blocks[-1], RffBlock):
            last.video.requires_grad_(side == "video")
            last.text.requires_grad_(side == "text")

    def forward(self, video: Tensor, clips: Tensor, text: Tensor, words: Tensor) -> tuple[Tensor, Tensor]:
        """`clips` and `words` are the masks."""
        positions = sine_positions(clips, video.shape[-1]).to(video.dtype) if self.positions else 0.0
        sides = Tokens(video + self.modalities[0], clips, positions), Tokens(text + self.modalities[1], words)
        for block in self.blocks:
            sides = block(*sides, self._only if block is self.blocks[-1] else None)
        return sides[0].states, sides[1].states


def sine_positions(mask: Tensor, width: int) -> Tensor:
    """Sines and cosines [B, L, W] of each clip's place (i + 0.5) / L in its own video."""
    places = (mask.cumsum(1) - 0.5) / mask.sum(1, keepdim=True)
    rates = 10_000 ** -(torch.arange(0, width, 2, device=mask.device) / width)
    angles = 2 * math.pi * places[..., None] * rates
    return torch.cat([angles.sin(), angles.cos()], dim=-1)
