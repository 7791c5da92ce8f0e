"""What is indexed, and how it stands with what is on disk."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal

from momentfinder.base.files import file_of
from momentfinder.base.wall_clock import Dated, iso
from momentfinder.library.catalog import Catalog
from momentfinder.library.drives import Drives
from momentfinder.library.sidecars import sidecars
from momentfinder.library.store import FileRecord, Store
from momentfinder.library.tracking import outdated_subtitles
from momentfinder.signals.speech import Heard, Speech, Subtitles

State = Literal["current", "changed", "missing", "unplugged", "new subtitles", "not transcribed"]


@dataclass(frozen=True)
class Listing:
    """One file of the library."""

    video: Path
    video_id: str
    duration: float
    date: date  # of the recording, or of the file's last change if it does not say
    words: tuple[str, ...]  # where any come from: "speech", "subtitles"
    state: State
    at: datetime | None = None  # its start on its own clock; None where the file does not say

    def to_dict(self) -> dict[str, Any]:
        """What `list --json` prints."""
        plain = {"video": str(self.video), "date": self.date.isoformat(), "words": list(self.words)}
        return vars(self) | plain | {"duration": round(self.duration, 3), "at": self.at and iso(self.at)}


def listings(files: list[FileRecord], store: Store, dates: Mapping[FileRecord, Dated]) -> list[Listing]:
    catalog, durations = Catalog(store), store.durations()
    rules, drives = catalog.rules(), Drives(store.files())
    heard, read = store.tracks.named(Heard.name), store.tracks.named(Subtitles.name)
    subtitled = {each: found for each, found in sidecars(store, files).items() if found.files or each in read}
    outdated = outdated_subtitles(store, subtitled)
    with_words = {track.name: set(store.tracks.numbers(track.name).values()) for track in Speech.tracks}

    def words(file: FileRecord) -> tuple[str, ...]:
        return tuple(sorted(name for name, ids in with_words.items() if file.content in ids))

    def state(file: FileRecord) -> State:
        if not file.is_unchanged():
            return why_away(file, lambda: drives)
        if file.content in outdated:
            return "new subtitles"
        return "not transcribed" if file.content not in heard and rules.whisper(file.path) else "current"

    def listing(file: FileRecord) -> Listing:
        clock, day, *_ = dates[file]
        at = clock.start if clock else None
        return Listing(file.path, file.content, durations[file.content], day, words(file), state(file), at)

    return list(map(listing, files))


def why_away(file: FileRecord, drives: Callable[[], Drives]) -> State:
    """For a file that is not there as it was indexed."""
    is_replaced = os.path.exists(file_of(file.path))
    if not ((is_replaced or _has_neighbours(file)) and drives().is_plugged(file)):
        return "unplugged"
    return "changed" if is_replaced else "missing"


def _has_neighbours(file: FileRecord) -> bool:
    try:
        return any(file.path.parent.iterdir())
    except OSError:
        return False
