"""EVIDENT's Figure 11 from the logs of two runs of `train`: one with distillation, and one without.

python -m benchmarks.evident_slots WITH WITHOUT PICTURE
"""

import argparse
from pathlib import Path

import numpy as np

from momentfinder.papers.training.log import read_log
from momentfinder.plots.figure import figure

MEASURES = {"slot_entropy": "Entropy of a slot's attention", "slot_similarity": "Cosine between slots"}


def summarise(log):
    steps = [row for row in log if (row["kind"], row["stage"]) == ("train", "grounding")]
    for key in ("answer", "binding", "cluster_agreement", *MEASURES):
        if key in steps[0]:
            print(f"  {key}: {steps[0][key]:.2f} -> {steps[-1][key]:.2f}")
    for key in MEASURES:
        print(f"  {key} on val, mean of layers: {np.mean(log[-1][f'{key}_by_layer']):.2f}")


def plot(logs, path):
    with figure(path, 8, 3.2) as canvas:
        for axes, (key, title) in zip(canvas.subplots(1, 2), MEASURES.items(), strict=True):
            for name, log in logs.items():
                axes.plot(log[-1][f"{key}_by_layer"], marker="o", label=name)
            axes.set(title=title, xlabel="Adapter layer")
        axes.legend()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("distilled", type=Path, help="the --out of a run")
    parser.add_argument("plain", type=Path, help="that of one with --set distillation.weight=0")
    parser.add_argument("picture", type=Path)
    arguments = parser.parse_args()
    runs = {"with distillation": arguments.distilled, "without": arguments.plain}
    logs = {name: read_log(run / "log.jsonl") for name, run in runs.items()}
    if not all("slot_entropy_by_layer" in log[-1] for log in logs.values()):
        parser.error("both runs must be finished, have slots, and use validation (val_queries above 0)")
    for name, log in logs.items():
        print(name)
        summarise(log)
    plot(logs, arguments.picture)


if __name__ == "__main__":
    main()
