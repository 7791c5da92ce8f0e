"""Giving each video the tracks that it lacks, or that are out of date. No other track is touched."""

from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from momentfinder.base.errors import VideoError
from momentfinder.base.progress import progress, warn
from momentfinder.features.matcher import Matcher
from momentfinder.library.sidecars import Sidecars, remember, sidecars
from momentfinder.library.store import FileRecord, Store
from momentfinder.signals import all_tracks
from momentfinder.signals.pictures import Frames
from momentfinder.signals.speech import Subtitles
from momentfinder.signals.tracks import Recording, Track, has_content, warnings_in
from momentfinder.speech.whisper import Whisper


def update_tracks(
    store: Store,
    files: Iterable[FileRecord],
    matcher: Callable[[], Matcher],
    whispers: Mapping[str, Whisper],
    only: Collection[type[Track[Any]]] | None = None,
) -> dict[str, list[Path]]:
    """By the name of each track, the videos in which it changed. `whispers` is by video id."""
    screen_text = store.reads_screen()
    videos, read = sidecars(store, files), store.tracks.named(Subtitles.name)
    remember(store, videos.values())
    outdated = outdated_subtitles(store, videos)
    # Words whose file is now excluded go at once, even if the video is away and cannot be read again.
    away = [each for each in outdated if not videos[each].at_hand]
    store.tracks.drop(read[each].number for each in away)
    recordings = {
        each: Recording(
            found.video,
            found.files if each in outdated or found.are_all_at_hand else None,
            whispers.get(each),
            screen_text=screen_text,
        )
        for each, found in videos.items()
        if found.at_hand
    }
    tracks = only or all_tracks()
    changed = {kind.name: _update(store, kind(matcher), recordings) for kind in tracks if kind is not Frames}
    for kind in tracks if only is None else ():
        _complete(store, kind(matcher))
    # The others were only read again, by a newer reader.
    renewed = {found.video for each, found in videos.items() if each not in outdated}
    changed[Subtitles.name] = [video for video in changed[Subtitles.name] if video not in renewed]
    changed[Subtitles.name] += [videos[each].video for each in away if read[each].has_content]
    return changed


def outdated_subtitles(store: Store, videos: Mapping[str, Sidecars]) -> set[str]:
    read = {each: stored.fingerprint for each, stored in store.tracks.named(Subtitles.name).items()}
    return {each for each, found in videos.items() if not found.were_read(read.get(each))}


def _update(store: Store, track: Track[Any], recordings: Mapping[str, Recording]) -> list[Path]:
    stored, durations, changed = store.tracks.named(track.name), store.durations(), []
    wanted = {
        each: fingerprint
        for each, recording in recordings.items()
        if (fingerprint := track.fingerprint(recording))
        and (each not in stored or stored[each].fingerprint != fingerprint)
    }
    if not wanted:
        return []
    with store.kept_open(), progress(track.activity, sum(durations.get(e, 0) for e in wanted)) as advance:
        for each in (each for each in wanted if store.files(each)):  # it may have been forgotten meanwhile
            try:
                arrays = track.cached(recordings[each])
            except VideoError as error:
                warn(f"{error} It is searched without its {track.name}.")
                continue
            for warning in warnings_in(arrays):
                warn(warning)
            texts = track.texts(arrays) if has_content(arrays) else ()
            store.tracks.put(each, track.name, wanted[each], arrays, texts)
            if has_content(arrays) or (each in stored and stored[each].has_content) or track.is_slow:
                changed.append(recordings[each].path)
            advance(durations.get(each, 0))
    return changed


def _complete(store: Store, track: Track[Any]) -> None:
    """In the whole library, since this needs no video to be at hand."""
    stored = store.tracks.named(track.name).values() if track.edition else ()
    numbers = [each.number for each in stored if each.has_content and each.edition != track.edition]
    if not numbers:
        return
    with store.kept_open(), progress(f"Preparing the {track.name} for search", len(numbers)) as advance:
        for number in numbers:
            for _, arrays in list(store.tracks.arrays([number])):
                if completed := track.completed(arrays):
                    store.tracks.complete(number, track.edition, completed, track.texts(completed))
            advance(1)
