"""A track is what a signal keeps of one video: named, timed, and stored under a fingerprint."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from momentfinder.base.cache import Arrays, content_key, entry_path, key_of, load_entry, save_entry
from momentfinder.base.errors import MomentFinderError
from momentfinder.features.joining import Stretch
from momentfinder.features.matcher import Matcher
from momentfinder.speech.whisper import Whisper

Value = TypeVar("Value", covariant=True)


@dataclass(frozen=True)
class Recording:
    """A video file, and what it is to be read with."""

    path: Path
    subtitles: Sequence[Path] | None = None  # None if they are not to be read now
    whisper: Whisper | None = None
    background: Arrays | None = None  # as the file that this one goes on from left it
    screen_text: bool = False


class Track(ABC, Generic[Value]):
    name: ClassVar[str]  # libraries store it
    activity: ClassVar[str]  # what the progress bar calls making it
    comes_with_frames: ClassVar[bool] = False  # one reading of a new video gives both, on a cluster too
    is_slow: ClassVar[bool] = False  # `index` reports making it even where a video holds nothing of the kind
    joins: ClassVar[bool] = False  # it has `joined`. If not, a timeline's files are read one by one
    version: ClassVar[int] = 1  # rises when `make` improves, but what libraries hold is good enough to keep
    edition: ClassVar[str] = ""  # changes whenever `completed` would give something else

    def __init__(self, matcher: Callable[[], Matcher]) -> None:
        self.matcher = matcher  # loads the encoder

    @abstractmethod
    def fingerprint(self, recording: Recording) -> str | None:
        """Changes whenever `make` would give something else for the same video. None: do not make it."""

    @abstractmethod
    def make(self, recording: Recording) -> Arrays:
        """No arrays, if the video holds nothing of the kind. One named `warnings` is told to the user."""

    @abstractmethod
    def read(self, video_id: str, arrays: Arrays) -> Value: ...

    def joined(self, video_id: str, stretches: Sequence[Stretch[Any]]) -> Value | None:
        """Of a camera's files, as of one video."""
        raise NotImplementedError

    def texts(self, arrays: Arrays) -> Sequence[str]:
        """What is to be found by its words."""
        return ()

    def completed(self, arrays: Arrays) -> Arrays | None:
        """With whatever a library stores beside them that needs no video. None if it cannot be made now."""
        return arrays

    def cached(self, recording: Recording) -> Arrays:
        """Warnings name files, so a track that drew one is kept only while those keep their names."""
        key = key_of(
            content_key(recording.path), self.fingerprint(recording), *[self.version] * (self.version > 1)
        )
        names = list(map(str, (recording.path, *(recording.subtitles or ()))))
        entries = [entry_path(f"tracks/{self.name}", each) for each in (key, key_of(key, names))]
        for known in map(load_entry, entries):
            if known is not None:
                return known
        arrays = self.make(recording)
        with suppress(MomentFinderError):
            save_entry(entries[bool(warnings_in(arrays))], arrays)
        return arrays


def warnings_in(arrays: Arrays) -> list[str]:
    return list(arrays["warnings"].tolist()) if "warnings" in arrays else []


def has_content(arrays: Arrays) -> bool:
    return bool(arrays.keys() - {"warnings"})
