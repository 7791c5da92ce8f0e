"""From video files to the library's entries, which one process then writes."""

from collections.abc import Callable, Collection, Container, Generator, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from momentfinder.base.cache import Arrays, content_key
from momentfinder.base.errors import VideoError, cause_of
from momentfinder.base.files import file_of
from momentfinder.features.matcher import Matcher
from momentfinder.library.drives import mount_of
from momentfinder.library.store import FileRecord, Store
from momentfinder.regions.watching import background_after
from momentfinder.signals import all_tracks
from momentfinder.signals.pictures import Frames
from momentfinder.signals.tracks import Recording
from momentfinder.video.reader import Video


class Entry(NamedTuple):
    file: FileRecord
    arrays: Arrays | None  # None if the library holds that footage already
    tracks: Mapping[str, tuple[str, Arrays]] = {}  # those that came with the frames, with their fingerprints
    background: Arrays | None = None  # for the file that goes on from it


Entries = Generator[tuple[Path, Entry | VideoError]]


@dataclass(frozen=True)
class Intake:
    """How videos are taken in."""

    matcher: Callable[[], Matcher]  # loaded only if a video is new
    trusted: Container[str] = ()  # ids whose entries need no check for damage
    is_ready: Callable[[Path], bool] = lambda _: True  # a file that is not is left for later
    background_for: Callable[[Path], Arrays | None] = lambda _: None

    def entries(self, paths: Iterable[Path], store: Store, damaged: Collection[str]) -> Entries:
        """In any order. `damaged` names the entries that are known to be."""
        for path in paths:
            yield path, entry_of(path, store.has, self.matcher, self.background_for(path))


def entry_of(
    path: Path,
    is_held: Callable[[str], bool],
    matcher: Callable[[], Matcher],
    background: Arrays | None = None,
) -> Entry | VideoError:
    try:
        video = Video(path)
        file = _record_of(path)
        video.require_unchanged()
        if is_held(file.content):
            return Entry(file, None)
        recording = Recording(path, background=background)
        arrays, others = (
            Frames(matcher).make(recording),
            [k(matcher) for k in all_tracks() if k.comes_with_frames],
        )
        tracks = {track.name: (track.fingerprint(recording) or "", track.make(recording)) for track in others}
        background = background_after(matcher().encoder, path, background)
        video.require_unchanged()
    except VideoError as error:
        return error
    return Entry(file, arrays, tracks, background)


def _record_of(path: Path) -> FileRecord:
    try:
        stat = file_of(path).stat()
    except OSError as error:
        raise VideoError(f"Cannot read {path}: {cause_of(error)}.") from error
    return FileRecord(path, content_key(path), stat.st_size, stat.st_mtime_ns, mount_of(path))
