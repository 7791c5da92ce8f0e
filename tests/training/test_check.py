"""`check` must fail, on the right line, when a part is broken."""

import logging

import numpy as np
import pytest
import torch

from momentfinder import checking
from momentfinder.base.progress import log
from momentfinder.papers.checking import trials
from momentfinder.papers.training import checkpoint, processes, trainer
from momentfinder.papers.training import train as training
from momentfinder.video.reader import Video


def failures(outcome):
    return [line[8:48].strip() for line in outcome.out.splitlines() if line.startswith("FAILED")]


@pytest.fixture
def only_demr(monkeypatch):
    monkeypatch.setattr(trials, "FAMILIES", ())
    monkeypatch.setattr(checking, "_default_model", lambda *_: "")


@pytest.mark.slow
@pytest.mark.real_model
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_sound_machine_passes(cli, device, monkeypatch):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    if device == "cpu":  # the backbones' contract covers the others there
        monkeypatch.setattr(trials, "FAMILIES", ["qwen2_5_vl"])
    outcome = cli("check", "--device", device)
    assert (outcome.code, outcome.out.count("\nok  ")) == (0, 6 + 4 * len(trials.FAMILIES)), outcome.out
    assert f"torch {torch.__version__}" in outcome.out
    assert log.filter(logging.makeLogRecord({"levelno": logging.WARNING}))


@pytest.mark.parametrize(
    ("broken", "failing"),
    [
        ((checkpoint, "scatter_optimiser", lambda *_: None), ["resuming"]),
        ((training, "read_checkpoint", lambda _: checkpoint.Checkpoint()), ["resuming"]),
        (
            (processes.Machine, "autocast", lambda _: torch.autocast("cpu", enabled=False)),
            ["mixed precision"],
        ),
        ((trainer.Schedule, "learning_rate", lambda *_: 0.0), ["training", "resuming", "mixed precision"]),
    ],
)
def test_a_fault_in_training_is_named(only_demr, cli, monkeypatch, broken, failing):
    monkeypatch.setattr(*broken)
    outcome = cli("check", "--device", "cpu")
    assert (outcome.code, failures(outcome)) == (1, [f"DEMR: {each}" for each in failing]), outcome.out


def test_a_device_that_computes_otherwise_is_noticed(only_demr, cli, monkeypatch):
    load, calls = trials.load, []

    def drifting(*arguments, **options):
        model = load(*arguments, **options)
        for weights in () if calls else model.grounder.parameters():
            weights.data.mul_(0.5)
        calls.append(model)
        return model

    monkeypatch.setattr(trials, "load", drifting)
    assert failures(cli("check", "--device", "cpu")) == ["DEMR: prediction"]


def test_without_the_extra_it_checks_decoding_and_the_default_model(colours, cli, monkeypatch):
    monkeypatch.setattr(checking, "has_extra", lambda _: False)
    assert failures(cli("check")) == ["The default model"]  # the stand-in knows no boats
    pictures_at = Video.pictures_at
    monkeypatch.setattr(Video, "pictures_at", lambda *given: np.flip(pictures_at(*given), axis=-1))
    outcome = cli("check")
    assert (failures(outcome)[0], "DEMR" in outcome.out) == ("Video decoding", False)
