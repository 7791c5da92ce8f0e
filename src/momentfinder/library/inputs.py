"""The files that a command reads, which its outputs must never replace."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from momentfinder.library.store import Store
from momentfinder.speech.sidecars import subtitle_files


@dataclass(frozen=True)
class Inputs:
    """The library's own files, the videos with their subtitles, and the example. Listed on demand."""

    library: Path
    video: Path | None = None  # by default, every video of the library
    like: object = None

    def __iter__(self) -> Iterator[Path]:
        store = Store(self.library)
        yield from (Path(f"{store.path}{ending}") for ending in ("", "-wal", "-shm", "-journal"))
        if isinstance(self.like, str | os.PathLike):
            example = os.path.expanduser(self.like)
            yield from map(Path, (example, example.rpartition("@")[0]))
        videos = [self.video] if self.video else [file.path for file in store.files()]
        yield from videos
        for folder in {video.parent for video in videos}:
            yield from chain.from_iterable(subtitle_files(folder).values())
