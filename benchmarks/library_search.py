"""Searching a library: accuracy and concurrent clients on real videos, and speed on synthetic vectors.

python -m benchmarks.library_search real DATA
python -m benchmarks.library_search synthetic [--hours 200]
"""

import argparse
import json
import subprocess
import sys
import timeit
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from os import environ
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import numpy as np

from benchmarks.footage import labelled_set
from momentfinder import Library
from momentfinder.features import Features
from momentfinder.metrics import blind_spans, estimate, top_ious
from momentfinder.moments import iou
from momentfinder.search.indexed import IndexedVideo
from momentfinder.search.retrieval import retrieve
from momentfinder.search.scene_changes import SceneChanges
from momentfinder.search.settings import SearchSettings

WIDTH, VIDEO_SECONDS = 768, 600


def real(data):
    examples, inputs = labelled_set(data, "web_test")
    with TemporaryDirectory() as folder:
        library = Library(folder)
        library.index(*set(map(inputs.source, examples)))
        right = np.array(
            [
                [hit.video.stem == e.vid and iou(hit.moment.span, e.windows).max() >= 0.5 for hit in hits]
                for e in examples
                for hits in [library.search(e.query).hits]
            ]
        )
        blind = top_ious(blind_spans(examples.truths, examples.durations), examples.truths) >= 0.5
        for depth in (1, 5):
            share = estimate(100 * right[:, :depth].any(axis=1), examples.videos)
            chance = 100 * blind.mean() * depth / len(set(examples.videos))
            print(f"Right moment in the first {depth}: {share}, n={share.n}, blind {chance:.1f}")
        clients(folder, [example.query for example in examples])


def clients(folder, queries):
    command = [sys.executable, "-m", "momentfinder", "serve", "--port", "0"]
    variables = environ | {"MOMENTFINDER_LIBRARY": folder}
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as server:
        try:
            address, opener = server.stdout.readline().split()[1], build_opener(ProxyHandler({}))

            def ask(query):
                return json.load(opener.open(f"{address}api/search?{urlencode({'q': query})}", timeout=60))

            with ThreadPoolExecutor(8) as pool:
                together = list(pool.map(ask, queries))
            same = sum(answer == ask(query) for answer, query in zip(together, queries, strict=True))
            print(f"Eight clients: {same} of {len(queries)} answers equal one client's")
        finally:
            server.terminate()


def synthetic(hours):
    generator = np.random.default_rng(0)
    vectors = generator.standard_normal((round(hours * 3600), WIDTH), np.float32)
    query = generator.standard_normal(WIDTH, np.float32) / WIDTH**0.5
    edges = np.arange(VIDEO_SECONDS + 1.0)
    videos = [
        IndexedVideo(
            Features(frames, edges, edges),
            np.ones(VIDEO_SECONDS, np.float32),
            SceneChanges(edges, *0.1 * generator.random((3, len(edges)))),
        )
        for frames in vectors.reshape(-1, VIDEO_SECONDS, WIDTH)
    ]

    def rank(part):
        retrieve(
            [video.relevance(query) for video in part], [video.scenes for video in part], 10, SearchSettings()
        )

    whole, tenth = (partial(rank, part) for part in (videos, videos[: len(videos) // 10]))
    rounds = [[timeit.timeit(f, number=1) for f in (lambda: vectors @ query, whole, tenth)] for _ in range(9)]
    product, ranking, smaller = np.median(rounds, axis=0)
    tracemalloc.start()
    whole()
    beside = tracemalloc.get_traced_memory()[1] + 4 * 8 * len(vectors)  # with the scenes of every second
    print(
        f"{hours:g} hours: ranking takes {ranking:.3f} s, {ranking / product:.1f} times one product and "
        f"{ranking / smaller:.1f} times what {hours / 10:g} hours take, in {beside / 2**20:.0f} MB beyond "
        f"{vectors.nbytes / 2**20:.0f} MB of vectors"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("real").add_argument("data", type=Path)
    parts.add_parser("synthetic").add_argument("--hours", type=int, default=200)
    arguments = parser.parse_args()
    if arguments.part == "real":
        real(arguments.data)
    else:
        synthetic(arguments.hours)


if __name__ == "__main__":
    main()
