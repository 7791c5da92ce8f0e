"""What a query asks for beside its sentence.

The command line (`cli/conditions.py`) and the server (`web/conditions.py`) collect `ConditionKeywords`, which
are Python's own keywords. `Conditions.of` checks them, and the pipeline reads them as `Query.conditions`.
"""

from dataclasses import dataclass, replace
from typing import Self, TypedDict, Unpack

from momentfinder.base.counts import LENGTHS, Unit
from momentfinder.base.errors import MomentFinderError
from momentfinder.base.period import ALWAYS, Period, When
from momentfinder.base.vlm import Vlm
from momentfinder.base.zones import Zone, Zones, zones_of


class ConditionKeywords(TypedDict, total=False):
    without: str | None
    after: str | None
    before: str | None
    literal: bool
    since: When | None
    until: When | None
    hours: str | None
    zone: Zones | None
    count_by: Unit | None  # a flag and a parameter only where a table can be shown
    vlm: str | None
    vlm_model: str | None


@dataclass(frozen=True, kw_only=True)
class Conditions:
    without: str = ""  # what must not be in the picture
    after: str = ""  # what must have happened earlier in the video
    before: str = ""  # what must happen later in it
    literal: bool = False  # the sentence is looked for as it stands
    period: Period = ALWAYS
    zones: tuple[Zone, ...] = ()  # it must happen in one of them
    count_by: Unit | None = None
    vlm: Vlm | None = None  # the server whose model must agree
    stretch: tuple[float, float] | None = None  # the seconds of a timeline that are new to an alert

    @property
    def names_parts(self) -> bool:
        return bool(self.without or self.after or self.before)

    @classmethod
    def of(cls, **given: Unpack[ConditionKeywords]) -> Self:
        if unknown := given.keys() - ConditionKeywords.__optional_keys__:
            raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
        if (unit := given.get("count_by")) not in (None, *LENGTHS):
            raise MomentFinderError(f"Cannot count by {unit!r:.40}. Count by hour or by day.")
        period = Period.of(given.get("since"), given.get("until"), given.get("hours"))
        return cls(
            without=(given.get("without") or "").strip(),
            after=(given.get("after") or "").strip(),
            before=(given.get("before") or "").strip(),
            literal=given.get("literal", False),
            period=replace(period, has_times=True) if unit == "hour" else period,
            count_by=unit,
            zones=zones_of(given.get("zone")),
            vlm=Vlm.asked(given.get("vlm"), given.get("vlm_model")),
        )


NO_CONDITIONS = Conditions()
