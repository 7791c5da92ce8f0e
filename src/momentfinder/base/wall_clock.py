"""A recording's own clock."""

from bisect import bisect
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import NamedTuple, Self


@dataclass(frozen=True)
class WallClock:
    start: datetime  # with a fixed offset from UTC, so that differences are real time
    is_local: bool = True  # it keeps this machine's time zone, and so changes with daylight saving

    @classmethod
    def of(cls, start: datetime) -> Self:
        """It is taken to be in this machine's zone if it has the offset that this had then."""
        return cls(start, start.utcoffset() == start.astimezone().utcoffset())

    def at(self, seconds: float) -> datetime:
        """What it showed so far into the recording."""
        time = self.start + timedelta(seconds=round(seconds, 3))
        return time.astimezone() if self.is_local else time

    def stretches(self, start: float, end: float) -> list[tuple[datetime, datetime]]:
        """That part of the recording, cut where the clock is put forward or back. Each has one offset."""
        first, last = self.at(start), self.at(end)
        if first.utcoffset() == last.utcoffset():
            return [(first, last)]
        whole = first.replace(microsecond=0)
        seconds = bisect(
            range(int(end - start) + 2),
            False,
            key=lambda second: (
                (whole + timedelta(seconds=second)).astimezone().utcoffset() != first.utcoffset()
            ),
        )
        change = whole + timedelta(seconds=seconds)
        return [(first, change), (change.astimezone(), last)]


class Dated(NamedTuple):
    """When a video was recorded, as far as is known."""

    clock: WallClock | None
    day: date  # of its start, or failing that of a tag or of its file's last change
    duration: float
    files: int = 1  # that it is joined from

    @classmethod
    def of(cls, clock: WallClock | None, day: date | None, duration: float, modified: float) -> Self:
        day = clock.start.date() if clock else day or date.fromtimestamp(max(modified, 0))
        return cls(clock, day, duration)


def iso(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds")


def readable(time: datetime) -> str:
    return time.isoformat(" ", "seconds")
