"""What a search of the library returns."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from momentfinder.base.moments import Judgement, Moment, Part, only_guesses
from momentfinder.base.progress import warn


@dataclass(frozen=True)
class Hit:
    """One moment of one video."""

    video: Path
    video_id: str
    duration: float
    available: bool  # false while its drive is unplugged
    moment: Moment
    parts: tuple[Part, ...] = ()  # if it goes on in other files: its stretch of each, this one's first

    def stretches(self) -> tuple[Part, ...]:
        """What to play for it."""
        return self.parts or (Part(self.video, self.video_id, self.duration, self.moment.span),)

    def to_dict(self) -> dict[str, Any]:
        parts = [
            {"video": str(part.video), "start": round(part.span[0], 3), "end": round(part.span[1], 3)}
            for part in self.parts
        ]
        return {"video": str(self.video), **self.moment.to_dict(), "parts": parts or None}


@dataclass(frozen=True, kw_only=True)
class Results(Judgement):
    """`hits` is ranked, and holds only the closest guesses unless `found`."""

    hits: tuple[Hit, ...]
    inputs: Iterable[Path] = field(default=(), repr=False, compare=False)  # which no export may replace

    def to_dicts(self) -> list[dict[str, Any]]:
        """What `search --json` prints, one a line: the hits, or the counts if those were asked for."""
        if self.counts is not None:
            return [{"query": self.query, **self.summary(), **row.to_dict()} for row in self.counts]
        return [{**hit.to_dict(), "query": self.query, **self.summary()} for hit in self.hits]

    def export(self, path: str | os.PathLike[str], *, handles: float = 0.0, overwrite: bool = False) -> None:
        """Write the hits as .otio, .edl, .xml, .csv or one .mp4."""
        export_results([self], path, handles, overwrite)


def export_results(
    found: Sequence[Results], target: str | os.PathLike[str], handles: float, overwrite: bool = False
) -> None:
    from momentfinder.export.formats import check_export, export_found
    from momentfinder.export.selects import Select

    check_export(Path(target).expanduser(), found[0].inputs, handles, overwrite)
    if away := [hit.video for results in found for hit in results.hits if not hit.available]:
        warn(f"Moments in unavailable files, such as {away[0]}, were left out of {target}.")
    selects = [
        select
        for results in found
        for hit in results.hits
        if hit.available
        for select in Select.of(hit.video, hit.duration, hit.moment, results.query).across(hit.stretches())
    ]
    guessed = [each.query for each in found if only_guesses([hit.moment for hit in each.hits])]
    export_found(selects, guessed, Path(target).expanduser(), handles, overwrite)
