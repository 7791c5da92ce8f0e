import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from momentfinder import Library, Model, Moment, MomentFinderError, load
from momentfinder.base.candidate import Candidate
from momentfinder.base.files import cache_folder
from momentfinder.library.migrations import MIGRATIONS
from momentfinder.library.store import Store, library_folder
from momentfinder.search.grounding import Grounding
from tests.stand_in import colour_video


@pytest.fixture
def folder(colours, tmp_path):
    colour_video(tmp_path / "films" / "one.mp4", ("grey", 10), ("red", 8), ("grey", 10))
    colour_video(tmp_path / "films" / "trip" / "it's; two.MOV", ("blue", 7), ("grey", 70), ("blue", 6))
    (tmp_path / "films" / "notes.txt").write_text("not a video")
    return tmp_path / "films"


def counts(report):
    return {what: len(paths) for what, paths in vars(report).items() if paths}


def best(query):
    hit = Library().search(query).hits[0]
    return hit.video.name, hit.moment.span


def test_index_and_search_from_the_terminal(cli, folder, tmp_path):
    (folder / "broken.mp4").write_text("junk")
    indexed = cli("index", folder)
    assert (indexed.code, indexed.out.splitlines()[0]) == (0, "Files: 2 added, 1 unreadable.")
    assert "broken.mp4" in indexed.err
    found = cli("search", "blue", "--json", "--top", 2, "--clips", tmp_path / "clips")
    rows = [json.loads(line) for line in found.out.splitlines()]
    assert found.code == 0
    assert sorted((row["start"], row["end"]) for row in rows) == [(0, 7), (77, 83)]
    assert rows[0]["video"] == str(folder / "trip" / "it's; two.MOV")
    assert len(list((tmp_path / "clips").iterdir())) == 2
    absent = cli("search", "green")
    assert absent.code == 1
    assert "closest guesses" in absent.out


def test_several_queries_are_answered_as_each_is_alone(cli, folder, tmp_path):
    cli("index", folder)
    queries, sheet = ("green", "red", "blue"), tmp_path / "all.csv"
    together = cli("search", *queries, "--json", "--all", "--export", sheet)
    assert together.code == 0
    assert together.out == "".join(cli("search", each, "--json", "--all").out for each in queries)
    assert [json.loads(line)["query"] for line in together.out.splitlines()] == ["red", "blue", "blue"]
    assert len(sheet.read_text().splitlines()) == 4
    assert cli("search", "green", "yellow").code == 1


def test_nothing_to_index_or_search_is_an_error(cli, colours, tmp_path):
    assert "no such folder" in cli("index", tmp_path / "missing").err
    assert "no readable video" in cli("index", tmp_path).err
    assert "library is empty" in cli("search", "red").err


def test_only_changes_cost_anything(folder, colours):
    Library().index(folder)
    encoded = colours.frames_encoded
    shutil.rmtree(cache_folder())
    assert counts(Library().index(folder)) == {"unchanged": 2}
    (folder / "one.mp4").rename(folder / "trip" / "moved.mp4")
    assert counts(Library().index(folder)) == {"recognised": 1, "unchanged": 1, "dropped": 1}
    assert best("red") == ("moved.mp4", (10, 18))
    assert colours.frames_encoded == encoded

    colour_video(folder / "trip" / "moved.mp4", ("grey", 5), ("yellow", 6))
    (folder / "trip" / "it's; two.MOV").unlink()
    assert counts(Library().index(folder)) == {"added": 1, "dropped": 1}
    assert list(Library().durations().values()) == [11]


def test_a_copy_is_listed_once(folder):
    shutil.copy(folder / "one.mp4", folder / "copy.mp4")
    Library().index(folder)
    assert [hit.moment.span for hit in Library().search("red").hits].count((10, 18)) == 1


@pytest.mark.parametrize("leaves", ["nothing", "an empty folder", "a dead link", "an empty mount point"])
def test_an_unplugged_drive_loses_nothing(leaves, folder, tmp_path):
    Library().index(folder)
    drive = folder if leaves in ("nothing", "an empty folder") else folder / "trip"
    drive.rename(tmp_path / "away")
    if leaves == "a dead link":
        drive.symlink_to(tmp_path / "nowhere")
    elif leaves != "nothing":
        drive.mkdir()
    if leaves == "an empty mount point":
        store = Store(library_folder())
        store.add(replace(store.files()[1], mount=drive))
    report = Library().index(folder)
    results = Library().search("blue")
    assert report.offline
    assert not report.dropped
    assert (results.found, results.hits[0].available) == (True, False)
    assert sum("unplugged" in warning for warning in results.warnings) == 1
    assert len(Library().forget(folder)) == 2
    assert not Library().durations()


def test_a_slip_is_not_passed_over_in_silence(folder, cli, monkeypatch):
    Library().index(folder)
    assert "Check its spelling" in cli("index", "--forget", folder / "privat").err
    assert "only to new videos" in cli("search", "red", "--set", "stride=1").err
    assert "use --in" in cli("search", "red", folder).err
    Library().backup(backup := folder / "backup.sqlite")
    monkeypatch.setenv("MOMENTFINDER_LIBRARY", str(backup))
    assert "To open a backup" in cli("list").err


def test_an_interrupted_index_keeps_its_work_and_can_be_searched_meanwhile(folder, colours, monkeypatch):
    reader, encode, seen = Library(settings={"runtime": "exact"}), colours.frames, []

    def interrupting(self, samples):
        if colours.frames_encoded == 28 + 32 and not seen:
            seen.append(reader.search("red").found)
            raise KeyboardInterrupt
        return encode(self, samples)

    monkeypatch.setattr(colours, "frames", interrupting)
    with pytest.raises(KeyboardInterrupt):
        Library(settings={"runtime": "exact"}).index(folder)
    assert (seen, reader.search("blue").found) == ([True], False)
    Library().index(folder)
    assert colours.frames_encoded == 28 + 83
    assert reader.search("blue").found


def test_vectors_of_two_paths_are_never_mixed(cli, folder):
    cli("index", folder / "trip")
    for asked in (folder, folder / "trip"):  # with a new video, and with none
        outcome = cli("index", asked, "--exact")
        assert (outcome.code, "fast path" in outcome.err) == (2, True)


def test_a_library_outlives_a_change_of_the_matcher(folder):
    Library().index(folder)
    changed = {"bank_variance": 10.0}
    [hit] = Library(settings=changed).search("red", top=1).hits
    [moment] = load(settings=changed).find(hit.video, "red", top=1).moments
    assert (hit.moment.span, hit.moment.score) == (moment.span, pytest.approx(moment.score, abs=1e-3))


def test_find_is_search_on_one_video(folder):
    Library().index(folder / "trip")
    results = Library().search("blue", top=2)
    answer = load().find(results.hits[0].video, "blue", top=2)
    assert [hit.moment.span for hit in results.hits] == [moment.span for moment in answer.moments]
    assert results.presence == pytest.approx(answer.presence, abs=1e-3)


def test_a_migration_is_taken_whole_or_not_at_all(folder, monkeypatch):
    Library().index(folder)
    steps = ["CREATE TABLE added (name)", "DELETE FROM files", "not SQL"]
    monkeypatch.setitem(MIGRATIONS, max(MIGRATIONS) + 1, steps)
    with pytest.raises(MomentFinderError):
        Library().search("red")
    del steps[1:]
    assert best("red") == ("one.mp4", (10, 18))
    with closing(sqlite3.connect(Store(library_folder()).path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (max(MIGRATIONS),)


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("PRAGMA user_version = 99", "newer"),
        ("PRAGMA application_id = 1", "not a momentfinder library"),
        ("UPDATE tracks SET arrays = x'00'", "damaged"),
    ],
)
def test_a_library_that_cannot_be_read_says_why(statement, cause, folder):
    Library().index(folder)
    with closing(sqlite3.connect(Store(library_folder()).path)) as database, database:
        database.execute(statement)
    with pytest.raises(MomentFinderError, match=cause):
        Library().search("red")


def test_a_recalibrated_default_judges_the_search(folder):
    Library().index(folder)
    strict = load(settings={"threshold": 99})
    assert (Library().search("red").found, Library().search("red", model=strict).found) == (True, False)


def test_another_card_at_the_same_mount_point_loses_nothing(folder, tmp_path):
    Library().index(folder)
    store = Store(library_folder())
    for record in store.files():
        store.add(replace(record, mount=folder))
    folder.rename(tmp_path / "first card")
    colour_video(folder / "other.mp4", ("white", 3))
    assert counts(Library().index(folder)) == {"added": 1, "offline": 2}


@pytest.mark.parametrize("replacement", ["another video", "junk"])
def test_a_replaced_file_is_no_longer_found(replacement, folder, monkeypatch):
    Library().index(folder)
    if replacement == "junk":
        (folder / "one.mp4").write_text("junk")
    else:
        colour_video(folder / "one.mp4", ("white", 3))
        monkeypatch.setattr(Store, "drop", lambda *_: None)  # as if stopped before the end
    Library().index(folder)
    assert not Library().search("red").found


def test_a_trained_model_moves_boundaries_but_not_the_ranking(folder):
    class Trained:
        def ground(self, source, queries, top):
            return [
                Grounding(28, [Candidate(17.5, 28, 0.9), Candidate(11, 17, 0.5, aleatoric=(1, 2))], 1, True)
            ]

    Library().index(folder)
    plain = Library().search("red", top=1).hits[0].moment
    refined = Library().search("red", top=1, model=Model("trained", Trained()))
    assert refined.hits[0].moment == Moment(11, 17, plain.score, aleatoric=(1, 2), occurrence=True)
    assert refined.level is None
