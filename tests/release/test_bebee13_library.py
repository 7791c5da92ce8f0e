"""The library that release bebee13 stored opens whole, with nothing encoded again. Never make it again."""

import json
from pathlib import Path

import pytest

import momentfinder
from tests.release.bebee13_library import LIBRARY, unpack
from tests.release.stored import rows
from tests.teaching.conftest import copied

ANSWERS = json.loads((LIBRARY / "answers.json").read_bytes())


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch, release_cache):
    folder = unpack(tmp_path / "stored")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("MOMENTFINDER_CACHE", str(release_cache))
    monkeypatch.setenv("MOMENTFINDER_LIBRARY", str(folder / "library"))
    monkeypatch.setattr("momentfinder.text.meaning.sentence_encoder", lambda: None)  # it is a download
    return folder


@pytest.fixture
def no_encoding(monkeypatch):
    monkeypatch.setattr(
        "momentfinder.regions.watching.RegionWatcher._frames", lambda *_: pytest.fail("encoded")
    )


def assert_same(printed, question, keys):
    """In any order, since some scores tie."""

    def picked(row):
        return [Path(row["video"]).absolute(), *(row[key] for key in keys.split())]

    assert sorted(map(picked, rows(printed))) == sorted(map(picked, ANSWERS[question]))


def test_its_marks_are_all_there(succeed):
    assert_same(succeed("teach --list --json"), "marks", "id query video_id start end right")


def test_the_marks_that_were_replaced_come_back_when_the_later_ones_are_undone():
    marks = momentfinder.Library().marks
    assert [marks.undo("a red ball").id for _ in range(6)] == [6, 5, 4, 3, 2, 1]


def test_its_videos_keep_their_ids_and_words(succeed):
    assert_same(succeed("list --json"), "videos", "video_id duration words state")


@pytest.mark.usefixtures("no_encoding")
def test_catching_up_reads_nothing_that_was_excluded_forgotten_or_never_named(succeed):
    report = momentfinder.Library().index()
    assert report.added == report.recognised == report.dropped == report.subtitled == []
    assert_same(succeed("list --json"), "videos", "video_id duration words state")


@pytest.mark.parametrize(
    ("question", "arguments", "keys"),
    [
        ("untaught", ["a red ball", "--untaught", "--all", "--at-least=0.5"], "start end"),
        ("blue", ["a blue ball", "--all", "--at-least=0.5"], "start end"),
        ("said", ["Lisbon", "--top=1"], "start end said"),
    ],
)
@pytest.mark.usefixtures("no_encoding")
def test_it_finds_the_same_spans(cli, question, arguments, keys):
    """Among those of all its videos, since equal scores may come in another order."""
    now, then = (
        {(Path(row["video"]).absolute(), *(row[key] for key in keys.split())) for row in listed}
        for listed in (rows(cli("search", "--json", *arguments).out), ANSWERS[question])
    )
    assert then <= now


@pytest.mark.usefixtures("no_encoding")
def test_its_marks_still_teach():
    hits = momentfinder.Library().search("a red ball").hits
    marked = [(hit.video.name, hit.moment.start, hit.moment.end) for hit in hits if hit.moment.marked]
    assert marked == [("long.mp4", 9, 16)]


def test_its_marks_follow_a_video_that_was_re_tagged_before_the_upgrade(root):
    video, library = copied(root / "footage/long.mp4"), momentfinder.Library()
    library.index()
    [listed] = [each for each in library.videos() if each.video == video]
    assert [mark.id for mark in library.marks.of() if mark.video_id == listed.video_id] == [2, 3, 7]
