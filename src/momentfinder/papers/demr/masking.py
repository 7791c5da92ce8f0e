"""The data for query reconstruction: which words to mask, and the vocabulary to predict them from."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from momentfinder.base.cache import entry_path, key_of, load_entry, save_entry
from momentfinder.papers.demr.config import MaskingSettings
from momentfinder.papers.demr.text_encoder import Sentence
from momentfinder.papers.language.nouns import NounFinder, Place, noun_places, word_places


class Masker:
    def __init__(self, texts: Sequence[str], settings: MaskingSettings, finder: NounFinder) -> None:
        distinct = sorted(set(texts))
        by_noun = isinstance(settings.masked_words, str)
        places = _cached_nouns(distinct, finder) if by_noun else [word_places(text) for text in distinct]
        draw = np.random.default_rng(0)
        self._forms = {
            text: [Sentence(text, masked) for masked in _choices(maskable, settings, draw)]
            for text, maskable in zip(distinct, places, strict=True)
        }
        self.sentences = [form for forms in self._forms.values() for form in forms]
        counts = Counter(word for form in self.sentences for word in _hidden_words(form))
        common = counts.most_common(settings.vocabulary_size)
        self.vocabulary = {word: place for place, (word, _) in enumerate(common)}

    def draw(self, text: str, draw: np.random.Generator) -> Sentence | None:
        """One masked form of the text, or None if it has nothing to mask."""
        forms = self._forms[text]
        return forms[draw.integers(len(forms))] if forms else None

    def answers(self, sentence: Sentence) -> list[int]:
        """Each hidden word's place in the vocabulary. The place after the last stands for any other word."""
        return [self.vocabulary.get(word, len(self.vocabulary)) for word in _hidden_words(sentence)]


def _hidden_words(sentence: Sentence) -> list[str]:
    return [sentence.text[start:end].lower() for start, end in sentence.masked]


def _choices(
    places: list[Place], settings: MaskingSettings, draw: np.random.Generator
) -> list[tuple[Place, ...]]:
    if not places:
        return []
    if settings.masked_words == "all_nouns":
        return [tuple(places)]
    if settings.masked_words == "one_noun":
        return [(places[index],) for index in draw.permutation(len(places))[: settings.variants]]
    count = max(1, round(settings.masked_words * len(places)))
    picks = (sorted(draw.permutation(len(places))[:count]) for _ in range(settings.variants))
    return list(dict.fromkeys(tuple(places[index] for index in pick) for pick in picks))


def _cached_nouns(texts: list[str], finder: NounFinder) -> list[list[Place]]:
    path = entry_path("nouns", key_of(finder, texts))
    if (entry := load_entry(path)) is None:
        rows = [(row, *place) for row, places in enumerate(noun_places(texts, finder)) for place in places]
        save_entry(path, entry := {"nouns": np.array(rows, dtype=int)})
    nouns: list[list[Place]] = [[] for _ in texts]
    for row, start, end in entry["nouns"].tolist():
        nouns[row].append((start, end))
    return nouns
