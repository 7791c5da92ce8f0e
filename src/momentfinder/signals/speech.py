"""Where the query is said, according to the subtitles or to Whisper."""

from collections.abc import Iterable
from pathlib import Path

from momentfinder.base.cache import Arrays, content_key, key_of
from momentfinder.base.candidate import Candidate
from momentfinder.base.errors import VideoError
from momentfinder.signals.text import TextSignal, TextTrack
from momentfinder.signals.tracks import Recording
from momentfinder.speech import subtitles, whisper
from momentfinder.text.matching import Match

# Of passages that overlap, the one with nothing to spare should win. So each second costs a little.
BREVITY, LONG_PASSAGE = 0.005, 10


class Subtitles(TextTrack):
    name, activity = "subtitles", "Reading subtitles"

    def fingerprint(self, recording: Recording) -> str | None:
        if recording.subtitles is None:
            return None
        return fingerprint_of(map(digest_of, recording.subtitles))

    def make(self, recording: Recording) -> Arrays:
        return self.packed(*subtitles.read_subtitles(recording.path, recording.subtitles or ()))


class Heard(TextTrack):
    name, activity, is_slow = "speech", "Transcribing", True
    version = whisper.VERSION

    def fingerprint(self, recording: Recording) -> str | None:
        return recording.whisper.fingerprint if recording.whisper else None

    def make(self, recording: Recording) -> Arrays:
        return self.packed(*recording.whisper.transcript(recording.path)) if recording.whisper else {}


class Speech(TextSignal):
    name, tracks, medium = "speech", (Subtitles, Heard), "said"

    def candidate(self, match: Match, probability: float) -> Candidate:
        start, end, text = match.passage
        score = probability - BREVITY * min(end - start, LONG_PASSAGE)
        return Candidate(start, end, score, said=text, video=match.source[0], spreads=None)


def fingerprint_of(digests: Iterable[str]) -> str:
    """Of the subtitles that are read from files with these digests."""
    return key_of(sorted(set(digests)), subtitles.VERSION)


def digest_of(file: Path) -> str:
    try:
        return content_key(file)
    except VideoError:
        return "unreadable"
