"""`diagnose` as a user runs it, on the default grounder and on DEMR."""

import json
import re
from base64 import b64decode
from dataclasses import replace

import numpy as np
import pytest

from momentfinder.base.moments import Query
from momentfinder.datasets import read_annotations
from momentfinder.models.loading import load
from momentfinder.models.source_folders import SourceFolders
from momentfinder.papers.diagnostics.analyses import ANALYSES
from momentfinder.papers.diagnostics.probes import probe_of
from momentfinder.papers.diagnostics.run import FOR_ANY_MODEL
from momentfinder.papers.training.recipe import read_recipe
from momentfinder.papers.training.train import train
from tests.demr.toy import Toy
from tests.stand_in import colour_video

GENERAL = list(FOR_ANY_MODEL)


@pytest.fixture
def labels(tmp_path, colours):
    """A sheet of our own, with no durations, for six videos."""
    lines = ["video,query,start,end"]
    for number in range(6):
        colour, start = ("red", "blue", "green")[number % 3], 2 + number
        colour_video(tmp_path / "videos" / f"{number}.mp4", ("grey", start), (colour, 4), ("white", 8), fps=2)
        lines.append(f"{number},a {colour} $thing$,{start},{start + 4}")
    path = tmp_path / "<img src=x>.csv"
    path.write_text("\n".join(lines))
    return path


def numbers(folder, name):
    return json.loads((folder / f"{name}.json").read_text())


@pytest.mark.slow
def test_all_writes_one_page_that_needs_no_other_file(cli, labels, tmp_path):
    out, folders = tmp_path / "out", ("--videos", tmp_path / "videos", "--source", labels)
    result = cli("diagnose", "all", labels, *folders, "--out", out)
    assert result.code == 0
    assert [line.split(":")[0] for line in result.out.splitlines()] == list(ANALYSES)
    assert "gate: Not run. It needs a multimodal LLM" in result.out
    assert numbers(out, "perturbation")["accuracy"]["none"]["R1@0.7"]["value"] == 100
    page = (out / "report.html").read_text()
    pictures = re.findall(r'<img src="data:image/png;base64,([^"]+)"', page)
    assert list(map(b64decode, pictures)) == [(out / f"{name}.png").read_bytes() for name in GENERAL]
    assert page.count("<img") == len(GENERAL)
    assert not re.search(r'href="[^#]|<script|<link', page)


def test_results_are_seeded_and_never_replaced_unasked(cli, labels, tmp_path, quick_figures):
    command = (
        "diagnose",
        "modality",
        labels,
        "--videos",
        tmp_path / "videos",
        "--out",
        tmp_path,
        "--limit",
        4,
    )
    first = cli(*command)
    assert first.out.startswith("On 4 queries")
    assert "--overwrite" in cli(*command).err
    assert cli(*command, "--overwrite").out == first.out
    assert cli(*command, "--overwrite", "--set", "seed=1").out != first.out


def test_an_unusable_video_is_left_out_and_named(cli, labels, tmp_path, quick_figures):
    (tmp_path / "videos" / "3.mp4").write_text("no video")
    result = cli("diagnose", "perturbation", labels, "--videos", tmp_path / "videos", "--out", tmp_path)
    assert result.err.count("Left out 1 of 6 videos") == 1
    assert list(numbers(tmp_path, "perturbation")["unusable_videos"]) == ["3"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gates", "There is no analysis 'gates'"),
        ("concept-gap", "--source"),
        ("concept-gap --source nowhere.csv", "nowhere.csv"),
        ("uncertainty", "Pass --videos"),
        ("temporal-bias", "gives no durations"),
        ("slots --videos videos", "Pass an EVIDENT model"),
        ("uncertainty --videos empty", "videos"),
        ("visual-gap --videos videos --source LABELS --limit 4", "at least 5 usable videos"),
        ("visual-gap --videos videos --source LABELS --source-videos other", "--source-videos"),
        ("temporal-bias --videos videos --source LABELS --source-videos other", "--source-videos"),
        ("modality --videos videos --set seed=-1", "whole number"),
        ("modality --videos videos --set flavour=red", "no such setting"),
        ("all", "No analysis could run"),
    ],
)
def test_what_cannot_run_says_why(cli, labels, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    colour_video(tmp_path / "other" / "else.mp4", ("red", 1))
    name, *flags = (labels if word == "LABELS" else word for word in arguments.split())
    result = cli("diagnose", name, labels, *flags, "--out", "out")
    assert result.code == 2
    assert message in result.err
    assert result.err.count("\n") == 1
    assert "unexpected" not in result.err
    assert not (tmp_path / "out").exists()


def test_an_input_is_never_overwritten(cli, labels, tmp_path):
    source = labels.rename(tmp_path / "concept-gap.json")
    result = cli("diagnose", "concept-gap", source, "--source", source, "--out", tmp_path, "--overwrite")
    assert "is an input" in result.err


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    toy = Toy.make(tmp_path_factory.mktemp("toy"), videos=(9, 6))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("momentfinder.papers.training.train.plot_curves", lambda *_: None)
        toy.train(toy.folder / "model", {"grounding.epochs": 3})
    return toy


def test_demr_on_stored_features(cli, toy, tmp_path, quick_figures):
    files = (
        toy.folder / "val.jsonl",
        "--source",
        toy.folder / "train.jsonl",
        "--model",
        toy.folder / "model",
    )
    assert cli("diagnose", "all", *files, *toy.flags, "--out", tmp_path).code == 0
    assert {path.stem for path in tmp_path.glob("*.json")} == set(GENERAL)
    modality, uncertainty = numbers(tmp_path, "modality"), numbers(tmp_path, "uncertainty")
    assert modality["measure"] == "epistemic"
    assert min(modality["Var_vis"], modality["Var_text"]) > 0
    assert [row["epoch"] for row in uncertainty["over_training"]] == [1, 2, 3]
    assert uncertainty["evidence_with_error"]["n"] == 12 * 4  # each true moment has four clips


def test_demrs_probe_alters_just_what_it_is_given(toy):
    probe, (one, other, *_) = probe_of(load(str(toy.folder / "model")).grounder), toy.samples("val")
    video, draw = one.source, np.random.default_rng(0)
    clean, features = probe.ground(video, [one.query])[0].candidates, probe.features(video)
    assert probe.ground(video, [one.query], features)[0].candidates == clean
    assert (
        probe.ground(video, [one.query], replace(features, vectors=features.vectors[::-1]))[0].candidates
        != clean
    )
    assert probe.ground_garbled(video, one.query, other.query, 0, draw).candidates == clean
    assert probe.ground_garbled(video, one.query, other.query, 1, draw).candidates != clean
    assert probe.ground(video, [one.query])[0].candidates == clean


@pytest.mark.parametrize("guided", [False, True], ids=["default", "demr-finetune"])
def test_the_answer_follows_altered_features(labels, tmp_path, colours, monkeypatch, guided):
    folders, model = SourceFolders(tmp_path / "videos"), "default"
    if guided:
        monkeypatch.setattr("momentfinder.papers.demr.reader.Encoder", colours)
        monkeypatch.setattr("momentfinder.papers.training.train.plot_curves", lambda *_: None)
        train(
            read_recipe("demr-finetune", {"max_steps": 1}),
            labels,
            labels,
            folders,
            model := tmp_path / "demr",
        )
    probe, video = probe_of(load(str(model)).grounder), folders.source(read_annotations(labels)[0])
    features = probe.features(video)
    (moved,) = probe.ground(video, [Query("red")], replace(features, vectors=np.roll(features.vectors, 5, 0)))
    assert moved.candidates[0].span == pytest.approx((7, 11), abs=1)
    assert probe.ground(video, [Query("red")])[0].candidates[0].span == pytest.approx((2, 6), abs=1)
