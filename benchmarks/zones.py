"""Whether a zone, or a time of day, keeps out what lies beyond it.

    python -m benchmarks.zones DATA WORK

A room and a road of `scenes` play side by side in one picture, which WORK keeps. Each one's queries are asked
of its own half, of the other half, and of no zone. Then real sets are asked with a zone that leaves nothing
out, which shows what it costs to see only the regions.
"""

import argparse
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

import momentfinder
from benchmarks.footage import labelled_set
from momentfinder.base.moments import iou, shared_spans
from momentfinder.metrics import paired_difference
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


def ious_of(answers, truths):
    pairs = zip(answers, truths, strict=True)
    return 100 * np.array([iou(a.moments[0].span, windows).max() if a.moments else 0 for a, windows in pairs])


def report(name, answers, truths=None):
    line = f"{name}: found {sum(answer.found for answer in answers)} of {len(answers)}"
    if truths:
        line += f", mIoU {ious_of(answers, truths).mean():.0f}"
    print(line, flush=True)


def halves(find, data, work):
    examples, folders = labelled_set(data, "scenes")
    examples = [each for each in examples if each.vid in HALVES and "empty" not in each.query]
    sources = {each.vid: folders.source(each) for each in examples}
    path = work / f"both-{START:%Y%m%d-%H%M%S}.mp4"
    lengths = dict(zip(HALVES, side_by_side([sources[vid] for vid in HALVES], path), strict=True))
    truths = [repeated(each.windows, lengths[each.vid]) for each in examples]
    other = dict(zip(HALVES, reversed(HALVES.values()), strict=True))

    report("Each video alone", [find(sources[e.vid], e.query) for e in examples], truths)
    report("Side by side, no zone", [find(path, e.query) for e in examples], truths)
    report("Its own half", [find(path, e.query, zone=HALVES[e.vid]) for e in examples], truths)
    report("The other half", [find(path, e.query, zone=other[e.vid]) for e in examples])
    report("A corner where nothing moves", [find(path, e.query, zone=(0, 0, 0.03, 0.05)) for e in examples])
    # Each video's first query names no one in particular, so nothing is there between its labels.
    empty = [longest_gap(truths[examples.index(next(e for e in examples if e.vid == vid))]) for vid in HALVES]
    quiet = [[START + timedelta(seconds=second) for second in gap] for gap in empty]
    times = {vid: {"since": since, "until": until} for vid, (since, until) in zip(HALVES, quiet, strict=True)}
    report("A time when it is empty", [find(path, e.query, **times[e.vid]) for e in examples])


def regions_alone(find, data):
    for name in ("scenes", "wide", "cctv", "falls"):
        examples, folders = labelled_set(data, name)
        examples = [each for each in examples if each.windows and "empty" not in each.query]
        truths, videos = [each.windows for each in examples], [each.vid for each in examples]
        plain, zoned = (
            ious_of([find(folders.source(each), each.query, zone=zone) for each in examples], truths)
            for zone in (None, (0, 0, 1, 0.999))
        )
        change = paired_difference(zoned, plain, videos)
        print(
            f"{name}, {len(examples)} queries: mIoU {plain.mean():.0f}, and with a zone {change}", flush=True
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    arguments, find = parser.parse_args(), momentfinder.load(settings={"screen_text": False}).find
    halves(find, arguments.data, arguments.work)
    regions_alone(find, arguments.data)


if __name__ == "__main__":
    main()
