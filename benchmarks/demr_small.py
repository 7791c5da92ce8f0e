"""A small DEMR on Charades-CD's splits: accuracy over seeds, and what is left given the wrong video.

python -m benchmarks.demr_small DATA/charades_clip --out DIR [--recipe demr-small-clip]
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Option

from benchmarks.demr_sweep import print_table, run, trained
from benchmarks.seeds import over_seeds_and_videos
from momentfinder.cli import options
from momentfinder.metrics import accuracy, blind_ious, estimate
from momentfinder.models.loading import load
from momentfinder.models.source_folders import SourceFolders
from momentfinder.papers.demr.text_encoder import Sentence
from momentfinder.papers.training.recipe import read_recipe
from momentfinder.papers.training.samples import read_samples
from momentfinder.papers.training.validation import ious_of, top_spans

MEASURES = ("R1@0.5", "R1@0.7", "mIoU")


def with_other_features(samples):
    """Each video takes the next one's features, stretched over its own duration."""
    streams = list(dict.fromkeys(sample.source.streams for sample in samples))
    following = dict(zip(streams, streams[1:] + streams[:1], strict=True))
    return [replace(s, source=replace(s.source, streams=following[s.source.streams])) for s in samples]


def measured(runs, samples, **overrides):
    """[measure, seed, query]."""
    results = []
    for folder, _ in runs:
        grounder = load(str(folder), overrides=overrides).grounder
        grounder.texts.keep([Sentence(sample.query.text) for sample in samples])  # encoded once for all seeds
        results.append(accuracy(ious_of(top_spans(grounder, samples), samples)))
    return np.array([[result[name] for result in results] for name in MEASURES])


def over_seeds(values, videos):
    """Of [seed, query]."""
    return over_seeds_and_videos({(s, videos[q], q): value for (s, q), value in np.ndenumerate(values)})


def row(name, measures, interval, videos):
    cells = (f"{interval(values, videos):.1f}" for values in measures)
    return {"": name} | dict(zip(MEASURES, cells, strict=True))


def main(
    data: Path,
    out: Annotated[Path, Option()],
    recipe: str = "demr-small",
    seeds: int = 3,
    assignments: options.Assignments = None,
):
    train, val, tests = data / "train.jsonl", data / "val.jsonl", sorted(data.glob("test_*.jsonl"))
    folders = SourceFolders(features=[data / "features"], clip_seconds=1)
    recipes = [read_recipe(recipe, options.overrides(assignments) | {"seed": s}) for s in range(seeds)]
    runs = [trained(each, train, val, folders, out) for each in recipes]
    print("Runs:", ", ".join(f"{folder.name} ({cost:.1f} CPU minutes)" for folder, cost in runs), "\n")
    for test in tests:
        samples = read_samples(test, folders)
        swapped = with_other_features(read_samples(test, SourceFolders(features=folders.features)))
        videos = [sample.vid for sample in samples]
        right, wrong = measured(runs, samples), measured(runs, swapped, clip_seconds=None)
        blind = accuracy(blind_ious([s.windows for s in samples], [s.duration for s in samples]))
        rows = [row(f"Seed {seed}", right[:, seed], estimate, videos) for seed in range(seeds)]
        means = {"Mean": right, "Given the wrong video": wrong, "Drop": right - wrong}
        rows += [row(name, values, over_seeds, videos) for name, values in means.items()]
        print(f"{test.name}: {len(samples):,} queries, with 95% intervals by video and by seed\n")
        print_table([*rows, row("Blind", [blind[name] for name in MEASURES], estimate, videos)])


if __name__ == "__main__":
    run(main)
