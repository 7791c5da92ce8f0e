"""Similarity on one scale for every query, frame and encoder.

A raw cosine mostly reflects what all captions share, and some frames resemble every sentence. A bank of
everyday sentences measures both, so that 0 is an unrelated sentence and 1 is their standard deviation.
"""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from momentfinder.cache import key_of, remembered
from momentfinder.features import Encoder
from momentfinder.features.encoder import unit
from momentfinder.moments import Floats
from momentfinder.video.reader import Pixels

BANK_FILE = Path(__file__).with_name("everyday.txt")
AS_CAPTION = "this is a video still of {}."  # read beside the bare sentence, it steadies the vector
WHITENING = 100.0  # the bank's total variance, against 1 in each direction for everything else
BLANK_SHARE = 0.6  # of a query's likeness to pictures of nothing, which says nothing of the video


class Matcher:
    """Relevance is `frames(vectors) @ queries(sentences).T`."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever `frames` would give other values."""
        bank = BANK_FILE.read_text(encoding="utf-8")
        return key_of(bank, AS_CAPTION, WHITENING, self.encoder.files.fingerprint)

    def queries(self, sentences: Sequence[str]) -> Floats:
        vectors = self._distinctive(self._read(sentences))
        return vectors - BLANK_SHARE * np.outer(vectors @ self._blank, self._blank)

    def frames(self, vectors: Floats) -> Floats:
        spread = (vectors @ self._distinctive_bank.T).std(axis=1, keepdims=True)
        return np.asarray(vectors / np.maximum(spread, 1e-6))

    def _read(self, sentences: Sequence[str]) -> Floats:
        captions = [AS_CAPTION.format(sentence.strip().rstrip(".")) for sentence in sentences]
        bare, captioned = np.split(self.encoder.sentences([*sentences, *captions]), 2)
        return unit(bare + captioned)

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
        sentences = BANK_FILE.read_text(encoding="utf-8").splitlines()
        return remembered("banks", self.fingerprint, lambda: self._read(sentences))

    @cached_property
    def _blank(self) -> Floats:
        def encode() -> Floats:
            return unit(self.encoder.pictures(_blotches(self.encoder.files.side)).mean(axis=0))

        return remembered("blanks", self.encoder.fingerprint, encode)


def _blotches(side: int) -> Pixels:
    """Pictures of nothing, from a smooth wash to fine noise."""
    from PIL import Image

    generator = np.random.default_rng(0)
    grids = (
        generator.normal(120, 55, (cells, cells, 1)) + generator.normal(0, 18, (cells, cells, 3))
        for cells in (2, 3, 4, 6, 10, 20, 60, 224)
    )
    return np.array(
        [Image.fromarray(grid.clip(0, 255).astype(np.uint8)).resize((side, side)) for grid in grids]
    )
