"""Every choice that makes an EVIDENT model. The defaults are the authors' released model."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from momentfinder.base.settings import KEEPS_CALIBRATION, Settings
from momentfinder.papers.evidential.losses import EvidentialSettings
from momentfinder.papers.fusion.blocks import FusionSettings
from momentfinder.papers.language.concepts import ConceptSettings

PAPER_BACKBONE = "Qwen/Qwen2.5-VL-7B-Instruct"

TimeFormat = Literal["relative", "padded", "absolute"]
Sampling = Literal["ends", "centres"]


def _layer_numbers(value: Any) -> Any:
    """Layers may be written as in the paper: 10, "0-10" or [0, 1, 2]."""
    if isinstance(value, str):
        bounds = re.fullmatch(r"(\d{1,3})-(\d{1,3})", value)
        if not bounds or int(bounds[1]) > int(bounds[2]):
            raise ValueError("write layers as 10, 0-10 or [0,1,2]")
        return range(int(bounds[1]), int(bounds[2]) + 1)
    return [value] if isinstance(value, int) else value


Layers = Annotated[tuple[NonNegativeInt, ...], BeforeValidator(_layer_numbers), Field(min_length=1)]


class AdapterConfig(Settings):
    design: Literal["released", "printed", "self_attention", "after_vision", "off"] = "released"
    layers: Layers = tuple(range(11))
    bottleneck_dim: PositiveInt = 896
    scale: PositiveFloat = 1.0  # multiplies the output; a small value disturbs the backbone less
    slots: int = Field(default=4, ge=2, le=64)
    iterations: PositiveInt = 3
    heads: PositiveInt = 1
    reconstruction: Literal["attention_reuse", "cross_attention"] = "attention_reuse"

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.bottleneck_dim % self.heads:
            raise ValueError(f"heads ({self.heads}) must divide bottleneck_dim ({self.bottleneck_dim})")
        return self


class GateConfig(Settings):
    enabled: bool = True
    entities: Literal["query", "fixed"] = "query"
    features: Literal["before_down", "after_down", "reconstructed"] = "after_down"
    layers: Layers | None = None  # every adapter layer


class DistillationConfig(Settings):
    weight: float = Field(default=0.1, ge=0)  # lambda; 0 turns it off
    layers: Layers | None = None  # every adapter layer
    teacher: str = "facebook/dinov2-large"


class LoraConfig(Settings):
    rank: NonNegativeInt = 16  # 0 turns it off
    alpha: float = Field(default=64, gt=0)
    dropout: float = Field(default=0.05, ge=0, lt=1)
    projections: Literal["all", "attention"] = "all"
    pace: PositiveFloat = 1.0  # its share of the learning rate after the warm-up


class WarmUpConfig(Settings):
    """The warm-up stages, which are not in the paper."""

    queries: PositiveInt = 10  # asked of each made-up video
    answer_weight: float = Field(default=0.5, gt=0)  # of the answer's summed loss, beside the attention's


class ErrorFit(Settings):
    """A linear map from a written window's cues to its uncertainty and expected IoU. It is fitted on val."""

    weights: tuple[tuple[float, ...], ...]  # for each cue: its effect on log β, and on the logit of the IoU
    bias: tuple[float, ...]  # log β of the start and of the end, and that logit
    alpha_excess: PositiveFloat  # α - 1, the same for every window


class HeadConfig(Settings):
    """DEMR's fusion and evidential heads on the backbone's states."""

    mode: Literal["off", "joint", "frozen"] = "off"  # frozen: nothing but the head is trained
    weight: float = Field(default=0.1, gt=0)  # of its losses, beside the answer's
    input_dropout: float = Field(default=0.2, ge=0, lt=1)
    fusion: FusionSettings = FusionSettings()
    evidential: EvidentialSettings = EvidentialSettings()
    errors: ErrorFit | None = None


class ShortlistConfig(Settings):
    """The first-pass model, which picks windows in long videos and decides whether the event occurs."""

    use: Literal["always", "except_predict", "never"] = "except_predict"
    model: str = "default"
    window_seconds: float = Field(default=150, ge=1)
    windows: PositiveInt = 3


class EvidentConfig(Settings):
    backbone: str = PAPER_BACKBONE
    start_from: str | None = None  # an EVIDENT model to go on training
    lora_from: str | None = None  # a warmed-up model, of which only the LoRA weights are taken
    frames: int = Field(default=20, ge=2, le=1024)
    sampling: Sampling = "ends"  # from the first frame to the last, or in the middle of equal stretches
    frame_size: PositiveInt | None = Field(default=None, le=2048)  # pixels a side, or the backbone's own
    first_seconds: float | None = Field(default=None, gt=0)  # see only a video's beginning, as DiDeMo does
    timestamps: TimeFormat = "relative"
    prompt: Literal["paper", "brief"] = "paper"  # brief has no duration and no instruction
    entity_lines: Literal["with_gate", "always"] = "with_gate"  # when the prompt names subject and object
    answers: Literal["times", "frames"] = "times"  # frames: the timestamps of a moment's first and last frame
    pad_duration: bool = False  # "150.00 seconds", as in the authors' QVHighlights files, or "150.0"
    max_answer_tokens: PositiveInt = 128
    repetition_penalty: PositiveFloat | Literal["backbone"] = "backbone"  # its generation config's
    answer_batch: Annotated[PositiveInt, KEEPS_CALIBRATION] = 4  # queries decoded together
    dtype: Literal["auto", "fp32", "bf16"] = "auto"  # of the frozen weights; auto is bf16 where it is fast
    checkpointing: bool = True  # recompute activations in training
    cache: Annotated[Literal["training", "always", "off"], KEEPS_CALIBRATION] = (
        "training"  # of frozen outputs
    )
    adapter: AdapterConfig = AdapterConfig()
    gate: GateConfig = GateConfig()
    distillation: DistillationConfig = DistillationConfig()
    lora: LoraConfig = LoraConfig()
    warm_up: WarmUpConfig = WarmUpConfig()
    head: HeadConfig = HeadConfig()
    concepts: ConceptSettings = ConceptSettings()
    shortlist: ShortlistConfig = ShortlistConfig()

    @model_validator(mode="after")
    def _layers_have_adapters(self) -> Self:
        for name, layers in (("gate", self.gate.layers), ("distillation", self.distillation.layers)):
            if layers and self.adapter_layers and not set(layers) <= set(self.adapter_layers):
                raise ValueError(f"{name}.layers must be among adapter.layers")
        return self

    @model_validator(mode="after")
    def _has_one_start(self) -> Self:
        if self.start_from and self.lora_from:
            raise ValueError("set only one of start_from and lora_from")
        return self

    @property
    def adapter_layers(self) -> tuple[int, ...]:
        """The decoder layers with an adapter beside them. All others get LoRA."""
        beside_layers = self.adapter.design not in ("off", "after_vision")
        return tuple(sorted(set(self.adapter.layers))) if beside_layers else ()

    @property
    def gated_layers(self) -> tuple[int, ...]:
        chosen = self.gate.layers or self.adapter_layers
        return tuple(layer for layer in self.adapter_layers if self.gate.enabled and layer in chosen)

    @property
    def names_entities(self) -> bool:
        return bool(self.gated_layers) or self.entity_lines == "always"

    @property
    def has_slots(self) -> bool:
        return self.adapter.design not in ("off", "self_attention")

    @property
    def distills(self) -> bool:
        return self.has_slots and self.distillation.weight > 0 and self.head.mode != "frozen"
