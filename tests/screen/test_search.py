"""Finding moments by the text on screen, in one video and in a library."""

import json

import numpy as np
import pytest

import momentfinder
from benchmarks.screen_footage import slide
from momentfinder.features import extraction
from momentfinder.library.store import Store, library_folder
from momentfinder.screen import watching
from momentfinder.video.reader import Video
from momentfinder.video.writer import write_video
from tests.screen.conftest import SIZE, slides
from tests.stand_in import direction

pytestmark = pytest.mark.usefixtures("colours", "meanings")
OFF = {"screen_text": False}
TALK = (
    (4, "Agenda", "Sensor noise", "Kalman filters"),
    (6, "Chapter 2", "Sensor noise", "7 kinds"),
    (30, "Kalman filters", "Predict, then correct"),
    (4, "Homework"),
)


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    return slides(tmp_path_factory.mktemp("talks") / "talk.mp4", *TALK)


@pytest.fixture
def decodings(monkeypatch):
    """The second from which each reading of a video's pictures began."""
    began, sample_pieces = [], extraction.sample_pieces
    monkeypatch.setattr(extraction, "sample_pieces", lambda *a: began.append(a[2]) or sample_pieces(*a))
    return began


def test_a_moment_lasts_as_long_as_its_text(talk, cli, decodings):
    answer = json.loads(cli("find", talk, "the part about Kalman filters", "--json").out)
    title, listed = answer["moments"][:2]
    assert (answer["found"], answer["calibrated"], decodings) == (True, False, [0])
    assert (title["start"], title["end"], title["shown"], title["said"]) == (10, 40, "Kalman filters", None)
    assert title["box"] == pytest.approx([0.05, 0.09, 0.38, 0.19], abs=0.03)
    assert (listed["start"], listed["end"]) == (0, 4)
    assert 'shown: "Homework"' in cli("find", talk, "homework").out

    def best(query):
        answer = momentfinder.find(talk, query)
        return answer.moments[0].span if answer.found else None

    assert [best(f"Chapter {number}") for number in (2, 7, "two", 3)] == [(4, 10), None, (4, 10), None]
    assert best("the slide with Kalman filters and predict") == (10, 40)


def test_a_library_decodes_once_and_gains_loses_and_ignores_the_text_as_asked(talk, colours, decodings):
    def shown(**settings):
        return momentfinder.Library(settings=settings).search("homework").hits[0].moment.shown

    momentfinder.Library(settings=OFF).index(talk)
    momentfinder.Library().index()
    assert (shown(), decodings) == (None, [0])
    encoded = colours.frames_encoded
    momentfinder.Library(settings={"screen_text": True}).index()
    assert (shown(), shown(**OFF), colours.frames_encoded) == ("Homework", None, encoded)
    momentfinder.Library(settings=OFF).index()
    assert (shown(), Store(library_folder()).rows("SELECT * FROM passages")) == (None, [])


@pytest.mark.parametrize("flags", [["--set", "screen_text=false"], ["--exclude", "talk*"], ["--forget"]])
def test_text_that_is_removed_leaves_the_file(talk, cli, flags):
    def is_held():
        return any(b"homework" in file.read_bytes().lower() for file in library_folder().iterdir())

    cli("index", talk.parent)
    momentfinder.Library().teach("a list", talk, right=[(0, 4)])
    assert is_held()
    cli("index", talk.parent, *flags)
    assert not is_held()
    cli("index", talk, "--set", "screen_text=true")
    assert momentfinder.Library().search("homework").hits[0].moment.shown == "Homework"


def test_a_new_library_reads_the_screen_with_the_frames(talk, decodings):
    (library := momentfinder.Library()).index(talk)
    assert (library.search("homework").hits[0].moment.span, decodings) == ((40, 44), [0])


def test_nothing_is_read_when_it_is_turned_off(talk, cli, readings):
    answer = json.loads(cli("find", talk, "homework", "--json", "--set", "screen_text=false").out)
    assert ({moment["shown"] for moment in answer["moments"]}, readings.total()) == ({None}, 0)


def test_a_stopped_run_goes_on_with_the_text_that_it_has(talk, monkeypatch, decodings):
    look = watching.ScreenWatcher.look

    def stopping(self, samples):
        return look(self, samples) if samples[0].start < 32 else lambda: 1 / 0

    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):  # noqa: PT012
        patch.setattr(watching.ScreenWatcher, "look", stopping)
        momentfinder.find(talk, "homework")
    answer = momentfinder.find(talk, "the Kalman filters slide")
    assert (answer.moments[0].span, decodings) == ((10, 40), [0, 32])


def test_the_picture_may_change_its_size(tmp_path):
    path = slides(tmp_path / "a.mp4", (3, "Homework"))
    [piece] = extraction.sample_pieces(Video(path), (8, 8), 0, 32, False, True)
    larger = np.pad(piece.samples[0].full_size(grey=True), ((0, 40), (0, 0)), "edge")
    later = [
        type(each)(each.picture, each.sketch, each.start + 3, 0, lambda grey: larger)
        for each in piece.samples
    ]
    spans = watching.ScreenWatcher().look([*piece.samples, *later])()["spans"]
    assert spans == pytest.approx(np.array([(0, 3), (3, 5)]), abs=0.01)


@pytest.fixture
def loose_reader(colours, monkeypatch):
    """To this encoder any chapter looks like a white slide, as it nearly does to the real one."""
    monkeypatch.setattr(
        colours,
        "sentences",
        lambda _, texts: np.array([direction("white" if "Chapter" in t else t) for t in texts]),
    )


def test_a_picture_that_only_looks_like_the_number_is_not_found(talk, loose_reader):
    assert momentfinder.load(settings=OFF).find(talk, "Chapter 7").found
    assert momentfinder.find(talk, "Chapter 7").verdict == "absent"


@pytest.mark.parametrize(("refuted", "verdict"), [(1, "found"), (5, "absent")])
def test_the_verdict_is_the_same_however_many_moments_are_listed(tmp_path, loose_reader, refuted, verdict):
    """Slides of another chapter come first, and then a white picture that no text speaks against."""
    wrong = np.asarray(slide("Chapter 2", ["Sensor noise"], "", SIZE))
    pause, blank = [np.full_like(wrong, 128)] * 4, [np.full_like(wrong, 250)] * 2
    write_video(video := tmp_path / "talk.mp4", ([wrong] * 8 + pause) * refuted + blank + pause, 1)
    asked = {"top": 1}, {}, {"top": 30}, {"every": True}
    assert [momentfinder.find(video, "Chapter 7", **each).verdict for each in asked] == [verdict] * 4
