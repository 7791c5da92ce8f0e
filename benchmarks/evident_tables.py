"""EVIDENT's Tables 1, 2 and 5: train each row on its source, then predict and score each target.

    python -m benchmarks.evident_tables 1 --data DATA --out runs --launch "accelerate launch -m"

DATA holds charades/, qvhighlights/ and didemo/, each with videos/ and the annotation files named below.
The same command goes on after an interruption. Work that was done with other settings is refused.
"""

import argparse
import json
import shlex
import subprocess
import sys
from pathlib import Path

from momentfinder.base.files import write_text
from momentfinder.base.settings import parse_overrides
from momentfinder.papers.training.recipe import read_recipe

TRAIN = {"charades": "charades_sta_train.txt", "qvhighlights": "highlight_train_release.jsonl"}
TEST = {
    "charades": "charades_sta_test.txt",
    "qvhighlights": "highlight_val_release.jsonl",  # as in the paper
    "didemo": "test_data.json",
}
PROTOCOL = {  # frames follow the set that is evaluated; the time format stays the model's
    "charades": {"frames": 20, "pad_duration": False},
    "qvhighlights": {"frames": 60, "pad_duration": True},
    "didemo": {"frames": 20, "pad_duration": False},
}
ABLATIONS = {
    "full": {},
    "2a-lora": {"adapter.design": "off"},
    "2a-adapter": {"distillation.weight": 0, "gate.enabled": False},
    "2a-adapter-distillation": {"gate.enabled": False},
    "2b-after-vision": {"adapter.design": "after_vision"},
    "2c-self-attention": {"adapter.design": "self_attention"},
    "2d-query-agnostic": {"gate.entities": "fixed"},
    "5a-layers-0-6": {"adapter.layers": "0-6"},
    "5a-layers-0-14": {"adapter.layers": "0-14"},
    "5b-cross-attention": {"adapter.reconstruction": "cross_attention"},
    "5c-weight-1.0": {"distillation.weight": 1.0},
    "5c-weight-0.5": {"distillation.weight": 0.5},
    "5c-last-layer": {"distillation.layers": 10},
    "5d-before-down": {"gate.features": "before_down"},
    "5d-reconstructed": {"gate.features": "reconstructed"},
    "5e-last-layer": {"gate.layers": 10},
    "as-printed": {"adapter.design": "printed", "adapter.heads": 8, "gate.features": "reconstructed"},
}
MEASURES = ("R1@0.3", "R1@0.5", "R1@0.7", "mIoU")
# The paper's figures: Table 1 for each of `TEST`, and R1@0.5 and R1@0.7 of the ablations for each of `TRAIN`.
PUBLISHED = {
    "lora-charades": "80.3 67.7 43.9 58.1, 75.2 54.3 29.7 51.2, 68.2 53.8 30.3 47.4",
    "evident-charades": "80.3 69.1 49.2 59.9, 77.5 59.8 36.9 55.2, 69.2 55.4 32.3 48.5",
    "lora-qvhighlights": "71.1 48.1 26.2 47.3, 86.9 78.2 64.8 72.0, 59.4 34.1 16.9 38.2",
    "evident-qvhighlights": "73.3 50.2 28.0 49.0, 89.5 82.2 69.1 75.3, 62.4 36.0 17.4 40.6",
    "full": "69.1 49.2, 59.8 36.9",
    "2a-lora": "67.7 43.9, 54.3 29.7",
    "2a-adapter": "68.1 49.5, 54.9 33.1",
    "2a-adapter-distillation": "69.1 50.4, 58.8 36.7",
    "2b-after-vision": "34.6 18.8, 19.5 12.7",
    "2c-self-attention": "68.8 49.5, 42.4 21.0",
    "2d-query-agnostic": "69.3 49.4, 58.4 36.0",
    "5a-layers-0-6": "69.2 49.5, 56.8 34.9",
    "5a-layers-0-14": "69.1 49.4, 58.3 33.7",
    "5b-cross-attention": "69.0 49.3, 57.7 35.1",
    "5c-weight-1.0": "68.3 49.2, 60.4 36.0",
    "5c-weight-0.5": "68.7 49.3, 58.4 34.9",
    "5c-last-layer": "68.7 49.0, 57.9 36.5",
    "5d-before-down": "68.4 49.0, 55.8 34.1",
    "5d-reconstructed": "69.2 50.3, 51.9 29.7",
    "5e-last-layer": "68.9 49.8, 55.8 36.2",
}


def rows_of(table):
    """Each row's name, source, recipe and settings, and the targets to score."""
    if table == "1":
        return [
            (f"{m}-{source}", source, f"{m}-{source}", {}) for source in TRAIN for m in ("lora", "evident")
        ], list(TEST)
    names = [name for name in ABLATIONS if name == "full" or name.startswith(table)]
    return [(name, "charades", "evident-charades", ABLATIONS[name]) for name in names], list(TRAIN)


def published(name, target):
    if name not in PUBLISHED:
        return {}
    figures = PUBLISHED[name].split(", ")[list(TEST).index(target)].split()
    return dict(zip(MEASURES if len(figures) == len(MEASURES) else MEASURES[1:3], figures, strict=True))


def flags(settings):
    return [part for key, value in settings.items() for part in ("--set", f"{key}={json.dumps(value)}")]


def run(launcher, *arguments):
    command = [*launcher, "momentfinder", *map(str, arguments)]
    print("+", shlex.join(command), file=sys.stderr, flush=True)
    finished = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if finished.returncode:
        sys.exit(finished.returncode)
    return finished.stdout


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", choices=["1", "2", "5", "as-printed"])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--launch", help="what runs a module in several processes")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="for every training run"
    )
    parser.add_argument("--skip-missing", action="store_true", help="go on without videos that are missing")
    options = parser.parse_args()
    alone = [sys.executable, "-m"]
    launcher = shlex.split(options.launch) if options.launch else alone
    rows, targets = rows_of(options.table)

    skip = ["--skip-missing"] * options.skip_missing

    def print_row(name, model, settings):
        for target in targets:
            queries, stem = options.data / target / TEST[target], options.out / f"{name}-on-{target}"
            predictions, scores = Path(f"{stem}.jsonl"), Path(f"{stem}.json")
            folders = ("--videos", options.data / target / "videos", "--model", model, "--out", predictions)
            run(launcher, "predict", queries, *folders, *skip, *flags(PROTOCOL[target] | settings))
            write_text(scores, run(alone, "score", predictions, queries, "--json"))
            ours, theirs = json.loads(scores.read_text()), published(name, target)
            cells = [f"{ours[m]:.1f} ({theirs.get(m, '-')})" for m in MEASURES]
            print(f"| {name} | {target} | {' | '.join(cells)} | {ours['left_out']} |", flush=True)

    print("In brackets are the paper's figures.\n")
    print(f"| Model | Target | {' | '.join(MEASURES)} | Queries left out |\n|{'---|' * 7}")
    config = read_recipe("evident-charades").changed(parse_overrides(options.set)).model
    print_row("untuned", config.backbone, {"frame_size": config.frame_size})
    for name, source, recipe, settings in rows:
        model, folder = options.out / name, options.data / source
        # The last weights are kept, as published. With no validation, --val is read but not used.
        labels = ("--train", folder / TRAIN[source], "--val", folder / TEST[source], "--set", "val_queries=0")
        changes = [*flags(settings), *(part for assignment in options.set for part in ("--set", assignment))]
        run(
            launcher, "train", recipe, *labels, *skip, "--videos", folder / "videos", "--out", model, *changes
        )
        print_row(name, model, {})


if __name__ == "__main__":
    main()
