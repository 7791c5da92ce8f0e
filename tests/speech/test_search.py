import json
import shutil
import subprocess
import sys

import pytest

from momentfinder import Library, find, load
from momentfinder.library.store import Store, library_folder
from momentfinder.signals.text import TextTrack
from momentfinder.text import meaning
from tests.speech.conftest import BagOfWords, subtitle
from tests.stand_in import colour_video

CUES = [
    (1, 4, "That car was far too dear."),
    (7, 9, "We never did find out"),
    (9, 11, "who paid for the Crème Brûlée."),
    (14, 16, "明日は東京で会議があります"),
    (20, 22, "Встреча перенесена на пятницу"),
    (25, 99, "See you at the lighthouse <3 \x1b[2J"),
]


@pytest.fixture
def film(colours, meanings, tmp_path):
    film = colour_video(tmp_path / "films" / "talk.mp4", ("grey", 12), ("red", 6), ("grey", 12))
    colour_video(tmp_path / "films" / "mute.mp4", ("blue", 5), ("grey", 20))
    subtitle(film.with_suffix(".srt"), *CUES)
    return film


def best(query, **scope):
    moment = Library().search(query, **scope).hits[0].moment
    return moment.span, moment.said


@pytest.mark.parametrize(
    ("query", "span"),
    [
        ("far too dear", (1, 4)),
        ("that automobile was far too expensive", (1, 4)),
        ("paid for the creme brulee", (9, 11)),
        ("find out who paid", (7, 11)),
        ('someone says "lighthouse"', (25, 30)),
        ("at the lihgthouse", (25, 30)),
        ("東京で会議", (14, 16)),
        ("пятницу встреча", (20, 22)),
    ],
)
def test_the_library_and_find_agree_on_what_is_said(film, query, span):
    Library().index(film.parent)
    results, answer = Library().search(query), find(film, query)
    assert results.found
    assert answer.found
    assert results.hits[0].moment.span == answer.moments[0].span == span
    assert results.hits[0].moment.said == answer.moments[0].said == load().find(film, query).moments[0].said


def test_pictures_are_found_as_before_and_nothing_is_made_up(film):
    with_words = find(film, "something red")
    film.with_suffix(".srt").rename(film.with_name("aside.srt"))
    assert with_words.to_dict() == find(film, "something red").to_dict()
    film.with_name("aside.srt").rename(film.with_suffix(".srt"))
    for query in ("the budget was approved on Monday", "Мальчик плывёт к лодке", 'NEAR( "" * OR', "?!"):
        assert not find(film, query).found


def test_the_terminal_shows_the_words_as_text(cli, film):
    assert cli("index", film.parent).out.startswith("Files: 2 added, 1 subtitled.")
    for outcome in (cli("search", "at the lighthouse"), cli("find", film, "at the lighthouse")):
        assert outcome.code == 0
        assert 'said: "See you at the lighthouse <3 ?[2J"' in outcome.out
    rows = [json.loads(row) for row in cli("search", "far too dear", "--json").out.splitlines()]
    assert [row["said"] for row in rows[:2]] == ["That car was far too dear.", None]


def test_index_notices_subtitles_that_change_move_and_go(film, colours):
    library = Library()
    library.index(film.parent)
    encoded = colours.frames_encoded
    assert library.index().subtitled == []
    library.search("far too dear")
    subtitle(film.with_suffix(".srt"), (2, 5, "The vet is on her way."))
    assert [video.state for video in library.videos()] == ["current", "new subtitles"]
    assert library.index().subtitled == [film]
    assert library.search("the vet is on her way").hits[0].moment.span == (2, 5)
    assert best("far too dear")[1] is None

    shutil.copy(film, film.with_name("a copy.mp4"))
    library.index()
    assert best("the vet is on her way") == ((2, 5), "The vet is on her way.")
    assert best("the vet is on her way", within=film.with_name("mute.mp4"))[1] is None
    film.with_suffix(".srt").unlink()
    assert len(library.index().subtitled) == 1
    assert best("the vet is on her way")[1] is None
    assert colours.frames_encoded == encoded


def test_forgetting_a_video_forgets_its_words(film):
    Library().index(film.parent)
    Library().forget(film)
    assert Store(library_folder()).rows("SELECT words FROM passages") == []


def test_words_work_without_the_sentence_encoder_and_meanings_follow(film, monkeypatch):
    paraphrase = "that automobile was expensive"
    monkeypatch.setattr(meaning, "sentence_encoder", lambda: None)
    Library().index(film.parent)
    assert (best("far too dear")[0], best(paraphrase)[1]) == ((1, 4), None)
    monkeypatch.setattr(meaning, "sentence_encoder", BagOfWords)
    Library().index()
    assert best(paraphrase)[0] == (1, 4)


def test_the_sentence_encoder_is_not_fetched_for_words_that_are_found_as_they_are(film, monkeypatch):
    monkeypatch.setattr(meaning, "sentence_encoder", lambda: pytest.fail("fetched"))
    assert find(film, "who paid for the creme brulee").found
    assert not find(film, '"submarine"').moments[0].said
    Library().index(film.with_name("mute.mp4"))
    assert Library().search("something blue").found


def test_index_encodes_stored_words_again_without_their_video(film, monkeypatch):
    Library().index(film.parent)
    film.parent.rename(film.parent.with_name("unplugged"))
    monkeypatch.setattr(meaning, "FINGERPRINT", "a newer encoder")
    monkeypatch.setattr(TextTrack, "edition", "a newer encoder")
    monkeypatch.setattr("momentfinder.signals.text.MOST_AT_ONCE", 0)
    assert best("that automobile was expensive")[1] is None
    assert Library().index().subtitled == []
    assert best("that automobile was expensive")[0] == (1, 4)


def test_a_damaged_transcript_is_read_again(film):
    Library().index(film.parent)
    with Store(library_folder()).connected() as database:
        database.execute("UPDATE tracks SET arrays = x'00' WHERE name = 'subtitles' AND has_content")
    assert best("far too dear")[1] is None
    Library().index()
    assert best("far too dear")[0] == (1, 4)


def test_marks_apply_to_what_is_said(film):
    library = Library()
    library.teach("far too dear", film, wrong=[(1, 4)])
    library.teach("find out who paid", film, right=[(6.5, 11)])
    assert best("far too dear")[1] is find(film, "far too dear").moments[0].said is None
    assert find(film, "far too dear", untaught=True).moments[0].said
    assert best("find out who paid") == ((6.5, 11), "We never did find out who paid for the Crème Brûlée.")


@pytest.mark.slow
def test_a_search_without_words_loads_nothing_for_them(film):
    film.with_suffix(".srt").unlink()
    Library().index(film.parent)
    for command in (["search", "red"], ["find", film, "red"]):
        run = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "tests.stand_in", *command],
            capture_output=True,
            text=True,
        )
        loaded = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
        assert (run.returncode, "numpy" in loaded) == (0, True)
        assert not loaded & {
            "pysubs2",
            "rapidfuzz",
            "tokenizers",
            "faster_whisper",
            "opentimelineio",
            "torch",
        }
