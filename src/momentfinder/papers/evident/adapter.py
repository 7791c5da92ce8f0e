"""The Entity Bottleneck Adapter (Section 4.2). Attribute names are those of the authors' checkpoints."""

from typing import NamedTuple

from torch import Tensor, nn

from momentfinder.papers.evident.config import AdapterConfig, GateConfig
from momentfinder.papers.evident.gate import co_occurrence, entity_scores
from momentfinder.papers.evident.slots import SlotAttention


class Layout(NamedTuple):
    """The positions of the frames, the subject and the object in a batch of prompts."""

    visual: Tensor  # [B, T, N] positions of the image placeholders
    concepts: Tensor  # [B, 2, L] true on the subject's and the object's tokens

    def frames_of(self, tokens: Tensor) -> Tensor:
        """The visual rows of [B, L, width], as [B, T, N, width]."""
        return tokens.gather(1, self._rows(tokens)).view(*self.visual.shape, -1)

    def with_frames(self, tokens: Tensor, frames: Tensor) -> Tensor:
        return tokens.scatter(1, self._rows(tokens), frames.flatten(1, 2).to(tokens.dtype))

    def _rows(self, tokens: Tensor) -> Tensor:
        return self.visual.flatten(1)[..., None].expand(-1, -1, tokens.shape[-1])


class Trace(NamedTuple):
    """One adapter's slot attention and gate scores, for the distillation loss and for analysis."""

    attention: Tensor | None = None  # Â, [B, T, K, N]; None without slots
    entity_scores: Tensor | None = None  # ŝ, [B, 2, T]; None without a gate

    @property
    def gate(self) -> Tensor | None:
        return None if self.entity_scores is None else co_occurrence(self.entity_scores)


class EntityBottleneck(nn.Module):
    def __init__(self, width: int, config: AdapterConfig, gate: GateConfig | None) -> None:
        super().__init__()
        narrow, as_printed = config.bottleneck_dim, config.design == "printed"
        self.gate_features = gate.features if gate else None
        self.scale = config.scale
        self.down_proj = nn.Linear(width, narrow)
        self.norm = nn.Identity() if as_printed else nn.LayerNorm(narrow)
        self.slot_attn: SlotAttention | None = None
        self.token_attn: nn.MultiheadAttention | None = None
        if config.design != "self_attention":
            self.slot_attn = SlotAttention(narrow, config.slots, config.iterations, config.heads, as_printed)
        if config.design == "self_attention" or config.reconstruction == "cross_attention":
            self.token_attn = nn.MultiheadAttention(narrow, config.heads, batch_first=True)
        # Attention ends in a projection of its own.
        self.recon_out_proj = nn.Identity() if as_printed or self.token_attn else nn.Linear(narrow, narrow)
        self.up_proj = nn.Linear(narrow, width)
        if config.design != "after_vision":  # which replaces its input rather than adding to it
            nn.init.zeros_(self.up_proj.weight)
            nn.init.zeros_(self.up_proj.bias)

    def forward(self, hidden: Tensor, layout: Layout | None) -> tuple[Tensor, Trace]:
        """Eq. 4's added term for [B, L, D]. Generated tokens have no layout and take the text path."""
        tokens = self.norm(self.down_proj(hidden).float())
        if layout is None:
            return self.scale * self.up_proj(tokens), Trace()
        frames = layout.frames_of(tokens)
        rebuilt, attention = self.reconstruct(frames)
        trace = Trace(attention, self._entity_scores(hidden, tokens, frames, rebuilt, layout))
        if (gate := trace.gate) is not None:
            rebuilt = rebuilt * gate[..., None, None]
        return self.scale * self.up_proj(layout.with_frames(tokens, rebuilt)), trace

    def reconstruct(self, frames: Tensor) -> tuple[Tensor, Tensor | None]:
        """Every token of [B, T, N, d] as a mix of its frame's slots, and Â. Frames fold into the batch."""
        tokens = frames.flatten(0, 1)
        sources, attention = self.slot_attn(tokens) if self.slot_attn else (tokens, None)
        if self.token_attn:  # over the frame's tokens (Table 2c) or its slots (Table 5b)
            rebuilt, _ = self.token_attn(tokens, sources, sources, need_weights=False)
        else:
            assert attention is not None
            rebuilt = self.recon_out_proj(attention.transpose(1, 2) @ sources)
        by_frame = None if attention is None else attention.unflatten(0, frames.shape[:2])
        return rebuilt.view_as(frames), by_frame

    def _entity_scores(
        self, hidden: Tensor, tokens: Tensor, frames: Tensor, rebuilt: Tensor, layout: Layout
    ) -> Tensor | None:
        """Table 5d: the three kinds of features that the gate can read."""
        match self.gate_features:
            case "before_down":
                return entity_scores(layout.frames_of(hidden), hidden, layout.concepts)
            case "after_down":
                return entity_scores(frames, tokens, layout.concepts)
            case "reconstructed":
                return entity_scores(rebuilt, tokens, layout.concepts)
        return None
