"""The shipped model's mIoU on the real sets, whose queries are nearly all plain. Run it on two commits.

python -m benchmarks.reading.real_sets DATA [--sets scenes falls]
"""

import argparse
from pathlib import Path

import momentfinder
from benchmarks.cases import cases_of
from momentfinder.base.moments import Query
from momentfinder.metrics import estimate, top_ious

SETS = ("scenes", "falls", "wide", "cctv", "home", "activitynet_sample")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    arguments, pipeline = parser.parse_args(), momentfinder.load().pipeline()
    for name in arguments.sets:
        cases = [case for case in cases_of(arguments.data, name) if case.example.windows]
        answers = [pipeline.ground(case.corpus, [Query(case.example.query)], 1)[0] for case in cases]
        ious = top_ious([[each.candidates[0].span] for each in answers], [c.example.windows for c in cases])
        print(f"{name:20} {estimate(100 * ious, [case.example.vid for case in cases])}  n={len(cases)}")


if __name__ == "__main__":
    main()
