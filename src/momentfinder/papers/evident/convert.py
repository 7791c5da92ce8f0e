"""Reading the checkpoints that EVIDENT's authors publish."""

import math
import re
from pathlib import Path

from torch import Tensor

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.files import read_json
from momentfinder.papers.evident.config import EvidentConfig
from momentfinder.papers.trainable import read_tensors

CONFIG_FILE = "evident_config.json"
QWEN_TOKEN_PIXELS = 28

_THEIR_PREFIX = re.compile(r"^(base_model\.model\.)?model\.(language_model\.)?(?=layers\.)")


def read_config(folder: Path) -> EvidentConfig:
    """Convert the authors' settings. Their backbone's name is ignored: it is a path on their machine."""
    theirs, lora = read_json(folder / CONFIG_FILE), read_json(folder / "adapter_config.json")
    try:
        timestamps = theirs.get("timestamp_format", "relative")
        qvhighlights = timestamps == "absolute"
        ours = {
            "frames": 60 if qvhighlights else 20,
            "frame_size": math.isqrt(theirs["tokens_per_frame"]) * QWEN_TOKEN_PIXELS,
            "timestamps": timestamps,
            "pad_duration": qvhighlights,
            "adapter": {
                "layers": theirs["layers"],
                "bottleneck_dim": theirs["bottleneck_dim"],
                "slots": theirs["num_slots"],
                "iterations": theirs["num_iterations"],
            },
            "gate": {"enabled": theirs["use_e2v_gate"]},
            "distillation": {"weight": 1.0 if qvhighlights else 0.1},
            "lora": {"rank": lora["r"], "alpha": lora["lora_alpha"], "dropout": lora["lora_dropout"]},
        }
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise MomentFinderError(
            f"{folder} is not a complete EVIDENT checkpoint: a setting is missing or wrong ({error})."
        ) from error
    return EvidentConfig.checked(ours, str(folder))


def read_weights(folder: Path) -> dict[str, Tensor]:
    """Their adapters and LoRA, under the names that the grounder gives them."""
    files = (read_tensors(folder / f"{name}.safetensors") for name in ("eb_adapter", "adapter_model"))
    return {f"model.{_our_name(name)}": tensor for file in files for name, tensor in file.items()}


def _our_name(name: str) -> str:
    return re.sub(r"(lora_[AB])\.weight$", r"\1.default.weight", _THEIR_PREFIX.sub("decoder.", name))
