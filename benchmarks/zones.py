"""Whether a zone, or a time of day, keeps out what lies beyond it.

    python -m benchmarks.zones DATA WORK

A room and a road of `scenes` play side by side in one picture, which WORK keeps. Each one's queries are asked
of its own half, of the other half, and of no zone.
"""

import argparse
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

import momentfinder
from benchmarks.footage import labelled_set
from momentfinder.base.moments import iou, shared_spans
from momentfinder.video.reader import Video
from momentfinder.video.writer import write_video

HALVES = {"one-by-one-person-detection": (0, 0, 0.5, 1), "car-detection": (0.5, 0, 1, 1)}
SECONDS, FPS, SIZE = 139, 2, (640, 360)
START, MARGIN = datetime(2024, 6, 12, 12), 1.5  # labels are good to about a second


def side_by_side(sources, path):
    """The shorter one repeats. Returns the length of each."""
    lengths = [Video(source).stated_duration for source in sources]
    if not path.exists():
        times = (np.arange(SECONDS * FPS) + 0.5) / FPS
        halves = [Video(s).pictures_at(times % n, SIZE) for s, n in zip(sources, lengths, strict=True)]
        write_video(path, map(np.hstack, zip(*halves, strict=True)), FPS)
    return lengths


def repeated(windows, length):
    spans = [(a + start, b + start) for start in np.arange(0, SECONDS, length) for a, b in windows]
    return shared_spans(sorted(spans), [(0, SECONDS)])


def longest_gap(windows):
    gaps = np.reshape([-MARGIN, *np.ravel(windows), SECONDS], (-1, 2)) + np.array([MARGIN, -MARGIN])
    return max(gaps.tolist(), key=lambda gap: gap[1] - gap[0])


def report(name, answers, truths=None):
    line = f"{name}: found {sum(answer.found for answer in answers)} of {len(answers)}"
    if truths:
        ious = [
            iou(a.moments[0].span, t).max() if a.moments else 0 for a, t in zip(answers, truths, strict=True)
        ]
        line += f", mIoU {100 * np.mean(ious):.0f}"
    print(line, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    examples, folders = labelled_set(arguments.data, "scenes")
    examples = [each for each in examples if each.vid in HALVES and "empty" not in each.query]
    sources = {each.vid: folders.source(each) for each in examples}
    path = arguments.work / f"both-{START:%Y%m%d-%H%M%S}.mp4"
    lengths = dict(zip(HALVES, side_by_side([sources[vid] for vid in HALVES], path), strict=True))
    truths = [repeated(each.windows, lengths[each.vid]) for each in examples]
    find, other = momentfinder.load().find, dict(zip(HALVES, reversed(HALVES.values()), strict=True))

    report("Each video alone", [find(sources[e.vid], e.query) for e in examples], truths)
    report("Side by side, no zone", [find(path, e.query) for e in examples], truths)
    report("Its own half", [find(path, e.query, zone=HALVES[e.vid]) for e in examples], truths)
    report("The other half", [find(path, e.query, zone=other[e.vid]) for e in examples])
    report("A corner where nothing moves", [find(path, e.query, zone=(0, 0, 0.03, 0.05)) for e in examples])
    # Only for queries that name no one in particular does a gap between the labels hold nothing like them.
    empty = [longest_gap(truths[examples.index(next(e for e in examples if e.vid == vid))]) for vid in HALVES]
    quiet = [[START + timedelta(seconds=second) for second in gap] for gap in empty]
    times = {vid: {"since": since, "until": until} for vid, (since, until) in zip(HALVES, quiet, strict=True)}
    report("A time when it is empty", [find(path, e.query, **times[e.vid]) for e in examples])


if __name__ == "__main__":
    main()
