"""Everything that a resumed run needs, in one safetensors file that is replaced atomically."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.distributed.tensor import DTensor, distribute_tensor

from momentfinder.base.errors import MomentFinderError
from momentfinder.papers.trainable import read_tensors, write_tensors

FORMAT_VERSION = "1"

Tensors = dict[str, Tensor]


@dataclass
class TrainerState:
    """How far a run has come."""

    stage: int = 0
    step: int = 0  # within the stage
    seconds: float = 0.0  # spent on this stage's steps
    total_steps: int = 0
    unlogged: dict[str, float] = field(default_factory=dict)  # sums since the last row of the log
    unlogged_steps: int = 0
    log_bytes: int = 0
    best: dict[str, Any] | None = None  # the log row of the validation that chose the best weights
    scaler: dict[str, Any] | None = None


@dataclass
class Checkpoint:
    state: TrainerState = field(default_factory=TrainerState)
    weights: Tensors = field(default_factory=dict)
    best: Tensors = field(default_factory=dict)
    optimiser: Tensors = field(default_factory=dict)

    def save(self, path: Path) -> None:
        parts = {"weights": self.weights, "best": self.best, "optimiser": self.optimiser}
        tensors = {f"{part}/{name}": value for part in parts for name, value in parts[part].items()}
        state = json.dumps(asdict(self.state))
        write_tensors(path, tensors, {"format_version": FORMAT_VERSION, "position": state})


def read_checkpoint(path: Path) -> Checkpoint:
    way_out = "Remove it to start the run again."
    try:
        tensors = read_tensors(path)
    except MomentFinderError as error:
        raise MomentFinderError(f"{error} {way_out}") from error
    with safe_open(path, "pt") as file:
        metadata = file.metadata() or {}
    if metadata.get("format_version") != FORMAT_VERSION:
        raise MomentFinderError(f"{path} comes from another version of momentfinder. {way_out}")
    parts: dict[str, Tensors] = {}
    for key, tensor in tensors.items():
        part, _, name = key.partition("/")
        parts.setdefault(part, {})[name] = tensor
    return Checkpoint(TrainerState(**json.loads(metadata["position"])), **parts)


def gather_weights(module: nn.Module, names: Collection[str]) -> Tensors:
    return {name: _whole(tensor) for name, tensor in module.state_dict().items() if name in names}


def scatter_weights(module: nn.Module, weights: Mapping[str, Tensor]) -> None:
    state = module.state_dict()
    module.load_state_dict({name: _like(state[name], weights[name]) for name in weights}, strict=False)


def gather_optimiser(optimiser: torch.optim.Optimizer) -> Tensors:
    state = optimiser.state_dict()["state"]
    return {f"{index}/{name}": _whole(value) for index in state for name, value in state[index].items()}


def scatter_optimiser(optimiser: torch.optim.Optimizer, tensors: Mapping[str, Tensor]) -> None:
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    state: dict[int, Tensors] = {}
    for key, value in tensors.items():
        index, _, name = key.partition("/")
        moment = value if name == "step" else _like(parameters[int(index)], value)
        state.setdefault(int(index), {})[name] = moment
    optimiser.load_state_dict({**optimiser.state_dict(), "state": state})


def _whole(tensor: Tensor) -> Tensor:
    """An unsharded copy on the CPU. Under FSDP, every process must call this in the same order."""
    return (tensor.full_tensor() if isinstance(tensor, DTensor) else tensor).detach().to("cpu", copy=True)


def _like(model: Tensor, whole: Tensor) -> Tensor:
    if isinstance(model, DTensor):
        return distribute_tensor(whole, model.device_mesh, model.placements, src_data_rank=None)
    return whole
