"""Confining a search to some folders, or to some days."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.files import file_of
from momentfinder.base.period import ALWAYS, Period
from momentfinder.base.progress import warn
from momentfinder.library.dates import Dates
from momentfinder.library.store import FileRecord

Place = str | os.PathLike[str]  # a folder or a video
Places = Place | Sequence[Place]


@dataclass(frozen=True)
class Scope:
    within: Places = ()
    period: Period = ALWAYS

    def __bool__(self) -> bool:
        return bool(self.within or self.period)

    def searched(self, dates: Dates) -> list[FileRecord]:
        """Only those without a clock go by their days. Of the others, the search itself chooses moments."""
        files = self._files(dates)
        if not self.period:
            return files
        dated = dates.of_files(files)
        undated = [f for f in files if not dated[f].clock and self.period.windows(dated[f]) != []]
        return [*undated, *(file for file in files if dated[file].clock)]  # the last copy is named

    def listed(self, dates: Dates) -> list[FileRecord]:
        """Those with footage in the period."""
        dated = dates.of_files(self._files(dates))
        files = [file for file in dated if not self.period or self.period.windows(dated[file])]
        if dated and not files:
            raise self.period.without_footage(dated.values())
        for warning in self.period.left_out(dated.values()):
            warn(warning)
        return files

    def _files(self, dates: Dates) -> list[FileRecord]:
        files = dates.store.files()
        if self.within:
            places = [self.within] if isinstance(self.within, str | os.PathLike) else self.within
            roots = (Path(os.path.abspath(Path(place).expanduser())) for place in places)
            files = list(dict.fromkeys(file for root in roots for file in _under(root, files)))
        dated = dates.of_files(files).values() if self.period else ()
        if dated and not any(map(self.period.days.windows, dated)):
            raise self.period.without_footage(dated)
        return files


def _under(place: Path, files: list[FileRecord]) -> list[FileRecord]:
    """Links are followed only if the names do not match as they are, since that asks every drive."""
    for name in (Path, lambda path: Path(os.path.realpath(path))):
        root = name(place)
        if under := [f for f in files if name(f.path).is_relative_to(root) or name(file_of(f.path)) == root]:
            return under
    way_out = (
        "Index it first." if os.path.exists(place) else "Check the name: `momentfinder list` shows them."
    )
    raise MomentFinderError(f"The library has no video in {place}. {way_out}")
