"""Asking an untuned backbone a yes-or-no question, with or without a picture."""

import torch
from torch import Tensor

from momentfinder.base import pretrained
from momentfinder.base.devices import pick_device
from momentfinder.base.moments import Floats
from momentfinder.papers.evident.backbones import load_backbone
from momentfinder.papers.evident.config import EvidentConfig
from momentfinder.video.reader import Pixels


class YesOrNo:
    def __init__(self, name: str, device: str) -> None:
        self.backbone = load_backbone(EvidentConfig(backbone=name), pick_device(device))
        self._tokenizer = pretrained.load_tokenizer(name)
        self._yes, self._no = (
            self._ids(self.backbone.chat.before_answer + word)[0] for word in ("Yes", "No")
        )

    def see(self, picture: Pixels) -> Floats:
        return self.backbone.encode(torch.tensor(picture)[None]).float().cpu().numpy()

    @torch.no_grad()
    def log_odds(self, question: str, seen: Floats | None) -> float:
        """The log-odds of "Yes" against "No". `seen` is the output of `see`, or None for no picture."""
        backbone, chat, decoder = self.backbone, self.backbone.chat, self.backbone.model.get_decoder()
        image = [
            *self._ids(chat.before_image),
            *[backbone.image_token] * backbone.grid**2,
            *self._ids(chat.after_image),
        ]
        # A special token's name in a user's words stays text.
        words = self._tokenizer(question, add_special_tokens=False, split_special_tokens=True).input_ids
        words = [word for word in words if word != backbone.image_token]
        prompt = [
            *self._ids(chat.opening),
            *(image if seen is not None else ()),
            *words,
            *self._ids(chat.closing),
        ]
        ids = torch.tensor([prompt], device=backbone.device)
        embedded, extras = decoder.embed_tokens(ids), {}
        if seen is not None:
            vision = torch.from_numpy(seen).to(backbone.device, backbone.dtype)
            embedded[ids == backbone.image_token] = vision[0, 0]
            positions = backbone.positions(ids, torch.ones_like(ids, dtype=torch.bool))
            extras = {"position_ids": positions, **backbone.decoder_inputs(ids, vision[None])}
        hidden: Tensor = decoder(inputs_embeds=embedded, use_cache=False, **extras).last_hidden_state[0, -1]
        yes, no = (
            backbone.model.get_output_embeddings().weight[[self._yes, self._no]].float() @ hidden.float()
        )
        return float(yes - no)

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer(text, add_special_tokens=False).input_ids)
