"""Building an EVIDENT model from a recipe, or loading a trained one or an untuned multimodal LLM."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from momentfinder.base import pretrained
from momentfinder.base.devices import pick_device
from momentfinder.base.errors import MomentFinderError
from momentfinder.base.hub import fetch_folder
from momentfinder.base.settings import RunOptions
from momentfinder.models.folder import CARD_FILE, model_folder, read_card, read_config
from momentfinder.papers.evident import convert
from momentfinder.papers.evident.backbones import check_backbone
from momentfinder.papers.evident.config import EvidentConfig
from momentfinder.papers.evident.grounder import EvidentGrounder
from momentfinder.papers.evident.injection import is_lora
from momentfinder.papers.evident.reranker import WindowReranker
from momentfinder.papers.evident.training_module import TrainingModule
from momentfinder.papers.trainable import WEIGHTS_FILE, Sample, load_weights, read_tensors
from momentfinder.search.grounding import Stages

# With `start_from`, these settings come from that model, and all others from the recipe.
PROMPT_SETTINGS = {"timestamps", "prompt", "entity_lines", "answers", "pad_duration", "concepts"}
NETWORK_SETTINGS = {"backbone", "adapter", "gate", "lora"}
INHERITED = {"sampling", "frame_size", "shortlist", "repetition_penalty", *NETWORK_SETTINGS, *PROMPT_SETTINGS}
INHERITED_IF_FROZEN = {*INHERITED, "frames", "distillation"}  # it must answer exactly as it did
UNTUNED = {
    "adapter.design": "off",
    "lora.rank": 0,
    "timestamps": "absolute",
    "max_answer_tokens": 48,
    "repetition_penalty": 1,
}


def stored_config(name: str, folder: Path) -> EvidentConfig:
    """The settings of a model from `train`, of one of the authors' checkpoints, or of an untuned LLM."""
    if (folder / CARD_FILE).exists():
        return read_config(folder, EvidentConfig)
    if (folder / convert.CONFIG_FILE).exists():
        return convert.read_config(folder)
    return EvidentConfig(backbone=name).changed(UNTUNED)


def load(name: str, config: EvidentConfig, options: RunOptions) -> Stages:
    device, folder = pick_device(options.device), model_folder(name)
    tuned = any((folder / file).exists() for file in (CARD_FILE, convert.CONFIG_FILE))
    check_backbone(config, device)  # no weights are fetched unless it fits
    weights = _read_weights(fetch_folder(name)) if tuned else None
    grounder = EvidentGrounder(config, device)
    if weights is not None:
        grounder.load_weights(weights, folder, part="" if grounder.head else "model.")
    uses = ("always",) if options.whole_videos else ("always", "except_predict")
    shortlisted = config.shortlist.use in uses and not config.first_seconds
    reranker = WindowReranker(grounder, config.shortlist) if shortlisted else None
    return Stages(grounder, reranker, config.shortlist.model)


def build(config: EvidentConfig, train: Sequence[Sample], device: torch.device) -> TrainingModule:
    if config.start_from is None:
        if config.adapter.design == "off" and not config.lora.rank and config.head.mode == "off":
            raise MomentFinderError("With no adapter, no LoRA and no head, there is nothing to train.")
        if config.head.mode == "frozen":
            raise MomentFinderError(
                "head.mode=frozen needs a trained EVIDENT model. Pass --set start_from=MODEL."
            )
        return _with_lora(TrainingModule(config, device), config.lora_from)
    name = config.start_from
    config = _inherit(config, model_folder(name))
    check_backbone(config, device)
    folder = fetch_folder(name)
    weights = _read_weights(folder)
    tuned_on = read_card(folder).trained_on if (folder / CARD_FILE).exists() else ()
    module = TrainingModule(config, device, pretrained.fingerprint(str(folder)), tuned_on)
    module.load_weights(weights, folder, part="model.")
    return module


def _with_lora(module: TrainingModule, name: str | None) -> TrainingModule:
    """Load the LoRA weights of `lora_from`. Layers that it lacks start at zero, so any variant fits."""
    if name is not None:
        folder = fetch_folder(name)
        lora = {key: tensor for key, tensor in _read_weights(folder).items() if is_lora(key)}
        load_weights(module, lora, set(), folder)
    return module


def _inherit(recipe: EvidentConfig, folder: Path) -> EvidentConfig:
    if (folder / convert.CONFIG_FILE).exists():  # which does not name its backbone
        start = convert.read_config(folder).changed({"backbone": recipe.backbone})
    elif (folder / CARD_FILE).exists() and read_card(folder).grounder == "evident":
        start = read_config(folder, EvidentConfig)
    else:
        raise MomentFinderError(f"start_from: {recipe.start_from} is not an EVIDENT model.")
    kept = start.model_dump(include=INHERITED_IF_FROZEN if recipe.head.mode == "frozen" else INHERITED)
    return EvidentConfig.checked(recipe.model_dump() | kept, "start_from")


def _read_weights(folder: Path) -> dict[str, Tensor]:
    ours = (folder / CARD_FILE).exists()
    return read_tensors(folder / WEIGHTS_FILE) if ours else convert.read_weights(folder)
