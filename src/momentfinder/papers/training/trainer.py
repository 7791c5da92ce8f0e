"""The training loop. Every process runs all of it; only the first writes."""

import math
import time
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import torch
from accelerate.utils import send_to_device
from torch import nn
from torch.distributed.fsdp import FSDPModule

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.progress import note, progress
from momentfinder.models.folder import ModelCard
from momentfinder.papers.trainable import Trainable, capped
from momentfinder.papers.training import checkpoint
from momentfinder.papers.training.assessment import ValIous, val_ious
from momentfinder.papers.training.loader import batches
from momentfinder.papers.training.log import Log, Row
from momentfinder.papers.training.processes import Machine, distribute, evaluating
from momentfinder.papers.training.recipe import Recipe
from momentfinder.papers.training.run_folder import RunFolder
from momentfinder.papers.training.samples import MicroBatch, Splits, StepDataset, present
from momentfinder.papers.training.schedule import Schedule
from momentfinder.papers.training.validation import validate

ASSESSED_WITHOUT_VALIDATION = 50  # queries


class Trainer:
    model: nn.Module  # the grounder as the current stage wraps it
    optimiser: Any

    def __init__(
        self,
        grounder: Trainable,
        recipe: Recipe[Any],
        samples: Splits,
        machine: Machine,
        folder: RunFolder,
        saved: checkpoint.Checkpoint,
        log: Log | None,
    ) -> None:
        self.grounder, self.recipe, self.settings = grounder, recipe, recipe.training
        self.train, self.val = samples
        self.machine, self.accelerator = machine, machine.accelerator
        self.folder, self.saved, self.state, self.log = folder, saved, saved.state, log
        self.scaler = torch.GradScaler(machine.device.type, enabled=machine.precision == "fp16")
        if saved.state.scaler:
            self.scaler.load_state_dict(saved.state.scaler)
        self.learnt = grounder.learnt()
        self.stages = [name for name in grounder.stages if name in recipe.active_stages]

    def run(self) -> ValIous:
        """Train from the checkpoint on, and leave the best weights in the folder as a model."""
        checkpoint.scatter_weights(self.grounder, self.saved.weights)
        for index in range(self.state.stage, len(self.stages)):
            if index > self.state.stage:
                self.state.stage, self.state.step, self.state.seconds = index, 0, 0.0
                del self.model, self.optimiser
            self._run_stage(self.stages[index])
        weights = self.saved.best or checkpoint.gather_weights(self.grounder, self.learnt)
        checkpoint.scatter_weights(self.grounder, weights)
        with evaluating(self.model):
            self.grounder.conclude(self.val)
        self._export(checkpoint.gather_weights(self.grounder, self.learnt))
        most = self.settings.val_queries
        samples = capped(present(self.val), ASSESSED_WITHOUT_VALIDATION if most == 0 else most)
        with evaluating(self.model):
            return val_ious(self.grounder, samples, self.train, *self._val_share())

    def _run_stage(self, name: str) -> None:
        state, settings = self.state, self.settings
        steps = self._begin(name)
        schedule = Schedule(self.recipe.stages[name], steps.per_epoch)
        validated = name == self.stages[-1] and settings.val_queries != 0
        if validated and settings.validate_first and state.step == 0:
            self._validate(steps)
        if schedule.done(state.step, state.seconds) == 1:
            return
        loader = batches(steps, range(state.step, schedule.steps), settings.workers)
        with progress(f"Training ({name})", 1 - schedule.done(state.step, state.seconds)) as advance:
            began, saved_at = time.monotonic(), state.seconds
            for micro_batches in loader:
                before = schedule.done(state.step, state.seconds)
                rate = schedule.learning_rate(state.step, state.seconds)
                self._step(micro_batches, rate, began)
                done = schedule.done(state.step, state.seconds)
                advance(done - before)
                epoch_over = state.step % steps.per_epoch == 0 or done == 1
                if epoch_over or (settings.log_every and state.step % settings.log_every == 0):
                    means = {key: total / state.unlogged_steps for key, total in state.unlogged.items()}
                    self._write(steps, "train", {**means, "learning_rate": rate})
                    state.unlogged, state.unlogged_steps = {}, 0
                if validated and (done == 1 or state.step % (steps.per_epoch * settings.validate_every) == 0):
                    self._validate(steps)
                if epoch_over or state.seconds - saved_at >= settings.checkpoint_seconds:
                    self._save_checkpoint()
                    saved_at = state.seconds
                if done == 1:
                    break
                began = time.monotonic()

    def _begin(self, name: str) -> StepDataset:
        settings, accelerator = self.settings, self.accelerator
        self.grounder.begin(name)
        self.model, self.optimiser = distribute(self.machine, self.grounder.train(), settings)
        checkpoint.scatter_optimiser(self.optimiser, self.saved.optimiser)
        self.saved.weights, self.saved.optimiser = {}, {}
        seed = (self.recipe.seed, self.grounder.stages.index(name))
        sharing = accelerator.process_index, accelerator.num_processes
        return StepDataset(self.grounder, self.train, seed, *self.recipe.batch_sizes(name), *sharing)

    def _step(self, micro_batches: list[MicroBatch], rate: float, began: float) -> None:
        accelerator, state = self.accelerator, self.state
        sums = self._accumulate(micro_batches)
        self.scaler.unscale_(self.optimiser)
        norm = accelerator.clip_grad_norm_(self.model.parameters(), self.settings.clip_norm or math.inf)
        # All processes go by the first one's clock, so that they stop and save at the same step.
        sums["seconds"] = sums["loss"].new_tensor((time.monotonic() - began) * accelerator.is_main_process)
        values = dict(zip(sums, accelerator.reduce(torch.stack(list(sums.values()))).tolist(), strict=True))
        # Under fp16 an overflow in the gradient is routine: the scaler skips that step.
        if not math.isfinite(values["loss"]) or not (self.scaler.is_enabled() or math.isfinite(norm)):
            raise self._diverged()
        for group in self.optimiser.param_groups:
            group["lr"] = rate * group["pace"]
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.optimiser.zero_grad()
        state.seconds += values.pop("seconds")
        state.unlogged = {name: state.unlogged.get(name, 0.0) + value for name, value in values.items()}
        state.step += 1
        state.total_steps += 1
        state.unlogged_steps += 1

    def _accumulate(self, micro_batches: list[MicroBatch]) -> dict[str, torch.Tensor]:
        """Add up the gradient, and this process's share of each logged value."""
        accelerator = self.accelerator
        sums: dict[str, torch.Tensor] = {}
        for micro in micro_batches:
            torch.manual_seed(micro.seed)
            with nullcontext() if micro is micro_batches[-1] else accelerator.no_sync(self.model):
                with self.machine.autocast():
                    loss, logged = self.model(send_to_device(micro.batch, self.machine.device))
                # DDP then averages over the processes.
                accelerator.backward(self.scaler.scale(loss * micro.share * accelerator.num_processes))
            for name, value in {"loss": loss, **logged}.items():
                sums[name] = sums.get(name, 0) + value.detach().float() * micro.share
        return sums

    def _validate(self, steps: StepDataset) -> None:
        samples = capped(present(self.val), self.settings.val_queries)
        with evaluating(self.model):
            scores = validate(self.grounder, samples, self.settings.select == "mAP", *self._val_share())
            row = self._write(steps, "val", scores | self.grounder.inspect(samples))
        select, best = self.settings.select, self.state.best
        if better := (select == "last" or best is None or row[select] > best[select]):
            self.state.best, self.saved.best = row, checkpoint.gather_weights(self.grounder, self.learnt)
            self._export(self.saved.best)
        if self.accelerator.is_main_process:
            figures = ", ".join(f"{name} {value:.1f}" for name, value in scores.items())
            note(f"epoch {row['epoch']:.4g}: val {figures}{' (kept)' if better else ''}")

    def _val_share(self) -> tuple[int, int]:
        """The rank and number of processes to split val by. Under FSDP, all must answer every query."""
        sharded = isinstance(self.model, FSDPModule)
        return (0, 1) if sharded else (self.accelerator.process_index, self.accelerator.num_processes)

    def _write(self, steps: StepDataset, kind: str, values: Row) -> Row:
        state = self.state
        place = {
            "stage": self.stages[state.stage],
            "epoch": state.step / steps.per_epoch,
            "step": state.total_steps,
        }
        row = {"kind": kind, **place, "seconds": round(state.seconds, 3), **values}
        if self.log:
            self.log.write(row)
            state.log_bytes = self.log.size
        return row

    def _save_checkpoint(self) -> None:
        weights = checkpoint.gather_weights(self.grounder, self.learnt)
        optimiser = checkpoint.gather_optimiser(self.optimiser)
        if not all(tensor.isfinite().all() for tensor in weights.values()):
            raise self._diverged()
        self.state.scaler = self.scaler.state_dict()
        if self.accelerator.is_main_process:
            replace(self.saved, weights=weights, optimiser=optimiser).save(self.folder.checkpoint)

    def _export(self, weights: checkpoint.Tensors) -> None:
        if self.accelerator.is_main_process:
            self.grounder.save(self.folder.path, weights)
            ModelCard(
                grounder=self.recipe.grounder,
                config=self.grounder.settings().model_dump(mode="json"),
                trained_on=tuple(sorted({sample.vid for sample in self.train})),
            ).save(self.folder.path)

    def _diverged(self) -> MomentFinderError:
        path = self.folder.checkpoint
        kept = f" The last good checkpoint is {path}." if path.exists() else ""
        return MomentFinderError(
            f"The loss or its gradient became NaN or infinite at step {self.state.total_steps + 1}.{kept} "
            "Lower the learning_rate or set precision=no, and train into another --out."
        )
