"""What a search of the library returns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from momentfinder.errors import VideoError
from momentfinder.moments import Moment, Query, iou
from momentfinder.pipeline.model import Model

OFFERS = 10  # moments asked of a trained model, for each video
SAME_MOMENT_IOU = 0.5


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

    def to_dicts(self) -> list[dict[str, Any]]:
        """What `search --json` prints, one a line."""
        shared = {"found": self.found, "presence": round(self.presence, 4), "level": self.level}
        return [{"video": str(hit.video), **hit.moment.to_dict(), **shared} for hit in self.hits]


def refined(results: Results, model: Model) -> Results:
    """The same ranking, with each moment's boundaries as a trained model places them."""
    offers: dict[Path, tuple[Moment, ...]] = {}
    warnings = list(results.warnings)
    for video in dict.fromkeys(hit.video for hit in results.hits if hit.available):
        try:
            [answer] = model.answer(video, [Query(results.query)], OFFERS)
        except VideoError as error:
            warnings.append(str(error))
        else:
            offers[video] = answer.moments
            warnings += answer.warnings
    level = model.calibration.level if model.calibration else None
    hits = tuple(_placed(results.hits, offers))
    return replace(results, level=level, warnings=tuple(dict.fromkeys(warnings)), hits=hits)


def _placed(hits: tuple[Hit, ...], offers: dict[Path, tuple[Moment, ...]]) -> Iterator[Hit]:
    used: list[Hit] = []
    for hit in hits:
        as_it_was = replace(hit.moment, start_range=None, end_range=None)  # those were at another level
        near = (offer for offer in offers.get(hit.video, ()) if _same_event(offer, hit.moment))
        moment = replace(next(near, as_it_was), score=hit.moment.score)
        if all(u.video != hit.video or iou(u.moment.span, moment.span) <= SAME_MOMENT_IOU for u in used):
            used.append(replace(hit, moment=moment))
            yield used[-1]


def _same_event(one: Moment, other: Moment) -> bool:
    """Whether at least half of the shorter lies in the longer."""
    shared = min(one.end, other.end) - max(one.start, other.start)
    return shared >= min(one.end - one.start, other.end - other.start) / 2
