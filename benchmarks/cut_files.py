"""Whether cutting a video into files of 15 seconds changes how often each event is counted.

    python -m benchmarks.cut_files DATA WORK [--videos NAME...]

The files are encoded anew, and numbered. For comparison, they are also searched as if they had no order.
"""

import argparse
import shutil
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.footage import labelled_set
from momentfinder import Library
from momentfinder.video.clips import cut_clip
from momentfinder.video.reader import Video

SECONDS = 15
VIDEOS = ["one-by-one-person-detection", "car-detection", "aboda-video4"]


def counts(library, folder, queries):
    return [results.count for results in library.search(queries, within=folder, every=True)]


def counted(library, path, queries, work):
    whole, cut = work / "whole" / path.stem, work / "cut" / path.stem
    if not whole.exists():
        whole.mkdir(parents=True)
        shutil.copy(path, whole)
        duration = Video(path).scan().duration
        for number, start in enumerate(np.arange(0, duration - 1, SECONDS).tolist()):
            cut_clip(Video(path), (start, min(start + SECONDS, duration)), cut / f"part{number:03}.mp4")
    library.index(whole, cut)
    with patch("momentfinder.library.searching.timelines_of", return_value=[]):
        apart = counts(library, cut, queries)
    return np.transpose([counts(library, whole, queries), counts(library, cut, queries), apart])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--videos", nargs="+", default=VIDEOS)
    arguments = parser.parse_args()
    asked, library, rows = defaultdict(list), Library(arguments.work / "library"), []
    for examples, folders in (labelled_set(arguments.data, name) for name in ("scenes", "wide")):
        for example in (each for each in examples if each.vid in arguments.videos):
            asked[next(folders.videos.glob(f"{example.vid}.*"))].append(example)
    for path, examples in asked.items():
        for example, row in zip(
            examples, counted(library, path, [e.query for e in examples], arguments.work), strict=True
        ):
            rows.append([len(example.windows), *row])
            print("true {}, whole {}, timeline {}, apart {}:".format(*rows[-1]), example.query)
    true, whole, joined, apart = np.transpose(rows)
    for name, own in {"whole": whole, "timeline": joined, "apart": apart}.items():
        same, right = (own == whole).sum(), (own == true).sum()
        print(f"{name}: of {len(own)} counts, {same} are as in the whole video, and {right} true")


if __name__ == "__main__":
    main()
