"""From a recipe and labelled queries to a model folder."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import broadcast_object_list
from pydantic import TypeAdapter

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.progress import note, warn
from momentfinder.datasets import LabelSource, as_annotations
from momentfinder.models.kinds import trainable_kind
from momentfinder.models.source_folders import SourceFolders
from momentfinder.papers.trainable import Sample, Trainable
from momentfinder.papers.training.assessment import assess
from momentfinder.papers.training.checkpoint import Checkpoint, read_checkpoint
from momentfinder.papers.training.curves import plot_curves
from momentfinder.papers.training.log import Log, check_trackers, read_log
from momentfinder.papers.training.model_card import write_model_card
from momentfinder.papers.training.processes import Machine, accelerated
from momentfinder.papers.training.recipe import Recipe
from momentfinder.papers.training.result import Assessment, TrainingResult
from momentfinder.papers.training.run_folder import Origin, RunFolder
from momentfinder.papers.training.samples import Splits, at_hand, present, read_splits
from momentfinder.papers.training.trainer import Trainer
from momentfinder.papers.training.validation import MEASURES

ASSESSMENT: TypeAdapter[Assessment | None] = TypeAdapter(Assessment | None)


def train(
    recipe: Recipe[Any],
    train: LabelSource,
    val: LabelSource,
    folders: SourceFolders,
    out: Path,
    device: str = "auto",
    trackers: Sequence[str] = (),
    origin: Origin | None = None,
    skip_missing: bool = False,
) -> TrainingResult:
    """Train, or resume the same run in `out`."""
    check_trackers(trackers)
    given = [as_annotations(labels, labelled=True) for labels in (train, val)]
    train, val = (at_hand(labels, folders) if skip_missing else labels for labels in given)
    samples = read_splits(train, val, folders)
    folder = RunFolder(out, recipe, *samples, origin)
    with accelerated(device, recipe.training.precision) as machine:
        first = machine.accelerator.is_main_process
        if is_new := not folder.finished:
            _run(recipe, samples, folder, machine, trackers)
        elif first:
            note(f"This run has already finished in {out}.")
        [record] = broadcast_object_list([folder.record])
    best = record["best"] or {}
    result = TrainingResult(
        folder=out,
        queries=len(present(samples[0])),
        steps=record["steps"],
        epoch=best.get("epoch"),
        val={name: best[name] for name in MEASURES if name in best},
        assessment=ASSESSMENT.validate_python(record.get("assessment")),
        left_out=(len(given[0]) - len(train), len(given[1]) - len(val)),
    )
    if first and is_new:
        write_model_card(result, record, train, val, on_videos=folders.videos is not None)
    for warning in result.warnings if first else ():
        warn(warning)
    return result


def _run(
    recipe: Recipe[Any], samples: Splits, folder: RunFolder, machine: Machine, trackers: Sequence[str]
) -> None:
    saved = read_checkpoint(folder.checkpoint) if folder.checkpoint.exists() else Checkpoint()
    state, val = saved.state, samples[1]
    grounder, train = _prepared(recipe, *samples, machine)
    with ExitStack() as stack:
        log = None
        if machine.accelerator.is_main_process:
            _announce(grounder, train, val, state.total_steps)
            place = {"device": machine.device.type, "processes": machine.accelerator.num_processes}
            stack.enter_context(folder.claimed(**place, precision=machine.precision))
            log = Log(folder.log, state.log_bytes, trackers, folder.record)
            stack.enter_context(closing(log))
        try:
            ious = Trainer(grounder, recipe, (train, val), machine, folder, saved, log).run()
        except torch.OutOfMemoryError as error:
            raise MomentFinderError(
                f"{machine.device} ran out of memory. Run again with a smaller --set micro_batch_size=N."
            ) from error
        if log:
            best_step = state.best["step"] if state.best else None
            plot_curves(read_log(folder.log), best_step, folder.path / "curves.png")
            baseline = recipe.training.baseline if isinstance(val[0].source, Path) else None
            assessment = assess(ious, baseline, str(machine.device))
            folder.finish(steps=state.total_steps, best=state.best, assessment=asdict(assessment))


def _prepared(
    recipe: Recipe[Any], train: list[Sample], val: list[Sample], machine: Machine
) -> tuple[Trainable, list[Sample]]:
    """The grounder, and the samples that it can learn from."""
    with machine.accelerator.local_main_process_first():
        torch.manual_seed(recipe.seed)
        grounder = trainable_kind(recipe.grounder).build(recipe.model, present(train), machine.device)
        if unknown := [name for name in recipe.stages if name not in grounder.stages]:
            known = ", ".join(grounder.stages)
            raise MomentFinderError(f"Unknown stage {unknown[0]}. The stages of {recipe.grounder}: {known}.")
        if machine.accelerator.is_fsdp2 and len(recipe.active_stages) > 1:
            raise MomentFinderError("FSDP cannot train a recipe with several stages. Launch it with DDP.")
        if not (learnable := grounder.learnable(present(train))):
            raise MomentFinderError(
                "Every training label starts after its video ends, or after first_seconds. Check the times."
            )
        grounder.to(machine.device).prepare(learnable, present(val))
    if machine.accelerator.is_main_process and (lost := len(present(train)) - len(learnable)):
        warn(f"Left out {lost:,} training queries whose labels start after the video's end or first_seconds.")
    return grounder, learnable


def _announce(grounder: Trainable, train: list[Sample], val: list[Sample], step: int) -> None:
    if shared := {sample.vid for sample in train} & {sample.vid for sample in val}:
        warn(f"--train and --val share {len(shared):,} of their videos, so validation will look too good.")
    weights = sum(parameter.numel() for parameter in grounder.parameters() if parameter.requires_grad)
    resumed = f", from step {step:,}" if step else ""
    note(f"Training {weights:,} weights on {len(train):,} queries{resumed}.")
