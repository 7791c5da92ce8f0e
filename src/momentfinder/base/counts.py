"""Occurrences by the hour or by the day, beside how much footage each of those has."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, Literal

from momentfinder.base.period import ALWAYS, DAY, MIDNIGHT, Period, Stretch
from momentfinder.base.wall_clock import Dated, WallClock

Unit = Literal["hour", "day"]

LENGTHS = {"hour": timedelta(hours=1), "day": DAY}
LONGEST_LISTED = 48  # more hours or days on end without footage make one row
LEAST_FOOTAGE = 0.25  # seconds; less is a file's end that spills over


@dataclass(frozen=True)
class Count:
    at: datetime | date  # an hour's start, or a day
    until: datetime | date  # the start of the next one, or the end of a long gap
    count: int | None  # of the occurrences that start in it; None where there is no footage
    footage: float  # the seconds of it that at least one video covers

    @property
    def is_long_gap(self) -> bool:
        return self.until - self.at > LENGTHS["hour" if isinstance(self.at, datetime) else "day"]  # type: ignore[operator]

    def to_dict(self) -> dict[str, Any]:
        times = {"at": self.at.isoformat(), "until": self.until.isoformat()}
        return times | {"count": self.count, "footage": round(self.footage, 3)}


def counts_by(
    unit: Unit, period: Period, dates: Iterable[Dated], occurrences: Iterable[datetime | date]
) -> tuple[Count, ...]:
    """In time order, with the gaps. An occurrence in a video that has no clock is given by its day."""
    footage, events = _footage(unit, period, dates), Counter(_start(unit, each) for each in occurrences)
    held = sorted({*events, *(start for start, seconds in footage.items() if seconds >= LEAST_FOOTAGE)})
    opens, closes = _asked_for(unit, period, held)
    rows: list[Count] = []
    for start in held:
        rows += _gap(unit, period, opens or start, start)
        rows.append(_row(unit, start, opens := _following(start), events[start], footage[start]))
    return (*rows, *(_gap(unit, period, opens, closes) if opens and closes else ()))


def _footage(unit: Unit, period: Period, dates: Iterable[Dated]) -> dict[datetime, float]:
    """Two cameras that record at once cover that time once."""
    seconds, parts = defaultdict[datetime, float](float), defaultdict[datetime, list[Stretch]](list)
    for dated in dates:
        if not dated.clock:
            if unit == "day" and period.windows(dated):
                seconds[_start(unit, dated.day)] += dated.duration
            continue
        for stretch in dated.clock.stretches(0, dated.duration):
            for begins, ends in period.within(*stretch):
                while begins < ends:
                    start = _start(unit, begins)
                    stop = min(ends, start.replace(tzinfo=begins.tzinfo) + LENGTHS[unit])
                    parts[start].append((begins, stop))
                    begins = stop
    for start, stretches in parts.items():
        reached = min(stretches)[0]
        for begins, ends in sorted(stretches):
            seconds[start] += max((ends - max(begins, reached)).total_seconds(), 0)
            reached = max(reached, ends)
    return seconds


def _asked_for(unit: Unit, period: Period, held: list[datetime]) -> tuple[datetime | None, datetime | None]:
    """The ends of the table, where the period names them. What has not come yet is no gap."""

    def placed(time: datetime, near: list[datetime]) -> datetime:
        if unit == "day":
            return time.replace(tzinfo=None)
        zone = None if not near or WallClock.of(near[0]).is_local else near[0].tzinfo
        return time.replace(tzinfo=time.tzinfo or zone).astimezone(zone)

    opens = _start(unit, placed(period.since, held[:1])) if period.since != ALWAYS.since else None
    if period.until == ALWAYS.until:
        return opens, None
    return opens, min(placed(time, held[-1:]) for time in (period.until, datetime.now().astimezone()))


def _gap(unit: Unit, period: Period, start: datetime, end: datetime) -> Iterator[Count]:
    if end - start > LONGEST_LISTED * LENGTHS[unit]:
        yield _row(unit, start, end, None, 0.0)
        return
    while start < end:
        if unit == "day" or any(period.within(start, start + LENGTHS[unit])):
            yield _row(unit, start, _following(start), None, 0.0)
        start = _following(start)


def _row(unit: Unit, start: datetime, end: datetime, count: int | None, footage: float) -> Count:
    return (
        Count(start, end, count, footage)
        if unit == "hour"
        else Count(start.date(), end.date(), count, footage)
    )


def _start(unit: Unit, time: datetime | date) -> datetime:
    """An hour keeps its offset, since one night has two of a name. A day has none."""
    if unit == "hour" and isinstance(time, datetime):
        return time.replace(minute=0, second=0, microsecond=0)
    return datetime.combine(time, MIDNIGHT)


def _following(start: datetime) -> datetime:
    return WallClock.of(start).at(3600) if start.tzinfo else start + DAY
