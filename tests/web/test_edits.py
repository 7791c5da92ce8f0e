"""Selects in the library, and the edits by which the page changes them and the marks."""

import shutil
import uuid

import pytest

from momentfinder import Library
from tests.library.test_sharing import at_once
from tests.release.stored import STORED
from tests.teaching.conftest import copied
from tests.web.conftest import MARKUP, client_of


@pytest.fixture
def film(library, tmp_path):
    return tmp_path / "films" / f"{MARKUP}.mp4"


@pytest.fixture
def span(library):
    return {"video_id": max(library.durations(), key=library.durations().get), "start": 21, "end": 30}


def edit(library, *steps, name=None):
    return client_of(library).post("/api/edits", json={"id": name or uuid.uuid4().hex, "steps": steps})


def select(name, span, before=None, **more):
    return {"do": "select", "select": {"id": name, **span, **more}, "before": before}


def order(library):
    return "".join(each.id for each in library.selects.all())


def test_selects_are_added_moved_trimmed_and_removed(library, span, tmp_path):
    edit(library, select("a", span, query="x", shown="EXIT"), select("b", span), select("c", span, "a"))
    assert order(library) == "cab"
    edit(library, {"do": "move", "id": "b", "before": "a"}, {"do": "move", "id": "c"}, select("a", span, "b"))
    assert order(library) == "bac"
    edit(library, {"do": "unselect", "id": "b"}, {"do": "trim", "id": "a", "start": 22, "end": 23})
    gone = [{"do": "trim", "id": "b", "start": 1, "end": 2}, {"do": "move", "id": "b", "before": "a"}]
    assert edit(library, *gone, select("d", span, "b")).status_code == 204  # another tab has removed b
    assert order(library) == "acd"
    listed = client_of(library).get("/api/selects")
    assert listed.json()[0].items() >= {"start": 22, "end": 23, "query": "x", "shown": "EXIT"}.items()
    assert str(tmp_path) not in listed.text


def test_an_edit_that_is_sent_again_changes_nothing_more(library, span):
    steps = select("a", span), {"do": "mark", "mark": {**span, "query": "a lamp", "right": True}}
    assert {sent.status_code for sent in at_once(4, lambda _: edit(library, *steps, name="once"))} == {204}
    assert library.marks.undo()
    assert not library.marks.of()  # there was no second mark under it
    edit(library, {"do": "unselect", "id": "a"})
    edit(library, *steps, name="once")
    assert (order(library), library.marks.of()) == ("", [])


def test_an_edit_is_made_whole_or_not_at_all(library, span):
    outside = {"do": "mark", "mark": {**span, "start": 90, "end": 99, "query": "a lamp", "right": True}}
    assert edit(library, select("a", span), outside, name="again").status_code == 400
    assert edit(library, select("a", span | {"end": 21})).status_code == 422
    assert order(library) == ""
    edit(library, select("a", span), name="again")
    assert order(library) == "a"


def test_work_on_a_video_that_has_just_left_is_kept_for_its_return(library, span, film):
    library.forget(film)
    mark = {**span, "video": film.name, "query": "a lamp", "right": True}
    edit(library, select("a", span, video=film.name), {"do": "mark", "mark": mark})
    assert library.search("a lamp").hits
    library.index(film)
    assert [each.video for each in (*library.selects.all(), *library.marks.of())] == [film, film]


def test_a_select_follows_its_video_and_is_in_a_backup(library, span, film, tmp_path):
    edit(library, select("a", span))
    moved = film.rename(film.with_name("moved.mp4"))
    library.index()
    assert [(each.video, each.video_id) for each in library.selects.all()] == [(moved, span["video_id"])]
    copied(moved)  # new tags give it another id
    library.index()
    [kept] = library.selects.all()
    assert kept.video_id != span["video_id"]
    assert library.locate(kept.video_id) == (moved, True)
    library.backup(tmp_path / "restored" / "library.sqlite")
    assert Library(tmp_path / "restored").selects.all() == [kept]


def test_a_mark_is_undone_after_its_video_was_re_tagged(library, span, film):
    mark = {**span, "query": "a lamp", "right": True}
    edit(library, {"do": "mark", "mark": mark})
    copied(film)
    library.index()
    assert [each.video_id == span["video_id"] for each in library.marks.of()] == [False]
    edit(library, {"do": "unmark", "mark": mark})
    assert not library.marks.of()


def test_an_edit_for_another_library_is_refused(library, span, tmp_path):
    other = Library(tmp_path / "other")
    sent = {
        "id": "a",
        "library": client_of(library).get("/api/library").json()["id"],
        "steps": [select("a", span)],
    }
    assert [client_of(each).post("/api/edits", json=sent).status_code for each in (other, library)] == [
        409,
        204,
    ]
    assert (order(other), order(library)) == ("", "a")


@pytest.mark.parametrize("release", [STORED, STORED.with_name("bebee13")])
def test_a_library_of_an_earlier_release_takes_selects(release, colours, tmp_path):
    (tmp_path / "old").mkdir()
    shutil.copy(release / "library" / "library.sqlite", tmp_path / "old")
    library = Library(tmp_path / "old")
    marks, video_id = library.marks.of(), min(library.durations())
    assert edit(library, select("a", {"video_id": video_id, "start": 0, "end": 1})).status_code == 204
    assert [each.video for each in library.selects.all()] == [library.locate(video_id)[0]]
    assert (library.marks.of(), library.backlog()) == (marks, [])
