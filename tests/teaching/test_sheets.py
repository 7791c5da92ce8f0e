"""Exported marks reach another library whole, even from a damaged one, and are true labels on the way."""

import os
import shutil
import struct

import pytest

from momentfinder import Library, MomentFinderError
from momentfinder.datasets import read_annotations
from momentfinder.library.selects import KeptSelect
from momentfinder.library.store import Store, library_folder
from tests.library.test_sharing import spoil
from tests.stand_in import colour_video
from tests.teaching.conftest import LAMP, copied, spans

AWKWARD = 'eine "Lampe", 灯'


@pytest.fixture
def sheet(library, room, tmp_path):
    library.teach(AWKWARD, room, right=[(1, 1.03), (6, 10), (20, 24.25)], wrong=[(28, 32)])
    library.teach("=1+1", room, wrong=[(0, 44)])
    library.teach(LAMP, room, wrong=[(2, 4)])
    assert library.marks.export(tmp_path / "marks.csv") == 6
    return tmp_path / "marks.csv"


def gist(marks):
    return [(mark.query, mark.video, mark.span, mark.right) for mark in marks]


def test_the_export_is_a_label_sheet_without_the_wrong_marks(cli, sheet, room, tmp_path):
    read = [(example.query, example.windows) for example in read_annotations(sheet)]
    assert read == [(AWKWARD, ((1, 1.03), (6, 10), (20, 24.25))), ("=1+1", ())]
    assert ",=" not in sheet.read_text(encoding="utf-8")
    assert "already exists" in cli("teach", "--export", sheet).err
    assert cli("predict", sheet, "--videos", room.parent, "--out", tmp_path / "answers.jsonl").code == 0
    assert cli("score", tmp_path / "answers.jsonl", sheet).code == 0


def test_every_mark_reaches_a_library_with_another_encoder(library, sheet, tmp_path):
    other = Library(tmp_path / "other", settings={"encoder": "another"})
    assert gist(other.marks.import_(sheet)) == gist(library.marks.of())
    assert other.search(AWKWARD).hits[0].moment.marked


def test_importing_again_changes_nothing(cli, library, room, sheet):
    library.teach(AWKWARD, room, wrong=[(6, 10)])  # a change of mind since the export
    before = library.marks.of()
    assert cli("teach", "--import", sheet).err == "New marks: 0.\n"
    assert library.marks.of() == before


@pytest.mark.parametrize("indexed_first", [False, True])
def test_imported_marks_find_a_video_that_was_moved_and_re_tagged(indexed_first, sheet, room, tmp_path):
    other, moved = Library(tmp_path / "other"), copied(room, tmp_path / "moved.mp4")
    colour_video(room, ("grey", 44))
    if indexed_first:
        other.index(moved)
    assert {mark.in_library for mark in other.marks.import_(sheet)} == {indexed_first}
    other.index(moved, room)
    assert [mark.video for mark in other.marks.of()] == [moved] * 6
    assert other.marks.import_(sheet) == []


def test_an_import_reads_no_video_that_was_forgotten(library, room, sheet, tmp_path):
    library.forget(room.parent)
    library.marks.import_(sheet)
    library.marks.export(sheet, overwrite=True)
    other = Library(tmp_path / "other")
    assert len(other.marks.import_(sheet)) == 6
    assert library.durations() == other.durations() == {}


@pytest.mark.parametrize("name", ["{room}", "films/room.mp4", "room.mp4", "room"])
def test_a_plain_label_sheet_is_imported_too(name, library, room, tmp_path):
    rows = "video;query;start;end;mark\n{0};a;0:06;10,5;\n{0};a;28;32;Wrong\n{0};b;;;\n"
    (tmp_path / "labels.csv").write_text(rows.format(name.format(room=room)))
    marks = library.marks.import_(tmp_path / "labels.csv")
    assert spans(marks) == [(6, 10.5, True), (28, 32, False), (0, 44, False)]
    assert read_annotations(tmp_path / "labels.csv").truths == [((6, 10.5),), ()]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("44.0,1", "44.0,2", "line 2: this sheet comes from a newer"),
        (",wrong,", ",,", "line 5: the mark is ''"),
        ("20.0,24.25", "20.0,99", "line 4: .* outside the video"),
        ("20.0,24.25", ",", "line 4: the mark is right, so it needs times"),
        ("video,query", "a,b", "not a sheet of marks"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(old, new, cause, sheet, tmp_path):
    sheet.write_text(sheet.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    with pytest.raises(MomentFinderError, match=cause):
        Library(tmp_path / "other").marks.import_(sheet)
    assert Library(tmp_path / "other").marks.of() == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda store: [spoil(name) for name in ("files", "files_by_content")],
        lambda store: store.rows("DROP TABLE files"),
        lambda store: os.truncate(store.path, store.path.stat().st_size - 8192),
    ],
    ids=["overwritten", "dropped", "cut short"],
)
def test_marks_are_rescued_as_the_damage_message_says(damage, cli, library, room, sheet, tmp_path):
    before = gist(library.marks.of())
    damage(Store(library_folder()))
    assert "teach --export marks.csv" in cli("search", "red").err
    assert "All its marks were read" in cli("teach", "--export", sheet, "--overwrite").err
    shutil.move(library_folder(), tmp_path / "damaged")
    assert cli("index", room.parent).code == cli("teach", "--import", sheet).code == 0
    assert gist(Library().marks.of()) == before


@pytest.mark.parametrize("damaged", [None, "files", "marks", "selects"])
def test_selects_are_rescued_with_the_marks_and_are_no_labels(damaged, cli, library, room, sheet, tmp_path):
    def selects_in(library):
        return [(each.video, each.span, each.query, each.said, each.shown) for each in library.selects.all()]

    [video_id], labels = library.durations(), read_annotations(sheet).truths
    library.selects.put(KeptSelect("a", room, video_id, 0, 44, AWKWARD, "-1", "=EXIT"))
    library.selects.put(KeptSelect("b", room, video_id, 3, 4.5), before="a")
    before, other = selects_in(library), Library(tmp_path / "other")
    if damaged:
        spoil(damaged)
    told = cli("teach", "--export", sheet, "--overwrite").err
    assert ("Some selects may be lost" in told) == (damaged == "selects")
    assert damaged == "marks" or read_annotations(sheet).truths == labels
    for _ in range(2):
        other.marks.import_(sheet)
        assert selects_in(other) == ([] if damaged == "selects" else before)


def test_damage_among_the_marks_loses_only_those_on_its_page(cli, library, tmp_path):
    [video_id], store = library.durations(), Store(library_folder())
    library.marks.add("q", video_id, wrong=[(start / 8, start / 8 + 0.1) for start in range(300)])
    place = store.path.read_bytes().index(struct.pack(">d", 149 / 8))  # the start of a mark in the middle
    with store.path.open("r+b") as file:
        file.seek(place // 4096 * 4096)
        file.write(bytes(4096))
    assert "Some marks may be lost" in cli("teach", "--export", tmp_path / "marks.csv").err
    assert 250 < len(Library(tmp_path / "other").marks.import_(tmp_path / "marks.csv")) < 300
    store.path.write_bytes(bytes(4096))
    assert "Restore a backup" in cli("teach", "--export", tmp_path / "none.csv").err
