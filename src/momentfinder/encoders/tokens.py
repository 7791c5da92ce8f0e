"""Sentences to token ids, as these encoders were trained: lower case, padded on the right, no mask."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from momentfinder.encoders.checkpoint import Checkpoint
from momentfinder.errors import MomentFinderError, cause_of

TokenIds = NDArray[np.int64]


def tidy(sentence: str) -> str:
    valid = sentence.encode(errors="replace").decode()
    return " ".join(unicodedata.normalize("NFC", valid).lower().split())


class Tokenizer:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._length = checkpoint.text_length
        pieces = checkpoint.folder / "tokenizer.model"
        gemma = str(checkpoint.json("tokenizer_config.json").get("tokenizer_class")).startswith("Gemma")
        try:
            if gemma and pieces.exists():  # loads in a fiftieth of the time that transformers takes
                from sentencepiece import SentencePieceProcessor

                quick: Any = SentencePieceProcessor(model_file=str(pieces))
                self._encode, self._padding = lambda text: quick.encode(text, add_eos=True), quick.pad_id()
            else:
                from transformers import AutoTokenizer

                usual: Any = AutoTokenizer.from_pretrained(checkpoint.folder)
                self._encode, self._padding = (
                    lambda text: usual.encode(text, verbose=False),
                    usual.pad_token_id,
                )
        except Exception as error:
            raise MomentFinderError(
                f"Cannot load {checkpoint.name}'s tokenizer: {cause_of(error)}."
            ) from error

    def __call__(self, sentences: Sequence[str]) -> tuple[TokenIds, list[bool]]:
        """The ids, and whether each sentence had to be cut."""
        ids = np.full((len(sentences), self._length), self._padding, np.int64)
        cut = []
        for row, sentence in zip(ids, sentences, strict=True):
            *words, end = self._encode(tidy(sentence))
            kept = [*words[: self._length - 1], end]
            row[: len(kept)] = kept
            cut.append(len(words) >= self._length)
        return ids, cut
