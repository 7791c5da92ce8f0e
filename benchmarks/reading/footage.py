"""Accuracy and verdicts on model-labelled queries with an absence, an order or a phase.

python -m benchmarks.reading.footage DATA [--literal]
"""

import argparse
import json
from itertools import groupby
from pathlib import Path

import numpy as np

import momentfinder
from momentfinder.metrics import blind_ious, estimate, top_ious


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--literal", action="store_true", help="take each sentence as it stands")
    arguments, model, answers = parser.parse_args(), momentfinder.load(), []
    lines = Path(__file__).with_name("queries.jsonl").read_text(encoding="utf-8").splitlines()
    rows, options = list(map(json.loads, lines)), {"literal": True} if arguments.literal else {}
    for name, group in groupby(rows, lambda row: row["vid"]):
        [video] = arguments.data.glob(f"*/videos/{name}.*")
        answers += model.find(video, [row["query"] for row in group], **options)
    windows, videos = [row["relevant_windows"] for row in rows], [row["vid"] for row in rows]
    ious = 100 * top_ious([[moment.span for moment in each.moments] for each in answers], windows)
    for row, answer, iou in zip(rows, answers, ious, strict=True):
        print(f"{iou:4.0f} {answer.verdict:7} {answer.presence:.2f}  {row['query']}")
    occurs, kinds = np.array(list(map(bool, windows))), np.array([row["kind"] for row in rows])
    found = 100.0 * np.array([answer.found for answer in answers])
    figures = {"mIoU": ious, "Blind mIoU": 100 * blind_ious(windows, [row["duration"] for row in rows])}
    figures |= {f"mIoU, {kind}": np.where(kinds == kind, ious, np.nan) for kind in sorted(set(kinds))}
    figures["Found, of present events (%)"] = np.where(occurs, found, np.nan)
    figures["Found, of absent events (%)"] = np.where(occurs, np.nan, found)
    for name, values in figures.items():
        print(f"{name:32} {(figure := estimate(values, videos))}  n={figure.n}")


if __name__ == "__main__":
    main()
