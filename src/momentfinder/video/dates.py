"""The day on which a video was recorded."""

from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

from momentfinder.video.container import open_container

# The most telling first. An iPhone's keeps the day of the shoot when the file is exported again.
TAGS = ("com.apple.quicktime.creationdate", "date_recorded", "date", "creation_time", "modification_date")
FIRST_REAL_YEAR = 1972  # a clock that was never set says 1904 or 1970


def recorded_on(path: Path) -> date | None:
    """A time with an offset of its own is taken where it was shot, and one in UTC in this machine's zone."""
    with open_container(path) as container:
        tags = {
            key.lower(): tag for part in (*container.streams, container) for key, tag in part.metadata.items()
        }
    for tag in filter(None, map(tags.get, TAGS)):
        with suppress(ValueError, OverflowError, OSError):
            time = datetime.fromisoformat(tag.strip())
            if time.year >= FIRST_REAL_YEAR:
                return (time.astimezone() if tag.endswith("Z") else time).date()
    return None
