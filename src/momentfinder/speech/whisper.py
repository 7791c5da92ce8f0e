"""Speech to timed sentences, by OpenAI's Whisper in 8-bit integers on the CPU."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from momentfinder.base.cache import content_key, entry_path, key_of, load_entry, save_entry
from momentfinder.base.errors import MomentFinderError
from momentfinder.base.extras import require_extra
from momentfinder.base.hub import WEIGHTS, fetch
from momentfinder.base.moments import Floats
from momentfinder.base.progress import progress
from momentfinder.features.converted import converted
from momentfinder.features.encoder_files import onnx_runtime
from momentfinder.features.fast import thread_count
from momentfinder.text.transcript import Line, Transcript
from momentfinder.video.reader import Video
from momentfinder.video.sound import decoded_sound

DEFAULT_WHISPER = "openai/whisper-base"
RATE = 16_000
PIECE_SECONDS = 120  # the most that a stopped run loses
LULL_SECONDS, LULL_WITHIN = 0.25, 10  # a piece ends at the quietest such stretch of its last seconds
SENTENCE_ENDS = tuple(".?!\u3002\uff1f\uff01")
LONGEST_PAUSE, LONGEST_LINE = 0.8, 12.0  # seconds, in a sentence
TAIL = 0.25  # seconds; Whisper ends a word before it has died away
# A voice starts only where the detector is sure of one. At its usual 0.5, a room's noises pass.
VOICE = {"threshold": 0.8, "neg_threshold": 0.35}
# Whisper's own tests of whether it made a segment up: too unlikely, or too repetitive.
LEAST_LOG_PROBABILITY, MOST_COMPRESSION = -1.0, 2.4


class Whisper:
    def __init__(self, name: str) -> None:
        require_extra("speech", "Transcribing")
        folder = Path(name).expanduser()
        self.name = str(folder.resolve()) if folder.is_dir() else name

    @classmethod
    def asked(cls, speech: bool | str | None) -> Self | None:
        """`speech` is true for the default, or names one: a hub id or a folder."""
        return cls(DEFAULT_WHISPER if speech is True else speech) if speech else None

    @cached_property
    def fingerprint(self) -> str:
        if not (weights := sorted(fetch(self.name).glob(WEIGHTS))):
            raise MomentFinderError(f"{self.name} has no safetensors weights. Pickled ones are never loaded.")
        return key_of([content_key(file) for file in weights])

    def transcript(self, video: Path) -> Transcript:
        return Transcript.of(self.lines(Video(video)))

    def lines(self, video: Video) -> list[Line]:
        """Each piece is cached as it is done, so a run that was stopped goes on from there."""
        key = key_of(content_key(video.path), self.fingerprint, PIECE_SECONDS, VOICE)
        lines: list[Line] = []
        with progress(f"Listening to {video.path.name}", video.rough_duration) as advance:
            for start, sound in pieces_of(decoded_sound(video, rate=RATE, layout="mono")):
                entry = entry_path("speech", key_of(key, start, len(sound)))
                if not (piece := load_entry(entry)):
                    piece = Transcript(list(sentences_of(self.words(sound, start))), []).packed()
                    video.require_unchanged()
                    save_entry(entry, piece)
                lines += Transcript.unpacked(piece).lines
                advance(len(sound) / RATE)
        video.require_unchanged()
        return lines

    def words(self, sound: Floats, start: float) -> Iterator[Line]:
        """Whisper writes text over anything, so it hears only what a detector takes for a voice."""
        onnx_runtime()  # the detector's; this turns its telemetry off
        from faster_whisper.vad import VadOptions, get_speech_timestamps

        voice = VadOptions(**VOICE)
        if not get_speech_timestamps(sound, voice):  # so that footage without speech loads no model
            return
        segments, _ = self._model.transcribe(
            sound,
            beam_size=1,
            temperature=0,
            condition_on_previous_text=False,
            word_timestamps=True,
            vad_filter=True,
            vad_parameters=voice,
        )
        for segment in segments:
            if segment.avg_logprob > LEAST_LOG_PROBABILITY and segment.compression_ratio < MOST_COMPRESSION:
                yield from (Line(start + word.start, start + word.end, word.word) for word in segment.words)

    @cached_property
    def _model(self) -> Any:
        from faster_whisper import WhisperModel

        folder = converted(self.name, self.fingerprint, self._convert, "Name one of OpenAI's Whisper models.")
        return WhisperModel(os.fspath(folder), "cpu", compute_type="int8", cpu_threads=thread_count())

    def _convert(self, folder: Path) -> None:
        from momentfinder.speech.conversion import convert

        convert(fetch(self.name), folder)


def pieces_of(sounds: Iterable[tuple[float, Floats]]) -> Iterator[tuple[float, Floats]]:
    """Stretches of unbroken mono sound with their start times, parted at lulls."""
    held: list[Floats] = []
    start, count = 0.0, 0
    for time, [samples] in sounds:
        if held and abs(time - start - count / RATE) > LULL_SECONDS:
            yield start, np.concatenate(held)
            held = []
        if not held:
            start, count = time, 0
        held.append(samples)
        count += len(samples)
        if count >= PIECE_SECONDS * RATE:
            sound, lull = np.concatenate(held), int(LULL_SECONDS * RATE)
            loudness = np.square(sound[-LULL_WITHIN * RATE :]).reshape(-1, lull).sum(axis=1)
            cut = count - LULL_WITHIN * RATE + int(loudness.argmin()) * lull + lull // 2
            yield start, sound[:cut]
            held, start, count = [sound[cut:]], start + cut / RATE, count - cut
    if held:
        yield start, np.concatenate(held)


def sentences_of(words: Iterable[Line]) -> Iterator[Line]:
    """Whisper's words bring their own spaces, in the scripts that have any."""
    lines: list[Line] = []
    for word in words:
        last = lines[-1] if lines else None
        over = not last or last.text.endswith(SENTENCE_ENDS)
        if not last or over or word.start - last.end > LONGEST_PAUSE or word.end - last.start > LONGEST_LINE:
            lines.append(word)
        else:
            lines[-1] = Line(last.start, word.end, last.text + word.text)
    for place, (start, end, text) in enumerate(lines, 1):
        start, end = max(start, 0), min([end + TAIL, *(line.start for line in lines[place : place + 1])])
        if end > start and text.strip():
            yield Line(round(start, 3), round(end, 3), " ".join(text.split()))
