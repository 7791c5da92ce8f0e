"""`train`, `predict`, `score` and `calibrate` from Python."""

import json
from dataclasses import replace

import pytest

import momentfinder
from momentfinder import Example, MomentFinderError


@pytest.fixture(scope="module")
def footage(toy):
    return {"features": str(toy.folder / "video"), "text_features": toy.folder / "text", "device": "cpu"}


@pytest.fixture(scope="module")
def labels(toy):
    return [list(momentfinder.read_annotations(toy.folder / f"{name}.jsonl")) for name in ("train", "val")]


@pytest.fixture(scope="module")
def run(toy, labels, footage, tmp_path_factory):
    return momentfinder.train(
        toy.folder / "recipe.toml", *labels, out=tmp_path_factory.mktemp("run"), **footage
    )


def test_objects_and_files_give_what_the_commands_do(toy, run, labels, footage, cli, tmp_path):
    again = cli(*toy.command(run.folder))
    assert ("finished" in again.err, again.out) == (True, f"{run}\n")
    val, out = toy.folder / "val.jsonl", tmp_path / "predictions.jsonl"
    predictions = momentfinder.predict(labels[1], model=run, **footage)
    assert predictions == momentfinder.predict(str(val), model=run, out=out, **footage)
    assert predictions == momentfinder.predict(iter(labels[1]), model=momentfinder.load(run), **footage)
    scores = momentfinder.score(predictions, labels[1], against=out)
    assert scores["mIoU"].value == pytest.approx(run.assessment.miou.value, abs=0.1)
    assert scores["mIoU"].difference.value == 0
    assert scores.to_dict() == json.loads(cli("score", out, val, "--against", out, "--json").out)
    assert f"{scores}\n" == cli("score", out, val, "--against", out).out


def test_a_calibrated_model_gives_ranges(run, labels, footage, tmp_path):
    calibrated = momentfinder.calibrate(*labels, model=run, out=tmp_path / "sure", level=0.8, **footage)
    assert isinstance(calibrated, momentfinder.CalibrationResult)
    assert calibrated.fitted_on.startswith("24 present")
    predictions = momentfinder.predict(labels[1], model=calibrated, **footage)
    assert momentfinder.score(predictions, labels[1]).facts["level"] == 0.8


def test_examples_are_repaired_and_checked_as_a_file_is():
    example, answer = (
        Example(1, "a dog", "trip", 10, [[5, 12]]),
        [momentfinder.Prediction(1, spans=((5, 10),))],
    )
    assert momentfinder.score(answer, [example])["mIoU"].value == 100
    for bad, message in (
        ([example, example], "gives the qid 1 to 2 queries"),
        ([replace(example, windows=None)], "has no labels"),
        ([replace(example, windows=(5, 12))], r"as \[\(start, end\)"),
        ([{"qid": 1}], "list of Example"),
        ([], "no usable queries"),
    ):
        with pytest.raises(MomentFinderError, match=message):
            momentfinder.score(answer, bad)


def test_a_loaded_model_is_refused_where_its_files_are_needed(run, labels, footage, tmp_path):
    for function in (momentfinder.predict, momentfinder.calibrate):
        with pytest.raises(MomentFinderError, match="not a loaded one"):
            function(labels[1], model=momentfinder.load(run), out=tmp_path / "out", **footage)
