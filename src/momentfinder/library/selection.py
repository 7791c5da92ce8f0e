"""Which of the library's videos a query needs, and reading only those."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from math import inf

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.moments import MOST_OCCURRENCES
from momentfinder.features.indexed import IndexedVideo
from momentfinder.library.shards import Shard, ShardError
from momentfinder.library.store import Store
from momentfinder.library.vector_index import Durations, VectorIndex
from momentfinder.search.span_model import FEWEST_SOUGHT, VIDEO_LAG
from momentfinder.signals.corpus import Probe, Selection

MOST_VIDEOS = 100  # in which `every` is sure to look, since each is read into memory
SPARE_VIDEOS = 46  # for the index's errors, beyond two for each moment that is wanted
NEARLY_BEST = VIDEO_LAG + 1.0  # a video whose peak in the index lies further behind holds no occurrence
USUAL_SECONDS = 1200  # longer videos are taken in smaller numbers


def select(
    store: Store,
    index: VectorIndex,
    durations: Durations,
    probes: Sequence[Probe],
    moments: int,
    marked: Collection[str],
    read: Callable[[Collection[str]], Mapping[str, IndexedVideo]],
    files_in: Callable[[str], Sequence[str]],
) -> Selection:
    """Of those in `durations`: the best for each probe, the marked, and any that the index lacks."""
    shards, changing = index.updated(store.durations()), dict[str, float]()
    owners = {file: each for each in durations for file in files_in(each)}  # the index holds files
    every = moments >= MOST_OCCURRENCES
    depth = 2 * max(MOST_VIDEOS if every else moments, FEWEST_SOUGHT) + SPARE_VIDEOS
    peaks: list[list[tuple[float, str]]] = [[] for _ in probes]
    for shard in shards:
        try:
            for ranking, probe in zip(peaks, probes, strict=True):
                ranking += _best_of(shard, probe, owners, len(owners) if every else depth)
        except ShardError:
            index.discard(shard)  # this once, its videos are searched whole
            continue
        changing.update(zip(shard.ids, shard.changing_seconds.tolist(), strict=True))

    loose = {owners[file] for file in owners.keys() - changing}
    wanted = loose.union(marked, *(_first(p, durations, depth) for p in peaks))
    videos = dict(sorted(read(wanted).items()))
    unread = wanted.difference(videos)
    damaged = {file for each in unread for file in files_in(each) if not store.has(file)}
    for shard in shards:
        if damaged and not damaged.isdisjoint(shard.ids):
            index.discard(shard)  # `index` checks only the entries that no shard holds
    warnings = [
        f"The library's entry for {file.path} is damaged, so it was not searched. Index it again."
        for each in sorted(damaged)
        for file in store.files(each)[:1]
    ]
    if not videos and (warnings or not durations):
        raise MomentFinderError(warnings[0] if warnings else "The library is empty.")
    seconds = sum(video.scenes.changing_seconds for video in videos.values())
    seconds += sum(changing[file] for file, owner in owners.items() if owner not in wanted)
    promising = {each for ranking in peaks if every for each in _nearly_best(ranking)}
    return Selection(list(videos.values()), seconds, warnings, sorted(promising - wanted))


def _nearly_best(peaks: list[tuple[float, str]]) -> list[str]:
    least = max(peaks, default=(0.0, ""))[0] - NEARLY_BEST
    return [video_id for peak, video_id in peaks if peak >= least]


def _best_of(shard: Shard, probe: Probe, owners: Mapping[str, str], depth: int) -> list[tuple[float, str]]:
    if owners.keys().isdisjoint(shard.ids):
        return []
    peaks = zip(shard.peaks(probe).tolist(), shard.ids, strict=True)
    return _highest([(peak, owners[file]) for peak, file in peaks if file in owners and peak > -inf], depth)


def _highest(peaks: list[tuple[float, str]], depth: int) -> list[tuple[float, str]]:
    """A timeline has one for each of its files."""
    best = {video_id: peak for peak, video_id in sorted(peaks)}
    return sorted(((peak, video_id) for video_id, peak in best.items()), reverse=True)[:depth]


def _first(peaks: list[tuple[float, str]], durations: Durations, depth: int) -> Iterator[str]:
    """Memory and time go by the seconds that are read."""
    seconds = 0.0
    for rank, (_, video_id) in enumerate(_highest(peaks, depth)):
        if rank >= depth / 6 and seconds >= depth * USUAL_SECONDS:
            return
        seconds += durations[video_id]
        yield video_id
