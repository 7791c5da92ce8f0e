"""Putting adapters beside a decoder's early layers, and LoRA inside the rest."""

from typing import Any, cast

import peft
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from momentfinder.base.errors import MomentFinderError
from momentfinder.papers.evident.adapter import EntityBottleneck, Layout, Trace
from momentfinder.papers.evident.config import EvidentConfig, LoraConfig

ATTENTION_PROJECTIONS = ("q_proj", "k_proj", "v_proj", "o_proj")
MLP_PROJECTIONS = ("gate_proj", "up_proj", "down_proj")


class Prefill:
    """Travels through the decoder as a keyword argument, so that no layer keeps state between calls.

    It is no dataclass or tuple, which FSDP would copy on the way.
    """

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.traces: dict[int, Trace] = {}


class AdaptedLayer(nn.Module):
    """Layer(X) + Adapter(X). The trace is an output of the checkpointed call, so it keeps its gradient."""

    def __init__(self, number: int, layer: nn.Module, adapter: EntityBottleneck, recompute: bool) -> None:
        super().__init__()
        self.number, self.recompute, self.enabled = number, recompute, True
        self.layer, self.eb_adapter = layer, adapter

    def forward(self, hidden: Tensor, *args: Any, prefill: Prefill | None = None, **kwargs: Any) -> Tensor:
        if "packing" in kwargs:  # the gate would tie the shared frames to one query
            return cast(Tensor, self.layer(hidden, *args, **kwargs))
        layout = prefill.layout if prefill else None
        if self.recompute and self.training:
            added, trace = checkpoint(self.eb_adapter, hidden, layout, use_reentrant=False)
        else:
            added, trace = self.eb_adapter(hidden, layout)
        if prefill:
            prefill.traces[self.number] = trace
        output: Tensor = self.layer(hidden, *args, **kwargs)
        return output + added.to(hidden.dtype) if self.enabled else output


def inject(decoder: Any, config: EvidentConfig) -> None:
    """Change `decoder` in place. What is added is fp32 and trainable; a step of 5e-5 vanishes in bf16."""
    depth = len(decoder.layers)
    if config.adapter_layers and config.adapter_layers[-1] >= depth:
        raise MomentFinderError(f"adapter.layers must be within 0-{depth - 1} for {config.backbone}.")
    others = [number for number in range(depth) if number not in config.adapter_layers]
    _add_lora(decoder, others, config.lora)  # first, because peft freezes whatever it finds
    for number in config.adapter_layers:
        gate = config.gate if number in config.gated_layers else None
        adapter = EntityBottleneck(decoder.config.hidden_size, config.adapter, gate).to(decoder.device)
        decoder.layers[number] = AdaptedLayer(number, decoder.layers[number], adapter, config.checkpointing)


def is_lora(parameter: str) -> bool:
    return ".lora_" in parameter


def _add_lora(decoder: Any, layers: list[int], config: LoraConfig) -> None:
    if not config.rank or not layers:
        return
    targets = [f"layers.{number}.self_attn.{name}" for number in layers for name in ATTENTION_PROJECTIONS]
    if config.projections == "all":
        targets += [f"layers.{number}.mlp.{name}" for number in layers for name in MLP_PROJECTIONS]
    options = {"r": config.rank, "lora_alpha": config.alpha, "lora_dropout": config.dropout}
    peft.inject_adapter_in_model(peft.LoraConfig(target_modules=targets, **options), decoder)  # type: ignore[arg-type]
    for name, parameter in decoder.named_parameters():
        if is_lora(name):
            parameter.data = parameter.data.float()
