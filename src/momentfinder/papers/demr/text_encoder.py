"""Token states from a frozen text encoder, such as CLIP's or MiniLM, with chosen words masked."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch

from momentfinder.base.cache import content_key, entry_path, key_of, load_entry, save_entry
from momentfinder.base.errors import MomentFinderError
from momentfinder.base.hub import WITH_TOKENIZER, fetch
from momentfinder.base.moments import Floats
from momentfinder.base.progress import progress
from momentfinder.papers.language.nouns import Place

MAX_TOKENS = 77
BATCH = 64


@dataclass(frozen=True)
class Sentence:
    text: str
    masked: tuple[Place, ...] = ()


@dataclass(frozen=True, eq=False)
class Words:
    states: Floats  # [T, width]
    blanks: tuple[int, ...] = ()  # the token that stands for each masked word, unless it was cut off


class TextEncoder:
    def __init__(self, name: str, device: str) -> None:
        self.cut: set[str] = set()  # the texts that were too long
        try:
            self._folder, self._device = fetch(name, needs=WITH_TOKENIZER), device
        except MomentFinderError as error:
            raise MomentFinderError(
                f"{error}\nTo use another text encoder, pass --set text_encoder=NAME."
            ) from error

    def encode(self, sentences: Sequence[Sentence]) -> list[Words]:
        order = sorted(range(len(sentences)), key=lambda index: len(sentences[index].text))
        words: dict[int, Words] = {}
        with progress("Reading queries", len(order)) as advance:
            for first in range(0, len(order), BATCH):
                batch = order[first : first + BATCH]
                words.update(zip(batch, self._encode_batch([sentences[i] for i in batch]), strict=True))
                advance(len(batch))
        return [words[index] for index in range(len(sentences))]

    def encode_cached(self, sentences: Sequence[Sentence]) -> list[Words]:
        """For a list that will be asked for again, such as a training set's."""
        files = sorted(path for path in self._folder.glob("*") if path.suffix in (".safetensors", ".json"))
        key = key_of([content_key(path) for path in files], [(s.text, s.masked) for s in sentences])
        path = entry_path("words", key)
        if entry := load_entry(path):
            states, blanks = (
                np.split(entry[name], entry[f"{name}_ends"][:-1]) for name in ("states", "blanks")
            )
            return [Words(rows, tuple(places.tolist())) for rows, places in zip(states, blanks, strict=True)]
        words = self.encode(sentences)
        arrays = {
            "states": np.concatenate([each.states for each in words]),
            "states_ends": np.cumsum([len(each.states) for each in words]),
            "blanks": np.array([blank for each in words for blank in each.blanks], dtype=int),
            "blanks_ends": np.cumsum([len(each.blanks) for each in words]),
        }
        with suppress(MomentFinderError):
            save_entry(path, arrays)
        return words

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        from transformers import AutoModel

        from momentfinder.base.pretrained import load_model, load_tokenizer

        with torch.random.fork_rng([]):  # or a cache hit would change the seeded weights made later
            model = load_model(str(self._folder), AutoModel, torch.device(self._device), torch.float32)
        return load_tokenizer(str(self._folder)), getattr(model, "text_model", model)

    def _encode_batch(self, sentences: Sequence[Sentence]) -> list[Words]:
        tokenizer, model = self._loaded
        texts, marks = zip(*(_blanked(s, tokenizer.mask_token or "_") for s in sentences), strict=True)
        longest = min(MAX_TOKENS, getattr(model.config, "max_position_embeddings", MAX_TOKENS))
        options = {"padding": True, "truncation": True, "max_length": longest, "return_attention_mask": True}
        tokens = tokenizer(list(texts), return_tensors="pt", padding_side="right", **options).to(self._device)
        self.cut.update(text for text, each in zip(texts, tokens.encodings, strict=True) if each.overflowing)
        with torch.no_grad():
            output = model(input_ids=tokens.input_ids, attention_mask=tokens.attention_mask)
        states = output.last_hidden_state.half().cpu().numpy()
        return [
            Words(
                states[row, :length].copy(),
                tuple(token for mark in marks[row] if (token := tokens.char_to_token(row, mark)) is not None),
            )
            for row, length in enumerate(tokens.attention_mask.sum(1).tolist())
        ]


def _blanked(sentence: Sentence, blank: str) -> tuple[str, list[int]]:
    """The text with each masked word replaced whole, and the character at which each blank starts."""
    text, marks, read = "", [], 0
    for start, end in sentence.masked:
        text += sentence.text[read:start]
        marks.append(len(text))
        text, read = text + blank, end
    return text + sentence.text[read:], marks
