"""Where the query stands on screen: on a slide, in a window, in a caption or on a sign."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from momentfinder.base.cache import Arrays
from momentfinder.base.candidate import Candidate
from momentfinder.screen.lines import Shown, fixtures_among, shown_in, transcript_of
from momentfinder.screen.watching import METHOD, lines_of
from momentfinder.signals.text import TextSignal, TextTrack
from momentfinder.signals.tracks import Recording
from momentfinder.text.folding import plain
from momentfinder.text.matching import Match, Source

# What a moment loses, at most: in smaller type than others on screen, among other words, and for being brief.
# So a slide's title wins over the agenda that lists it.
SMALL_TYPE, OTHER_WORDS, BRIEF, LONG_SECONDS = 0.1, 0.05, 0.02, 30


class ScreenText(TextTrack):
    name, activity, comes_with_frames = "screen", "Reading the screen", True
    fewest_words = 12

    def fingerprint(self, recording: Recording) -> str | None:
        return str(METHOD) if recording.screen_text else None

    def make(self, recording: Recording) -> Arrays:
        return self.packed(transcript_of(lines_of(recording.path)))


class Screen(TextSignal):
    name, tracks, medium = "screen", (ScreenText,), "shown"

    def applies(self) -> bool:
        return self.inquiry.corpus.reads_screen and super().applies()

    def candidate(self, match: Match, probability: float) -> Candidate:
        """It lasts while the lines that hold the query's words are all there."""
        every, words = self._lines(match.source), self.sought.words
        if match.by_words >= match.probability:
            lines = _holding(words, every[match.lines])
            start = max(line.start for line in lines)
        else:
            lines = every[match.lines]
            start = min(line.start for line in lines)
        end, text = min(line.end for line in lines), " ".join(line.text for line in lines)
        fill = min(len(words) / max(len(plain(text)), 1), 1)
        if plain(text) == words:  # a title is not written in passing
            probability = max(probability, probability * (2 - match.probability))
        if lines[0] in fixtures_among(every):
            probability *= fill if match.by_words >= match.probability else 0
        tallest = max(line.height for line in every if line.start < end and start < line.end)
        loss = SMALL_TYPE * (1 - max(line.height for line in lines) / tallest) + OTHER_WORDS * (1 - fill)
        score = probability * (1 - loss - BRIEF * max(1 - (end - start) / LONG_SECONDS, 0))
        boxes = np.array([line.box for line in lines])
        (left, top), (right, bottom) = boxes[:, :2].min(axis=0).tolist(), boxes[:, 2:].max(axis=0).tolist()
        box, video_id = (left, top, right, bottom), match.source[0]
        return Candidate(start, end, score, shown=text, box=box, video=video_id, spreads=None)

    def _lines(self, source: Source) -> list[Shown]:
        if source not in self._read:
            self._read[source] = shown_in(self.transcripts[source])
        return self._read[source]

    @cached_property
    def _read(self) -> dict[Source, list[Shown]]:
        return {}


def _holding(words: str, lines: Sequence[Shown]) -> list[Shown]:
    """The few that hold those of the words that any does. All, if the words were misread or inflected."""
    missing, chosen = set(words.split()), []
    held = {line: missing.intersection(plain(line.text).split()) for line in lines}
    while (
        found := missing & held[best := max(lines, key=lambda e: (len("".join(missing & held[e])), e.height))]
    ):
        missing -= found
        chosen.append(best)
    return [line for line in lines if line in chosen or not chosen]
