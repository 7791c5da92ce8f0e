"""Devices, precision and processes, through accelerate."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from torch import nn
from torch.distributed.fsdp import FSDPModule

from momentfinder.base.devices import pick_device
from momentfinder.base.errors import MomentFinderError
from momentfinder.papers.trainable import Losses, Trainable
from momentfinder.papers.training.recipe import TrainingSettings

PATIENCE = timedelta(hours=48)  # the others wait while the first process fills the caches
LOW_PRECISION = {"bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass(frozen=True)
class Machine:
    """Accelerate fixes its device and precision for the life of a process, so each run keeps its own."""

    accelerator: Accelerator
    device: torch.device
    precision: str

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, LOW_PRECISION.get(self.precision), self.precision != "no")


@contextmanager
def accelerated(device_name: str, precision: str) -> Iterator[Machine]:
    on_cpu = os.environ.get("ACCELERATE_USE_CPU", "").lower() in ("true", "1")  # `accelerate launch --cpu`
    device, several = pick_device("cpu" if on_cpu else device_name), int(os.environ.get("WORLD_SIZE", 1)) > 1
    if several and device.index is not None:
        raise MomentFinderError(f"--device {device} would put all processes on one GPU. Use --device cuda.")
    accelerator = Accelerator(
        cpu=device.type == "cpu" and "LOCAL_RANK" in os.environ,
        device_placement=False,
        mixed_precision="no",
        gradient_accumulation_steps=1,  # the loop weighs micro-batches itself
        kwargs_handlers=[InitProcessGroupKwargs(backend=None, timeout=PATIENCE)],
    )
    kind = accelerator.distributed_type.value
    if kind != "NO" and not kind.startswith("MULTI_") and not accelerator.is_fsdp2:
        raise MomentFinderError(f"{kind} is not supported. Use DDP, or FSDP with fsdp_version: 2.")
    yield Machine(accelerator, device if kind == "NO" else accelerator.device, _precision(precision, device))
    accelerator.end_training()


def _precision(wanted: str, device: torch.device) -> str:
    if wanted == "fp16" and device.type == "cpu":
        raise MomentFinderError("precision=fp16 needs a GPU. On a CPU, use bf16 or no.")
    if wanted != "auto":
        return wanted
    if device.type != "cuda":
        return "no"
    return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"


class Root(nn.Module):
    """What accelerate wraps. Each stage gets a new one, because DDP must see which parameters are frozen."""

    def __init__(self, grounder: Trainable) -> None:
        super().__init__()
        self.grounder = grounder

    def forward(self, batch: Any) -> Losses | None:
        losses: Losses | None = None if batch is None else self.grounder(batch)
        return losses


def adamw(grounder: Trainable, settings: TrainingSettings, fused: bool) -> torch.optim.AdamW:
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, parameter in grounder.named_parameters():
        if parameter.requires_grad:
            decays = settings.decay_norms_and_biases or parameter.ndim > 1
            groups.setdefault((settings.weight_decay * decays, grounder.pace(name)), []).append(parameter)
    listed = [{"params": own, "weight_decay": decay, "pace": pace} for (decay, pace), own in groups.items()]
    return torch.optim.AdamW(listed, betas=settings.betas, fused=fused)


def distribute(machine: Machine, grounder: Trainable, settings: TrainingSettings) -> tuple[nn.Module, Any]:
    """The grounder wrapped for training, and a new optimiser of the parameters that are not frozen."""
    accelerator = machine.accelerator
    if accelerator.is_fsdp2 and not (plugin := accelerator.state.fsdp_plugin).transformer_cls_names_to_wrap:
        plugin.transformer_cls_names_to_wrap = list(grounder.sharded_layers)
    accelerator.free_memory()
    gc.collect()  # an earlier stage's DDP hooks last until it is collected
    fused = machine.device.type in ("cpu", "cuda") and not accelerator.is_fsdp2
    model, optimiser = accelerator.prepare(Root(grounder), adamw(grounder, settings, fused))
    return model, optimiser


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Evaluation mode. Under FSDP, also gathers the root's parameters, since its `forward` is bypassed."""
    model.eval()
    with torch.no_grad():
        if isinstance(model, FSDPModule):
            model(None)  # FSDP takes the first module that runs for its root
            model.unshard()
        yield
    for module in model.modules():
        if isinstance(module, FSDPModule):
            module.reshard()
    model.train()
