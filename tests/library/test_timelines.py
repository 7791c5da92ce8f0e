"""A recorder's files are one timeline."""

import csv
import json
import shutil
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import momentfinder
from momentfinder import Library
from momentfinder.library import selection, timelines, vector_index
from momentfinder.library.store import Store, library_folder
from momentfinder.library.timelines import Placed, Timeline, timelines_of
from momentfinder.video.reader import Video
from tests.library.camera import record, record_all
from tests.stand_in import colour_video
from tests.web.conftest import client_of

VISITS = [("red", 10, 50), ("blue", 56, 62), ("red", 70, 80)]  # the first stands still for two whole files


@pytest.fixture
def folder(colours, tmp_path):
    return tmp_path / "camera"


def found(query="red", **options):
    """Each occurrence: its first file's place in its folder, and its times in that."""
    hits = Library().search(query, every=True, **options).hits
    places = [sorted(hit.video.parent.glob("*.mp4")).index(hit.video) for hit in hits]
    return [(n, round(hit.moment.start), round(hit.moment.end)) for n, hit in zip(places, hits, strict=True)]


def lengths():
    return sorted(len(timeline.files) for timeline in timelines_of(Store(library_folder())))


@pytest.mark.parametrize("name", ["porch_{:%Y%m%d-%H%M%S}.mp4", "part{number:03}.mp4"])
def test_cutting_a_video_into_files_keeps_its_count(folder, tmp_path, name):
    whole = momentfinder.find(record(tmp_path, 0, 90, VISITS), "red", every=True)
    assert [round(time) for moment in whole.moments for time in moment.span] == [10, 50, 70, 80]
    record_all(folder, 90, VISITS, name=name)
    Library().index(folder)
    assert found() == [(0, 10, 50), (4, 10, 20)]
    assert [start for _, start, _ in found("red arrives")] == [10, 10]


def test_files_that_come_one_by_one_or_out_of_order_are_linked(folder):
    for start in (0, 30, 45, 15):
        record(folder, start, start + 15, [("red", 12, 18), ("red", 42, 48)])
        Library().index(folder)
    assert (lengths(), found()) == ([4], [(0, 12, 18), (2, 12, 18)])


def test_a_gap_stays_and_an_overlap_counts_once(folder):
    visits = [("red", 10, 14), ("red", 26, 60)]
    for start, end in [(0, 15), (8, 30), (9, 16), (50, 65)]:  # the third lies within the second
        record(folder, start, end, visits)
    Library().index(folder)
    assert lengths() == [3]
    assert found()[:2] == [(1, 2, 6), (1, 18, 22)]


@pytest.mark.parametrize(
    "names", [("a_{:%Y%m%d%H%M%S}.mp4", "b_{:%Y%m%d%H%M%S}.mp4"), ("{:%Y%m%d%H%M%S}.mp4",) * 2]
)
def test_two_cameras_in_one_folder_stay_apart(folder, names):
    for start in (0, 15, 30):
        record(folder, start, start + 15, [("red", 12, 18)], names[0])
        record(folder, start + 1, start + 16, [("red", 12, 18)], names[1], view=1)
    Library().index(folder)
    assert (lengths(), found()) == ([3, 3], [(3 if names[0][0] == "a" else 1, 11, 17), (0, 12, 18)])


def test_numbered_takes_and_blank_ends_are_not_linked(folder):
    record(folder, 0, 15, [("red", 5, 15)], "take{number}.mp4")
    record(folder, 15, 30, [], "take{number}.mp4")
    colour_video(folder / "episode1.mp4", ("red", 3), ("grey", 2))
    colour_video(folder / "episode2.mp4", ("grey", 2), ("blue", 3))
    Library().index(folder)
    assert lengths() == []


def test_clips_exports_and_the_server_join_the_parts(folder, tmp_path, cli):
    files = record_all(folder, 45, [("red", 12, 33)])
    (library := Library()).index(folder)
    sheet, clips = tmp_path / "selects.csv", tmp_path / "clips"
    row = json.loads(
        cli("search", "red", "--all", "--json", "--clips", clips, "--export", sheet, "--handles", 1).out
    )
    assert [part["video"] for part in row["parts"]] == list(map(str, files))
    assert Video(next(clips.iterdir())).scan().duration == pytest.approx(21, abs=0.6)
    rows = list(csv.DictReader(sheet.read_text("utf-8-sig").splitlines()))
    assert [(round(float(r["start"])), round(float(r["end"]))) for r in rows] == [(11, 15), (0, 15), (0, 4)]
    assert "and the next 2 files" in cli("search", "red", "--all").out
    client = client_of(library)
    video_id = client.get("/api/search?q=red").json()["moments"][0]["video_id"]
    (clip := tmp_path / "served.mp4").write_bytes(
        client.get(f"/api/videos/{video_id}/clip?start=12&end=33").content
    )
    assert Video(clip).scan().duration == pytest.approx(21)
    order = {"format": "csv", "selects": [{"video_id": video_id, "start": 12, "end": 33}]}
    assert client.post("/api/export", json=order).text.count("porch_") == 3


def test_a_mark_may_cross_files(folder, tmp_path, monkeypatch):
    files = record_all(folder, 90, VISITS)
    (library := Library()).index(folder)
    library.teach("the postman", files[0], right=[(10, 50)])
    library.teach("the postman", files[3], wrong=[(11, 17)])
    assert found("the postman")[0] == (0, 10, 50)
    library.marks.export(sheet := tmp_path / "marks.csv")
    monkeypatch.setenv("MOMENTFINDER_LIBRARY", str(tmp_path / "other"))
    assert [mark.span for mark in Library().marks.import_(sheet)] == [(10, 50), (11, 17)]


def test_words_are_found_in_their_own_file(folder):
    files = record_all(folder, 45, [])
    files[1].with_suffix(".srt").write_text("1\n00:00:03,000 --> 00:00:06,000\nA parcel for number nine\n")
    Library().index(folder)
    assert found("a parcel for number nine") == [(1, 3, 6)]


def test_copies_deletions_and_the_vector_index(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(vector_index, "MOST_LOOSE_VIDEOS", 0)
    monkeypatch.setattr(selection, "SPARE_VIDEOS", 0)
    monkeypatch.setattr(timelines, "USUAL_SECONDS", 20)
    files = record_all(folder, 120, [("red", 10, 50), ("red", 100, 110)])
    Library().index(folder, shutil.copytree(folder, tmp_path / "copy"))
    assert (lengths(), found()) == ([4, 4], [(0, 10, 50), (6, 10, 20)])
    Library().forget(tmp_path / "copy")
    files[0].unlink()
    Library().index(folder)
    assert found() == [(0, 0, 35), (5, 10, 20)]


@given(
    st.lists(st.tuples(st.floats(3, 60), st.floats(-2.5, 2)), min_size=2, max_size=6),
    st.floats(0, 1),
    st.floats(0, 1),
)
def test_parts_lie_in_their_files_and_make_up_the_span(joints, one, other):
    files, offset = [], 0.0
    for number, (duration, gap) in enumerate(joints):
        files.append(Placed(f"{number}.mp4", str(number), duration, offset))
        offset += duration + gap
    timeline = Timeline.of(files)
    start = min(one, other) * (timeline.duration - 0.1)
    end = max(max(one, other) * timeline.duration, start + 0.1)
    parts = timeline.parts((start, end))
    assert all(0 <= part.span[0] < part.span[1] <= part.duration + 1e-9 for part in parts)
    assert all(int(a.video_id) + 1 == int(b.video_id) and b.span[0] == 0 for a, b in pairwise(parts))
    played = sum(part.span[1] - part.span[0] for part in parts)
    assert played == pytest.approx(end - start, abs=2 * len(parts) + 2.1)
