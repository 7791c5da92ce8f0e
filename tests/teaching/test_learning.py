"""What marks and examples do to answers."""

import json
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image

import momentfinder
from momentfinder.models.examples import as_shown
from tests.stand_in import COLOURS, colour_video
from tests.teaching.conftest import LAMP

REDS = [(6, 10), (20, 24), (36, 40)]


def likely(moments):
    return np.array(sorted(moment.span for moment in moments if moment.score > 0.3))


def test_one_mark_finds_the_repeats_and_the_answer_says_so(cli, room):
    before = cli("find", room, LAMP, "--json")
    assert before.code == 1
    cli("teach", LAMP, room, "--right", "6-10")
    answer = momentfinder.find(room, LAMP)
    assert (answer.found, answer.taught) == (True, 1)
    assert likely(answer.moments) == pytest.approx(np.array(REDS), abs=0.3)
    assert [moment.marked for moment in answer.moments[:2]] == [True, False]
    assert "Corrected by 1 mark." in cli("find", room, LAMP).out
    assert "Corrected by 1 mark." in cli("search", LAMP).out
    assert json.loads(cli("search", LAMP, "--json").out.splitlines()[0])["taught"] == 1
    assert cli("find", room, LAMP, "--json", "--untaught").out == before.out
    assert cli("search", LAMP, "--untaught").code == 1


def test_a_change_of_state_is_told_from_its_reverse(colours, tmp_path):
    visits = colour_video(tmp_path / "visits.mp4", *[("grey", 6), ("red", 8)] * 4, ("grey", 6), fps=2)
    momentfinder.Library().teach("it comes on", visits, right=[(5, 7), (19, 21)], wrong=[(13, 15)])
    moments = momentfinder.find(visits, "it comes on", top=10).moments
    assert likely(moments) == pytest.approx(np.array([(5, 7), (19, 21), (33, 35), (47, 49)]), abs=0.6)


def test_a_wrong_mark_takes_away_the_moment_and_its_likes(library, room):
    assert library.search("red").found
    library.teach("red", room, wrong=[(6, 10)])
    results = library.search("red")
    assert not results.found
    assert all(hit.moment.end <= 6 or hit.moment.start >= 10 for hit in results.hits)


def test_marks_leave_unlike_footage_as_it_was(library, room, tmp_path):
    other = colour_video(tmp_path / "other.mp4", ("green", 6), ("yellow", 6), ("white", 6), fps=2)
    before = momentfinder.find(other, "yellow")
    library.teach("yellow", room, right=[(6, 10)], wrong=[(28, 32)])
    after = momentfinder.find(other, "yellow")
    assert (after.found, after.presence) == (before.found, pytest.approx(before.presence))
    assert [m.to_dict() for m in after.moments] == [m.to_dict() for m in before.moments]


def test_any_marks_give_a_sound_answer(library, room):
    generator = np.random.default_rng(0)
    for _ in range(25):
        start = generator.uniform(0, 43.9)
        span = start, min(start + generator.choice([0.05, 1, 5, 44]), 44)
        library.teach("red", room, **{generator.choice(["right", "wrong"]): [span]})
        results, marks = library.search("red", top=50), library.marks.of("red")
        rest = sorted(hit.moment.span for hit in results.hits if not hit.moment.marked)
        assert 0 <= results.presence <= 1
        assert all(0 <= hit.moment.score <= 1 for hit in results.hits)
        assert all(0 <= start < end <= 44 for start, end in rest)
        assert all(one[1] <= other[0] for one, other in pairwise(rest))
        assert all(end <= mark.start or mark.end <= start for start, end in rest for mark in marks)


def test_a_video_that_is_wrong_throughout_has_no_answer(cli, room):
    cli("teach", "red", room, "--wrong", "0-44")
    assert [cli("find", room, "red").code, cli("search", "red").code] == [1, 1]
    assert momentfinder.Library().question("red") is None


def test_find_works_beside_a_damaged_library(cli, room, tmp_path):
    (tmp_path / "library").mkdir()
    (tmp_path / "library" / "library.sqlite").write_text("not a database" * 100)
    outcome = cli("find", room, "red")
    assert outcome.code == 0
    assert "No marks are used" in outcome.err


def test_an_example_stands_for_the_words_or_adds_to_them(cli, library, room, tmp_path):
    picture = tmp_path / "me@home.png"
    Image.new("RGB", (40, 30), COLOURS["blue"]).save(picture)
    Image.fromarray(np.full((30, 40), 128 * 257, np.uint16)).save(deep := tmp_path / "16 bits.png")
    assert as_shown(Image.open(deep)).getpixel((0, 0)) == (128, 128, 128, 255)
    assert "use --like" in cli("find", room, picture).err
    for like in (picture, f"{room}@0:30", f"{room}@29-31"):
        assert json.loads(cli("find", room, "--like", like, "--json").out)["moments"][0]["start"] == 28
    assert library.search(like=picture).hits[0].moment.span == (28, 32)
    both = momentfinder.find(room, "red", like=picture).relevance
    assert min(both.at([8, 30])) > both.at(15) + 1
    assert cli("search", "--like", picture).out.startswith("The example: found")


@pytest.mark.parametrize(
    ("like", "cause"),
    [("{room}@99", "has nothing at 99"), ("{room}@soon", "names no time"), ("{room}.png", "Cannot read")],
)
def test_a_bad_example_is_explained(like, cause, cli, room):
    outcome = cli("find", room, "--like", like.format(room=room))
    assert outcome.code == 2
    assert cause in outcome.err


def test_there_is_a_next_guess_after_many_were_marked_wrong(colours, tmp_path):
    video = colour_video(tmp_path / "blinks.mp4", *[("grey", 4), ("red", 3)] * 16, fps=1)
    library = momentfinder.Library()
    library.index(video)
    for _ in range(14):
        [hit] = library.search("red", top=1).hits
        library.teach("red", video, wrong=[hit.moment.span])
