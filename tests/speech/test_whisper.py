"""`voice.opus` is Piper's LJSpeech voice, which is in the public domain."""

import filecmp
import zlib
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pytest

from benchmarks.dubbing import RATE, dub, music
from momentfinder import Library, find
from momentfinder.base.files import read_json
from momentfinder.base.hub import fetch
from momentfinder.speech import voices
from momentfinder.speech.listening import Listened, is_repetitive, listen
from momentfinder.speech.voices import pieces_of
from momentfinder.speech.whisper import Whisper, spoken_lines
from momentfinder.text.transcript import Line
from tests.stand_in import colour_video


def dubbed(path, sound):
    dub(colour_video(path.with_name(".mute.mp4"), ("grey", len(sound) / RATE), fps=1), sound, path)
    return path


def voice(rate):
    with av.open(Path(__file__).with_name("voice.opus")) as file:
        resampler = av.AudioResampler("flt", "mono", rate)
        return np.hstack(
            [part.to_ndarray()[0] for frame in file.decode(audio=0) for part in resampler.resample(frame)]
        )


def with_tracks(path, *tracks):
    """Each is a list of channels."""
    with (
        av.open(colour_video(path.with_name("mute.mp4"), ("grey", 4), fps=1)) as source,
        av.open(path, "w") as output,
    ):
        film = output.add_stream_from_template(source.streams.video[0])
        streams = [output.add_stream("pcm_f32le", voices.RATE, layout=f"{len(track)}c") for track in tracks]
        for packet in filter(lambda packet: packet.size, source.demux(video=0)):
            packet.stream = film
            output.mux(packet)
        for stream, track in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(
                np.array(track, np.float32).T.reshape(1, -1), "flt", stream.layout.name
            )
            frame.sample_rate, frame.pts = voices.RATE, 0
            output.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.fixture
def heard(monkeypatch):
    """A Whisper that numbers the pieces and is stopped in the second. It gives each piece's seconds."""
    lengths = []

    def listen(self, sound):
        lengths.append(round(len(sound) / voices.RATE))
        if len(lengths) == 2:
            raise KeyboardInterrupt
        return Listened([Line(1, 2, f" Piece number {['zero', '', 'one', 'two'][len(lengths) - 1]}.")], [])

    monkeypatch.setattr(voices, "PIECE_SECONDS", 20)
    monkeypatch.setattr(Whisper, "fingerprint", "stand-in")
    monkeypatch.setattr(Whisper, "listen", listen)
    return lengths


def test_a_stopped_run_goes_on_where_it_was(heard, colours, meanings, tmp_path):
    sound = np.random.default_rng(0).normal(0, 0.1, 42 * RATE)
    for lull in (15, 30):
        sound[lull * RATE : (lull + 1) * RATE] = 0
    film = dubbed(tmp_path / "films" / "talk.mp4", sound)
    with pytest.raises(KeyboardInterrupt):
        Library().index(film.parent, speech=True)
    assert [video.state for video in Library().videos()] == ["not transcribed"]
    assert Library().index().transcribed == [film]
    assert heard == pytest.approx([15, 15, 15, 12], abs=1)
    assert [(video.state, video.words) for video in Library().videos()] == [("current", ("speech",))]
    assert Library().index().transcribed == []
    hit, [moment] = (
        Library().search("piece number two").hits[0],
        find(film, "piece number two", speech=True, top=1).moments,
    )
    assert 31 < hit.moment.start == moment.start < 32
    assert len(heard) == 4


def test_pieces_keep_the_clock_across_a_gap():
    second = np.ones((1, 16_000), np.float32)
    pieces = pieces_of([(2.0, second), (3.0, second), (9.0, second)])
    assert [(start, sound.size) for start, sound in pieces] == [(2, 32_000), (9, 16_000)]


@pytest.mark.parametrize(
    ("tracks", "times"),
    [
        (lambda v, other, hum: [[v, -v]], 1),
        (lambda v, other, hum: [[0 * v, 0 * v, 0 * v, v, 0 * v, 0 * v]], 1),
        (lambda v, other, hum: [[hum], [v]], 1),
        (lambda v, other, hum: [[hum, v], [v, v], [np.roll(v, 37)]], 1),
        (lambda v, other, hum: [[v, other]], 2),
        (lambda v, other, hum: [[v], [other]], 2),
    ],
)
def test_each_voice_is_heard_once_on_any_track_or_channel(tmp_path, monkeypatch, colours, tracks, times):
    said = voice(voices.RATE)
    other, hum = said[::-1], np.sin(np.arange(len(said)) / 9) / 2

    def listen(self, sound):
        is_voice = sound.std() == pytest.approx(said.std(), rel=0.1)
        return Listened([Line(0, 3, f"Voice {sound.argmax()}.")] * bool(is_voice), [])

    monkeypatch.setattr(Whisper, "fingerprint", "stand-in")
    monkeypatch.setattr(Whisper, "listen", listen)
    transcript, warnings = Whisper("any").transcript(
        with_tracks(tmp_path / "a.mov", *tracks(said, other, hum))
    )
    assert (len(transcript.lines), warnings) == (times, [])


class TwoLanguages:
    """A Whisper to which loud sound is Spanish. Like the real one, it writes one language at a time."""

    is_multilingual = True
    encode = feature_extractor = staticmethod(lambda sound: sound)

    def __init__(self, log_probability):
        self.model, self.log_probability = self, log_probability

    def detect_language(self, sound):
        return [[("es" if np.abs(sound[: voices.RATE]).max() > 0.6 else "en", 0.9)]]

    def transcribe(self, sound, **options):
        seconds, [[(language, _)]] = len(sound) // voices.RATE, self.detect_language(sound)
        words = [SimpleNamespace(start=n, end=n + 1, word=language) for n in range(seconds)]
        return [SimpleNamespace(seek=0, avg_logprob=self.log_probability, words=words)], None


def test_each_language_is_heard_on_its_own_and_what_is_not_made_out_is_reported():
    said = voice(voices.RATE) / np.abs(voice(voices.RATE)[: voices.RATE // 2]).max()
    sound = np.hstack([0.2 * said, np.zeros(voices.RATE // 2), said]).astype(np.float32)
    words, missed = listen(sound, lambda: TwoLanguages(-0.3))
    assert ({(word.text, word.start > 3) for word in words}, missed) == ({("en", False), ("es", True)}, [])
    words, missed = listen(sound, lambda: TwoLanguages(-2))
    assert (words, len(missed)) == ([], 2)


def test_only_a_loop_is_repetitive():
    tamil = (
        "இன்று காலை நாங்கள் கடற்கரைக்குச் சென்றோம். அங்கே குழந்தைகள் மணலில் விளையாடினார்கள். பிறகு நாங்கள் எல்லோரும் "
        "சேர்ந்து சாப்பிட்டோம். மாலையில் வீட்டுக்குத் திரும்பி வந்தோம். நாளை மீண்டும் அங்கே போகலாம் என்று நினைக்கிறோம்."
    )
    assert len(tamil.encode()) > 2.4 * len(zlib.compress(tamil.encode()))
    assert not is_repetitive(tamil)
    assert is_repetitive(tamil[:20] * 12)


def test_words_become_sentences():
    words = [
        Line(0, 1, " Hello"),
        Line(1, 2, " there."),
        Line(2, 3, " After"),
        Line(5, 6, "猫"),
        Line(6, 7, "だ"),
    ]
    assert spoken_lines(words) == [(0, 2, "Hello there."), (2, 3.25, "After"), (5, 7.25, "猫だ")]


@pytest.mark.real_model
def test_the_conversion_equals_the_one_that_ctranslate2_makes_with_torch(tmp_path):
    from ctranslate2.converters import TransformersConverter

    from momentfinder.speech.conversion import convert

    source, theirs = fetch("openai/whisper-tiny"), tmp_path / "theirs"
    convert(source, tmp_path)
    TransformersConverter(str(source)).convert(str(theirs), quantization="int8")
    for file in ("model.bin", "vocabulary.json"):
        assert filecmp.cmp(tmp_path / file, theirs / file, shallow=False)
    assert read_json(tmp_path / "config.json").items() <= read_json(theirs / "config.json").items()


@pytest.mark.real_model
def test_real_models_hear_a_sentence_and_nothing_in_music_or_silence(colours, tmp_path):
    tune = music(8, np.random.default_rng(0))
    film = dubbed(tmp_path / "talk.mp4", np.concatenate([tune, voice(RATE), np.zeros(5 * RATE)]))
    [line] = Whisper("openai/whisper-tiny").transcript(film)[0].lines
    assert line.text.lower() == "ticket prices have doubled since the new stadium opened."
    assert (line.start, line.end) == pytest.approx((8, 11.2), abs=0.6)
    answer = find(film, "going to the match costs twice as much now", speech="openai/whisper-tiny")
    assert answer.moments[0].said == line.text
    assert not any(m.said for m in find(film, "how to bake bread", speech="openai/whisper-tiny").moments)
