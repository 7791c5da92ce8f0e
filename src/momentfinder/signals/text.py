"""What the signals of timed text share: one kind of track, and one matching of words and meaning."""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from momentfinder.base.cache import Arrays
from momentfinder.base.candidate import Candidate
from momentfinder.signals.base import Signal
from momentfinder.signals.tracks import Track
from momentfinder.text.matching import Match, Source, matches
from momentfinder.text.meaning import with_meanings
from momentfinder.text.sought import Medium, Sought
from momentfinder.text.transcript import Transcript

WORTH_LISTING = 0.1
OTHER_MEDIUM = 0.4  # what words that are said are worth when a query asks for a slide, and the reverse


class TextTrack(Track[Transcript]):
    """Its `make` returns `packed(transcript)`. Meanings are added here, when they are needed."""

    # Fewer different words, as in a logo or a clock, are matched by their letters and need no model.
    fewest_words: ClassVar[int] = 1

    def packed(self, transcript: Transcript) -> Arrays:
        return self._with_meanings(transcript).packed() if transcript.lines else {}

    def read(self, video_id: str, arrays: Arrays) -> Transcript:
        return self._with_meanings(Transcript.unpacked(arrays))

    def texts(self, arrays: Arrays) -> list[str]:
        return [passage.text for passage in Transcript.unpacked(arrays).passages]

    def _with_meanings(self, transcript: Transcript) -> Transcript:
        words = {word for line in transcript.lines for word in line.text.split()}
        return with_meanings(transcript) if len(words) >= self.fewest_words else transcript


class TextSignal(Signal):
    """A subclass names its tracks and its medium, and says what a match is as a moment."""

    tracks: ClassVar[Sequence[type[TextTrack]]]
    medium: ClassVar[Medium]
    rivals_pictures = True

    def candidate(self, match: Match, probability: float) -> Candidate:
        raise NotImplementedError

    def applies(self) -> bool:
        return not self.inquiry.query.like and bool(self.transcripts)

    def candidates(self) -> list[Candidate]:
        worth = 1.0 if self.sought.medium in (None, self.medium) else OTHER_MEDIUM
        chances = ((match, worth * match.probability) for match in self.matches())
        found = (self.candidate(match, chance) for match, chance in chances if chance >= WORTH_LISTING)
        return sorted(found, key=lambda candidate: (candidate.video, candidate.span))

    def matches(self) -> list[Match]:
        if not (words := self.sought.words):
            return []
        shortlist = [
            ((video_id, track.name), place)
            for track in self.tracks
            for video_id, place in self.inquiry.corpus.matches(track, words)
            if (video_id, track.name) in self.transcripts
        ]
        return matches(self.sought, self.transcripts, shortlist)

    @cached_property
    def sought(self) -> Sought:
        return Sought.of(self.inquiry.query.text)

    @cached_property
    def transcripts(self) -> dict[Source, Transcript]:
        return {
            (video_id, track.name): transcript
            for track in self.tracks
            for video_id, transcript in sorted(self.inquiry.corpus.read(track).items())
        }
