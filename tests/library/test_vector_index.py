"""A library that is searched through its vector index answers as one that is searched whole."""

import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from momentfinder import Library
from momentfinder.base.files import cache_folder
from momentfinder.features import Features
from momentfinder.features.features import unit
from momentfinder.library import selection, vector_index
from momentfinder.library.dates import Dates
from momentfinder.library.encoding import Encoding
from momentfinder.library.shards import Shard
from momentfinder.library.store import FileRecord, Store, library_folder
from momentfinder.library.tracks import Tracks
from momentfinder.signals.corpus import Probe
from momentfinder.signals.pictures import Frames
from momentfinder.signals.speech import Subtitles
from tests.stand_in import WIDTH, colour_video, direction

VIDEOS, SECONDS = 90, 20


@pytest.fixture
def archive(colours, tmp_path, monkeypatch):
    """Three shards. The higher a video's number, the redder four of its seconds are."""
    monkeypatch.setattr(vector_index, "SHARD_SECONDS", VIDEOS * SECONDS / 3)
    monkeypatch.setattr(vector_index, "MOST_LOOSE_VIDEOS", 3)
    monkeypatch.setattr(selection, "SPARE_VIDEOS", 5)
    monkeypatch.setattr(Subtitles, "fingerprint", lambda *_: None)  # the files are no videos
    monkeypatch.setattr(Dates, "keep_tags", lambda *_: None)
    with Store(library_folder()).connected():  # or each write would flush
        for number in range(VIDEOS):
            add(tmp_path / "films" / f"{number // 10}" / f"{number}.mp4", number / VIDEOS)
    return tmp_path / "films"


@cache
def matcher_of(folder):
    return Encoding(Store(folder), "auto", {}).recorded_matcher()


def add(path, redness, seconds=SECONDS, event=slice(8, 12)):
    generator = np.random.default_rng(int(path.stem))
    noise = generator.standard_normal((seconds + 1, WIDTH), np.float32) / WIDTH**0.5
    vectors = direction("any") + noise[0] + 0.3 * noise[1:]
    vectors[event] += 0.6 * redness * direction("red")
    features = Features(unit(vectors), np.arange(seconds + 1.0), np.zeros(seconds + 1))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(path.name)
    stat = path.stat()
    record = FileRecord(path, generator.bytes(16).hex(), stat.st_size, stat.st_mtime_ns, Path(path.anchor))
    Store(library_folder()).add(record, Frames(lambda: matcher_of(library_folder())).packed(features))


def whole(query="red", **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(vector_index.VectorIndex, "updated", lambda *_: [])
        return Library().search(query, **options)


def assert_as_whole(query="red", library=None, **options):
    results, expected = (library or Library()).search(query, **options), whole(query, **options)
    assert [(hit.video, hit.moment.span) for hit in results.hits] == [
        (hit.video, hit.moment.span) for hit in expected.hits
    ]
    assert results.presence == pytest.approx(expected.presence, abs=1e-6)
    return results


def shard_files(suffix=".npy"):
    return sorted((cache_folder() / vector_index.KIND).glob(f"*/*{suffix}"))


@pytest.fixture
def reads(monkeypatch):
    numbers, arrays = [], Tracks.arrays
    monkeypatch.setattr(Tracks, "arrays", lambda tracks, some: numbers.extend(some) or arrays(tracks, some))
    return numbers


def test_few_videos_are_read_and_all_count_as_chances(archive, reads):
    Library().index(archive)
    reads.clear()
    Library().index(archive)
    assert not reads
    Library().search("red")
    assert len(reads) == 25
    assert assert_as_whole().found
    assert 0 < Library().search("green").presence == pytest.approx(whole("green").presence, rel=1e-6)


def test_scope_examples_and_marks(archive):
    assert {hit.video.parent.name for hit in assert_as_whole(within=archive / "2").hits} == {"2"}
    library, faint = Library(), Store(library_folder()).files()[3]
    example = library.frames(faint.content, (8, 12))
    assert library.search(like=example).hits[0].video == faint.path
    assert_as_whole(like=example)
    library.marks.add("red", faint.content, [(8, 12)], [])
    taught = assert_as_whole(top=5)
    assert (taught.hits[0].video, taught.hits[0].moment.marked) == (faint.path, True)


def test_one_long_match_does_not_hide_the_others(archive, monkeypatch):
    monkeypatch.setattr(vector_index, "SHARD_SECONDS", 1e6)
    add(archive / "100.mp4", 2, seconds=1000, event=slice(None))
    library = Library()
    library.search("red")
    assert len(library._searcher._latest) == 25


def test_new_videos_are_found_at_once_and_full_shards_stay(archive):
    library = Library()
    library.index(archive)
    before = shard_files()
    colour_video(archive / "new.mp4", ("grey", 4), ("blue", 4))
    Library().index(archive)
    assert (library.search("blue").hits[0].video.name, shard_files()) == ("new.mp4", before)
    for number in range(100, 108):  # as if `index` were still at work
        add(archive / f"{number}.mp4", 1.5)
        assert archive / f"{number}.mp4" in [hit.video for hit in library.search("red").hits]
    assert_as_whole(library=library)
    assert (len(shard_files()), set(before) < set(shard_files())) == (4, True)


def test_forgotten_videos_leave_the_answers_and_then_the_index(archive):
    Library().index(archive)
    Library().forget(archive / "8")
    assert assert_as_whole().hits[0].video.parent.name == "7"
    Library().forget(*(archive / str(number) for number in range(6)))
    assert_as_whole()
    assert [len(Shard.read(path).ids) for path in shard_files(".npz")] == [20]


@pytest.mark.parametrize(("suffix", "damage"), [(".npy", "lost"), (".npy", "overwritten"), (".npz", "cut")])
def test_a_damaged_index_is_made_again(suffix, damage, archive):
    Library().index(archive)
    file, *others = shard_files(suffix)
    data = file.read_bytes()
    file.unlink()
    if damage != "lost":
        file.write_bytes(data[:1000] + (bytes(len(data) - 1000) if damage == "overwritten" else b""))
    assert_as_whole()
    assert len(shard_files(".npy")) == len(shard_files(".npz")) == 3
    assert set(shard_files(suffix)) & {file, *others} == set(others)


def test_a_shard_that_vanishes_during_a_search_is_done_without(archive, monkeypatch):
    Library().index(archive)
    monkeypatch.setattr(Shard, "is_untouched", True)
    os.truncate(shard_files()[0], 100)
    assert_as_whole()
    assert len(shard_files(".npz")) == 2


@pytest.mark.parametrize("fault", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_build_that_is_cut_short_keeps_its_work(fault, archive, monkeypatch, cli):
    def failing(path, data, write=np.save):
        if shard_files(".npz"):
            raise fault
        return write(path, data)

    with monkeypatch.context() as patch:
        patch.setattr(np, "save", failing)
        outcome = cli("search", "red")
    if isinstance(fault, OSError):
        assert (outcome.code, "No space left" in outcome.err) == (0, True)
    [first] = shard_files()
    assert_as_whole()
    assert (len(shard_files()), first.exists()) == (3, True)


def test_a_damaged_entry_is_reported_until_it_is_mended(archive):
    video = colour_video(archive / "real.mp4", ("grey", 4), ("blue", 4))
    Library().index(archive)
    content = Library().search("blue").hits[0].video_id
    with closing(sqlite3.connect(Store(library_folder()).path)) as database, database:
        database.execute("UPDATE tracks SET arrays = x'00' WHERE content = ?", [content])
    for query in ("blue", "red"):
        assert f"{video} is damaged" in Library().search(query).warnings[0]
    assert Library().index(archive).added == [video]
    assert not assert_as_whole("blue").warnings


def test_searches_share_one_build_and_write_nothing_to_the_library(archive):
    shutil.rmtree(cache_folder())
    before, library = Store(library_folder()).path.read_bytes(), Library()
    with ThreadPoolExecutor(4) as pool:
        assert len({results.hits for results in pool.map(library.search, ["red"] * 4)}) == 1
    assert len(shard_files()) == 3
    assert [file.read_bytes() for file in library_folder().iterdir()] == [before]


def test_videos_of_one_still_picture_are_found(colours, tmp_path, monkeypatch):
    monkeypatch.setattr(vector_index, "MOST_LOOSE_VIDEOS", 3)
    videos = [colour_video(tmp_path / "films" / f"{n}.mp4", ("red", 2 + n)) for n in range(5)]
    Library().index(tmp_path / "films")
    assert shard_files()
    assert Library().search("red", within=videos[3]).hits[0].video == videos[3]
    assert {hit.video for hit in Library().search("red").hits} == set(videos)


@pytest.mark.parametrize("width", [7, 8])
def test_a_shard_multiplies_as_its_vectors_would(width, tmp_path):
    """These need no rounding: each dimension runs from 0 to 15 steps, but for one that never changes."""
    generator = np.random.default_rng(0)
    rows = np.concatenate(
        [np.zeros((1, width)), np.full((1, width), 15), generator.integers(16, size=(300, width))]
    )
    rows = (rows * generator.random(width) - 1).astype(np.float32)
    rows[:, 2], gains = 0.5, generator.uniform(1, 2, len(rows)).astype(np.float32)
    scenes = SimpleNamespace(changing_seconds=1)
    videos = [
        SimpleNamespace(
            id=str(n),
            scenes=scenes,
            gains=gain[None],
            features=SimpleNamespace(vectors=row[None], edges=np.arange(2)),
        )
        for n, (row, gain) in enumerate(zip(rows, gains, strict=True))
    ]
    Shard.write(tmp_path / "shard.npz", [(video, None) for video in videos])
    words, picture = generator.standard_normal((2, width))
    peaks = Shard.read(tmp_path / "shard.npz").peaks(Probe(words, picture))
    np.testing.assert_allclose(peaks, gains * (rows @ words) + rows @ picture, atol=1e-3)
