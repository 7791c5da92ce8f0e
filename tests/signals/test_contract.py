"""What every signal must do. A new one is tested here once `ASKED` has a question that it speaks to."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import momentfinder
from benchmarks.screen_footage import slide
from momentfinder.base.candidate import Candidate
from momentfinder.library.store import Store, library_folder
from momentfinder.search.corpora import OneVideo
from momentfinder.search.inquiry import Inquiry
from momentfinder.signals import SIGNALS
from momentfinder.signals.pictures import Frames
from momentfinder.signals.tracks import Recording, has_content
from momentfinder.speech.sidecars import subtitles_of
from momentfinder.teaching.learning import Marked
from momentfinder.video.writer import write_video
from tests.speech.conftest import meanings, subtitle  # noqa: F401
from tests.stand_in import COLOURS, colour_video

# The event is at 6-10 and at 20-24.
ASKED = {
    "pictures": {"query": "red"},
    "example": {"like": "a.mp4@7"},
    "regions": {"query": "red"},
    "marks": {"query": "the lamp is on"},
    "speech": {"query": "who switched it off again"},
    "screen": {"query": "the slide about loop closure"},
}
every_signal = pytest.mark.parametrize("kind", SIGNALS, ids=lambda kind: kind.name)


def picture_at(second, test):
    """The event turns the picture red, or is a small red square that crosses it, or is a slide."""
    is_on, is_small = second in (*range(6, 10), *range(20, 24)), "regions" in test
    if "screen" in test:
        return np.asarray(slide("Loop closure" * is_on, size=(256, 192), paper="grey"))
    picture = np.full((96, 96, 3), COLOURS["blue" if second in range(24, 28) else "grey"], np.uint8)
    if is_on:
        left = 12 * (second % 14 - 5)  # on whole pixels of the stand-in's 8x8 pictures
        picture[np.s_[48:72, left : left + 24] if is_small else ...] = COLOURS["red"]
    return picture


@pytest.fixture
def video(colours, meanings, tmp_path, monkeypatch, request):  # noqa: F811
    video = tmp_path / "films" / "a.mp4"
    write_video(video, (picture_at(second, request.node.name) for second in range(36)), 1)
    subtitle(video.with_suffix(".srt"), *[(at, at + 4, "Who switched it off again?") for at in (6, 20)])
    momentfinder.Library().teach("the lamp is on", video, right=[(6, 10)], wrong=[(24, 28)])
    monkeypatch.chdir(video.parent)
    return video


@every_signal
@pytest.mark.parametrize("options", [{"top": 1}, {"top": 20}, {"every": True}])
def test_find_is_a_search_of_one_video(kind, options, video):
    colour_video(video.with_name("b.mp4"), ("red", 5), ("green", 9))
    (library := momentfinder.Library()).index(video.parent)
    answer = momentfinder.find(video, **ASKED[kind.name], **options)
    results = library.search(**ASKED[kind.name], **options, within=video)
    assert answer.summary() == results.summary()
    assert answer.moments == tuple(hit.moment for hit in results.hits)


@every_signal
def test_it_finds_the_event_and_nothing_else(kind, video):
    answer = momentfinder.find(video, **ASKED[kind.name], every=True)
    spans = np.array([moment.span for moment in answer.moments])
    assert spans == pytest.approx(np.array([(6, 10), (20, 24)]), abs=0.3)
    assert answer.calibrated == kind.is_calibrated
    json.dumps(answer.to_dict(), allow_nan=False)


@every_signal
def test_its_evidence_is_sound(kind, video):
    model, asked = momentfinder.load(), ASKED[kind.name]
    [query] = model.queries([asked.get("query", "")], asked.get("like"))

    def marks(text, matcher):
        return [Marked(corpus.read(Frames)[corpus.id], (6, 10), True)] * (kind.name == "marks")

    corpus = OneVideo(
        video, lambda: model.grounder.matcher, subtitles_of(video), marks=marks, screen_text=True
    )
    inquiry = Inquiry(query, corpus, lambda: 1.0, 5)
    [signal], [frames] = [each for each in inquiry.signals if type(each) is kind], inquiry.videos
    curve, stated = signal.relevance(frames), signal.candidates()
    assert curve is not None or stated
    if curve is not None:
        assert (curve.shape, np.isfinite(curve).all()) == ((len(frames.features),), True)
    assert all(0 <= c.start < c.end and 0 <= c.score <= 1 and c.video == corpus.id for c in stated)
    offered = [Candidate(start, start + 5, 0.5, video=corpus.id) for start in range(0, 30, 3)]
    for before, after in zip(offered, signal.review(offered), strict=True):
        assert before.start <= after.start < after.end <= before.end
        assert (after.score, 0 <= after.evidence.get("trust", 1) <= 1) == (before.score, True)


@every_signal
def test_its_tracks_depend_on_the_content_alone_and_the_cache_changes_nothing(kind, video, tmp_path):
    matcher, copy = momentfinder.load().grounder.matcher, shutil.copytree(video.parent, tmp_path / "copy")
    here, there = (
        Recording(path, subtitles_of(path), screen_text=True) for path in (video, copy / video.name)
    )
    tracks = [track for each in kind.tracks if (track := each(lambda: matcher)).fingerprint(here)]
    assert any(has_content(track.make(here)) for track in tracks)
    for track in tracks:
        assert track.fingerprint(here) == track.fingerprint(there)
        made = track.make(here)
        np.testing.assert_equal([dict(track.cached(here)), dict(track.cached(there))], [dict(made)] * 2)


def test_names_are_distinct():
    tracks = {track for kind in SIGNALS for track in kind.tracks}
    assert (len({kind.name for kind in SIGNALS}), len({t.name for t in tracks})) == (
        len(SIGNALS),
        len(tracks),
    )


def documented_example():
    """The classes that docs/architecture.md shows."""
    text = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text(encoding="utf-8")
    exec(text.partition("```python")[2].partition("```")[0], names := {})
    return names["Whiteness"], names["Glare"]


@pytest.mark.skipif("glare" in ASKED, reason="the documented example was added for real")
def test_a_signal_that_is_added_later_computes_only_its_track(video, colours, request, monkeypatch):
    (track, signal), made = documented_example(), []
    monkeypatch.setattr(track, "make", lambda *given, make=track.make: made.append(1) or make(*given))
    flash = colour_video(video.with_name("flash.mp4"), ("grey", 7), ("white", 3), ("grey", 7))
    (library := momentfinder.Library()).index(video.parent)
    store, encoded, before = Store(library_folder()), colours.frames_encoded, library.search("red")
    old = store.rows("SELECT number FROM tracks")
    SIGNALS.append(signal)
    request.addfinalizer(SIGNALS.pop)
    assert (library.search("red"), library.search("glare").found) == (before, False)
    library.index()
    library.index()
    assert (len(made), colours.frames_encoded) == (2, encoded)
    assert set(old) < set(store.rows("SELECT number FROM tracks"))
    [hit], [moment] = (
        library.search("glare", every=True).hits,
        momentfinder.find(flash, "glare", every=True).moments,
    )
    assert (hit.video, hit.moment.span, moment.span, len(made)) == (flash, (7, 10), (7, 10), 2)


@pytest.mark.slow
def test_searching_imports_nothing_of_the_papers(video):
    video.with_suffix(".srt").unlink()
    momentfinder.Library().index(video.parent)
    for command in (["search", "the lamp is on"], ["find", video, "red"]):
        program = [sys.executable, "-X", "importtime", "-m", "tests.stand_in", *command]
        run = subprocess.run(program, capture_output=True, text=True, cwd=Path(__file__).parents[2])
        assert (run.returncode, "momentfinder.signals" in run.stderr) == (0, True)
        assert "momentfinder.papers" not in run.stderr
