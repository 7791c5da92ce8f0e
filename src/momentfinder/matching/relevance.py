"""Similarity on one scale for every query, frame and encoder.

A raw cosine mostly reflects what all captions share, and some frames resemble every sentence. A bank of
everyday sentences measures both, so that 0 is an unrelated sentence and 1 is their standard deviation.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from momentfinder.cache import entry_path, key_of, load_entry, save_entry
from momentfinder.encoders import Encoder
from momentfinder.encoders.encoder import unit
from momentfinder.errors import MomentFinderError
from momentfinder.moments import Floats

BANK_FILE = Path(__file__).with_name("everyday.txt")
WHITENING = 100.0  # the bank's total variance, against 1 in each direction for everything else


class Matcher:
    """Relevance is `frames(vectors) @ queries(sentences).T`."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever `frames` would give other values."""
        return key_of(BANK_FILE.read_text(encoding="utf-8"), WHITENING, self.encoder.checkpoint.fingerprint)

    def queries(self, sentences: Sequence[str]) -> Floats:
        return self._distinctive(self.encoder.sentences(sentences))

    def frames(self, vectors: Floats) -> Floats:
        spread = (vectors @ self._distinctive_bank.T).std(axis=1, keepdims=True)
        return np.asarray(vectors / np.maximum(spread, 1e-6))

    def _distinctive(self, sentences: Floats) -> Floats:
        """Centre on the bank, and shrink the directions along which sentences commonly differ."""
        centre, directions, shrinkage = self._bank_shape
        centred = sentences - centre
        return unit(centred - (centred @ directions.T * shrinkage) @ directions)

    @cached_property
    def _distinctive_bank(self) -> Floats:
        return self._distinctive(self._bank)

    @cached_property
    def _bank_shape(self) -> tuple[Floats, Floats, Floats]:
        centre = self._bank.mean(axis=0)
        centred = self._bank - centre
        variances, mixes = np.linalg.eigh(centred @ centred.T)
        variances = np.maximum(variances, 0) / max(variances.sum(), 1e-12)
        return centre, unit(mixes.T @ centred), 1 - 1 / np.sqrt(1 + WHITENING * variances)

    @cached_property
    def _bank(self) -> Floats:
        entry = entry_path("banks", self.fingerprint)
        if known := load_entry(entry):
            return known["vectors"]
        vectors = self.encoder.sentences(BANK_FILE.read_text(encoding="utf-8").splitlines())
        with suppress(MomentFinderError):
            save_entry(entry, {"vectors": vectors})
        return vectors
