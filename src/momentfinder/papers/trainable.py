"""The interface between the training loop and a model that it can train."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from momentfinder.base.errors import MomentFinderError, cause_of
from momentfinder.base.files import atomic
from momentfinder.base.moments import Query, Span
from momentfinder.base.settings import Settings
from momentfinder.search.grounding import Grounding, VideoSource

WEIGHTS_FILE = "weights.safetensors"


@dataclass(frozen=True)
class Sample:
    """One labelled query. The loop trains and validates only on those with a window."""

    vid: str
    source: VideoSource
    query: Query
    windows: tuple[Span, ...]  # empty if the event is absent
    duration: float | None = None  # as annotated
    ratings: tuple[tuple[Span, float], ...] = ()  # how salient stretches of the video are, where annotated


def by_source(samples: Sequence[Sample]) -> dict[VideoSource, list[Sample]]:
    grouped: dict[VideoSource, list[Sample]] = {}
    for sample in samples:
        grouped.setdefault(sample.source, []).append(sample)
    return grouped


def capped(samples: Sequence[Sample], most: int | None) -> list[Sample]:
    """A seeded random sample. Taking every nth sample could pick the first query of every video."""
    return [samples[row] for row in sorted(np.random.default_rng(0).permutation(len(samples))[:most])]


def late_label(sample: Sample, file: Path, duration: float) -> MomentFinderError:
    """The error for a label that starts after its video ends. It shows only once the video is read."""
    return MomentFinderError(
        f'"{sample.query.text}" is labelled from {min(sample.windows)[0]:g} s, but {file} ends at '
        f"{duration:g} s. Correct its times."
    )


class Losses(NamedTuple):
    total: Tensor  # a mean over samples, so that any split of a batch gives the same gradient
    logged: dict[str, Tensor]  # scalars to average and log; the same keys for every batch of a stage


class Trainable(nn.Module, ABC):
    """A grounder that the loop can train. The methods are listed in the order of their first call."""

    stages: ClassVar[tuple[str, ...]] = ("grounding",)  # the names that a recipe's stages may have
    sharded_layers: Sequence[str] = ()  # the names of the classes that FSDP shards one by one

    def learnable(self, train: Sequence[Sample]) -> list[Sample]:
        """The samples that have a label in the part of the video that the model sees."""
        return list(train)

    def prepare(self, train: Sequence[Sample], val: Sequence[Sample]) -> None:
        """Fill caches and fit statistics. Runs on the device, in every process, and again on resuming."""

    def learnt(self) -> set[str]:
        """The `state_dict` keys to save. Called once, before any stage freezes parameters."""
        return {name for name, parameter in self.named_parameters() if parameter.requires_grad}

    def begin(self, stage: str) -> None:
        """Choose this stage's losses, and freeze every parameter that they do not reach."""

    def pace(self, parameter: str) -> float:
        """The share of this stage's learning rate that a parameter gets."""
        return 1.0

    @abstractmethod
    def collate(self, samples: Sequence[Sample], draws: Sequence[np.random.Generator]) -> Any:
        """Build a batch on the CPU, perhaps in a worker process. Each sample has its own random generator.

        The loop moves tensors to the device, also inside dicts, lists and named tuples.
        """

    @abstractmethod
    def forward(self, batch: Any) -> Losses:
        """Runs in training mode, under autocast where the recipe asks for mixed precision."""

    @abstractmethod
    def ground(self, source: VideoSource, queries: Sequence[Query], top: int) -> list[Grounding]:
        """As `Grounder.ground`. Validation calls it in evaluation mode, without gradients."""

    def inspect(self, val: Sequence[Sample]) -> dict[str, Any]:
        """More values, numbers or lists, to log with each validation."""
        return {}

    def conclude(self, val: Sequence[Sample]) -> None:
        """Fit what is left once the best weights are back in place. `val` includes absent events."""

    @abstractmethod
    def settings(self) -> Settings:
        """The `config` of momentfinder.json: everything that `load` needs apart from the weights."""

    def save(self, folder: Path, weights: Mapping[str, Tensor]) -> None:
        """Write the learnt tensors, which the loop has gathered on the CPU. The loop writes the card."""
        write_tensors(folder / WEIGHTS_FILE, weights)

    def restore(self, folder: Path) -> None:
        """Read back what `save` wrote."""
        load_weights(self, read_tensors(folder / WEIGHTS_FILE), self.learnt(), folder / WEIGHTS_FILE)


def load_weights(module: nn.Module, weights: Mapping[str, Tensor], needed: set[str], origin: Path) -> None:
    state = module.state_dict()
    misfits = {name for name in weights if name not in state or state[name].shape != weights[name].shape}
    if wrong := sorted(misfits | (needed - weights.keys())):
        raise MomentFinderError(
            f"{origin} does not fit the model's settings: the tensor {wrong[0]} is missing, unexpected or of "
            "another shape. Settings that shape the network cannot change after training."
        )
    module.load_state_dict(weights, strict=False)


def write_tensors(path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str] | None = None) -> None:
    # Not `save_file`: it makes a file that only its owner can read, and a kill leaves its own draft behind.
    with atomic(path) as draft:
        draft.write_bytes(save({name: tensor.contiguous() for name, tensor in tensors.items()}, metadata))


def read_tensors(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path, backend="pread")  # Windows cannot replace a file that is mapped
    except (OSError, SafetensorError) as error:
        raise MomentFinderError(f"Cannot read {path}: {cause_of(error)}.") from error
