"""How long `score` takes on QVHighlights val, against importing NumPy and parsing the same two files.

python -m benchmarks.score_speed DATA
"""

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path

TARGET_RATIO = 5
FLOOR = "import json, sys, numpy; rows = [[json.loads(line) for line in open(f)] for f in sys.argv[1:]]"


def seconds(*arguments: str | Path) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds benchmarks/ and predictions/")
    parser.add_argument("--runs", type=int, default=11)
    options = parser.parse_args()
    labels = options.data / "benchmarks/qvhighlights/highlight_val_release.jsonl"
    for predictions in sorted(options.data.glob("predictions/qvhighlights_val_*.jsonl")):
        # Taking turns exposes both commands to the same load.
        runs = [
            (
                seconds("-m", "momentfinder", "score", predictions, labels),
                seconds("-c", FLOOR, predictions, labels),
            )
            for _ in range(options.runs)
        ]
        score, floor = map(statistics.median, zip(*runs, strict=True))
        print(
            f"{predictions.name}: score {score:.2f} s, import and parse {floor:.2f} s, "
            f"ratio {score / floor:.1f} (target: under {TARGET_RATIO}; medians of {options.runs})"
        )


if __name__ == "__main__":
    main()
