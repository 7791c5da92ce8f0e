"""Bringing the library in step with folders on disk."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from momentfinder.cache import content_key
from momentfinder.datasets.videos import VIDEO_EXTENSIONS, files_under
from momentfinder.errors import MomentFinderError, VideoError, cause_of
from momentfinder.library.entries import packed
from momentfinder.library.store import FileRecord, Store
from momentfinder.progress import progress, warn
from momentfinder.search.relevance import Matcher
from momentfinder.video.reader import Video


@dataclass
class IndexReport:
    """What one call of `index` did."""

    added: list[Path] = field(default_factory=list)
    recognised: list[Path] = field(default_factory=list)  # moved or copied, and not encoded again
    unchanged: list[Path] = field(default_factory=list)
    dropped: list[Path] = field(default_factory=list)
    offline: list[Path] = field(default_factory=list)  # kept, though their drive or folder is away
    unreadable: dict[Path, str] = field(default_factory=dict)


def index_folders(store: Store, folders: Sequence[Path], matcher: Callable[[], Matcher]) -> IndexReport:
    known = {record.path: record for record in store.files()}
    for folder in folders:
        if not folder.exists() and not any(path.is_relative_to(folder) for path in known):
            raise MomentFinderError(f"{folder}: no such folder.")
    on_disk = dict.fromkeys(path for folder in folders for path in _videos_in(folder))
    report = IndexReport()
    seconds = {}
    for path in on_disk:
        if path in known and known[path].is_unchanged():
            report.unchanged.append(path)
            continue
        try:
            seconds[path] = Video(path).rough_duration or 60.0
        except VideoError as error:
            _skip(report, path, error)
    with progress("Indexing", sum(seconds.values())) as advance:
        for path, length in seconds.items():
            try:
                (report.added if _add(store, path, matcher) else report.recognised).append(path)
            except VideoError as error:
                _skip(report, path, error)
            advance(length)

    # Last, so that the footage of a moved file is still there to be recognised.
    # Cards take turns at one mount point: if none of a drive's files is left, another drive is there.
    contents = {record.content for record in known.values()}
    plugged = {file.mount for file in store.files() if file.content in contents and file.is_unchanged()}
    plugged.add(Path(Path.home().anchor))
    for path, record in known.items():
        roots = [folder for folder in folders if path.is_relative_to(folder)]
        if roots and not os.path.exists(path):
            (
                report.dropped if record.mount in plugged and _was_deleted(record, roots) else report.offline
            ).append(path)
    if known:
        spoilt = [path for path in report.unreadable if path in known]
        store.drop([known[path] for path in (*report.dropped, *spoilt)])
    return report


def _videos_in(folder: Path) -> list[Path]:
    if folder.is_file():
        return [folder]
    return [path for path in files_under(folder) if path.suffix.lower() in VIDEO_EXTENSIONS]


def _add(store: Store, path: Path, matcher: Callable[[], Matcher]) -> bool:
    """Whether the footage was new."""
    try:
        stat = path.stat()
    except OSError as error:
        raise VideoError(f"Cannot read {path}: {cause_of(error)}.") from error
    mount = next(parent for parent in path.resolve().parents if os.path.ismount(parent))
    record = FileRecord(path, content_key(path), stat.st_size, stat.st_mtime_ns, mount)
    if store.has(record.content):
        store.add(record)
        return False
    features = matcher().encoder.features(path)
    for warning in features.warnings:
        warn(warning)
    store.add(record, packed(features, matcher()))
    return True


def _skip(report: IndexReport, path: Path, error: VideoError) -> None:
    warn(f"{error} Skipped.")
    report.unreadable[path] = str(error)


def _was_deleted(record: FileRecord, roots: Sequence[Path]) -> bool:
    """An unplugged drive leaves its folder missing, empty or behind a dead link."""
    try:
        record.path.stat()
    except (FileNotFoundError, NotADirectoryError):
        links = (path for path in (record.path, *record.path.parents) if path.is_symlink())
        return all(link.exists() for link in links) and any(
            root.is_dir() and any(root.iterdir()) for root in roots
        )
    except OSError:
        pass
    return False
