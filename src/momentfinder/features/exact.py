"""The reference runtime: the transformers model in fp32, on any device."""

from collections.abc import Callable
from typing import Any

import torch
import transformers
from torch import Tensor

from momentfinder.base.devices import pick_device
from momentfinder.base.moments import Floats
from momentfinder.base.pretrained import load_model
from momentfinder.features.encoder_files import EncoderFiles
from momentfinder.features.tokens import TokenIds


class ExactRuntime:
    def __init__(self, files: EncoderFiles, device: str) -> None:
        self._device = pick_device(device)
        self._model = load_model(files.name, transformers.AutoModel, self._device, torch.float32)

    def images(self, pixels: Floats) -> Floats:
        return self._run(self._image_features, pixels)

    def texts(self, ids: TokenIds) -> Floats:
        return self._run(self._model.get_text_features, ids)

    def _image_features(self, pixels: Tensor) -> Any:
        config = self._model.config
        if config.model_type == "siglip2":
            return self._model.get_image_features(**_as_patches(pixels, config.vision_config.patch_size))
        return self._model.get_image_features(pixel_values=pixels)

    def _run(self, tower: Callable[[Tensor], Any], inputs: Floats | TokenIds) -> Floats:
        batches = torch.from_numpy(inputs).split(4 if self._device.type == "cpu" else 32)
        with torch.inference_mode(), torch.autocast(self._device.type, enabled=False):
            return torch.cat([tower(batch.to(self._device)).pooler_output for batch in batches]).cpu().numpy()


def _as_patches(pixels: Tensor, patch: int) -> dict[str, Tensor]:
    """NaFlex models take each image as a row of flattened patches."""
    count, grid = pixels.shape[0], pixels.shape[-1] // patch
    patches = pixels.reshape(count, 3, grid, patch, grid, patch).permute(0, 2, 4, 3, 5, 1)
    return {
        "pixel_values": patches.reshape(count, grid * grid, -1),
        "pixel_attention_mask": pixels.new_ones(count, grid * grid, dtype=torch.long),
        "spatial_shapes": torch.full((count, 2), grid),
    }
