"""EVIDENT's Figure 11 at small scale: real SmolVLM2 and DINOv2, trained with and without distillation.

python -m benchmarks.evident_slots DATA OUT
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np

from momentfinder.datasets import read_annotations
from momentfinder.files import write_text
from momentfinder.metrics import accuracy, blind_ious, estimates, top_ious
from momentfinder.pipeline.predict import predict_file
from momentfinder.pipeline.source_folders import SourceFolders
from momentfinder.plots.figure import figure
from momentfinder.training.log import read_log
from momentfinder.training.recipe import read_recipe
from momentfinder.training.train import train

RUNS = {"with-distillation": {}, "without-distillation": {"distillation.weight": 0}}
MEASURES = {"slot_entropy": "Entropy of a slot's attention", "slot_similarity": "Cosine between slots"}


def subset(source: Path, target: Path, videos: int | None = None, every: int = 1) -> Path:
    """Every so many of the queries of the first videos."""
    rows = [json.loads(line) for line in source.read_text().splitlines()]
    kept = list(dict.fromkeys(row["vid"] for row in rows))[:videos]
    write_text(target, "".join(json.dumps(row) + "\n" for row in rows[::every] if row["vid"] in kept))
    return target


def summarise(run: Path, queries: Path, folders: SourceFolders) -> dict:
    """Print what the run learnt, and return its last validation."""
    log = read_log(run / "log.jsonl")
    steps, validation = [row for row in log if row["kind"] == "train"], log[-1]
    for key in ("answer", "binding", "cluster_agreement", *MEASURES):
        if key in steps[0]:
            print(f"  {key}: {steps[0][key]:.2f} -> {np.mean([row[key] for row in steps[-4:]]):.2f}")
    for key in MEASURES:
        print(f"  {key} on val, mean of layers: {np.mean(validation[f'{key}_by_layer']):.2f}")
    examples = read_annotations(queries)
    alone = {"shortlist.use": "never"}
    rows = predict_file(examples, folders, run.with_suffix(".jsonl"), str(run), overrides=alone)
    spans = [[window[:2] for window in row["pred_relevant_windows"]] for row in rows]
    print(f"  readable answers: {sum(map(bool, spans))} of {len(spans)}")
    ours, blind = top_ious(spans, examples.truths), blind_ious(examples.truths, examples.durations)
    for name, ious in (("mIoU", ours), ("blind", blind)):
        print(f"  {name}: {estimates(accuracy(ious), examples.videos)['mIoU']:.1f}")
    return validation


def plot(validations: dict[str, dict], path: Path) -> None:
    with figure(path, 8, 3.2) as canvas:
        for axes, (key, title) in zip(canvas.subplots(1, 2), MEASURES.items(), strict=True):
            for name, row in validations.items():
                axes.plot(row[f"{key}_by_layer"], marker="o", label=name.replace("-", " "))
            axes.set(title=title, xlabel="Adapter layer")
        axes.legend()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds spliced/")
    parser.add_argument("out", type=Path)
    parser.add_argument("--videos", type=int, default=12, help="to train on")
    parser.add_argument("--steps", type=int, default=100)
    options = parser.parse_args()
    spliced, out = options.data / "spliced", options.out
    folders = SourceFolders(spliced / "videos")
    labels = subset(spliced / "web_train.jsonl", out / "train.jsonl", options.videos)
    queries = subset(spliced / "web_val.jsonl", out / "val.jsonl", every=4)
    validations = {}
    for name, overrides in RUNS.items():
        began = time.process_time()
        budget = {"max_steps": options.steps, "max_minutes": None, "val_queries": 8}
        train(read_recipe("evident-small-1", budget | overrides), labels, queries, folders, out / name)
        print(f"{name}: {(time.process_time() - began) / 60:.1f} CPU minutes", flush=True)
        validations[name] = summarise(out / name, queries, folders)
    plot(validations, out / "slots.png")


if __name__ == "__main__":
    main()
