"""From video files to the library's entries, which one process then writes."""

from collections.abc import Callable, Collection, Container, Generator, Iterable, Mapping, Sequence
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
from momentfinder.signals.tracks import Recording, has_content
from momentfinder.video.reader import Video


class Entry(NamedTuple):
    file: FileRecord
    arrays: Arrays | None  # None if the library holds that footage already
    # Those that came with the frames: each one's fingerprint, arrays and texts.
    tracks: Mapping[str, tuple[str, Arrays, Sequence[str]]] = {}
    background: Arrays | None = None  # for the file that goes on from it


Entries = Generator[tuple[Path, Entry | VideoError]]


@dataclass(frozen=True)
class Intake:
    """How videos are taken in."""

    matcher: Callable[[], Matcher]  # loaded only if a video is new
    trusted: Container[str] = ()  # ids whose entries need no check for damage
    is_ready: Callable[[Path], bool] = lambda _: True  # a file that is not is left for later
    background_for: Callable[[Path], Arrays | None] = lambda _: None
    screen_text: bool = False

    def entries(self, paths: Iterable[Path], store: Store, damaged: Collection[str]) -> Entries:
        """In any order. `damaged` names the entries that are known to be."""
        for path in paths:
            yield path, entry_of(path, store.has, self.matcher, self.screen_text, self.background_for(path))


def entry_of(
    path: Path,
    is_held: Callable[[str], bool],
    matcher: Callable[[], Matcher],
    screen_text: bool,
    background: Arrays | None = None,
) -> Entry | VideoError:
    try:
        video = Video(path)
        file = _record_of(path)
        video.require_unchanged()
        if is_held(file.content):
            return Entry(file, None)
        recording, tracks = Recording(path, background=background, screen_text=screen_text), {}
        arrays = Frames(matcher).make(recording)
        for track in (kind(matcher) for kind in all_tracks() if kind.comes_with_frames):
            if fingerprint := track.fingerprint(recording):
                made = track.make(recording)
                tracks[track.name] = fingerprint, made, track.texts(made) if has_content(made) else ()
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
