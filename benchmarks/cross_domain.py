"""EVIDENT against plain LoRA, in and out of the domain they were trained on. Run it again to resume.

python -m benchmarks.cross_domain DATA --out DIR [--minutes 30 | --steps N] [--backbone ID] [--frames 8]

EVIDENT trains for the budget. LoRA then takes as many steps, on the same samples in the same order.
"""

import json
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

from benchmarks.demr_sweep import print_table, run
from benchmarks.evident_slots import subset
from benchmarks.footage import labelled_set
from momentfinder.cli import options
from momentfinder.datasets import Prediction
from momentfinder.devices import pick_device
from momentfinder.errors import MomentFinderError
from momentfinder.files import write_text
from momentfinder.grounders import evident
from momentfinder.grounders.evident.training_batch import window_of
from momentfinder.metrics import accuracy, blind_ious, estimates, paired_difference, top_ious
from momentfinder.pipeline.predict import predict_file
from momentfinder.pipeline.source_folders import SourceFolders
from momentfinder.progress import progress
from momentfinder.training.recipe import read_recipe
from momentfinder.training.samples import present, read_samples
from momentfinder.training.train import train

SETS = {"web_test": "in domain", "actions": "out of domain", "charades_sample": "out of domain"}
ALONE = {"shortlist.use": "never"}  # or the default grounder would answer in part for the language models
SHARED_WITH_UNTUNED = {"frames", "frame_size", "dtype", "cache", "answer_batch", "max_answer_tokens"}
BLIND = "Blind"


@contextmanager
def charged(ledger, step):
    """Add the block's CPU minutes to the ledger, over however many sittings it takes."""
    began = time.process_time()
    try:
        yield
    finally:
        spent = json.loads(ledger.read_text()) if ledger.exists() else {}
        spent[step] = spent.get(step, 0) + (time.process_time() - began) / 60
        write_text(ledger, json.dumps(spent, indent=2) + "\n")


def claim(out, settings):
    """A folder holds one study, so that a table never mixes two."""
    path, text = out / "settings.json", json.dumps(settings, indent=2) + "\n"
    if any(out.glob("*")) and not (path.exists() and path.read_text() == text):
        raise MomentFinderError(f"{out} is not empty, and holds no study with these options. Choose another.")
    write_text(path, text)


def cache_frames(recipe, labels, folders, device):
    """Run the frozen models first, or they would use up the budget of whichever model trains first."""
    samples = present(read_samples(labels, folders))
    model = evident.build(recipe.model, samples, pick_device(device))
    model.prepare(samples, [])
    windows, clusters = {window_of(sample, model) for sample in samples}, recipe.model.distills
    with progress("Encoding the training videos", len(windows)) as advance:
        for window in windows:
            model.processor.complete(model.processor.read(*window, clusters), True, clusters)
            advance(1)


def trained_models(spliced, out, changes, train_videos, device):
    """The steps that the language models took, and each model's name and settings."""
    folders, ledger, val = SourceFolders(spliced / "videos"), out / "minutes.json", spliced / "web_val.jsonl"
    labels = subset(spliced / "web_train.jsonl", out / "train.jsonl", train_videos)

    def fitted(name, recipe):
        with charged(ledger, f"train {name}"):
            return train(recipe, labels, val, folders, out / name, device).steps

    full = read_recipe("evident-small", ALONE | {"val_queries": 0, "checkpoint_seconds": 60} | changes)
    if not (out / "evident").exists():
        with charged(ledger, "encode the training videos"):
            cache_frames(full, labels, folders, device)
    steps = fitted("evident", full)
    fitted("lora", full.changed({"adapter.design": "off", "max_steps": steps, "max_minutes": None}))
    demr = read_recipe("demr-finetune")
    demr_steps = min(demr.stages["grounding"].max_steps, 10 * steps)  # short in a trial
    fitted("demr", demr.changed({"max_steps": demr_steps}))
    return steps, {
        "EVIDENT": (str(out / "evident"), {}),
        "LoRA": (str(out / "lora"), {}),
        "Untuned": (full.model.backbone, ALONE | full.model.model_dump(include=SHARED_WITH_UNTUNED)),
        "Default": ("default", {}),
        "DEMR": (str(out / "demr"), {}),
    }


def fixed_queries(examples, count):
    """The same seeded draw for every model and every run."""
    chosen = np.random.default_rng(0).permutation(len(examples))[:count]
    return [examples[index] for index in sorted(chosen)]


def answered(examples, folders, path, model, device):
    name, overrides = model
    rows = predict_file(examples, folders, path, name, device, overrides)
    if failed := [row for row in rows if "error" in row]:
        raise MomentFinderError(failed[0]["error"])
    return [Prediction.from_row(row).spans for row in rows]


def table(examples, spans):
    truths, videos = [e.windows for e in examples], [e.vid for e in examples]
    ious = {name: top_ious(answers, truths) for name, answers in spans.items()}
    ious[BLIND] = blind_ious(truths, [e.duration for e in examples])
    for name, own in ious.items():
        figures = estimates(accuracy(own), videos)
        row = {"Model": name} | {measure: f"{figures[measure]:.1f}" for measure in ("R1@0.5", "mIoU")}
        for rival in ("LoRA", BLIND):
            lead = paired_difference(100 * own, 100 * ious[rival], videos)
            row[f"mIoU minus {rival}'s"] = "" if name == rival else f"{lead:.1f}"
        yield row | {"Unreadable": sum(not answer for answer in spans[name]) if name in spans else ""}


def main(
    data: Annotated[Path, Argument(help="The folder that holds spliced/ and charades_sample/.")],
    out: Annotated[Path, Option()],
    backbone: Annotated[str | None, Option(help="By default SmolVLM2-256M. --set sizes the adapter.")] = None,
    minutes: Annotated[float, Option(help="Of EVIDENT's training steps, by the clock.")] = 30,
    steps: Annotated[int | None, Option(help="A budget in steps, in place of --minutes.")] = None,
    frames: int = 8,
    queries: Annotated[int, Option(min=1, help="Scored on each set. A later run may raise it.")] = 50,
    train_videos: Annotated[int | None, Option(min=1, help="Train on only the first so many.")] = None,
    device: options.Device = "auto",
    assignments: options.Assignments = None,
):
    budget = {"max_steps": steps, "max_minutes": None if steps else minutes}
    changes = budget | {"frames": frames} | ({"backbone": backbone} if backbone else {})
    changes |= options.overrides(assignments)
    sets = {name: labelled_set(data, name) for name in SETS}
    read_recipe("evident-small", changes)  # a mistyped setting must not claim the folder
    claim(out, changes | {"train_videos": train_videos})
    steps, models = trained_models(data / "spliced", out, changes, train_videos, device)
    print(f"EVIDENT and LoRA took {steps:,} steps each. Intervals are 95%, by video, and paired.\n")
    for name, (annotations, folders) in sets.items():
        examples, spans = fixed_queries(annotations, queries), {}
        for label, model in models.items():
            with charged(out / "minutes.json", f"predict {label.lower()}"):
                spans[label] = answered(examples, folders, out / name / f"{label}.jsonl", model, device)
        print(f"{name} ({SETS[name]}): {len(examples)} queries, {len({e.vid for e in examples})} videos\n")
        print_table(list(table(examples, spans)))
    spent = json.loads((out / "minutes.json").read_text())
    print_table([{"Step": step, "CPU minutes": f"{cost:.1f}"} for step, cost in spent.items()])


if __name__ == "__main__":
    run(main)
