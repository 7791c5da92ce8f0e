"""The kinds of grounder, by the name that a card or a recipe gives. Only the one asked for is imported."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.extras import require_extra
from momentfinder.base.settings import RunOptions, Settings
from momentfinder.search.grounding import Stages

if TYPE_CHECKING:
    import torch

    from momentfinder.papers.trainable import Sample, Trainable

TRAINABLE = ("demr", "evident")


class Kind(Protocol):
    """What the package of each kind provides."""

    def stored_config(self, name: str, folder: Path) -> Settings:
        """From the model's JSON files, in `folder`. No weights are fetched yet."""

    def load(self, name: str, config: Any, options: RunOptions) -> Stages: ...


class TrainableKind(Kind, Protocol):
    @property
    def Config(self) -> type[Settings]:
        """The type of a recipe's `[model]` table."""

    def build(self, config: Any, train: "Sequence[Sample]", device: "torch.device") -> "Trainable":
        """Runs with PyTorch seeded. Of several processes the first builds before the others."""


def kind_named(name: str) -> Kind:
    from momentfinder.models import default

    return default if name == "similarity" else trainable_kind(name)


def trainable_kind(name: str) -> TrainableKind:
    if name in TRAINABLE:
        require_extra("train", f"A model of the kind {name.upper()}")
    if name == "demr":
        from momentfinder.papers import demr

        return demr
    if name == "evident":
        from momentfinder.papers import evident

        return evident
    raise MomentFinderError(f"This version does not know a {name!r} model. Upgrade to open it.")
