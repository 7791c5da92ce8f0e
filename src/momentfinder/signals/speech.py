"""Where the query is said, according to the subtitles or to Whisper."""

from pathlib import Path

import numpy as np

from momentfinder.base.cache import Arrays, content_key, key_of
from momentfinder.base.candidate import Candidate
from momentfinder.base.errors import VideoError
from momentfinder.signals.text import TextSignal, TextTrack
from momentfinder.signals.tracks import Recording
from momentfinder.speech.subtitles import read_subtitles
from momentfinder.text.matching import Match

# Of passages that overlap, the one with nothing to spare should win. So each second costs a little.
BREVITY, LONG_PASSAGE = 0.005, 10


class Subtitles(TextTrack):
    name, activity = "subtitles", "Reading subtitles"

    def fingerprint(self, recording: Recording) -> str | None:
        if recording.subtitles is None:
            return None
        return key_of(sorted(set(map(digest_of, recording.subtitles))))

    def make(self, recording: Recording) -> Arrays:
        transcript, warnings = read_subtitles(recording.path, recording.subtitles or ())
        return {**self.packed(transcript), **({"warnings": np.array(warnings)} if warnings else {})}


class Heard(TextTrack):
    name, activity, is_slow = "speech", "Transcribing", True

    def fingerprint(self, recording: Recording) -> str | None:
        return recording.whisper.fingerprint if recording.whisper else None

    def make(self, recording: Recording) -> Arrays:
        return self.packed(recording.whisper.transcript(recording.path)) if recording.whisper else {}


class Speech(TextSignal):
    name, tracks, medium = "speech", (Subtitles, Heard), "said"

    def candidate(self, match: Match, probability: float) -> Candidate:
        start, end, text = match.passage
        score = probability - BREVITY * min(end - start, LONG_PASSAGE)
        return Candidate(start, end, score, said=text, video=match.source[0], spreads=None)


def digest_of(file: Path) -> str:
    try:
        return content_key(file)
    except VideoError:
        return "unreadable"
