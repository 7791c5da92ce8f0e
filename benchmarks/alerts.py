"""What `alert` announces of a simulated camera, what that costs, and whether its memory stays flat.

    python -m benchmarks.camera_footage DATA FOOTAGE
    python -m benchmarks.alerts FOOTAGE WORK [person | car]

The program runs as a user would run it. It gets the files one by one, each when it has dealt with the last.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

import numpy as np
import psutil
from scipy.stats import binomtest

from benchmarks.camera_footage import FIRST
from momentfinder.library.store import Store

SLACK = 2.0  # seconds by which an alert may miss its visit


def watch(files, work, query):
    """The lines, and for each file its seconds of waiting, its CPU-seconds, and the megabytes in use."""
    (folder := work / "camera").mkdir(parents=True)
    store, costs = Store(work / "library"), []
    variables = os.environ | {"MOMENTFINDER_LIBRARY": str(work / "library")}

    def dealt_with():
        return len(store.rows("SELECT 1 FROM alert_files WHERE is_done"))

    with (work / "alerts.jsonl").open("w") as lines, (log := work / "log.txt").open("w") as messages:
        command = [sys.executable, "-m", "momentfinder", "alert", query, folder]
        program = psutil.Popen(command, env=variables, stdout=lines, stderr=messages)
        try:
            wait_for(lambda: "Watching for" in log.read_text(), program)
            for number, file in enumerate(files):
                shutil.copy(file, draft := work / file.name)
                began, used = time.monotonic(), sum(program.cpu_times()[:2])
                draft.rename(folder / file.name)
                wait_for(lambda number=number: dealt_with() > number, program)
                used = sum(program.cpu_times()[:2]) - used
                costs.append((time.monotonic() - began, used, program.memory_info().rss / 2**20))
        finally:
            program.send_signal(signal.SIGTERM)
    return [json.loads(line) for line in (work / "alerts.jsonl").read_text().splitlines()], np.array(costs)


def wait_for(condition, program):
    while not condition():
        if program.poll() is not None:
            raise subprocess.SubprocessError("`alert` ended. See log.txt.")
        time.sleep(0.2)


def scored(spans, visits):
    """For each visit, how many alerts lie in it. Then how many lie in none."""
    inside = np.array(
        [[a < visit["end"] + SLACK and visit["start"] - SLACK < b for visit in visits] for a, b in spans],
        bool,
    ).reshape(-1, len(visits))
    return inside.sum(axis=0), int((~inside.any(axis=1)).sum())


def show(title, spans, visits, night):
    counts, false = scored(spans, visits)
    low, high = binomtest(int((counts > 0).sum()), len(visits)).proportion_ci(method="wilson")
    at_night = counts[[visit["start"] >= night for visit in visits]] > 0
    print(
        f"{title}: {(counts > 0).sum()} of {len(visits)} visits ({low:.0%} to {high:.0%}), "
        f"{at_night.sum()} of {len(at_night)} at night; "
        f"{np.maximum(counts - 1, 0).sum()} repeats; {false} false"
    )


def span_of(line):
    start = (datetime.fromisoformat(line["at"]) - FIRST.astimezone()).total_seconds()
    return start, start + line["end"] - line["start"]


def report(lines, costs, footage, kind):
    passages, seconds = json.loads((footage / "truth.json").read_text()), 60 * len(costs)
    visits, spans = [each for each in passages if each["kind"] == kind], list(map(span_of, lines))
    show("alert", spans, visits, seconds / 2)
    starts = np.random.default_rng(0).uniform(0, seconds, len(spans))
    show(
        "The same at random times",
        np.add(starts[:, None], spans - np.array(spans)[:, :1]),
        visits,
        seconds / 2,
    )
    show(
        "A perfect motion detector", [(each["start"], each["end"]) for each in passages], visits, seconds / 2
    )
    waits, used, megabytes = costs.T
    print(
        f"CPU-seconds a file: mean {used.mean():.2f}, median {np.median(used):.2f}, most {used[1:].max():.1f}"
    )
    print(f"Two cores keep up with {int(120 / used.mean())} cameras")
    print(f"Seconds until a file is dealt with: median {np.median(waits):.1f}")
    print("Megabytes, by quarter:", *(f"{part.max():.0f}" for part in np.array_split(megabytes, 4)))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("footage", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("kind", nargs="?", default="person", choices=["person", "car"])
    arguments = parser.parse_args()
    lines, costs = watch(sorted(arguments.footage.glob("*.mp4")), arguments.work, f"a {arguments.kind}")
    report(lines, costs, arguments.footage, arguments.kind)


if __name__ == "__main__":
    main()
