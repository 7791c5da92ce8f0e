"""What a search of the library returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from momentfinder.moments import Moment


@dataclass(frozen=True)
class Hit:
    """One moment of one video."""

    video: Path
    video_id: str
    duration: float
    available: bool  # false while its drive is unplugged
    moment: Moment


@dataclass(frozen=True)
class Results:
    """`hits` is ranked, and holds the closest guesses even when `found` is false."""

    query: str
    found: bool
    presence: float
    level: float | None
    warnings: tuple[str, ...]
    hits: tuple[Hit, ...]
    taught: int = 0  # how many marks corrected them

    def to_dicts(self) -> list[dict[str, Any]]:
        """What `search --json` prints, one a line."""
        shared = {"found": self.found, "presence": round(self.presence, 4), "level": self.level}
        shared["taught"] = self.taught
        return [{"video": str(hit.video), **hit.moment.to_dict(), **shared} for hit in self.hits]
