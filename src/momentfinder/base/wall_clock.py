"""A recording's own clock."""

from dataclasses import dataclass
from datetime import datetime, timedelta


@dataclass(frozen=True)
class WallClock:
    start: datetime  # with a fixed offset from UTC, so that differences are real time
    is_local: bool = True  # it keeps this machine's time zone, and so changes with daylight saving

    def at(self, seconds: float) -> datetime:
        """What it showed so far into the recording."""
        time = self.start + timedelta(seconds=round(seconds, 3))
        return time.astimezone() if self.is_local else time
