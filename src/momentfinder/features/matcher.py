"""Similarity on one scale for every query, frame and encoder.

A raw cosine mostly reflects what all captions share, and some frames resemble every sentence. A bank of
everyday sentences measures both, so that 0 is an unrelated sentence and 1 is their standard deviation.
"""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from momentfinder.base.cache import key_of, remembered
from momentfinder.base.moments import Floats
from momentfinder.base.settings import Settings
from momentfinder.features import Encoder, Features
from momentfinder.features.counterfactuals import CHOICES, Counterfactuals
from momentfinder.features.features import unit
from momentfinder.features.indexed import IndexedVideo
from momentfinder.features.scene_changes import SceneChanges
from momentfinder.video.reader import Pixels

SHIPPED_BANKS = Path(__file__).with_name("banks")
THINGS = (
    *("a tree", "a building", "a road", "the sky", "a flower", "a book", "a computer", "a plate of food"),
    *("a mountain", "water", "a bicycle", "a fish", "a ball", "a bridge", "a cake", "a guitar", "a train"),
    *("a shoe", "a bird", "a cow", "snow", "a fire", "a clock", "a drawing", "a machine", "a box"),
    *("an aeroplane", "a beach", "a toy", "a map", "an insect", "a field"),
)


class MatcherSettings(Settings):
    bank: Literal["everyday-1"] = "everyday-1"  # a file of sentences, which never changes once released
    caption: str = "this is a video still of {}."  # read beside the bare sentence, it steadies the vector
    bank_variance: float = 100.0  # in all, against 1 in each direction for everything else
    blank_share: float = 0.6  # of a query's likeness to pictures of nothing, which says nothing of the video


class Matcher:
    """Relevance is the product of a frame's vector and a query's, times the frame's gain."""

    def __init__(self, encoder: Encoder, settings: MatcherSettings) -> None:
        self.encoder, self.settings = encoder, settings
        self._sentences = Path(__file__).with_name(f"{settings.bank}.txt").read_text(encoding="utf-8")
        self._everyday = self._sentences.splitlines()

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever `gains` would give other values."""
        settings = self.settings
        return key_of(
            self._sentences, settings.caption, settings.bank_variance, self.encoder.files.fingerprint
        )

    def queries(self, sentences: Sequence[str]) -> Floats:
        return self._aimed(self._read(sentences))

    def gains(self, vectors: Floats) -> Floats:
        return np.asarray(1 / np.maximum((vectors @ self._distinctive_bank.T).std(axis=1), 1e-6))

    def leads(self, sentence: str, vectors: Floats) -> Floats:
        """By how many deviations each picture is more like the sentence than like common things.

        The bank is mostly about people, so centring on it leaves little of a word as general as "a person".
        """
        things = vectors @ self._things.T
        lead = vectors @ self._read([sentence])[0] - things.mean(axis=1)
        return np.asarray(lead / np.maximum(things.std(axis=1), 1e-6))

    def blankness(self, vectors: Floats) -> float:
        return float(np.median(vectors @ self._blank))

    def index(self, features: Features) -> IndexedVideo:
        return IndexedVideo(features, self.gains(features.vectors), SceneChanges.of(features))

    @cached_property
    def counterfactuals(self) -> Counterfactuals:
        return Counterfactuals(self._aimed(self._standing(CHOICES)))

    def standing_vectors(self) -> dict[str, Floats]:
        """By file name, read afresh: what the package ships."""
        return {f"{self._key(each)}.npy": self._read(each) for each in (self._everyday, THINGS, CHOICES)}

    def _standing(self, sentences: Sequence[str]) -> Floats:
        """The default model's are shipped, because reading them would be most of a first run."""
        if (shipped := SHIPPED_BANKS / f"{self._key(sentences)}.npy").exists():
            return np.asarray(np.load(shipped))
        return remembered("banks", self._key(sentences), lambda: self._read(sentences))

    def _key(self, sentences: Sequence[str]) -> str:
        return key_of(list(sentences), self.settings.caption, self.encoder.files.fingerprint)

    def _aimed(self, sentences: Floats) -> Floats:
        vectors = self._distinctive(sentences)
        return vectors - self.settings.blank_share * np.outer(vectors @ self._blank, self._blank)

    def _read(self, sentences: Sequence[str]) -> Floats:
        captions = [self.settings.caption.format(sentence.strip().rstrip(".")) for sentence in sentences]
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
        return centre, unit(mixes.T @ centred), 1 - 1 / np.sqrt(1 + self.settings.bank_variance * variances)

    @cached_property
    def _bank(self) -> Floats:
        return self._standing(self._everyday)

    @cached_property
    def _things(self) -> Floats:
        return self._standing(THINGS)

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
