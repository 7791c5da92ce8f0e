"""From a recipe and labelled queries to a model folder."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import torch

from momentfinder.errors import MomentFinderError
from momentfinder.grounders.kinds import trainable_kind
from momentfinder.grounders.trainable import Sample, Trainable
from momentfinder.pipeline.source_folders import SourceFolders
from momentfinder.progress import note, warn
from momentfinder.training.checkpoint import Checkpoint, read_checkpoint
from momentfinder.training.curves import plot_curves
from momentfinder.training.log import Log, check_trackers, read_log
from momentfinder.training.processes import Machine, accelerated
from momentfinder.training.recipe import Recipe
from momentfinder.training.run_folder import RunFolder
from momentfinder.training.samples import Splits, present, read_samples
from momentfinder.training.trainer import Trainer


def train(
    recipe: Recipe[Any],
    train_path: Path,
    val_path: Path,
    folders: SourceFolders,
    out: Path,
    device: str = "auto",
    trackers: Sequence[str] = (),
) -> dict[str, Any] | None:
    """Train, or resume the same run in `out`. The first process returns what `run.json` holds."""
    check_trackers(trackers)
    samples = read_samples(train_path, folders), read_samples(val_path, folders)
    folder = RunFolder(out, recipe, *samples)
    with accelerated(device, recipe.training.precision) as machine:
        first = machine.accelerator.is_main_process
        if not folder.finished:
            _run(recipe, samples, folder, machine, trackers)
        elif first:
            note(f"{out} already holds this run, finished.")
        return folder.record if first else None


def _run(
    recipe: Recipe[Any], samples: Splits, folder: RunFolder, machine: Machine, trackers: Sequence[str]
) -> None:
    saved = read_checkpoint(folder.checkpoint) if folder.checkpoint.exists() else Checkpoint()
    grounder, state = _prepared(recipe, *samples, machine), saved.state
    with ExitStack() as stack:
        log = None
        if machine.accelerator.is_main_process:
            _announce(grounder, *samples, state.total_steps)
            place = {"device": machine.device.type, "processes": machine.accelerator.num_processes}
            stack.enter_context(folder.claimed(**place, precision=machine.precision))
            log = Log(folder.log, state.log_bytes, trackers, folder.record["recipe"])
            stack.enter_context(closing(log))
        try:
            Trainer(grounder, recipe, samples, machine, folder, saved, log).run()
        except torch.OutOfMemoryError as error:
            raise MomentFinderError(
                f"{machine.device} ran out of memory. Run again with a smaller --set micro_batch_size=N."
            ) from error
        if log:
            best_step = state.best["step"] if state.best else None
            plot_curves(read_log(folder.log), best_step, folder.path / "curves.png")
            folder.finish(steps=state.total_steps, best=state.best)


def _prepared(recipe: Recipe[Any], train: list[Sample], val: list[Sample], machine: Machine) -> Trainable:
    with machine.accelerator.local_main_process_first():
        torch.manual_seed(recipe.seed)
        grounder = trainable_kind(recipe.grounder).build(recipe.model, present(train), machine.device)
        if unknown := [name for name in recipe.stages if name not in grounder.stages]:
            known = ", ".join(grounder.stages)
            raise MomentFinderError(f"The recipe has a stage {unknown[0]}; {recipe.grounder} has: {known}.")
        if machine.accelerator.is_fsdp2 and len(recipe.active_stages) > 1:
            raise MomentFinderError("FSDP trains recipes of one stage. Launch this one with DDP.")
        grounder.to(machine.device).prepare(present(train), present(val))
    return grounder


def _announce(grounder: Trainable, train: list[Sample], val: list[Sample], step: int) -> None:
    if shared := {sample.vid for sample in train} & {sample.vid for sample in val}:
        warn(f"--train and --val share {len(shared):,} of their videos, so validation will look too good.")
    weights = sum(parameter.numel() for parameter in grounder.parameters() if parameter.requires_grad)
    resumed = f", from step {step:,}" if step else ""
    note(f"Training {weights:,} weights on {len(present(train)):,} queries{resumed}.")
