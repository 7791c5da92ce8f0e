"""Reading a video's text piece by piece, while it is decoded for its frames or else by itself."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from momentfinder.base.cache import Arrays, content_key, entry_path, key_of, load_entry
from momentfinder.features.extraction import Watcher, watched
from momentfinder.features.sampling import SampledFrame
from momentfinder.screen.lines import Shown
from momentfinder.video.reader import Pixels, Video

if TYPE_CHECKING:
    from momentfinder.screen.reading import ScreenReader

METHOD = 1  # change it whenever the lines would come out differently
UNUSED_SIZE = (16, 16)  # of the samples' small pictures


def watchers_of(path: Path) -> Mapping[Path, Watcher]:
    """What to run beside the encoder, so that `lines_of` need not decode the video again."""
    return {_entry(path): ScreenWatcher()}


def lines_of(path: Path) -> list[Shown]:
    """One that outlasts a piece is listed again for the next."""
    whole = load_entry(_entry(path)) or watched(Video(path), _entry(path), UNUSED_SIZE, True, ScreenWatcher())
    starts, ends = whole["spans"].T
    ends = np.where(ends > whole["starts"][-1], whole["duration"], ends)
    texts = whole["texts"].tobytes().decode().split("\n")[:-1]
    return list(map(Shown, starts.tolist(), ends.tolist(), texts, map(tuple, whole["boxes"].tolist())))


def _entry(path: Path) -> Path:
    return entry_path("tracks/lines", key_of(content_key(path), METHOD))


class ScreenWatcher(Watcher):
    """It keeps no state for a run that was stopped, which reads what is on screen once more."""

    wants_full_size = True

    def __init__(self) -> None:
        self._reader: ScreenReader | None = None

    def look(self, samples: list[SampledFrame]) -> Callable[[], Arrays]:
        greys = [(each.full_size(grey=True), each.start) for each in samples if each.full_size]
        return lambda: self._read(greys)

    def _read(self, greys: list[tuple[Pixels, float]]) -> Arrays:
        from momentfinder.screen.reading import ScreenReader  # or every search would wait for OpenCV

        lines: list[Shown] = []
        for grey, time in greys:
            if self._reader and self._reader.takes(grey):
                self._reader.see(grey, time)
            else:
                lines += self._reader.take_lines(time) if self._reader else []
                self._reader = ScreenReader(grey, time)
        assert self._reader
        lines += self._reader.take_lines(greys[-1][1] + 1e-3)
        return {
            "spans": np.array([line[:2] for line in lines], float).reshape(-1, 2),
            "boxes": np.array([line.box for line in lines], np.float32).reshape(-1, 4),
            "texts": np.frombuffer("".join(f"{line.text}\n" for line in lines).encode(), np.uint8),
        }
