"""From a recipe and labelled queries to a model folder."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator

from momentfinder.errors import MomentFinderError
from momentfinder.grounders.trainable import Sample, Trainable
from momentfinder.pipeline.source_folders import SourceFolders
from momentfinder.progress import note, warn
from momentfinder.training.checkpoint import Checkpoint, read_checkpoint
from momentfinder.training.curves import plot_curves
from momentfinder.training.log import Log, check_trackers, read_log
from momentfinder.training.loop import Loop
from momentfinder.training.processes import accelerated
from momentfinder.training.recipe import Recipe
from momentfinder.training.run_folder import RunFolder
from momentfinder.training.samples import present, read_samples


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
    with accelerated(device, recipe.training.precision) as accelerator:
        if not folder.finished:
            _run(recipe, samples, folder, accelerator, trackers)
        elif accelerator.is_main_process:
            note(f"{out} already holds this run, finished.")
        return folder.record if accelerator.is_main_process else None


def _run(
    recipe: Recipe[Any],
    samples: tuple[list[Sample], list[Sample]],
    folder: RunFolder,
    accelerator: Accelerator,
    trackers: Sequence[str],
) -> None:
    state = read_checkpoint(folder.checkpoint) if folder.checkpoint.exists() else Checkpoint()
    grounder = _prepared(recipe, *samples, accelerator)
    with ExitStack() as stack:
        log = None
        if accelerator.is_main_process:
            _announce(grounder, *samples, state)
            machine = {"device": accelerator.device.type, "processes": accelerator.num_processes}
            stack.enter_context(folder.claimed(**machine, precision=accelerator.mixed_precision))
            log = Log(folder.log, state.position.log_bytes, trackers, folder.record["recipe"])
            stack.enter_context(closing(log))
        try:
            Loop(grounder, recipe, samples, accelerator, folder, state, log).run()
        except torch.OutOfMemoryError as error:
            raise MomentFinderError(
                f"{accelerator.device} ran out of memory. Run again with a smaller --set micro_batch_size=N."
            ) from error
        if log:
            best = state.position.best
            plot_curves(read_log(folder.log), best["step"] if best else None, folder.path / "curves.png")
            folder.finish(steps=state.position.total_steps, best=best)


def _prepared(
    recipe: Recipe[Any], train: list[Sample], val: list[Sample], accelerator: Accelerator
) -> Trainable:
    with accelerator.local_main_process_first():
        torch.manual_seed(recipe.seed)
        grounder: Trainable = recipe.package.build(recipe.model, present(train), accelerator.device)
        if unknown := [name for name in recipe.stages if name not in grounder.stages]:
            known = ", ".join(grounder.stages)
            raise MomentFinderError(f"The recipe has a stage {unknown[0]}; {recipe.grounder} has: {known}.")
        if accelerator.is_fsdp2 and sum(stage.epochs > 0 for stage in recipe.stages.values()) > 1:
            raise MomentFinderError("FSDP trains recipes of one stage. Launch this one with DDP.")
        grounder.to(accelerator.device).prepare(present(train), present(val))
    return grounder


def _announce(grounder: Trainable, train: list[Sample], val: list[Sample], state: Checkpoint) -> None:
    if shared := {sample.vid for sample in train} & {sample.vid for sample in val}:
        warn(f"--train and --val share {len(shared):,} of their videos, so validation will look too good.")
    weights = sum(parameter.numel() for parameter in grounder.parameters() if parameter.requires_grad)
    resumed = f", from step {state.position.total_steps:,}" if state.position.total_steps else ""
    note(f"Training {weights:,} weights on {len(present(train)):,} queries{resumed}.")
