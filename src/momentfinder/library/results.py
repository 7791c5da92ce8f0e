"""What a search of the library returns."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from momentfinder.base.moments import Judgement, Moment, only_guesses
from momentfinder.base.progress import warn


@dataclass(frozen=True)
class Hit:
    """One moment of one video."""

    video: Path
    video_id: str
    duration: float
    available: bool  # false while its drive is unplugged
    moment: Moment


@dataclass(frozen=True, kw_only=True)
class Results(Judgement):
    """`hits` is ranked, and holds only the closest guesses unless `found`."""

    hits: tuple[Hit, ...]
    inputs: Iterable[Path] = field(default=(), repr=False, compare=False)  # which no export may replace

    def to_dicts(self) -> list[dict[str, Any]]:
        """What `search --json` prints, one a line."""
        return [
            {"video": str(hit.video), "query": self.query, **hit.moment.to_dict(), **self.summary()}
            for hit in self.hits
        ]

    def export(
        self, target: str | os.PathLike[str], *, handles: float = 0.0, overwrite: bool = False
    ) -> None:
        """Write the hits as .otio, .edl, .xml, .csv or one .mp4."""
        export_results([self], target, handles, overwrite)


def export_results(
    found: Sequence[Results], target: str | os.PathLike[str], handles: float, overwrite: bool = False
) -> None:
    from momentfinder.export.formats import check_export, export_found
    from momentfinder.export.selects import Select

    check_export(Path(target).expanduser(), found[0].inputs, handles, overwrite)
    if away := [hit.video for results in found for hit in results.hits if not hit.available]:
        warn(f"Hits in files that are not at hand, such as {away[0]}, are left out of {target}.")
    selects = [
        Select.of(hit.video, hit.duration, hit.moment, results.query)
        for results in found
        for hit in results.hits
        if hit.available
    ]
    guessed = [each.query for each in found if only_guesses([hit.moment for hit in each.hits])]
    export_found(selects, guessed, Path(target).expanduser(), handles, overwrite)
