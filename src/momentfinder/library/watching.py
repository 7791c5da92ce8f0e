"""Knowing when folders need indexing again, and which of their files are still being written."""

import logging
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from momentfinder.base.errors import MomentFinderError, VideoError, cause_of
from momentfinder.base.files import file_of, stamp_of
from momentfinder.base.progress import log, warn
from momentfinder.datasets.videos import VIDEO_EXTENSIONS
from momentfinder.datasets.walk import Walk
from momentfinder.library.rules import Rules
from momentfinder.library.shares import is_on_share
from momentfinder.speech.sidecars import EXTENSIONS as SUBTITLE_EXTENSIONS
from momentfinder.video.container import film_stream, open_container

QUIET_SECONDS = 5.0  # for which a file must stay as it is
FINISHED_SECONDS, STALLED_SECONDS = 0.5, 30.0  # likewise, if it looks finished, and if it cannot be opened
TICK_SECONDS = 1.0
SWEEP_SECONDS = 600.0  # network drives announce no changes
SHARE_SWEEP = 5.0  # for an eager watcher
MOST_MESSAGES = 1000  # that are remembered as said
WATCHES_EACH_FOLDER = sys.platform == "linux"  # other systems watch a whole tree at once


class Watcher:
    """A file's date is compared only with itself, since a copy may keep it and a server's clock may err."""

    def __init__(
        self, folders: Sequence[Path], own: Sequence[Path], rules: Callable[[], Rules], eager: bool = False
    ) -> None:
        """Changes under `own` are ignored: they are the library's and the cache's.

        An `eager` one takes a file as soon as its header shows that it was finished.
        """
        self._folders, self._own, self._rules, self._eager = folders, own, rules, eager
        self._pause, self._sweep = QUIET_SECONDS, SWEEP_SECONDS
        if eager:
            self._pause, self._sweep = 0, SHARE_SWEEP if any(map(is_on_share, folders)) else SWEEP_SECONDS
        self._seen: dict[Path, tuple[object, float]] = {}  # each one's stamp, and since when it has had it
        self._waiting: set[Path] = set()
        self._asked: set[Path] = set()  # in this round. Others are forgotten, so that memory stays flat
        self._has_gap = False  # changes may have been missed while the watches were made again

    def is_ready(self, path: Path) -> bool:
        """If it is not, a round follows once it is."""
        self._asked.add(path)
        if not (ready := self._is_quiet(path)):
            self._waiting.add(path)
        return ready

    def rounds(self) -> Generator[set[Path]]:
        """Yields when it is time to index: what has changed and come to rest, or nothing for a sweep."""
        latest = swept = -float("inf")
        with _each_message_once():
            for changed in self._changes():
                self._waiting.update(filter(self._matters, changed))
                rested = set(filter(self._is_quiet, self._waiting))
                is_sweep = time.monotonic() - (swept if self._eager else latest) >= self._sweep
                if is_sweep or (rested and time.monotonic() - latest >= self._pause):
                    self._waiting -= rested
                    self._asked.clear()
                    yield set() if is_sweep else rested
                    latest = time.monotonic()
                    swept = latest if is_sweep else swept
                    self._seen = {p: self._seen[p] for p in self._seen.keys() & (self._waiting | self._asked)}

    def _changes(self) -> Iterator[list[Path]]:
        """At every tick, and in the first before any indexing, so that no change slips between the two."""
        from watchfiles._rust_notify import WatchfilesRustInternalError

        while True:
            try:
                yield from self._until_folders_change()
            except (FileNotFoundError, WatchfilesRustInternalError):  # a folder went, or a name is not UTF-8
                time.sleep(TICK_SECONDS)
            except OSError as error:
                raise MomentFinderError(
                    f"Cannot watch {self._folders[0]}: {cause_of(error)}. Set WATCHFILES_FORCE_POLLING=1."
                ) from error
            self._has_gap = True

    def _until_folders_change(self) -> Iterator[list[Path]]:
        import watchfiles

        drives, places, began = self._drives(), self._places(), time.monotonic()
        for folder in (folder for folder, drive in drives.items() if drive is None):
            warn(f"{folder} is missing. It is watched again once it is back.")
        for changes in watchfiles.watch(
            *places,
            watch_filter=None,
            rust_timeout=round(1000 * TICK_SECONDS),
            yield_on_timeout=True,
            recursive=not WATCHES_EACH_FOLDER,
        ):
            changed = [Path(name) for _, name in changes]
            yield changed + list(self._folders) * self._has_gap
            self._has_gap = False
            has_new_folder = WATCHES_EACH_FOLDER and any(
                os.path.isdir(p) and self._matters(p) for p in changed
            )
            if has_new_folder or self._drives() != drives or time.monotonic() - began > SWEEP_SECONDS:
                return

    def _drives(self) -> dict[Path, int | None]:
        """Each folder's device, or None while it is missing. A watch does not outlive a change of that."""
        folders = (each for each in self._folders if file_of(each).suffix.lower() not in VIDEO_EXTENSIONS)
        drives: dict[Path, int | None] = dict.fromkeys(folders)
        for folder in drives:
            with suppress(OSError):
                drives[folder] = folder.stat().st_dev
        return drives

    def _places(self) -> list[Path]:
        """On Linux, a recursive watch gives up at the first folder that it may not read."""
        places = set(filter(os.path.exists, self._folders))
        if WATCHES_EACH_FOLDER:
            rules = self._rules()
            walk = Walk(lambda path: self._is_own(path) or rules.excluding(path))
            for folder in filter(os.path.isdir, places):
                deque(walk.files_under(folder), maxlen=0)
            places = walk.entered | {file.parent for file in places if os.path.isfile(file)}
        # watchfiles takes only names in UTF-8. The others are left to the sweep.
        return sorted(p for p in places if os.access(p, os.R_OK) and _is_utf8(p))

    def _is_own(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._own))

    def _matters(self, path: Path) -> bool:
        if path.name.startswith(".") or self._is_own(path):
            return False
        return path.suffix.lower() in (*VIDEO_EXTENSIONS, *SUBTITLE_EXTENSIONS) or not os.path.isfile(path)

    def _is_quiet(self, path: Path) -> bool:
        stamp, now = stamp_of(path), time.monotonic()
        if path not in self._seen or self._seen[path][0] != stamp:
            self._seen[path] = stamp, now
        rested = now - self._seen[path][1]
        if not self._eager:
            return rested >= QUIET_SECONDS
        return rested >= STALLED_SECONDS or (rested >= FINISHED_SECONDS and rested >= _rest_for(path))


def _rest_for(path: Path) -> float:
    """An MP4 has its index, and a Matroska file its length, only once the recorder has closed it."""
    if not os.path.isfile(path):
        return FINISHED_SECONDS
    try:
        with open_container(path) as container:
            kind, film = container.format.name, film_stream(container, path)
            is_closed = film.frames if "mov" in kind else "matroska" in kind and "DURATION" in film.metadata
    except VideoError:
        return STALLED_SECONDS if path.suffix.lower() in VIDEO_EXTENSIONS else QUIET_SECONDS
    return FINISHED_SECONDS if is_closed else QUIET_SECONDS


def _is_utf8(path: Path) -> bool:
    return str(path).encode(errors="replace").decode() == str(path)


@contextmanager
def _each_message_once() -> Iterator[None]:
    """Or every round would name the same unreadable files."""
    said: dict[str, bool] = {}  # the latest last

    def is_new(record: logging.LogRecord) -> bool:
        new = said.pop(record.getMessage(), True)
        said[record.getMessage()] = False
        if len(said) > MOST_MESSAGES:
            del said[next(iter(said))]
        return new

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)
