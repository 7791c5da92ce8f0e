"""Where a query is said, by its words or by its meaning, and how likely each match is."""

import re
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from momentfinder.moments import Floats, Moment
from momentfinder.odds import sigmoid
from momentfinder.speech import meaning
from momentfinder.speech.transcript import Line, Transcript
from momentfinder.speech.words import Place, likeness, plain, shortlist

QUOTATION = re.compile('["“„«「](.+?)["”“»」]')
NEAREST = 100  # passages shortlisted by meaning
RIVAL, USUAL_RIVAL = 10, 0.15  # the similarity of that passage stands for chance, and is at least this
# Log-odds from similarity, its lead over chance, and 1: `python -m benchmarks.speech fit`.
MEANING_WEIGHTS = (16.7, 11.7, -8.8)
QUOTED_LIKENESS, LIKENESS_SLOPE = 0.8, 30.0  # even odds that a passage quotes the query
CHANCE_LETTERS = 5  # each so many halve the chance that words are said in passing
WORTH_LISTING = 0.1


@dataclass(frozen=True)
class Candidate:
    transcript: int
    passage: Line
    by_words: float  # a probability
    evidence: Floats | None  # what `MEANING_WEIGHTS` weigh

    @property
    def probability(self) -> float:
        by_meaning = 0.0 if self.evidence is None else float(sigmoid(self.evidence @ MEANING_WEIGHTS))
        return max(self.by_words, by_meaning)


def said_moments(
    query: str, transcripts: Mapping[int, Transcript], index: sqlite3.Connection
) -> list[tuple[int, Moment]]:
    """Each with its transcript's number, scored by the probability of a match. They may overlap."""
    return [
        (each.transcript, Moment(*each.passage[:2], each.probability, said=each.passage.text))
        for each in candidates(query, transcripts, index)
        if each.probability >= WORTH_LISTING
    ]


def candidates(
    query: str, transcripts: Mapping[int, Transcript], index: sqlite3.Connection
) -> list[Candidate]:
    quotation = QUOTATION.search(query)
    sought = quotation[1] if quotation else query
    if not (words := plain(sought)):
        return []
    # A word or two may be said in passing, unless quotation marks ask for just that.
    letters = len(words.replace(" ", "").encode())
    meant = 1.0 if quotation else 1 - 0.5 ** (letters / CHANCE_LETTERS)
    similarities = _similarities(sought, transcripts)
    nearest = _nearest(similarities)
    chance = max([USUAL_RIVAL, *(similarities[number][place] for number, place in nearest[RIVAL:])])
    found = []
    for number, place in dict.fromkeys([*shortlist(index, words, transcripts), *nearest]):
        passage, evidence = transcripts[number].passages[place], None
        said = plain(passage.text)
        if number in similarities:
            similarity = similarities[number][place]
            evidence = np.array([similarity, similarity - chance, 1])
        by_words = meant * float(sigmoid(LIKENESS_SLOPE * (likeness(words, said) - QUOTED_LIKENESS)))
        found.append(Candidate(number, passage, by_words, evidence))
    return found


def _similarities(sentence: str, transcripts: Mapping[int, Transcript]) -> dict[int, Floats]:
    encoder = meaning.sentence_encoder()
    if not encoder or not encoder.understands(sentence):
        return {}
    [sought] = encoder([sentence])
    return {
        number: each.vectors @ sought
        for number, each in transcripts.items()
        if each.vectors is not None and each.encoder == encoder.fingerprint
    }


def _nearest(similarities: Mapping[int, Floats]) -> list[Place]:
    best = [(n, int(place)) for n, row in similarities.items() for place in np.argsort(-row)[:NEAREST]]
    return sorted(best, key=lambda pair: -similarities[pair[0]][pair[1]])[:NEAREST]
