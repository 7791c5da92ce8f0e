"""The ways to an EVIDENT model: a recipe, our folder, the authors' folder, or a bare multimodal LLM."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from momentfinder import pretrained
from momentfinder.devices import pick_device
from momentfinder.errors import MomentFinderError
from momentfinder.grounders.evident import authors
from momentfinder.grounders.evident.backbones import check_backbone
from momentfinder.grounders.evident.config import EvidentConfig
from momentfinder.grounders.evident.grounder import EvidentGrounder
from momentfinder.grounders.evident.trainee import EvidentTrainee
from momentfinder.grounders.folder import CARD_FILE, ModelCard, read_card
from momentfinder.grounders.trainable import WEIGHTS_FILE, Sample, read_tensors
from momentfinder.hub import fetch_folder
from momentfinder.settings import Overrides

# What a model that goes on training keeps from its checkpoint. The rest is the recipe's.
INHERITED = {
    "backbone",
    "frame_size",
    "timestamps",
    "pad_duration",
    "adapter",
    "gate",
    "lora",
    "concepts",
    "shortlist",
}
UNTUNED = {"adapter.design": "off", "lora.rank": 0, "timestamps": "absolute", "max_answer_tokens": 48}


def load(folder: Path, card: ModelCard, device: str, overrides: Overrides) -> EvidentGrounder:
    """A model that `train` wrote."""
    weights = _read_weights(folder)
    grounder = EvidentGrounder(_config_in(folder, card).changed(_own(overrides)), pick_device(device))
    grounder.adopt(weights, folder, part="" if grounder.head else "model.")
    return grounder


def load_foreign(name: str, device: str, overrides: Overrides) -> EvidentGrounder:
    """A checkpoint of the authors', or a multimodal LLM as it is. No weights are fetched unless it fits."""
    place, folder = pick_device(device), _settings_folder(name)
    if not (folder / authors.CONFIG_FILE).exists():
        return EvidentGrounder(EvidentConfig(backbone=name).changed({**UNTUNED, **_own(overrides)}), place)
    config = authors.read_config(folder).changed(_own(overrides))
    check_backbone(config, place)
    weights = _read_weights(fetch_folder(name))
    grounder = EvidentGrounder(config, place)
    grounder.adopt(weights, folder)
    return grounder


def build(config: EvidentConfig, train: Sequence[Sample], device: torch.device) -> EvidentTrainee:
    if config.start_from is None:
        if config.adapter.design == "off" and not config.lora.rank and config.head.mode == "off":
            raise MomentFinderError("With no adapter, no LoRA and no head, there is nothing to train.")
        if config.head.mode == "frozen":
            raise MomentFinderError(
                "A frozen head needs a trained model under it. Pass --set start_from=MODEL."
            )
        return EvidentTrainee(config, device)
    name = config.start_from
    config = _inherit(config, _settings_folder(name))
    check_backbone(config, device)
    folder = fetch_folder(name)
    weights = _read_weights(folder)
    trainee = EvidentTrainee(config, device, origin=pretrained.fingerprint(str(folder)))
    trainee.adopt(weights, folder, part="model.")
    return trainee


def _own(overrides: Overrides) -> Overrides:
    """The runtime is the shortlist's, and greedy decoding has no use for a seed."""
    return {key: value for key, value in overrides.items() if key not in ("runtime", "seed")}


def _settings_folder(name: str) -> Path:
    return fetch_folder(name, ["*.json"], needs="*.json")


def _inherit(recipe: EvidentConfig, folder: Path) -> EvidentConfig:
    if (folder / authors.CONFIG_FILE).exists():  # which does not name its backbone
        start = authors.read_config(folder).changed({"backbone": recipe.backbone})
    elif (folder / CARD_FILE).exists() and (card := read_card(folder)).grounder == "evident":
        start = _config_in(folder, card)
    else:
        raise MomentFinderError(f"start_from: {recipe.start_from} is not an EVIDENT model.")
    return EvidentConfig.checked(recipe.model_dump() | start.model_dump(include=INHERITED), "start_from")


def _config_in(folder: Path, card: ModelCard) -> EvidentConfig:
    return EvidentConfig.checked(card.config, str(folder / CARD_FILE))


def _read_weights(folder: Path) -> dict[str, Tensor]:
    if (folder / CARD_FILE).exists():
        return read_tensors(folder / WEIGHTS_FILE)
    return {f"model.{name}": tensor for name, tensor in authors.read_weights(folder).items()}
