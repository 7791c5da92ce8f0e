"""The adapted decoder: from a batch of prompts to hidden states, logits and the adapters' traces."""

from typing import Any, NamedTuple

import torch
from peft.tuners.tuners_utils import BaseTunerLayer
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from momentfinder.papers.evident.adapter import EntityBottleneck, Trace
from momentfinder.papers.evident.backbones import Backbone
from momentfinder.papers.evident.batch import PromptBatch
from momentfinder.papers.evident.config import EvidentConfig
from momentfinder.papers.evident.injection import AdaptedLayer, Prefill, inject
from momentfinder.papers.evident.packing import Packing

BEFORE_DECODER = -1  # the layer number of the slots placed after the vision encoder


class DecoderOutput(NamedTuple):
    hidden: Tensor  # [B, L, D], after the final norm
    traces: dict[int, Trace]  # by layer


class Evident(nn.Module):
    """Takes over `backbone`'s decoder, and changes it in place."""

    def __init__(self, backbone: Backbone, config: EvidentConfig) -> None:
        super().__init__()
        self.backbone, self.config, self.tuned = backbone, config, True
        self.decoder = backbone.model.get_decoder()
        self.lm_head = backbone.model.get_output_embeddings()
        if config.checkpointing:
            self.decoder.activation_checkpointing_enable(
                activation_checkpointing_kwargs={"use_reentrant": False}
            )
            self.decoder.disable_input_require_grads()  # only the reentrant kind needs that
        inject(self.decoder, config)
        self.vision_slots: EntityBottleneck | None = None
        if config.adapter.design == "after_vision":
            self.vision_slots = EntityBottleneck(backbone.width, config.adapter, None).to(backbone.device)
        self.eval()

    def forward(self, batch: PromptBatch, vision: Tensor, cache: Any = None) -> DecoderOutput:
        """Read whole prompts, whose frames' tokens are [B, T, V, N, D].

        The gate makes frames depend on the later query, so no part of `cache` can serve another query.
        """
        prefill = Prefill(batch.layout)
        with self.mixed_precision():
            embedded = batch.layout.with_frames(self.decoder.embed_tokens(batch.ids), vision[:, :, 0])
            if self.vision_slots and self.tuned:
                rebuilt, prefill.traces[BEFORE_DECODER] = self.vision_slots(embedded, batch.layout)
                embedded = batch.layout.with_frames(embedded, batch.layout.frames_of(rebuilt))
            extras = self.backbone.decoder_inputs(batch.ids, vision)
            hidden = self._decode(embedded, batch.real, batch.positions, cache, prefill=prefill, **extras)
        return DecoderOutput(hidden, prefill.traces)

    def read_packed(self, batch: PromptBatch, vision: Tensor, packing: Packing) -> Tensor:
        """The hidden states of queries that share their frames. Only LoRA takes part."""
        with self.mixed_precision():
            embedded = batch.layout.with_frames(self.decoder.embed_tokens(batch.ids), vision[:, :, 0])
            extras = self.backbone.decoder_inputs(batch.ids, vision)
            return self._decode(embedded, packing.mask, batch.positions, None, packing=packing, **extras)

    def step(self, ids: Tensor, real: Tensor, positions: Tensor, cache: Any) -> Tensor:
        """The hidden states of new tokens after those in `cache`. `real` covers both."""
        with self.mixed_precision():
            return self._decode(self.decoder.embed_tokens(ids), real, positions, cache)

    def logits(self, hidden: Tensor) -> Tensor:
        logits: Tensor = self.lm_head(hidden)
        return logits.float()

    def answer_loss(self, batch: PromptBatch, hidden: Tensor) -> Tensor:
        """L_CE of Section 4.5, with logits only where an answer token comes next.

        Each sample weighs the same, so the loss does not depend on how a batch is split among processes.
        """
        wanted = batch.answer[:, 1:]
        logits = self.logits(hidden[:, :-1][wanted])
        losses = cross_entropy(logits, batch.ids[:, 1:][wanted], reduction="none")
        weights = (wanted / wanted.sum(dim=1, keepdim=True))[wanted]
        return (losses * weights).sum() / len(hidden)

    def enable_adapters(self, enabled: bool) -> None:
        """Switch the adapters and LoRA on or off. With them off, this is the untuned backbone."""
        self.tuned = enabled
        for module in self.decoder.modules():
            if isinstance(module, BaseTunerLayer):
                module.enable_adapters(enabled)
            elif isinstance(module, AdaptedLayer):
                module.enabled = enabled

    def mixed_precision(self) -> torch.autocast:
        low = self.backbone.dtype == torch.bfloat16
        return torch.autocast(self.backbone.device.type, torch.bfloat16, enabled=low)

    def _decode(self, embedded: Tensor, real: Tensor, positions: Tensor, cache: Any, **extras: Any) -> Tensor:
        output = self.decoder(
            inputs_embeds=embedded,
            attention_mask=real,
            position_ids=positions,
            cache=cache,
            use_cache=cache is not None,
            **extras,
        )
        hidden: Tensor = output.last_hidden_state
        return hidden
