"""The times that --since, --until and --hours ask for, and where in a recording they lie."""

import calendar
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Self

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.wall_clock import Dated, readable

When = date | datetime | str
Stretch = tuple[datetime, datetime]

DAY, MIDNIGHT = timedelta(days=1), time()
FIRST, LAST = datetime(1, 1, 3), datetime(9999, 12, 29)  # in any zone, these can still be converted
DATE = re.compile(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?)(?:[T ]+(\d.*))?)?)?", re.ASCII)
TIME_OF_DAY = r"(\d\d?)(?::(\d\d)(?::(\d\d))?)?"
HOURS = re.compile(rf"{TIME_OF_DAY}\s*[-\u2013]\s*{TIME_OF_DAY}", re.ASCII)


@dataclass(frozen=True)
class Period:
    """Half-open. A time without an offset is read on each recording's own clock."""

    since: datetime = FIRST
    until: datetime = LAST
    hours: tuple[timedelta, timedelta] | None = None  # from a midnight; the end may lie in the next day
    has_times: bool = False  # it needs more of a video than its day
    words: str = ""  # as it was asked for

    @classmethod
    def of(cls, since: When | None = None, until: When | None = None, hours: str | None = None) -> Self:
        first, _, from_time = _bounds(since) if since else (FIRST, FIRST, False)
        _, last, to_time = _bounds(until) if until else (LAST, LAST, False)
        if (first.tzinfo is None) == (last.tzinfo is None) and first >= last:
            raise MomentFinderError(f"--since {since} is later than --until {until}. Swap them.")
        given = {"since": since, "until": until, "in the hours": hours}
        words = " and ".join(f"{word} {value}" for word, value in given.items() if value)
        return cls(first, last, _hours(hours) if hours else None, from_time or to_time or bool(hours), words)

    def __bool__(self) -> bool:
        return bool(self.words) or self.has_times

    @property
    def days(self) -> "Period":
        """The whole days that it may touch."""
        first, last = (each.replace(tzinfo=None) for each in (self.since, self.until))
        first, last = first - DAY * bool(self.since.tzinfo), last + DAY * bool(self.until.tzinfo)
        return Period(_midnight(first), _midnight(last) + DAY * (last.time() != MIDNIGHT), words=self.words)

    def windows(self, dated: Dated) -> list[tuple[float, float]] | None:
        """The seconds of a recording that lie in it, in order. None if that needs a clock that it lacks."""
        clock, day, duration, _ = dated
        if not clock:
            if self.has_times:
                return None
            return [(0.0, duration)] * (self.since.date() <= day < self.until.date())
        windows: list[tuple[float, float]] = []
        for stretch in clock.stretches(0, duration):
            for part in self.within(*stretch):
                start, end = ((each - clock.start).total_seconds() for each in part)
                if windows and windows[-1][1] == start:
                    start = windows.pop()[0]
                windows.append((start, duration if end == round(duration, 3) else end))
        return windows

    def left_out(self, dates: Collection[Dated]) -> Iterator[str]:
        """What to tell the user of videos that it cannot judge."""
        if undated := sum(dated.files for dated in dates if self.has_times and not dated.clock):
            yield (
                "1 video was left out, because its time of day is unknown."
                if undated == 1
                else f"{undated:,} videos were left out, because their time of day is unknown."
            )

    def without_footage(self, dates: Collection[Dated]) -> MomentFinderError:
        """The error if none of these lies in it. "Not found" would claim that footage was searched."""
        clocks = [(dated.clock, dated.duration) for dated in dates if dated.clock]
        if self.has_times and not clocks:
            which = "The video does not say" if len(dates) == 1 else "None of the videos says"
            return MomentFinderError(
                f"{which} at what time of day it was recorded. "
                "Use whole days, or put the time in the file's name: porch-20250630-220000.mp4"
            )
        ends = [clock.at(seconds) for clock, duration in clocks for seconds in (0, duration)]
        days = [*(dated.day for dated in dates), *(end.date() for end in ends)]
        first, last = map(readable, (min(ends), max(ends))) if self.has_times else (min(days), max(days))
        extent = f"is from {first}" if first == last else f"runs from {first} to {last}"
        return MomentFinderError(
            " ".join([f"No video was recorded {self.words}. The footage {extent}.", *self.left_out(dates)])
        )

    def within(self, start: datetime, end: datetime) -> Iterator[Stretch]:
        """The parts of a stretch that lie in it. The clock must not change within the stretch."""
        since, until = (each.replace(tzinfo=each.tzinfo or start.tzinfo) for each in (self.since, self.until))
        if (first := max(start, since)) >= (last := min(end, until)):
            return
        opens, closes = self.hours or (timedelta(), DAY)
        day = _midnight(first.astimezone(start.tzinfo)) - DAY
        while day < last:
            if (begins := max(first, day + opens)) < (ends := min(last, day + closes)):
                yield begins.astimezone(start.tzinfo), ends.astimezone(start.tzinfo)
            day += DAY


ALWAYS = Period()


def _midnight(moment: datetime) -> datetime:
    return datetime.combine(moment, MIDNIGHT, moment.tzinfo)


def _bounds(when: When) -> tuple[datetime, datetime, bool]:
    """The start and the end of a year, a month or a day, or a time twice; and whether it is a time."""
    text = when.isoformat() if isinstance(when, date) else str(when).strip()
    try:
        if not (parts := DATE.fullmatch(text)):
            raise ValueError
        year, month, day = (int(part) if part else None for part in parts.groups()[:3])
        assert year is not None
        first = datetime(year, 1 if month is None else month, 1 if day is None else day)
        if parts[4]:
            exact = datetime.combine(first, time.fromisoformat(re.sub(r"^\d(?!\d)", r"0\g<0>", parts[4])))
            exact = _possible(exact.replace(tzinfo=None)).replace(tzinfo=exact.tzinfo)
            return exact, exact, True
        last = datetime(year, month or 12, day or calendar.monthrange(year, month or 12)[1])
        return _possible(first), _possible(last) + DAY, False
    except ValueError:
        way_out = " For the same hours of every day, use --hours." * bool(re.fullmatch(r"\d\d?:\d\d", text))
        raise MomentFinderError(
            f"{text!r:.40} is not a date. Write 2025, 2025-06, 2025-06-30 or 2025-06-30T22:00.{way_out}"
        ) from None


def _possible(moment: datetime) -> datetime:
    return min(max(moment, FIRST), LAST - DAY)


def _hours(text: str) -> tuple[timedelta, timedelta]:
    if parts := HOURS.fullmatch(str(text).strip()):
        numbers = [int(part or 0) for part in parts.groups()]
        opens, closes = (timedelta(hours=h, minutes=m, seconds=s) for h, m, s in (numbers[:3], numbers[3:]))
        if max(*numbers[1:3], *numbers[4:]) < 60 and opens < DAY >= closes and opens != closes:
            return opens, closes + DAY * (closes < opens)
    raise MomentFinderError(f"--hours {text!r:.40} is not two different times of day. Write 22:00-06:00.")
