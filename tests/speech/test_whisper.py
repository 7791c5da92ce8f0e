"""`voice.opus` is Piper's LJSpeech voice, which is in the public domain."""

import filecmp
from pathlib import Path

import av
import numpy as np
import pytest

from benchmarks.dubbing import RATE, dub, music
from momentfinder import Library, find
from momentfinder.base.files import read_json
from momentfinder.base.hub import fetch
from momentfinder.speech import whisper
from momentfinder.speech.whisper import Whisper, pieces_of, sentences_of
from momentfinder.text.transcript import Line
from tests.stand_in import colour_video


def dubbed(path, sound):
    dub(colour_video(path.with_name(".mute.mp4"), ("grey", len(sound) / RATE), fps=1), sound, path)
    return path


@pytest.fixture
def heard(monkeypatch):
    """A Whisper that says when each piece starts, and the starts of those that it was given."""
    starts = []

    def words(self, sound, start):
        starts.append(start)
        if starts == [0, start] and start:
            raise KeyboardInterrupt
        yield Line(
            start + 1, start + 2, f" Piece number {['zero', 'one', 'two', 'three'][round(start / 15)]}."
        )

    monkeypatch.setattr(whisper, "PIECE_SECONDS", 20)
    monkeypatch.setattr(Whisper, "fingerprint", "stand-in")
    monkeypatch.setattr(Whisper, "words", words)
    return starts


def test_a_stopped_run_goes_on_where_it_was(heard, colours, meanings, tmp_path):
    sound = np.random.default_rng(0).normal(0, 0.1, 42 * RATE)
    for lull in (15, 30):
        sound[lull * RATE : (lull + 1) * RATE] = 0
    film = dubbed(tmp_path / "films" / "talk.mp4", sound)
    with pytest.raises(KeyboardInterrupt):
        Library().index(film.parent, speech=True)
    assert [video.state for video in Library().videos()] == ["not transcribed"]
    assert Library().index().transcribed == [film]
    assert np.floor(heard).tolist() == [0, 15, 15, 30]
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
    assert [(start, len(sound)) for start, sound in pieces] == [(2, 32_000), (9, 16_000)]


def test_words_become_sentences():
    words = [
        Line(0, 1, " Hello"),
        Line(1, 2, " there."),
        Line(2, 3, " After"),
        Line(5, 6, "猫"),
        Line(6, 7, "だ"),
    ]
    assert list(sentences_of(words)) == [(0, 2, "Hello there."), (2, 3.25, "After"), (5, 7.25, "猫だ")]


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
    with av.open(Path(__file__).with_name("voice.opus")) as file:
        resampler = av.AudioResampler("flt", "mono", RATE)
        voice = [part.to_ndarray()[0] for frame in file.decode(audio=0) for part in resampler.resample(frame)]
    tune = music(8, np.random.default_rng(0))
    film = dubbed(tmp_path / "talk.mp4", np.concatenate([tune, *voice, np.zeros(5 * RATE)]))
    [line] = Whisper("openai/whisper-tiny").transcript(film).lines
    assert line.text.lower() == "ticket prices have doubled since the new stadium opened."
    assert (line.start, line.end) == pytest.approx((8, 11.2), abs=0.6)
    answer = find(film, "going to the match costs twice as much now", speech="openai/whisper-tiny")
    assert answer.moments[0].said == line.text
    assert not any(m.said for m in find(film, "how to bake bread", speech="openai/whisper-tiny").moments)
