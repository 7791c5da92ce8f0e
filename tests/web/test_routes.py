"""The routes that the page adds: folders, videos, what is being indexed, photos and exports."""

import io
import shlex

import pytest
from PIL import Image

from momentfinder.library import dates, indexing
from momentfinder.library.store import FileRecord
from tests.library.camera import record
from tests.stand_in import COLOURS, colour_video
from tests.web.conftest import MARKUP, client_of


def photo_of(colour):
    content = io.BytesIO()
    Image.new("RGB", (900, 600), COLOURS[colour]).save(content, "JPEG")
    return content.getvalue()


def test_a_page_names_folders_by_id_and_exports(library, tmp_path):
    colour_video(tmp_path / "films" / "day two" / "talk.mp4", ("grey", 8), ("white", 4), ("grey", 8))
    library.index()
    client = client_of(library)
    folders = client.get("/api/folders").json()
    assert [(folder["name"], folder["videos"]) for folder in folders] == [("films", 3), ("films/day two", 1)]
    moments = client.get("/api/search", params={"q": "yellow", "in": folders[1]["id"]}).json()["moments"]
    assert {moment["video"] for moment in moments} == {"talk.mp4"}
    assert client.get("/api/search", params={"q": "yellow", "in": str(tmp_path)}).status_code == 404
    assert client.get("/api/search", params={"q": "yellow", "since": "soon"}).status_code == 400

    def export(handles=0, **changes):
        order = {"format": "edl", "handles": handles, "selects": [moments[0] | changes]}
        return client.post("/api/export", json=order)

    assert "Import the EDL at 24 fps" in export().headers["Export-Warnings"]
    assert "* SHOWN: EXIT" in export(shown="EXIT").text
    faults = [export(video_id="gone"), export(start=30, end=40), export(handles=-1)]
    assert [fault.status_code for fault in faults] == [404, 400, 422]


def test_videos_are_listed_with_folders_that_tell_them_apart(library, tmp_path):
    library.index(
        *(
            record(tmp_path / card / "DCIM", start, start + 2).parent
            for card, start in (("a", 0), ("b", 3600))
        )
    )
    (tmp_path / "films" / "old.avi").unlink()
    (tmp_path / "films" / f"{MARKUP}.mp4").touch()  # only its date has changed
    videos = client_of(library).get("/api/videos").json()
    assert [(each["folder"], each["at"] and each["at"][:16], each["available"]) for each in videos] == [
        ("films", None, True),
        ("films", None, False),
        ("a/DCIM", "2026-03-14T12:00", True),
        ("b/DCIM", "2026-03-14T13:00", True),
    ]


def test_a_listing_takes_only_the_files_that_it_shows(library, month, monkeypatch):
    def names(**parameters):
        return [each["video"] for each in client.get("/api/videos", params=parameters).json()]

    client, looked_for = client_of(library), []
    monkeypatch.setattr(FileRecord, "is_unchanged", lambda file: not looked_for.append(file))
    [folder] = client.get("/api/folders", params={"name": "PORCH"}).json()
    listed = client.get(
        "/api/days", params={"in": folder["id"], "until": "2020-03-15", "top": 2, "each": 3}
    ).json()
    assert (listed["videos"], listed["recorded"][0], listed["has_clocks"]) == (15 * 14, "2020-03-01", True)
    assert [(day["day"], day["videos"], len(day["files"])) for day in listed["days"]] == [
        ("2020-03-15", 14, 3),
        ("2020-03-14", 14, 3),
    ]
    assert len(looked_for) == 6
    assert len(names()) == 100
    assert names(day="2020-03-02", skip=11, top=2) == ["20200302-110000.mp4", "20200302-120000.mp4"]
    assert (
        names(hours="13:00-14:00", since="2020-03-16")
        == names(name="porch/0316-13")
        == ["20200316-130000.mp4"]
    )
    assert names(id=["0301x00", "gone"]) == ["20200301-000000.mp4"]

    dated = []
    monkeypatch.setattr(dates, "clock_from", lambda path, *_: dated.append(path))
    library.forget(month / "20200301-000000.mp4")
    assert len(names(day="2020-03-01")) == 13
    assert not dated  # a change does not have every name read again


def test_what_is_still_being_indexed_is_listed(library, tmp_path, monkeypatch):
    def backlog():
        waiting = client.get("/api/backlog").json()
        return [(name, waiting["running"]) for name in waiting["next"]]

    def add_one_then_stop(store, entry):
        seen.append(backlog())
        if seen[1:]:
            raise KeyboardInterrupt
        return add(store, entry)

    client, seen, add = client_of(library), [], indexing._add
    for colour in ("blue", "green", "red"):
        colour_video(tmp_path / "films" / f"{colour}.mp4", (colour, 2))
    with monkeypatch.context() as patch:
        patch.setattr(indexing, "_add", add_one_then_stop)
        with pytest.raises(KeyboardInterrupt):
            library.index()
    assert seen[0] == [("blue.mp4", True), *seen[1]] == [(f"{c}.mp4", True) for c in ("blue", "green", "red")]
    (tmp_path / "films" / "green.mp4").unlink()
    assert backlog() == [("red.mp4", False)]
    library.index()
    assert backlog() == []


def test_the_command_names_a_library_that_is_not_the_usual_one(library, monkeypatch):
    def command():
        return shlex.split(client_of(library).get("/api/library").json()["command"])

    assert command() == [f"MOMENTFINDER_LIBRARY={library.folder}", "momentfinder", "index"]
    monkeypatch.setattr("momentfinder.web.holdings.usual_folder", lambda: library.folder)
    assert command() == ["momentfinder", "index"]


def test_a_photo_is_an_example(library, monkeypatch):
    client = client_of(library)
    photo = client.post("/api/photos", content=photo_of("yellow")).json()["id"]
    best = client.get("/api/search", params={"like": photo}).json()["moments"][0]
    assert (best["start"], best["end"]) == (21, 30)
    assert Image.open(io.BytesIO(client.get(f"/api/photos/{photo}").content)).size == (768, 512)
    assert client.get("/api/search?like=forgotten").status_code == 404
    for content in (b"", b"words", photo_of("red")[:400]):
        assert "cannot be read as a photo" in client.post("/api/photos", content=content).json()["detail"]
    monkeypatch.setattr("momentfinder.web.photos.MOST_MEGABYTES", 0)
    assert "smaller photo" in client.post("/api/photos", content=photo_of("red")).json()["detail"]
