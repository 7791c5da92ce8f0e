"""Times and zones choose the evidence, so what lies outside them has no say."""

import csv
import json
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime
from functools import partial

import numpy as np
import pytest

import momentfinder
from momentfinder import Library, MomentFinderError
from momentfinder.library import selection, vector_index
from momentfinder.library.store import library_folder
from momentfinder.search import counting
from momentfinder.search.verdict import MORE_OCCURRENCES
from momentfinder.video.dates import clock_of
from momentfinder.video.writer import write_video
from tests.library.camera import record_all
from tests.stand_in import COLOURS, colour_video, direction, tagged_video
from tests.web.conftest import client_of

pytestmark = pytest.mark.usefixtures("berlin")

TOP, BOTTOM = "0,0,1,0.4", "0,0.6,1,1"


@pytest.fixture(autouse=True)
def yellow_is_a_little_red(colours, monkeypatch):
    images = colours.images

    def seen(self, pictures):
        vectors = images(self, pictures)
        return vectors + np.outer(
            vectors @ direction("yellow") > 0.6, 0.55 * direction("red") - direction("yellow")
        )

    monkeypatch.setattr(colours, "images", seen)


@pytest.fixture
def porch(tmp_path):
    """Red at 21:59:45, yellow at 22:00:20, and blue across 22:00."""
    story = ("grey", 15), ("red", 6), ("grey", 5), ("blue", 10), ("grey", 14), ("yellow", 6), ("grey", 9)
    return colour_video(tmp_path / "camera" / "porch-20240612-215930.mp4", *story)


def street(path, *visits, seconds=50):
    """Each visit is a colour, its top row and its first second."""

    def picture_at(second):
        picture = np.full((96, 96, 3), COLOURS["grey"], np.uint8)
        for colour, top, start in visits:
            if 0 <= (step := second - start) < 6:
                picture[top : top + 24, 12 * step : 12 * step + 24] = COLOURS[colour]
        return picture

    write_video(path, map(picture_at, range(seconds)), 1)
    return path


def spans(moments):
    return [tuple(map(round, moment.span)) for moment in moments]


def hits(results):
    return [(hit.video.stem, round(hit.moment.start)) for hit in results.hits]


def test_a_strong_match_outside_the_hours_has_no_say(porch):
    def find(query, **conditions):
        return momentfinder.find(porch, query, every=True, **conditions)

    assert spans(find("red").moments) == [(15, 21)]
    assert spans(find("red", hours="22:00-06:00").moments) == [(50, 56)]
    assert find("red", since="2024-06-12 22:00", until=datetime(2024, 6, 12, 22, 0, 15)).verdict == "absent"
    [blue] = find("blue", hours="22:00-06:00").moments
    assert (blue.at.isoformat(), blue.span) == ("2024-06-12T22:00:00+02:00", pytest.approx((30, 36), abs=0.3))
    guesses = momentfinder.find(porch, "green", until="2024-06-12T19:59:40Z", top=20).moments
    assert max(moment.end for moment in guesses) <= 10


def test_words_and_marks_keep_to_the_hours(porch):
    cues = "1\n00:00:02,000 --> 00:00:04,000\nopen sesame\n\n2\n00:00:40,000 --> 00:00:42,000\nopen sesame\n"
    porch.with_suffix(".srt").write_text(cues)
    said = momentfinder.find(porch, '"open sesame"', every=True, hours="22:00-23:00")
    assert spans(said.moments) == [(40, 42)]
    assert not momentfinder.find(porch, '"open sesame"', zone=TOP).found
    Library().teach("the postman", porch, right=[(15, 21)])
    assert momentfinder.find(porch, "the postman").found
    assert not momentfinder.find(porch, "the postman", hours="22:00-23:00").found


def test_a_zone_keeps_what_happens_in_it(tmp_path, cli):
    visits = ("red", 0, 8), ("blue", 72, 8), ("yellow", 72, 22), ("red", 0, 36)
    video = street(tmp_path / "street.mp4", *visits)

    def find(query, zone):
        return momentfinder.find(video, query, every=True, zone=zone)

    assert (
        spans(find("red", None).moments) == spans(find("red", [TOP, BOTTOM]).moments) == [(8, 14), (36, 42)]
    )
    [weaker] = find("red", BOTTOM).moments
    assert (spans([weaker]), weaker.box[1] > 0.6) == ([(22, 28)], True)
    assert find("blue", TOP).verdict == "absent"
    [entering, _] = find("something red arrives", (0.5, 0, 1, 1)).moments
    assert 10.5 < entering.start < 12.5
    empty = cli("find", video, "grey", "--zone", "0,0.45,1,0.55", "--plot", tmp_path / "plot.png")
    assert (empty.code, "not found" in empty.out) == (1, True)


def test_marks_keep_to_the_zone(tmp_path):
    visits = ("red", 0, 8), ("red", 72, 22), ("red", 0, 36), ("blue", 72, 36), ("blue", 0, 50)
    video = street(tmp_path / "street.mp4", *visits, seconds=64)
    Library().teach("the postman", video, right=[(8, 14)], wrong=[(50, 56)])
    assert spans(momentfinder.find(video, "the postman", every=True, zone=BOTTOM).moments) == [(22, 28)]


def test_the_shortlist_is_made_of_what_lies_inside(tmp_path, monkeypatch):
    monkeypatch.setattr(vector_index, "MOST_LOOSE_VIDEOS", 1)
    monkeypatch.setattr(selection, "FEWEST_SOUGHT", 1)
    monkeypatch.setattr(selection, "SPARE_VIDEOS", 0)
    for day in range(1, 5):
        street(
            tmp_path / "street" / f"2024060{day}-215945.mp4",
            ("red", 0, 6),
            ("blue", 72, 18),
            seconds=26 + day,
        )
    street(tmp_path / "street" / "20240605-215945.mp4", ("yellow", 72, 18), seconds=26)
    (library := Library()).index(tmp_path / "street")
    for conditions in ({"zone": BOTTOM}, {"hours": "22:00-06:00"}):
        assert hits(library.search("red", top=1, **conditions)) == [("20240605-215945", 18)]
    assert library.search("red", zone="0,0.45,1,0.55").verdict == "absent"
    for places in (tmp_path / "cache").rglob("*.places"):
        places.write_bytes(b"cut")
    assert hits(library.search("red", top=1, zone=BOTTOM)) == [("20240605-215945", 18)]


def test_times_on_a_timeline(tmp_path, monkeypatch):
    monkeypatch.setattr(vector_index, "MOST_LOOSE_VIDEOS", 1)
    record_all(tmp_path / "porch", 90, [("red", 10, 20), ("red", 40, 50), ("blue", 55, 70)])
    (library := Library()).index(tmp_path / "porch")
    [hit] = library.search("red", every=True, since="2026-03-14 12:00:30").hits
    assert (hit.video.name, hit.moment.at.second) == ("porch_20260314-120030.mp4", pytest.approx(40, abs=1))
    [hit] = library.search("blue", every=True, hours="12:01-13:00", zone="0.4,0,1,1").hits
    assert (hit.moment.at.isoformat(), hit.moment.start) == ("2026-03-14T12:01:00+01:00", 0)
    assert [(row.count, row.footage) for row in library.search("red", count_by="hour").counts] == [(2, 90)]


@pytest.fixture
def library(porch):
    tagged_video(porch.with_name("a.mp4"), ("grey", 9), ("red", 4), creation_time="2024-06-12T23:10:00Z")
    colour_video(porch.with_name("undated.mp4"), ("red", 4), ("grey", 9))
    shutil.copy(porch, porch.with_name("the copy.mp4"))
    (library := Library()).index(porch.parent)
    return library


def test_at_is_shown_everywhere(library, cli, tmp_path):
    times = ["2024-06-12T21:59:45.000+02:00", "2024-06-13T01:10:09.000+02:00", None]
    out = cli("search", "red", "--all", "--json", "--export", tmp_path / "a.csv", "--handles", 2).out
    assert [json.loads(line)["at"] for line in out.splitlines()] == times
    assert [
        each["at"] for each in client_of(library).get("/api/search?q=red&all=1").json()["moments"]
    ] == times
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as sheet:
        assert [row["at"][11:19] for row in csv.DictReader(sheet)] == ["21:59:43", "01:10:07", ""]
    assert "2024-06-12 21:59:45+02:00" in cli("search", "red", "--top", 3, "--clips", tmp_path / "clips").out
    assert {clock.at(0).second for clock in map(clock_of, (tmp_path / "clips").iterdir()) if clock} == {45, 9}
    for kind in ("edl", "xml", "otio"):
        library.search("red", every=True, export=(file := tmp_path / f"a.{kind}"))
        assert times[0] in file.read_text()


def test_a_time_of_day_leaves_out_what_has_no_clock(library, cli):
    night = cli("search", "red", "--all", "--hours", "21:00-01:00")
    assert ("once" in night.out, "1 video was left out" in night.err) == (True, True)
    served = client_of(library).get("/api/search?q=red&all=1&since=2024-06-13T01:00&hours=0-2").json()
    assert [each["video"] for each in served["moments"]] == ["a.mp4"]
    assert [each.video.name for each in library.videos(since="2024-06-13 01:00")] == ["a.mp4"]
    assert "1 video was left out" in client_of(library).get("/api/search?q=red&hours=3-4").json()["detail"]
    assert cli("list", "--since", "2024-06-13 02:00").code == 2


@pytest.mark.parametrize(
    ("name", "conditions", "message"),
    [
        ("porch*", {"hours": "03:00-04:00"}, "in the hours 03:00-04:00. .* runs from 2024-06-12 21:59:30"),
        ("porch*", {"hours": "03:00-04:00", "zone": TOP}, "No video was recorded in the hours"),
        ("porch*", {"since": "2024-06-12 22:00:34.9"}, "No video was recorded since"),  # less than a frame
        ("porch*", {"until": "2023", "count_by": "day"}, "until 2023. The footage is from 2024-06-12."),
        ("undated*", {"hours": "03:00-04:00"}, "does not say at what time of day"),
        ("undated*", {"count_by": "hour"}, "does not say at what time of day"),
    ],
)
def test_without_footage_there_is_no_verdict(library, porch, cli, name, conditions, message):
    [video] = porch.parent.glob(name)
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in conditions.items()]
    for run in (cli("find", video, "red", *flags), cli("search", "red", "--in", video, *flags)):
        assert (run.code, run.out) == (2, "")
        assert re.search(message, run.err)


def test_a_zone_cannot_rule_out_what_a_moving_camera_saw(tmp_path):
    noise = np.random.default_rng(0).integers(-60, 60, (12, 12, 12, 3)).repeat(8, 1).repeat(8, 2)
    pan = np.clip(np.array([COLOURS["red"], COLOURS["blue"]] * 6)[:, None, None] + noise, 0, 255)
    write_video(video := tmp_path / "videos" / "pan.mp4", pan.astype(np.uint8), 1)
    (library := Library()).index(video.parent)
    for search in (partial(momentfinder.find, video), library.search):
        with pytest.raises(MomentFinderError, match="the camera moves"):
            search("red", zone=TOP)
    library.index(street(video.with_name("empty street.mp4")))
    answer = library.search("red", zone=TOP)
    assert (answer.verdict, answer.warnings[0][:37]) == ("absent", "Videos from a moving camera were left")


def test_counting(library, porch, cli, tmp_path):
    counted = cli("search", "red", "--count-by", "hour", "--plot", tmp_path / "counts.svg")
    assert [line.split()[1:4] for line in counted.out.splitlines()[2:]] == [
        ["21:00+02:00", "1", "0:00:30"],
        ["22:00+02:00", "0", "0:00:35"],
        ["23:00+02:00", "-", "no"],
        ["00:00+02:00", "-", "no"],
        ["01:00+02:00", "1", "0:00:13"],
    ]
    assert "no footage" in (tmp_path / "counts.svg").read_text()
    rows = map(
        json.loads, cli("search", "red", "--count-by", "day", "--until", "2024", "--json").out.splitlines()
    )
    assert [(row["at"], row["count"]) for row in rows] == [
        ("2024-06-12", 1),
        ("2024-06-13", 1),
        ("2024-06-14", None),
    ]
    served = client_of(library).get("/api/search?q=red&count_by=day").json()
    assert sum(row["count"] or 0 for row in served["counts"]) == served["count"] == 3
    assert [row.count for row in momentfinder.find(porch, "red", count_by="hour").counts] == [1, 0]
    assert cli("search", "red", "--plot", tmp_path / "plot.png").code == 2


def test_a_count_goes_on_where_a_list_is_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(vector_index, "MOST_LOOSE_VIDEOS", 1)
    for name, value in {"FEWEST_SOUGHT": 1, "MOST_VIDEOS": 1, "SPARE_VIDEOS": 0}.items():
        monkeypatch.setattr(selection, name, value)
    monkeypatch.setattr(counting, "BATCH_VIDEOS", 1)
    for day, colour in enumerate(["red", "red", "yellow", "red", "red", "blue", "red"], 1):
        colour_video(tmp_path / "door" / f"2024060{day}-120000.mp4", ("grey", day), (colour, 4), ("grey", 9))
    (library := Library()).index(tmp_path / "door")
    listed, counted = library.search("red", every=True), library.search("red", count_by="day")
    assert (listed.count, listed.warnings) == (2, (MORE_OCCURRENCES,))
    assert ([row.count for row in counted.counts], counted.warnings) == ([1, 1, 0, 1, 1, 0, 1], ())


def test_an_earlier_library_gains_its_clocks_without_encoding(library, porch, colours):
    with closing(sqlite3.connect(library_folder() / "library.sqlite")) as database:
        database.executescript(
            "UPDATE recordings SET start = NULL; DELETE FROM tracks WHERE name = 'regions'"
        )
    assert hits(library.search("red", every=True, hours="01:00-02:00")) == [("a", 9)]
    with pytest.raises(MomentFinderError, match="momentfinder index"):
        library.search("red", zone=TOP)
    encoded = colours.frames_encoded
    library.index()
    porch.parent.rename(porch.parent.with_name("unplugged"))
    assert hits(library.search("red", every=True, hours="01:00-02:00")) == [("a", 9)]
    assert colours.frames_encoded == encoded
