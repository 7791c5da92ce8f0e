"""The words in a piece of mono sound: where a voice is, which language it speaks, and what it says."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from momentfinder.base.moments import Floats, Span
from momentfinder.features.encoder_files import onnx_runtime
from momentfinder.speech.voices import RATE
from momentfinder.text.transcript import Line

# A voice starts only where the detector is sure of one. At its usual 0.5, a room's noises pass.
VOICE = {"threshold": 0.8, "neg_threshold": 0.35}
UTTERANCE = {"min_silence_duration_ms": 150, "speech_pad_ms": 100, "max_speech_duration_s": 6}
LEAST_SECONDS = 1.2  # a shorter utterance has no language of its own, and is not missed
SURE_LANGUAGE = 0.8
MARGIN = 0.4  # seconds of sound that Whisper gets on either side of a voice
# Whisper made a segment up if it is so unlikely, or so repetitive.
LEAST_LOG_PROBABILITY, MOST_COMPRESSION = -1.0, 2.4


class Listened(NamedTuple):
    words: list[Line]
    missed: list[Span]  # where a voice could not be made out


def listen(sound: Floats, model: Callable[[], Any]) -> Listened:
    """Whisper writes text over anything, so it hears only what a detector takes for a voice.

    It also writes all that it is given in one language, so it is given each language on its own.
    """
    onnx_runtime()  # the detector's; this turns its telemetry off
    from faster_whisper.vad import VadOptions, get_speech_timestamps

    found = get_speech_timestamps(sound, VadOptions(**VOICE, **UTTERANCE))
    if not (utterances := [(each["start"] / RATE, each["end"] / RATE) for each in found]):
        return Listened([], [])  # footage without speech loads no model

    def words_in(stretches: Sequence[Span]) -> list[Line]:
        return [word for span in stretches for word in _words(model(), sound, _widened(span, utterances))]

    def without(words: Sequence[Line]) -> list[bool]:
        middles = np.array([(word.start + word.end) / 2 for word in words])
        return [b - a >= LEAST_SECONDS and not np.any((a <= middles) & (middles <= b)) for a, b in utterances]

    first = _stretches(utterances, _languages(model(), sound, utterances))
    words = words_in(first)
    # What was skipped or made up gets a second hearing, without the sound around it.
    again = [each for each, is_lost in zip(utterances, without(words), strict=True) if is_lost]
    for span in (span for span in again if span not in first):
        words += [w for w in words_in([span]) if span[0] <= (w.start + w.end) / 2 <= span[1]]
    words.sort(key=lambda word: word.start)
    return Listened(
        words, [each for each, is_lost in zip(utterances, without(words), strict=True) if is_lost]
    )


def is_repetitive(text: str) -> bool:
    """By its letters. Whisper's own test counts bytes, by which all Tamil and Georgian is repetitive."""
    letters = bytes(ord(letter) % 251 for letter in text)
    return len(letters) > MOST_COMPRESSION * len(zlib.compress(letters))


def _languages(model: Any, sound: Floats, utterances: Sequence[Span]) -> list[str]:
    """An utterance whose language is unclear takes that of the one before it."""
    clear = [_language(model, sound[int(start * RATE) : int(end * RATE)]) for start, end in utterances]
    current = next(filter(None, clear), "")
    return [current := language or current for language in clear]


def _language(model: Any, utterance: Floats) -> str:
    """Without the usual padding to 30 seconds, this takes a tenth of the time."""
    if len(utterance) < LEAST_SECONDS * RATE or not model.model.is_multilingual:
        return ""
    [[(language, probability), *_]] = model.model.detect_language(
        model.encode(model.feature_extractor(utterance))
    )
    return str(language) if probability >= SURE_LANGUAGE else ""


def _stretches(utterances: Sequence[Span], languages: Sequence[str]) -> list[Span]:
    runs = groupby(zip(utterances, languages, strict=True), key=lambda pair: pair[1])
    return [(spans[0][0], spans[-1][1]) for _, run in runs for spans in [[span for span, _ in run]]]


def _widened(span: Span, utterances: Sequence[Span]) -> Span:
    """By the margin, but not into another utterance."""
    start = max([0, span[0] - MARGIN, *(end for _, end in utterances if end <= span[0])])
    return start, min([span[1] + MARGIN, *(start for start, _ in utterances if start >= span[1])])


def _words(model: Any, sound: Floats, span: Span) -> Iterator[Line]:
    segments, _ = model.transcribe(
        sound[int(span[0] * RATE) : int(span[1] * RATE)],
        beam_size=1,
        temperature=0,
        condition_on_previous_text=False,
        word_timestamps=True,
        vad_filter=True,
        vad_parameters=VOICE,
    )
    for _, window in groupby(segments, key=lambda segment: segment.seek):
        words = [
            word
            for segment in window
            if segment.avg_logprob > LEAST_LOG_PROBABILITY
            for word in segment.words
        ]
        if not is_repetitive("".join(word.word for word in words)):
            yield from (Line(span[0] + word.start, span[0] + word.end, word.word) for word in words)
