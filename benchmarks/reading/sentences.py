"""How many model-written sentences are read right.

    python -m benchmarks.reading.sentences [test | development]

A row gives the phase, and a key word for each part. A reading is right if it has just those parts, and each
holds its own key word and no other's. `*` stands for "a person". A plain sentence must be left as it is.
"""

import argparse
import csv
from pathlib import Path

import numpy as np

from benchmarks.reading.drawing import GRAMMARS
from momentfinder.base.moments import ReadAs
from momentfinder.metrics import estimate
from momentfinder.reading.parts import read

PARTS = ("what", "without", "after", "before")
PRONOUNS = ("someone", "jemand")  # which are looked for as "a person"


def labelled(name):
    with Path(__file__).with_name(f"{name}.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def is_right(row, reading):
    if row["kind"] in ("trap", "plain"):
        return reading == ReadAs(row["sentence"])
    keys = {
        part: "person" if row[part] in ("*", *PRONOUNS) else row[part].lower() for part in PARTS if row[part]
    }
    texts = {part: text.lower() for part in PARTS if (text := getattr(reading, part))}
    return (
        reading.phase == row["phase"]
        and texts.keys() == keys.keys()
        and all((key in text) == (part == own) for part, text in texts.items() for own, key in keys.items())
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("set", nargs="?", default="test", choices=["test", "development"])
    rows = labelled(parser.parse_args().set)
    readings = [read(row["sentence"]).read_as for row in rows]
    right = np.array(list(map(is_right, rows, readings)))
    for row, reading in (
        pair for pair, is_so in zip(zip(rows, readings, strict=True), right, strict=True) if not is_so
    ):
        print(f"Wrong: {row['sentence']}  ->  {reading}")
    groups = {"All": [True] * len(rows)}
    groups |= {kind: [row["kind"] == kind for row in rows] for kind in sorted({row["kind"] for row in rows})}
    groups["Languages with no grammar"] = [not (GRAMMARS / f"{row['language']}.txt").exists() for row in rows]
    for name, members in groups.items():
        share = estimate(100.0 * right[members], list(map(str, range(sum(members)))))
        print(f"{name:28} {right[members].sum()} of {sum(members)}: {share}")
    print(
        f"Taken as they stand: {sum(is_right(row, ReadAs(row['sentence'])) for row in rows)} of {len(rows)}"
    )


if __name__ == "__main__":
    main()
