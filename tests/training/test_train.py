import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from importlib.machinery import ModuleSpec
from unittest.mock import MagicMock

import pytest
import torch
from filelock import FileLock
from safetensors.torch import load_file

from momentfinder.base.errors import MomentFinderError
from momentfinder.papers.demr import Demr
from momentfinder.papers.trainable import capped
from momentfinder.papers.training import trainer
from momentfinder.papers.training.checkpoint import read_checkpoint
from momentfinder.papers.training.log import read_log
from momentfinder.papers.training.processes import adamw
from momentfinder.papers.training.recipe import TrainingSettings
from tests.demr.toy import Toy

EVERY_STEP = {"checkpoint_seconds": 0, "log_every": 2, "decay_norms_and_biases": False}


class Killed(BaseException):
    pass


def assert_same_run(one, other):
    for name in ("weights.safetensors", "momentfinder.json"):
        assert (one / name).read_bytes() == (other / name).read_bytes()
    logs = [[row | {"seconds": 0} for row in read_log(folder / "log.jsonl")] for folder in (one, other)]
    assert logs[0] == logs[1]
    assert sorted(os.listdir(one)) == sorted(os.listdir(other))


@pytest.fixture(scope="module")
def unbroken(toy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    toy.train(folder, EVERY_STEP)
    return folder


def test_a_run_leaves_a_model_and_its_record(unbroken):
    files = ["README.md", "curves.png", "log.jsonl", "momentfinder.json", "run.json", "weights.safetensors"]
    assert sorted(os.listdir(unbroken)) == files
    assert len({path.stat().st_mode for path in unbroken.iterdir()}) == 1
    record, rows = json.loads((unbroken / "run.json").read_text()), read_log(unbroken / "log.jsonl")
    assert (record["recipe"]["seed"], record["steps"]) == (0, 9)
    assert record["versions"]["torch"] == torch.__version__
    assert [(row["stage"], row["epoch"]) for row in rows if row["kind"] == "val"] == [
        ("grounding", 1),
        ("grounding", 2),
    ]
    assert all(("reconstruction" in row) == (row["stage"] == "reconstruction") for row in rows)
    assert all(row["error_bins"] == sorted(row["error_bins"]) for row in rows if row["kind"] == "val")
    assert len(json.loads((unbroken / "momentfinder.json").read_text())["trained_on"]) == 9


@pytest.mark.slow
def test_killed_at_every_write_in_turn_it_ends_as_an_unbroken_run(toy, unbroken, tmp_path, monkeypatch):
    """Each attempt dies just before it replaces a file, having got one checkpoint further than the last."""
    replace, writes, attempts = os.replace, [], 0

    def dying(source, target):
        if "checkpoint.safetensors" in writes:
            raise Killed
        writes.append(target.name)
        replace(source, target)

    monkeypatch.setattr(os, "replace", dying)
    while not (tmp_path / "curves.png").exists():
        writes.clear()
        attempts += 1
        with contextlib.suppress(Killed):
            toy.train(tmp_path, EVERY_STEP)
    assert attempts == 10
    assert_same_run(tmp_path, unbroken)


@pytest.mark.slow
def test_a_killed_process_resumes(toy, tmp_path, cli):
    sets = ("grounding.epochs=12", "checkpoint_seconds=0")
    command = [sys.executable, "-m", "momentfinder", *map(str, toy.command(tmp_path / "killed", *sets))]
    log = tmp_path / "killed" / "log.jsonl"
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (log.exists() and log.read_text().count("\n") > 3):
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert "from step" in cli(*toy.command(tmp_path / "killed", *sets)).err
    cli(*toy.command(tmp_path / "whole", *sets))
    assert_same_run(tmp_path / "killed", tmp_path / "whole")


@pytest.fixture
def unfinished(toy, tmp_path, cli, monkeypatch):
    """A run of its own copy of the toy, killed after its first checkpoint, and the command that began it."""
    toy, save = Toy(shutil.copytree(toy.folder, tmp_path / "toy")), trainer.Trainer._save_checkpoint
    command = toy.command(tmp_path / "run", "log_every=2", "decay_norms_and_biases=false")
    with monkeypatch.context() as patch:
        patch.setattr(trainer.Trainer, "_save_checkpoint", lambda self: (save(self), sys.exit(3)))
        assert cli(*command).code == 3
    return command


@pytest.mark.parametrize("recipe", ['extends = "demr-small"\nseed = 7', 'extends = "deleted"'])
def test_a_run_resumes_from_its_own_settings_when_its_recipe_has_changed(
    unfinished, unbroken, tmp_path, cli, recipe
):
    (tmp_path / "toy/recipe.toml").write_text(recipe)
    assert "a different run, with seed=0" in cli(*unfinished, "--set=seed=3").err
    outcome = cli(*unfinished)
    assert (outcome.code, "continues with its saved settings" in outcome.err) == (0, True), outcome.err
    assert_same_run(tmp_path / "run", unbroken)


def test_a_resumed_run_continues_its_wandb_run(unfinished, unbroken, tmp_path, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "wandb", wandb := MagicMock(__spec__=ModuleSpec("wandb", None)))
    begun, other = (json.loads((run / "run.json").read_text())["id"] for run in (tmp_path / "run", unbroken))
    assert cli(*unfinished, "--log-to", "wandb").code == 0
    started = wandb.init.call_args.kwargs
    assert (started["id"], started["resume"], begun != other) == (begun, "allow", True)


def test_missing_videos_are_left_out_when_asked_and_every_score_says_so(toy, tmp_path, cli):
    toy = Toy(shutil.copytree(toy.folder, tmp_path / "toy"))
    command, out = toy.command(tmp_path / "run"), tmp_path / "answers.jsonl"
    val = command[command.index("--val") + 1]
    rows = [json.loads(line) for line in val.read_text().splitlines()]
    lost = sum(row["vid"] == rows[0]["vid"] for row in rows)
    for file in toy.folder.rglob(f"{rows[0]['vid']}.np*"):
        file.unlink()
    assert "add --skip-missing" in cli(*command).err
    told = f"missing: 0 training and {lost} val queries"
    assert told in cli(*command, "--skip-missing").out
    card = (tmp_path / "run/README.md").read_text()
    assert (told in card, "mIoU" in card, '"seed": 0' in card, str(tmp_path) in card) == (
        True,
        True,
        True,
        False,
    )

    assert "predict LABELS --features" in card

    def scores(*flags):
        predicted = cli("predict", val, *toy.flags, "--model", tmp_path / "run", "--out", out, *flags)
        lines = predicted.err.splitlines()
        assert (predicted.code, len(set(lines)), "No features" in predicted.err) == (0, len(lines), not flags)
        return json.loads(cli("score", out, val, "--json").out)

    as_misses, without = scores(), scores("--skip-missing")
    assert [as_misses[key] for key in ("queries", "unanswered", "left_out")] == [len(rows), lost, 0]
    assert [without[key] for key in ("queries", "unanswered", "left_out")] == [len(rows) - lost, 0, lost]
    assert without["mIoU"] * (len(rows) - lost) == pytest.approx(as_misses["mIoU"] * len(rows), abs=0.2)
    assert f"missing or unreadable: {lost}." in cli("score", out, val).out


def test_a_cap_on_val_does_not_keep_step_with_the_file():
    chosen = capped(range(200), 10)
    assert (len(set(chosen)), chosen == capped(range(200), 10), len({row % 10 for row in chosen}) > 4) == (
        10,
        True,
        True,
    )


def test_an_unfinished_run_is_not_taken_for_another(unfinished, cli):
    other_recipe = ["demr-small" if str(word).endswith(".toml") else word for word in unfinished]
    fewer_settings = [str(word).replace("log_every=2", "workers=0") for word in unfinished]
    for command in (other_recipe, fewer_settings):
        assert "holds a different run" in cli(*command).err


def test_another_seed_gives_other_weights(toy, unbroken, tmp_path):
    toy.train(tmp_path, EVERY_STEP | {"seed": 1})
    assert (tmp_path / "weights.safetensors").read_bytes() != (unbroken / "weights.safetensors").read_bytes()


def test_the_epoch_that_is_best_on_val_is_kept(toy, tmp_path, monkeypatch):
    seen = []

    def validate(grounder, samples, *_):
        assert {sample.vid[:3] for sample in samples} == {"val"}
        seen.append({name: value.clone() for name, value in grounder.state_dict().items()})
        return {"mIoU": [10.0, 20.0, 30.0, 25.0][len(seen) - 1]}

    monkeypatch.setattr(trainer, "validate", validate)
    assert toy.train(tmp_path, {"grounding.epochs": 3, "validate_first": True}).epoch == 2
    torch.testing.assert_close(load_file(tmp_path / "weights.safetensors"), seen[2], atol=0, rtol=0)


def test_budgets_end_a_stage(toy, tmp_path):
    changes = {"reconstruction.max_minutes": 1e-9, "grounding.max_steps": 4, "val_queries": 0}
    result = toy.train(tmp_path, changes)
    assert (result.steps, result.epoch, result.assessment.miou.n) == (5, None, 6)


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_checkpoint(toy, tmp_path, cli, monkeypatch):
    forward, calls = Demr.forward, []

    def spoilt(self, batch):
        calls.append(losses := forward(self, batch))
        return losses._replace(total=losses.total * torch.nan) if len(calls) == 8 else losses

    monkeypatch.setattr(Demr, "forward", spoilt)
    outcome = cli(*toy.command(tmp_path))
    assert outcome.code == 2
    assert "NaN or infinite at step 8" in outcome.err
    kept = read_checkpoint(tmp_path / "checkpoint.safetensors")
    assert kept.state.total_steps == 6
    assert all(tensor.isfinite().all() for tensor in kept.weights.values())


def test_a_finished_run_is_left_alone(toy, unbroken, cli):
    before = {path: path.stat().st_mtime_ns for path in unbroken.iterdir()}
    outcome = cli(*toy.command(unbroken, "log_every=2", "decay_norms_and_biases=false"))
    assert (outcome.code, "finished" in outcome.err) == (0, True)
    outcome = cli(*toy.command(unbroken, "log_every=2", "decay_norms_and_biases=false", "seed=3"))
    assert (outcome.code, "a different run, with seed=0" in outcome.err) == (2, True)
    assert before == {path: path.stat().st_mtime_ns for path in unbroken.iterdir()}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda toy: (toy / "video" / "val2.npz").unlink(), "val2"),
        (lambda toy: (toy / "video" / "val2.npz").write_bytes(b"PK"), "val2.npz is damaged"),
        (lambda toy: (toy / "text" / "qid20.npz").unlink(), "qid20.npz"),
        (lambda toy: (toy / "val.jsonl").write_text('{"qid": 0, "query": "a", "vid": "val0"}'), "no labels"),
        (
            lambda toy: (toy / "recipe.toml").write_text('extends = "demr-small"\nsed = 1'),
            "sed: no such setting",
        ),
    ],
)
def test_bad_input_fails_before_anything_is_written(toy, tmp_path, cli, damage, message):
    damage(shutil.copytree(toy.folder, tmp_path / "toy"))
    outcome = cli(*Toy(tmp_path / "toy").command(tmp_path / "out"))
    assert outcome.code == 2
    assert message in outcome.err
    assert not (tmp_path / "out").exists()


def test_every_missing_video_is_named(toy, tmp_path, cli):
    shutil.copytree(toy.folder, tmp_path / "toy")
    for vid in (missing := ("train1", "train7", "val2")):
        (tmp_path / "toy" / "video" / f"{vid}.npz").unlink()
    outcome = cli(*Toy(tmp_path / "toy").command(tmp_path / "out"))
    assert (outcome.code, re.findall(r"(?:train|val)\d", outcome.err)[1:]) == (2, list(missing))


def test_norms_and_biases_can_be_spared_weight_decay():
    model = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.LayerNorm(2))
    model.pace = lambda name: 1
    for decays in (True, False):
        before = [parameter.detach().clone() for parameter in model.parameters()]
        for parameter in model.parameters():
            parameter.grad = torch.zeros_like(parameter)
        adamw(model, TrainingSettings(weight_decay=9, decay_norms_and_biases=decays), fused=False).step()
        shrunk = [not torch.equal(*pair) for pair in zip(before, model.parameters(), strict=True)]
        assert shrunk[:3] == [True, decays, decays]


def test_a_folder_of_other_things_or_in_use_is_refused(toy, tmp_path):
    with FileLock(tmp_path / ".lock"), pytest.raises(MomentFinderError, match="Another run"):
        toy.train(tmp_path)
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(MomentFinderError, match="not empty"):
        toy.train(tmp_path)


def test_tensorboard_gets_the_logs_values(toy, tmp_path, cli):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    assert cli(*toy.command(tmp_path), "--log-to", "tensorboard").code == 0
    logged = events.EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("train/loss")
    rows = [row for row in read_log(tmp_path / "log.jsonl") if row["kind"] == "train"]
    assert {event.step: event.value for event in logged} == pytest.approx(
        {r["step"]: r["loss"] for r in rows}
    )
    assert "tensorboard or wandb" in cli(*toy.command(tmp_path), "--log-to", "paper").err


def test_wandb_gets_the_recipe_and_the_logs_values(toy, tmp_path, cli, monkeypatch):
    wandb = MagicMock(__spec__=ModuleSpec("wandb", None))
    monkeypatch.setitem(sys.modules, "wandb", wandb)
    assert cli(*toy.command(tmp_path), "--log-to", "wandb").code == 0
    assert wandb.init.call_args.kwargs["config"]["grounder"] == "demr"
    last = wandb.init.return_value.log.call_args
    assert (last.args[0]["val/mIoU"], last.kwargs["step"]) == (
        read_log(tmp_path / "log.jsonl")[-1]["mIoU"],
        9,
    )
