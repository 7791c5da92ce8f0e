"""English sentences as vectors that lie close when they mean the same."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from momentfinder.base.cache import content_key, key_of, remembered
from momentfinder.base.errors import MomentFinderError, cause_of
from momentfinder.base.hub import fetch
from momentfinder.base.moments import Floats
from momentfinder.base.progress import progress, warn
from momentfinder.features.encoder_files import onnx_runtime
from momentfinder.features.fast import thread_count
from momentfinder.features.features import unit
from momentfinder.text.transcript import Transcript

MODEL = "Xenova/all-MiniLM-L6-v2"  # Sentence Transformers' model, as ONNX
FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
MOST_TOKENS = 128
ENGLISH_PIECES = 1.6  # tokens to a word; other languages are spelt out in more


class SentenceEncoder:
    def __init__(self) -> None:
        from tokenizers import Tokenizer

        graph, vocabulary = (str(fetch(MODEL, FILES, FILES) / file) for file in FILES)
        runtime = onnx_runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = thread_count(), 4
        try:
            self._session = runtime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
            self._tokenizer: Any = Tokenizer.from_file(vocabulary)
        except Exception as error:  # their errors share no narrower class
            raise MomentFinderError(f"Cannot load {MODEL}: {cause_of(error)}.") from error
        self.fingerprint = content_key(Path(graph))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)

    def __call__(self, sentences: Sequence[str]) -> Floats:
        vectors = []
        with progress("Reading what is said", len(sentences)) as advance:
            for sentence in sentences:  # one at a time, or its rounding would depend on its neighbours
                ids = np.array([self._ids(sentence)], np.int64)
                inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
                vectors.append(self._session.run(None, inputs)[0][0].mean(axis=0))
                advance(1)
        return unit(np.array(vectors))

    def understands(self, sentence: str) -> bool:
        """To this model any two sentences of another language look alike."""
        words = re.findall(r"\w+", sentence)
        pieces = len(self._ids(" ".join(words))) - 2
        return 0 < pieces <= ENGLISH_PIECES * sum(map(str.isascii, words)) + 1 and any(
            map(str.isascii, words)
        )

    def _ids(self, sentence: str) -> list[int]:
        return list(self._tokenizer.encode(sentence.encode(errors="replace").decode()).ids)


@cache
def sentence_encoder() -> SentenceEncoder | None:
    """None, with a warning, where it cannot be had."""
    try:
        return SentenceEncoder()
    except MomentFinderError as error:
        warn(f"{error} Until then, what is said is matched by its words only.")
        return None


def with_meanings(transcript: Transcript) -> Transcript:
    """By today's encoder, unless it cannot be had."""
    if not (encoder := sentence_encoder()) or transcript.encoder == encoder.fingerprint:
        return transcript
    texts = [line.text for line in transcript.lines]
    vectors = remembered(
        "meanings", key_of(texts, encoder.fingerprint), lambda: encoder(texts).astype(np.float16)
    )
    return replace(transcript, vectors=vectors.astype(np.float32), encoder=encoder.fingerprint)
