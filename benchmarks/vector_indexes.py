"""faiss, usearch and LanceDB on the same vectors: what each costs, and how many of the best videos it finds.

    python -m benchmarks.vector_indexes DATA [--videos 1000]

It needs `pip install usearch lancedb`. Each index is opened anew for each query, as `search` must do, and
returns 256 rows. The first 10 videos among those should hold the 5 whose rows truly match best.
"""

import argparse
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import faiss
import numpy as np

from benchmarks.archive_footage import lookalikes, real_queries
from momentfinder import load
from momentfinder.library.shards import _rows

ROWS, BEST, SHORTLIST, QUERIES = 256, 5, 10, 100
PROBED = 0.1  # of the clusters


def with_faiss(description):
    def build(vectors, place):
        index = faiss.index_factory(vectors.shape[1], description, faiss.METRIC_INNER_PRODUCT)
        index.train(vectors[::4])
        index.add(vectors)
        if clusters := getattr(index, "nlist", 0):
            index.nprobe = round(PROBED * clusters)
        faiss.write_index(index, name := str(place / "index"))
        return lambda query: faiss.read_index(name, faiss.IO_FLAG_MMAP_IFC).search(query[None], ROWS)[1][0]

    return build


def with_usearch(vectors, place):
    from usearch.index import Index

    index = Index(ndim=vectors.shape[1], metric="ip", dtype="f16")
    index.add(np.arange(len(vectors)), vectors, threads=1)
    index.save(place / "index")
    return lambda query: Index.restore(place / "index", view=True).search(query, ROWS, threads=1).keys


def with_lancedb(kind):
    def build(vectors, place):
        import lancedb
        import pyarrow as pa

        column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
        table = lancedb.connect(place).create_table("rows", pa.table({"vector": column}))
        table.create_index(metric="dot", index_type=kind, num_partitions=128)

        def search(query):
            asked = lancedb.connect(place).open_table("rows").search(query).distance_type("dot")
            asked = asked.nprobes(round(PROBED * 128)).limit(ROWS).select(["_distance"]).with_row_id(True)
            return asked.to_arrow()["_rowid"].to_numpy()

        return search

    return build


INDEXES = {
    "faiss, a scan of 4 bits": with_faiss("SQ4fs"),
    "faiss, clusters of 4 bits": with_faiss("IVF128,SQ4"),
    "usearch, a graph of 16 bits": with_usearch,
    "LanceDB, clusters of 8 bits": with_lancedb("IVF_SQ"),
}


def clocked(work, *arguments):
    began = time.process_time()
    return work(*arguments), time.process_time() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--videos", type=int, default=1000)
    arguments = parser.parse_args()
    matcher = load().grounder.matcher
    parts = [_rows(matcher.index(each)) for each in islice(lookalikes(arguments.data), arguments.videos)]
    vectors = np.vstack([rows * gains[:, None] for rows, gains in parts], dtype=np.float32)
    queries, length = matcher.queries(real_queries(arguments.data, QUERIES)), len(parts[0][0])
    truths = np.argsort(-(queries @ vectors.T).reshape(QUERIES, -1, length).max(axis=2))[:, :BEST]
    for name, build in INDEXES.items():
        with TemporaryDirectory() as folder:
            search, building = clocked(build, vectors, Path(folder))
            found, seconds = zip(*(clocked(search, query) for query in queries), strict=True)
            size = sum(file.stat().st_size for file in Path(folder).rglob("*"))
        shortlists = (list(dict.fromkeys((rows // length).tolist()))[:SHORTLIST] for rows in found)
        recall = np.mean([np.isin(truth, each) for truth, each in zip(truths, shortlists, strict=True)])
        print(
            f"{name}: recall {recall:.1%}, {1000 * np.median(seconds):.0f} CPU-ms a query, "
            f"built in {building:.1f} CPU-s, {size / 2**20:.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    main()
