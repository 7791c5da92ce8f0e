"""The training loop. Every process runs all of it; only the first writes."""

import math
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from torch import nn
from torch.distributed.fsdp import FSDPModule
from torch.utils.data import DataLoader

from momentfinder.errors import MomentFinderError
from momentfinder.grounders.folder import ModelCard
from momentfinder.grounders.trainable import Sample, Trainable
from momentfinder.progress import note, progress
from momentfinder.training import checkpoint
from momentfinder.training.log import Log, Row
from momentfinder.training.processes import answering, distribute
from momentfinder.training.recipe import Recipe
from momentfinder.training.run_folder import RunFolder
from momentfinder.training.samples import MicroBatch, Steps, present
from momentfinder.training.schedule import Schedule
from momentfinder.training.validation import capped, validate


class Loop:
    model: nn.Module  # the grounder as the current stage wraps it
    optimiser: Any

    def __init__(
        self,
        grounder: Trainable,
        recipe: Recipe[Any],
        samples: tuple[Sequence[Sample], Sequence[Sample]],
        accelerator: Accelerator,
        folder: RunFolder,
        state: checkpoint.Checkpoint,
        log: Log | None,
    ) -> None:
        self.grounder, self.recipe, self.settings = grounder, recipe, recipe.training
        self.train, self.val = samples
        self.accelerator, self.folder, self.state, self.log = accelerator, folder, state, log
        self.at = state.position
        self.learnt = grounder.learnt()
        self.stages = [
            name for name in grounder.stages if name in recipe.stages and recipe.stages[name].epochs
        ]

    def run(self) -> None:
        """Train from the checkpoint on, and leave the best weights in the folder as a model."""
        checkpoint.scatter_weights(self.grounder, self.state.weights)
        for index in range(self.at.stage, len(self.stages)):
            if index > self.at.stage:
                self.at.stage, self.at.step, self.at.seconds, self.state.optimiser = index, 0, 0.0, {}
                del self.model, self.optimiser
            self._run_stage(self.stages[index])
        weights = self.state.best or checkpoint.gather_weights(self.grounder, self.learnt)
        checkpoint.scatter_weights(self.grounder, weights)
        with answering(self.model):
            self.grounder.conclude(self.val)
        self._export(checkpoint.gather_weights(self.grounder, self.learnt))

    def _run_stage(self, name: str) -> None:
        at, settings = self.at, self.settings
        steps = self._begin(name)
        schedule = Schedule(self.recipe.stages[name], steps.per_epoch)
        validated = name == self.stages[-1] and settings.val_queries != 0
        if validated and settings.validate_first and at.step == 0:
            self._validate(steps)
        if schedule.done(at.step, at.seconds) == 1:
            return
        source: Any = steps
        remaining = range(at.step, schedule.steps)
        loader = DataLoader(source, None, sampler=remaining, num_workers=settings.workers, collate_fn=list)
        with progress(f"Training ({name})", 1 - schedule.done(at.step, at.seconds)) as advance:
            began, saved_at = time.monotonic(), at.seconds
            for micro_batches in loader:
                before = schedule.done(at.step, at.seconds)
                rate = schedule.learning_rate(at.step, at.seconds)
                self._step(micro_batches, rate, began)
                done = schedule.done(at.step, at.seconds)
                advance(done - before)
                epoch_over = at.step % steps.per_epoch == 0 or done == 1
                if epoch_over or (settings.log_every and at.step % settings.log_every == 0):
                    means = {key: total / at.unlogged_steps for key, total in at.unlogged.items()}
                    self._write(steps, "train", {**means, "learning_rate": rate})
                    at.unlogged, at.unlogged_steps = {}, 0
                if validated and (done == 1 or at.step % (steps.per_epoch * settings.validate_every) == 0):
                    self._validate(steps)
                if epoch_over or at.seconds - saved_at >= settings.checkpoint_seconds:
                    self._save_checkpoint()
                    saved_at = at.seconds
                if done == 1:
                    break
                began = time.monotonic()

    def _begin(self, name: str) -> Steps:
        settings, accelerator = self.settings, self.accelerator
        self.grounder.begin(name)
        self.model, self.optimiser = distribute(
            accelerator, self.grounder.train(), betas=settings.betas, weight_decay=settings.weight_decay
        )
        checkpoint.scatter_optimiser(self.optimiser, self.state.optimiser)
        self.state.weights, self.state.optimiser = {}, {}
        if accelerator.scaler and self.at.scaler:
            accelerator.scaler.load_state_dict(self.at.scaler)
        seed = (self.recipe.seed, self.grounder.stages.index(name))
        sharing = (settings.micro_batch_size, accelerator.process_index, accelerator.num_processes)
        return Steps(self.grounder, present(self.train), seed, settings.batch_size, *sharing)

    def _step(self, micro_batches: list[MicroBatch], rate: float, began: float) -> None:
        accelerator, at = self.accelerator, self.at
        sums = self._accumulate(micro_batches)
        norm = accelerator.clip_grad_norm_(self.model.parameters(), self.settings.clip_norm or math.inf)
        # All processes go by the first one's clock, so that they stop and save at the same step.
        sums["seconds"] = sums["loss"].new_tensor((time.monotonic() - began) * accelerator.is_main_process)
        values = dict(zip(sums, accelerator.reduce(torch.stack(list(sums.values()))).tolist(), strict=True))
        # Under fp16 an overflow in the gradient is routine: the scaler skips that step.
        if not math.isfinite(values["loss"]) or not (accelerator.scaler or math.isfinite(norm)):
            raise self._diverged()
        self.optimiser.param_groups[0]["lr"] = rate
        self.optimiser.step()
        self.optimiser.zero_grad()
        at.seconds += values.pop("seconds")
        at.unlogged = {name: at.unlogged.get(name, 0.0) + value for name, value in values.items()}
        at.step, at.total_steps, at.unlogged_steps = at.step + 1, at.total_steps + 1, at.unlogged_steps + 1

    def _accumulate(self, micro_batches: list[MicroBatch]) -> dict[str, torch.Tensor]:
        """Add up the gradient, and this process's share of each logged value."""
        accelerator = self.accelerator
        sums: dict[str, torch.Tensor] = {}
        for micro in micro_batches:
            torch.manual_seed(micro.seed)
            with nullcontext() if micro is micro_batches[-1] else accelerator.no_sync(self.model):
                loss, logged = self.model(send_to_device(micro.batch, accelerator.device))
                accelerator.backward(loss * micro.share * accelerator.num_processes)  # DDP then averages
            for name, value in {"loss": loss, **logged}.items():
                sums[name] = sums.get(name, 0) + value.detach().float() * micro.share
        return sums

    def _validate(self, steps: Steps) -> None:
        samples = capped(present(self.val), self.settings.val_queries)
        # Sharded layers need every process for every answer.
        sharing = (0, 1) if isinstance(self.model, FSDPModule) else (steps.rank, steps.processes)
        with answering(self.model):
            scores = validate(self.grounder, samples, *sharing)
            row = self._write(steps, "val", scores | self.grounder.inspect(samples))
        select, best = self.settings.select, self.at.best
        if better := (select == "last" or best is None or row[select] > best[select]):
            self.at.best, self.state.best = row, checkpoint.gather_weights(self.grounder, self.learnt)
            self._export(self.state.best)
        if self.accelerator.is_main_process:
            figures = ", ".join(f"{name} {value:.1f}" for name, value in scores.items())
            note(f"epoch {row['epoch']:.4g}: val {figures}{' (kept)' if better else ''}")

    def _write(self, steps: Steps, kind: str, values: Row) -> Row:
        at = self.at
        place = {"stage": self.stages[at.stage], "epoch": at.step / steps.per_epoch, "step": at.total_steps}
        row = {"kind": kind, **place, "seconds": round(at.seconds, 3), **values}
        if self.log:
            self.log.write(row)
            at.log_bytes = self.log.size
        return row

    def _save_checkpoint(self) -> None:
        weights = checkpoint.gather_weights(self.grounder, self.learnt)
        optimiser = checkpoint.gather_optimiser(self.optimiser)
        if not all(tensor.isfinite().all() for tensor in weights.values()):
            raise self._diverged()
        self.at.scaler = self.accelerator.scaler.state_dict() if self.accelerator.scaler else None
        if self.accelerator.is_main_process:
            replace(self.state, weights=weights, optimiser=optimiser).save(self.folder.checkpoint)

    def _export(self, weights: checkpoint.Tensors) -> None:
        if self.accelerator.is_main_process:
            self.grounder.save(self.folder.path, weights)
            ModelCard(
                grounder=self.recipe.grounder,
                config=self.grounder.settings().model_dump(mode="json"),
                trained_on=tuple(sorted({sample.vid for sample in present(self.train)})),
            ).save(self.folder.path)

    def _diverged(self) -> MomentFinderError:
        path = self.folder.checkpoint
        kept = f" The last good checkpoint is {path}." if path.exists() else ""
        return MomentFinderError(
            f"The loss or its gradient is not finite at step {self.at.total_steps + 1}.{kept} "
            "Lower the learning_rate or set precision=no, and train into another --out."
        )
