import json
import subprocess
import sys

import pytest
from PIL import Image

import momentfinder
from momentfinder.video.reader import Video
from tests.stand_in import colour_of, colour_video
from tests.video import awkward


@pytest.fixture
def video(colours, tmp_path):
    return colour_video(
        tmp_path / "a.mp4", ("grey", 62), ("red", 6.25), ("grey", 20), ("red", 4), ("blue", 8)
    )


def test_json_has_the_promised_shape(cli, video):
    outcome = cli("find", video, "something red", "something green", "--json", "--top", 2)
    red, green = map(json.loads, outcome.out.splitlines())
    assert outcome.code == 0
    assert (
        " ".join(red)
        == "video query duration model found verdict count presence calibrated level taught read_as warnings "
        "counts moments"
    )
    assert (
        " ".join(red["moments"][0])
        == "start end score start_range end_range aleatoric epistemic box marked occurrence said shown at"
    )
    assert sorted((m["start"], m["end"]) for m in red["moments"]) == [(62, 68.25), (88.25, 92.25)]
    assert (red["found"], red["level"], red["duration"], red["model"]) == (True, 0.9, 100.25, "default")
    assert all(m["start_range"][0] < m["start"] < m["start_range"][1] for m in red["moments"])
    assert (green["found"], len(green["moments"])) == (False, 2)
    assert momentfinder.find(video, "something red", top=2).to_dict() == red


def test_the_table_and_greps_exit_codes(cli, video):
    found, absent = cli("find", video, "[bold]\x1b[2J red"), cli("find", video, "green")
    assert (found.code, absent.code) == (0, 1)
    assert found.out.startswith('"[bold]?[2J red": found')
    assert "0:01:02.0  0:01:08.2" in found.out
    assert "not found" in absent.out


def test_a_second_query_encodes_no_frame(video, colours):
    model = momentfinder.load()
    model.find(video, "red")
    encoded = colours.frames_encoded
    assert model.find(video, "blue").moments[0].span == (92.25, 100.25)
    assert colours.frames_encoded == encoded > 0


def test_plot_and_clips(cli, video, tmp_path):
    arguments = (
        "find",
        video,
        r"blue for $\x$",
        "--top",
        1,
        "--plot",
        tmp_path / "p.png",
        "--clips",
        tmp_path / "c",
    )
    assert cli(*arguments).code == 0
    assert Image.open(tmp_path / "p.png").width > 1000
    [clip] = map(Video, (tmp_path / "c").iterdir())
    assert {colour_of(clip.picture(frame, (8, 8))) for frame in clip.frames()} == {"blue"}
    assert "already exists" in cli(*arguments).err
    assert cli(*arguments, "--overwrite").code == 0


def test_a_video_that_ends_early_warns_on_cache_hits_too(cli, colours, tmp_path):
    path = awkward.write(tmp_path / "cut.mkv", "mpeg4", options={"g": "1"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    for _ in range(2):
        outcome = cli("find", path, "red", "--json")
        assert "cut.mkv ends early" in outcome.err
        assert "cut.mkv ends early" in json.loads(outcome.out)["warnings"][0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.mp4", "red"], "no such file"),
        (["https://example.org/a.mp4", "red"], "download the video first"),
        (["a.mp4", "a.mp4", "red"], "`find` takes one video"),
        (["red", "a.mp4"], "a.mp4 is a video, not a sentence"),
        (["a.mp4", " "], "query is empty"),
        (["a.mp4", "x" * 2001], "limit is 2,000"),
        (["a.mp4", "red", "--model", "nonesuch"], "Unknown model nonesuch"),
        (["a.mp4", "red", "--model", "."], "is not a model"),
        (["a.mp4", "red", "--set", "treshold=1"], "Did you mean threshold"),
        (["a.mp4", "red", "--set", "threshold=high"], "threshold: Input should be a valid number"),
        (["a.mp4", "red", "--device", "tpu"], "not available"),
        (["a.mp4", "red", "--plot", "p.txt"], "its name must end in"),
        (["a.mp4", "red", "--clips", "a.mp4/clips"], "is a file"),
    ],
)
def test_bad_input_is_refused_before_any_work(arguments, cause, cli, video, colours, monkeypatch):
    monkeypatch.chdir(video.parent)
    outcome = cli("find", *arguments)
    assert (outcome.code, outcome.out, colours.frames_encoded) == (2, "", 0)
    assert cause in outcome.err
    assert len(outcome.err.splitlines()) == 1


def test_a_cache_that_cannot_be_written_is_named(cli, video, colours, monkeypatch):
    monkeypatch.setenv("MOMENTFINDER_CACHE", str(video / "cache"))
    outcome = cli("find", video, "red")
    assert (outcome.code, colours.frames_encoded) == (2, 0)
    assert "MOMENTFINDER_CACHE" in outcome.err


def test_a_fault_of_ours_does_not_exit_as_not_found(cli, video, monkeypatch):
    monkeypatch.setattr("momentfinder.search.span_model.span_table", lambda *_: 1 / 0)
    outcome = cli("find", video, "red")
    assert outcome.code == 2
    assert "ZeroDivisionError" in outcome.err
    assert "Traceback" not in outcome.err


def test_help_imports_nothing_heavy():
    program = [sys.executable, "-X", "importtime", "-m", "momentfinder", "--help"]
    shown = subprocess.run(program, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in shown.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "transformers", "av", "matplotlib", "fastapi"}


def test_every_public_name_resolves():
    assert [getattr(momentfinder, name).__name__ for name in momentfinder.__all__] == momentfinder.__all__
