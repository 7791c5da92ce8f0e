"""Which subtitle files belong to a video: those beside any of its copies, whether at hand or away."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from momentfinder.base.cache import key_of
from momentfinder.base.files import file_of
from momentfinder.library.catalog import Catalog
from momentfinder.library.store import FileRecord, Store
from momentfinder.signals.speech import digest_of, fingerprint_of
from momentfinder.speech.sidecars import EXTENSIONS, subtitle_files


@dataclass
class Sidecars:
    """Of one video. Those that are excluded are left out."""

    video: Path = Path()  # a copy, and one that is at hand if any is
    at_hand: dict[FileRecord, dict[str, str]] = field(default_factory=dict)  # each copy's digests, by name
    away: set[str] = field(default_factory=set)  # the digests last seen beside the other copies
    may_be_away: bool = False  # a copy is away, and the release that indexed it did not note its subtitles

    @property
    def files(self) -> list[Path]:
        return [copy.path.with_name(name) for copy, digests in self.at_hand.items() for name in digests]

    @property
    def are_all_at_hand(self) -> bool:
        return self.away <= self._digests and not self.may_be_away

    def were_read(self, fingerprint: str | None) -> bool:
        """Whether words that were stored under this fingerprint still stand."""
        if fingerprint is None:
            return not self.at_hand
        # The first reader's fingerprints had no version.
        sets = self._digests, self._digests | self.away
        known = [*map(fingerprint_of, sets), *(key_of(sorted(digests)) for digests in sets)]
        return fingerprint in known or self.may_be_away

    @property
    def _digests(self) -> set[str]:
        return {digest for digests in self.at_hand.values() for digest in digests.values()}


def sidecars(store: Store, files: Iterable[FileRecord]) -> dict[str, Sidecars]:
    """By the id of each video that these files hold."""
    wanted, rules, files_in = {file.content for file in files}, Catalog(store).rules(), cache(subtitle_files)
    last_seen, found = _last_seen(store), defaultdict[str, Sidecars](Sidecars)
    has_own = set()
    for copy in store.files_of(wanted):
        each, file = found[copy.content], file_of(copy.path)
        if not each.at_hand:
            each.video = copy.path
        if copy.is_unchanged():
            beside = files_in(file.parent).get(file.name, ())
            each.at_hand[copy] = {
                p.name: digest_of(p) for p in beside if not rules.excludes_subtitles(p, file)
            }
            has_own.update([copy.content] if beside else [])
        elif (seen := last_seen.get((copy.path, copy.content))) is not None:
            each.away |= {
                d for name, d in seen.items() if not rules.excludes_subtitles(file.with_name(name), file)
            }
        else:
            usual_names = map(file.with_suffix, EXTENSIONS)
            each.may_be_away |= not any(rules.excludes_subtitles(name, file) for name in usual_names)
    for content in has_own:
        found[content].may_be_away = False
    return dict(found)


def remember(store: Store, videos: Iterable[Sidecars]) -> None:
    """Note what lies beside each copy that is at hand, for when it is away."""
    last_seen = _last_seen(store)
    rows = [
        (json.dumps(digests), os.fsencode(copy.path), copy.content)
        for video in videos
        for copy, digests in video.at_hand.items()
        if digests != last_seen.get((copy.path, copy.content))
    ]
    if rows:
        with store.writing() as database:
            database.executemany("UPDATE files SET subtitles = ? WHERE path = ? AND content = ?", rows)


def _last_seen(store: Store) -> dict[tuple[Path, str], dict[str, str]]:
    rows = store.rows("SELECT path, content, subtitles FROM files WHERE subtitles IS NOT NULL")
    return {(Path(os.fsdecode(path)), content): json.loads(digests) for path, content, digests in rows}
