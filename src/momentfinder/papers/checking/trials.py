"""Training, resuming, predicting and mixed precision on a device, each compared with the CPU's result."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from torch.optim import AdamW
from torch.optim.optimizer import register_optimizer_step_pre_hook

from momentfinder.base.checks import Check, expect
from momentfinder.base.moments import Floats
from momentfinder.models.loading import load
from momentfinder.models.predict import predictions
from momentfinder.papers.checking import subjects
from momentfinder.papers.checking.subjects import EXAMPLES, STEPS, Subject
from momentfinder.papers.evident.backbones import FAMILIES
from momentfinder.papers.training.log import read_log
from momentfinder.papers.training.recipe import read_recipe
from momentfinder.papers.training.train import train

# Tolerances, as fractions of the first loss. Another device may initialise and round differently.
ALIKE, REPEATED = 0.25, 0.002
LEARNT = 0.8  # the last loss must be below this fraction of the first
SAME_TIME, SAME_SCORE = 0.1, 0.05


def checks(folder: Path, device: str) -> Iterator[Check]:
    makers: dict[str, Callable[[Path], Subject]] = {"DEMR": subjects.demr}
    makers |= {f"EVIDENT on {family}": partial(subjects.evident, family) for family in FAMILIES}
    for name, make in makers.items():
        trials = Trials(make, folder / name, device)
        for trial in (trials.training, trials.resuming, trials.prediction, trials.mixed_precision):
            yield f"{name}: {trial.__name__.replace('_', ' ')}", trial


class Trials:
    def __init__(self, make: Callable[[Path], Subject], folder: Path, device: str) -> None:
        self._make, self._folder, self._device = make, folder, device

    def training(self) -> str:
        return _compared(self._losses("device"), self._on_cpu, ALIKE, "the CPU's")

    def resuming(self) -> str:
        with suppress(_StoppedError), _steps_counted(most=STEPS // 2):
            self._losses("resumed")
        with _steps_counted() as steps:
            resumed = self._losses("resumed")
        expect(
            len(steps) == STEPS - STEPS // 2, f"it took {len(steps)} more steps after {STEPS // 2} of {STEPS}"
        )
        return _compared(resumed, self._losses("device"), REPEATED, "an unbroken run's")

    def prediction(self) -> str:
        expect(len(self._on_cpu), "the CPU trained nothing")
        ours, theirs = map(self._answers, (self._device, "cpu"))
        time, score = np.abs(ours - theirs)[:, :2].max(), np.abs(ours - theirs)[:, 2].max()
        return expect(
            time <= SAME_TIME and score <= SAME_SCORE,
            f"within {time:.2f} s and {score:.3f} of the CPU's scores",
        )

    def mixed_precision(self) -> str:
        if self._device == "mps":
            return "not used on this device"
        settings = {"precision": "bf16" if self._device == "cpu" else "auto"} | self._subject.in_low_precision
        mixed = self._losses("mixed", settings=settings)
        expect(not np.array_equal(mixed, self._losses("device")), "it computed in full precision")
        return _compared(mixed, self._on_cpu, ALIKE, "the CPU's in fp32")

    @cached_property
    def _subject(self) -> Subject:
        return self._make(self._folder)

    @cached_property
    def _on_cpu(self) -> Floats:
        return self._losses("cpu", "cpu")

    def _losses(
        self, run: str, device: str | None = None, settings: Mapping[str, Any] | None = None
    ) -> Floats:
        """The loss of each step. A finished run is not trained again."""
        subject, out = self._subject, self._folder / run
        recipe = read_recipe(subject.recipe, subject.settings | dict(settings or {}))
        train(recipe, EXAMPLES, EXAMPLES, subject.footage, out, device or self._device)
        return np.array([row["loss"] for row in read_log(out / "log.jsonl") if row["kind"] == "train"])

    def _answers(self, device: str) -> Floats:
        """The start, end and score of each first moment, from the weights that the CPU trained."""
        model = load(str(self._folder / "cpu"), device, whole_videos=True)
        made = predictions(model, EXAMPLES, self._subject.footage)
        rows = [(*each.spans[0], each.scores[0]) for each in made if each.scores]
        expect(len(rows) == len(made), f"{device} answered {len(rows)} of {len(made)} queries")
        return np.array(rows)


def _compared(losses: Floats, others: Floats, most: float, whose: str) -> str:
    gap = np.abs(losses - others).mean() / abs(others[0])
    seen = f"loss {losses[0]:.2f} to {losses[-1]:.2f}, {gap:.1%} from {whose}"
    return expect(losses[-1] < LEARNT * losses[0] and gap <= most, seen)


class _StoppedError(Exception):
    pass


@contextmanager
def _steps_counted(most: int = STEPS) -> Iterator[list[None]]:
    """Counts optimiser steps, and stops the run after `most` of them, as a crash would."""
    steps: list[None] = []

    def count(optimiser: object, *_: object) -> None:
        if not isinstance(optimiser, AdamW):  # not the trainer's, but that of a fit after training
            return
        if len(steps) == most:
            raise _StoppedError
        steps.append(None)

    with register_optimizer_step_pre_hook(count):
        yield steps
