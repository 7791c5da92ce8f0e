"""All that `index` does: the rules first, then pictures, dates, subtitles and speech."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from itertools import filterfalse
from pathlib import Path

from momentfinder.base.cache import lock
from momentfinder.base.errors import MomentFinderError
from momentfinder.base.files import absolute, cache_folder, file_of
from momentfinder.base.progress import note, warn
from momentfinder.library.catalog import Catalog
from momentfinder.library.cluster import ClusterIntake
from momentfinder.library.dates import Dates
from momentfinder.library.drives import Drives
from momentfinder.library.encoding import Encoding
from momentfinder.library.indexing import IndexReport, index_arrivals, index_paths
from momentfinder.library.intake import Intake
from momentfinder.library.marks.following import Following
from momentfinder.library.request import Request
from momentfinder.library.rules import Exclusion, is_under, outermost, steps_up
from momentfinder.library.scope import Place
from momentfinder.library.store import FileRecord, Store
from momentfinder.library.survey import is_video
from momentfinder.library.tracking import update_tracks
from momentfinder.library.vector_index import VectorIndex
from momentfinder.library.watching import Watcher
from momentfinder.signals.speech import Heard, Subtitles
from momentfinder.speech.sidecars import EXTENSIONS as SUBTITLE_EXTENSIONS
from momentfinder.speech.whisper import Whisper

# Takes in the new files that its argument wants, and returns all that it looked at.
CatchUp = Callable[[Callable[[Path], bool]], list[FileRecord]]


class Upkeep:
    def __init__(self, store: Store, vectors: VectorIndex, encoding: Encoding) -> None:
        self._store, self._vectors, self._catalog = store, vectors, Catalog(store)
        self._encoding, self._matcher = encoding, encoding.recorded_matcher

    def index(self, request: Request, ray: str | None) -> IndexReport:
        intake = self._intake(ray)
        with self._store.kept_open():
            self._take(request)
            return self._catch_up(request, intake)

    def watch(self, request: Request, ray: str | None) -> Iterator[IndexReport]:
        """The request changes the rules once. Each round then obeys them as they stand."""
        intake = self._intake(ray)
        self._take(request)
        watcher = self._watcher(request)
        with closing(watcher.rounds()) as rounds:
            for _ in rounds:
                with self._store.kept_open():
                    report = self._catch_up(request, replace(intake, is_ready=watcher.is_ready))
                yield report

    def rounds(self, request: Request) -> Generator[CatchUp]:
        """As soon as a file is finished. One that arrives beside known files needs no look at those."""
        intake = self._intake(None)
        self._take(request)
        watcher = self._watcher(request, eager=True)
        beside: dict[Path, FileRecord] = {}  # a file of each folder

        def catch_up(changed: set[Path], is_wanted: Callable[[Path], bool]) -> list[FileRecord]:
            ready = replace(intake, is_ready=lambda path: is_wanted(path) and watcher.is_ready(path))
            present = list(filter(os.path.exists, changed))  # what was deleted waits for the next sweep
            # Another alert on these folders then finds the files encoded.
            with lock(self._store.path, *request.paths), self._store.kept_open():
                if changed and all(path.parent in beside and is_video(path) for path in present):
                    return self._take_arrivals(present, ready, Drives(beside.values()))
                self._catch_up(request, ready)
                files = _under(request.paths, self._store.files())
            beside.clear()
            beside.update((file.path.parent, file) for file in files)
            return files

        with closing(watcher.rounds()) as rounds:
            yield from (partial(catch_up, changed) for changed in rounds)

    def forget(self, places: Sequence[Place]) -> list[Path]:
        paths = list(map(absolute, places))
        self._catalog.change(lambda rules: rules.forget(paths))
        rules, files = self._catalog.rules(), self._store.files()
        for path in paths:
            if not os.path.lexists(file_of(path)) and not _under([path], files):
                warn(f"{path} is neither on disk nor in the library. Check its spelling.")
        if gone := [file for file in files if rules.excluding(file.path)]:
            self._store.drop(gone)
        # Words go with their file.
        update_tracks(self._store, [*gone, *_under(paths, files)], self._matcher, {}, only=[Subtitles])
        self._store.tracks.erase_dropped_words()
        return [file.path for file in gone]

    def exclusions(self) -> list[Exclusion]:
        return self._catalog.rules().exclusions

    def folders(self) -> dict[Path, list[Path]]:
        named, files = self._catalog.rules().named, [file.path for file in self._store.files()]
        folders = outermost([*set(named).difference(files), *(file.parent for file in files)])
        held: dict[Path, list[Path]] = {folder: [] for folder in folders}
        for file in files:
            for folder in held.keys() & file.parents:
                held[folder].append(file)
        return held

    def _watcher(self, request: Request, eager: bool = False) -> Watcher:
        own = [self._store.path.parent, absolute(cache_folder())]
        return Watcher(self._roots(request.paths), own, self._catalog.rules, eager)

    def _intake(self, ray: str | None) -> Intake:
        self._encoding.check_settings()
        if ray is None:
            return Intake(self._matcher)
        return ClusterIntake(self._encoding.on_cpu().recorded_matcher, address=ray)

    def _take(self, request: Request) -> None:
        """Before any video is read, so that a bare `index` can take up a run that was stopped."""
        if unknown := set(request.paths).difference(self._known(request.paths)):
            raise MomentFinderError(f"{min(unknown)}: no such folder or file.")
        rules, known = self._catalog.rules(), [] if request.paths else outermost(self._roots(()))
        for pattern in request.include:
            if rules.include(request.paths, pattern).of == rules.of:
                warn(f"There is no exclusion {pattern}. `momentfinder list` shows the exclusions.")
        self._catalog.change(lambda rules: request.applied(rules, known))
        for path in filter(rules.excluding, request.paths):
            if not self._catalog.rules().excluding(path):
                note(f"{path} was excluded. You named it, so it is indexed from now on.")
        if (screen_text := self._encoding.screen_text()) is not None:
            self._store.choose_screen_text(screen_text)
        if not request.paths:
            self._announce(self._known(known))

    def _known(self, paths: Sequence[Path]) -> list[Path]:
        """One that is away counts for as long as the library holds a video of it."""
        if away := {path for path in paths if not os.path.exists(file_of(path))}:
            away.difference_update(*(steps_up(file.path) for file in self._store.files()))
        return [path for path in paths if path not in away]

    def _announce(self, roots: Sequence[Path]) -> None:
        if not roots:
            raise MomentFinderError("The library has no folders yet. Add one: momentfinder index FOLDER")
        note(f"Updating {roots[0]}" + (f" and {len(roots) - 1:,} more." if roots[1:] else "."))
        if unnamed := set(roots).difference(self._catalog.rules().named):
            note(
                f"An earlier release did not record the folder of {min(unnamed)}. "
                "To index new videos there, name the folder once: momentfinder index FOLDER"
            )

    def _roots(self, paths: Sequence[Path]) -> list[Path]:
        """Where to look. The first release kept no folders, so each of its videos stands for itself."""
        rules, given = self._catalog.rules(), set(paths)
        if given:
            roots = [*paths, *(path for path in rules.named if is_under(path, given))]
        else:
            named = set(rules.named)
            roots = [*named, *(file.path for file in self._store.files() if not is_under(file.path, named))]
        return sorted({root for root in roots if not rules.excluding(root)})

    def _catch_up(self, request: Request, intake: Intake) -> IndexReport:
        roots, before = self._roots(request.paths), self._store.files()
        trusted = self._vectors.ids(self._store.durations())
        intake = replace(intake, trusted=trusted, screen_text=self._store.reads_screen())
        report = index_paths(self._store, roots, intake, request.exclude)
        files = _under(roots, now := self._store.files())
        # A new pattern may reach subtitles through a link, and a dropped copy takes its own with it.
        touched = now if request.exclude else [*files, *set(before).difference(now)]
        changed = self._complete(files, touched)
        if request.exclude:
            self._store.tracks.erase_dropped_words()
        report.subtitled, report.transcribed = changed[Subtitles.name], changed[Heard.name]
        Following(self._store, lambda video: self._matcher().encoder.features(video)).catch_up()
        self._vectors.take_in_regions()
        self._vectors.updated(self._store.durations())
        return report

    def _take_arrivals(self, paths: Sequence[Path], intake: Intake, drives: Drives) -> list[FileRecord]:
        paths = list(filterfalse(self._catalog.rules().excluding, paths))
        index_arrivals(self._store, paths, replace(intake, screen_text=self._store.reads_screen()), drives)
        if files := [file for path in paths for file in self._store.files_at(path) if file.is_unchanged()]:
            self._complete(files, files)
        return files

    def _complete(self, files: Sequence[FileRecord], touched: Sequence[FileRecord]) -> dict[str, list[Path]]:
        """The dates and the speech of the `files`, and the other tracks of all that were `touched`."""
        Dates(self._store).keep_tags(files)
        rules, whisper = self._catalog.rules(), cache(Whisper)
        whispers = {file.content: whisper(name) for file in files if (name := rules.whisper(file.path))}
        return update_tracks(self._store, touched, self._matcher, whispers)


def _under(paths: Sequence[Path], files: Sequence[FileRecord]) -> list[FileRecord]:
    """A subtitle file stands for the videos beside it."""
    roots = set(paths)
    beside = {os.path.realpath(path.parent) for path in paths if path.suffix.lower() in SUBTITLE_EXTENSIONS}
    return [
        file
        for file in files
        if is_under(file.path, roots) or (beside and os.path.realpath(file.path.parent) in beside)
    ]
