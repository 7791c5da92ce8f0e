"""Where timed text matches a query, by its words or by its meaning, and how likely each match is."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from momentfinder.base.moments import Floats
from momentfinder.base.odds import sigmoid
from momentfinder.text import meaning
from momentfinder.text.sought import Sought
from momentfinder.text.specifics import Specifics
from momentfinder.text.transcript import Line, Transcript
from momentfinder.text.words import likeness, plain

NEAREST = 100  # passages shortlisted by meaning
RIVAL, USUAL_RIVAL = 10, 0.15  # the similarity of that passage stands for chance, and is at least this
# Log-odds from a passage's similarity, its lead over chance, how unlike a caption the query is, and 1.
MEANING_WEIGHTS = (11.9, 15.6, 33.1, -8.1)  # by `python -m benchmarks.speech fit`
BEHIND = 10.0  # log-odds that a passage loses for each unit of similarity by which it trails the best
# A query that reads like these most likely asks for a picture, even where somebody speaks of the subject.
CAPTIONS = (
    *("a man talks to the camera", "a woman is cooking in a kitchen", "people walk down a street"),
    *("a person opens a door", "a dog runs across a field", "a car drives along a road"),
    *("a band plays on a stage", "children are playing outside", "two teams play a game"),
    "a view of mountains and a lake",
)
QUOTED_LIKENESS, LIKENESS_SLOPE = 0.8, 30.0  # even odds that a passage quotes the query
CHANCE_LETTERS = 5  # each so many halve the chance that words are said in passing

Source = tuple[str, str]  # a video's id, and a track's name
Place = tuple[Source, int]  # of a passage


@dataclass(frozen=True)
class Match:
    source: Source
    transcript: Transcript
    place: int  # of its passage
    by_words: float  # a probability
    evidence: Floats | None = None  # what `MEANING_WEIGHTS` weigh
    behind: float = 0.0

    @property
    def passage(self) -> Line:
        return self.transcript.passage(self.place)

    @property
    def lines(self) -> slice:
        """The passage's, among the transcript's `lines` and `boxes`."""
        return slice(*self.transcript.runs[self.place])

    @property
    def probability(self) -> float:
        if self.evidence is None:
            return self.by_words
        return max(self.by_words, float(sigmoid(self.evidence @ MEANING_WEIGHTS - BEHIND * self.behind)))


def matches(
    sought: Sought, transcripts: Mapping[Source, Transcript], by_words: Iterable[Place]
) -> list[Match]:
    """The passages that share words with the query, and those nearest in meaning. They may overlap."""
    words, specifics = sought.words, Specifics.of(sought.text)
    # A word or two may be said in passing, unless the query asks for just that.
    letters = len(words.replace(" ", "").encode())
    meant = 1.0 if sought.is_quoted or sought.is_framed else 1 - 0.5 ** (letters / CHANCE_LETTERS)
    similarities, pictorial = ({}, 0.0) if sought.is_quoted else _similarities(sought.text, transcripts)
    nearest = _nearest(similarities)
    ranked = [float(similarities[source][place]) for source, place in nearest]
    chance = max([USUAL_RIVAL, *ranked[RIVAL:]])
    found = []
    for source, place in dict.fromkeys([*by_words, *nearest]):
        text = transcripts[source].passage(place).text
        if not specifics.are_in(text):
            continue
        quoted = sigmoid(LIKENESS_SLOPE * (likeness(words, plain(text)) - QUOTED_LIKENESS))
        match = Match(source, transcripts[source], place, meant * float(quoted))
        if source in similarities:
            similarity = float(similarities[source][place])
            evidence = np.array([similarity, similarity - chance, -pictorial, 1])
            match = replace(match, evidence=evidence, behind=ranked[0] - similarity)
        found.append(match)
    return found


def _similarities(
    sentence: str, transcripts: Mapping[Source, Transcript]
) -> tuple[dict[Source, Floats], float]:
    """To each passage, and to `CAPTIONS`."""
    encoded = {source: each for source, each in transcripts.items() if each.vectors is not None}
    if not encoded or not (encoder := meaning.sentence_encoder()) or not encoder.understands(sentence):
        return {}, 0.0
    [sought] = encoder([sentence])
    similarities = {source: each.similarities(sought) for source, each in encoded.items()}
    return similarities, float(_caption(encoder) @ sought)


@cache
def _caption(encoder: meaning.SentenceEncoder) -> Floats:
    return np.asarray(encoder(CAPTIONS).mean(axis=0))


def _nearest(similarities: Mapping[Source, Floats]) -> list[Place]:
    best = [(n, int(place)) for n, row in similarities.items() for place in np.argsort(-row)[:NEAREST]]
    return sorted(best, key=lambda pair: -similarities[pair[0]][pair[1]])[:NEAREST]
