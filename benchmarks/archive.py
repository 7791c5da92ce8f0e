"""A library of 1,000 hours in 20,000 files beside one of six videos: whole processes, and the page.

    python -m benchmarks.archive DATA WORK [--files 20000] [--parts index search page recall]

WORK keeps both libraries between runs, in 0.4 MB a file. Every other video has regions throughout.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
import uuid
from itertools import islice
from pathlib import Path
from statistics import median
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import numpy as np
import psutil

from benchmarks.archive_footage import lookalikes, real_queries, real_videos, regions_like
from benchmarks.processes import timed
from momentfinder import Library, load
from momentfinder.base.cache import key_of
from momentfinder.base.moments import Query
from momentfinder.library.encoding import Encoding
from momentfinder.library.store import FileRecord, Store
from momentfinder.metrics import estimate
from momentfinder.search.corpora import Encoded
from momentfinder.signals.pictures import Frames
from momentfinder.signals.regions import Crops
from momentfinder.signals.screen import ScreenText
from momentfinder.signals.tracks import Recording
from momentfinder.video.writer import write_video

FILES_PER_FOLDER, QUERIES, TIMED_QUERIES = 100, 50, 7


def make(data, place, count):
    """Each file is a tiny video that stands for three minutes of features."""
    store, tiny = Store(place / "library"), place / "tiny.mp4"
    write_video(tiny, [np.zeros((32, 32, 3), np.uint8)] * 4, 4)
    with store.kept_open():  # or each write would flush
        matcher = Encoding(store, "cpu", {}).recorded_matcher()
        kinds = [kind(lambda: matcher) for kind in (Crops, ScreenText)]
        fingerprints = {kind.name: kind.fingerprint(Recording(tiny, screen_text=True)) for kind in kinds}
        for number, features in enumerate(islice(lookalikes(data), count)):
            path = place / "videos" / str(number // FILES_PER_FOLDER) / f"{number}.mp4"
            path.parent.mkdir(parents=True, exist_ok=True)
            stat = Path(shutil.copy(tiny, path)).stat()
            record = FileRecord(path, key_of(number), stat.st_size, stat.st_mtime_ns, Path(path.anchor))
            store.add(record, Frames(lambda: matcher).packed(features))
            for name, arrays in (
                (Crops.name, regions_like(features) if number % 2 else {}),
                (ScreenText.name, {}),
            ):
                store.tracks.put(record.content, name, fingerprints[name], arrays)


def run(place, *arguments):
    return timed("momentfinder", *arguments, MOMENTFINDER_LIBRARY=place / "library")


def told(run):
    return f"{run.cpu_seconds:.2f} CPU-s, {run.megabytes:.0f} MB"


def new_queries(data):
    """Words that the cache has not met."""
    return [f"{query} {uuid.uuid4().hex[:4]}" for query in real_queries(data, TIMED_QUERIES)]


def index(data, small, large):
    run(small, "index", small / "videos")
    print("The first index, which builds the vector index:", told(run(large, "index", large / "videos")))
    print("With nothing new:", told(run(large, "index", large / "videos")))
    added = Path(shutil.copy(real_videos(data)[0], large / "videos"))
    print("With one new video, whose features are cached:", told(run(large, "index", large / "videos")))
    added.unlink()
    Library(large / "library").forget(added)


def search(data, small, large):
    for options in ([], ["--in", "{}/videos/0"], ["--since", "2000"]):
        few, many = (
            sorted(
                (
                    run(place, "search", query, "--json", *(o.format(place) for o in options))
                    for query in new_queries(data)
                ),
                key=lambda run: run.cpu_seconds,
            )[TIMED_QUERIES // 2]
            for place in (small, large)
        )
        ratio = many.cpu_seconds / few.cpu_seconds
        print(f"search {' '.join(options[:1])}: {told(many)}, against {told(few)} on six: {ratio:.2f} times")


def page(data, small, large):
    command, opener = (
        [sys.executable, "-m", "momentfinder", "serve", "--port", "0"],
        build_opener(ProxyHandler({})),
    )
    for place in (small, large):
        variables = os.environ | {"MOMENTFINDER_LIBRARY": str(place / "library")}
        with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as server:
            try:
                address, token = server.stdout.readline().split()[1].split("#token=")
                opener.addheaders = [("Authorization", f"Bearer {token}")]
                process, clocks = psutil.Process(server.pid), []
                for query in new_queries(data) + new_queries(data):
                    opener.open(f"{address}api/search?{urlencode({'q': query})}").read()
                    clocks.append((time.perf_counter(), sum(process.cpu_times()[:2])))
                wall, cpu = map(median, np.diff(clocks, axis=0).T)
                megabytes = process.memory_info().rss / 2**20
                print(f"The page, {place.name}: {wall:.3f} s, {cpu:.3f} CPU-s a query; {megabytes:.0f} MB")
            finally:
                server.terminate()


def recall(data, _, large):
    """The whole search places moments in the videos of highest peak, so those of one pass stand for all."""
    store, library, model = Store(large / "library"), Library(large / "library"), load()
    matcher = model.grounder.matcher
    queries, ids = real_queries(data, QUERIES), np.array(list(store.durations()))
    vectors = matcher.queries(queries)

    def video(video_id):
        return Frames(lambda: matcher).read(video_id, store.arrays(video_id))

    def regions(video_id):
        arrays = store.arrays(video_id, Crops.name)
        return arrays and Crops(lambda: matcher).read(video_id, arrays)

    def curves(video_id):
        own, crops = store.arrays(video_id)["frames"].astype(np.float32) @ vectors.T, regions(video_id)
        if not crops:
            return own
        of_crops, edges = (crops.vectors @ vectors.T).T * crops.gains, np.arange(len(own) + 1)
        return own + np.column_stack([crops.gain(*pair, edges) for pair in zip(of_crops, own.T, strict=True)])

    padded = (np.pad(curves(each), [(1, 1), (0, 0)], "edge") for each in ids)
    peaks = np.array([(each[:-2] + 2 * each[1:-1] + each[2:]).max(axis=0) for each in padded])
    shares = []
    for query, column in zip(queries, peaks.T, strict=True):
        best = sorted(ids[np.argsort(-column)[:100]].tolist())
        crops = {each: found for each in best if (found := regions(each))}
        [whole] = model.pipeline().search(
            Encoded(list(map(video, best)), matcher, (), crops), [Query(query)], 10
        )
        expected = {(each.video, each.span) for each in whole.candidates}
        shares.append(10 * len(expected & {(h.video_id, h.moment.span) for h in library.search(query).hits}))
    print(f"Of the exhaustive top ten: {estimate(np.array(shares), queries)}%, n={len(queries)} queries")


PARTS = {"index": index, "search": search, "page": page, "recall": recall}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--files", type=int, default=20_000)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    places = {arguments.work.absolute() / f"{count} files": count for count in (6, arguments.files)}
    for place, count in places.items():
        if not place.exists():
            make(arguments.data, place, count)
    for part in arguments.parts:
        PARTS[part](arguments.data, *places)


if __name__ == "__main__":
    main()
