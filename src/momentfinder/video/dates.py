"""When a video was recorded, by its tags and its name."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

import av

from momentfinder.base.files import file_of
from momentfinder.base.wall_clock import WallClock
from momentfinder.video.camcorders import hidden_tags
from momentfinder.video.container import open_container
from momentfinder.video.names import FIRST_REAL_YEAR, Named, read_name

# The most telling first. An iPhone's keeps the time of the shoot when the file is exported again.
OF_THE_SHOOT = ("com.apple.quicktime.creationdate", "date_recorded", "date")
OF_THE_FILE = ("creation_time", "modification_date")
# These stamp a file with the time at which they wrote it. FFmpeg drops the tag, or keeps the original's.
COPIERS = re.compile(
    r"handbrake|davinci|adobe|mainconcept|google|vimeo|libebml|l-smash|gpac|core media|clipchamp",
    re.IGNORECASE,
)
LATER_CHAPTER = re.compile(r"(G[HX](?!01)|GP)\d{6}")  # a GoPro gives it the time of the first
FIRST_FILM_YEAR = 1888
QUARTER, WIDEST_ZONE = timedelta(minutes=15), timedelta(hours=14)
SAME_TIME = timedelta(seconds=90)  # two stamps of one file differ by no more


class Tags(NamedTuple):
    """All that a file's bytes say, which a library keeps."""

    start: str | None = None  # ISO 8601: with the offset of its place, in UTC with a Z, or local with neither
    day: date | None = None  # which may be known without a time, or be a copy's


def clock_of(path: Path, duration: float | None = None) -> WallClock | None:
    """None if the file does not say when its recording started. By default its header gives its length."""
    if duration is None:
        with open_container(path) as container:
            duration = (container.duration or 0) / av.time_base
    return clock_from(path, read_tags(path), duration, file_of(path).stat().st_mtime)


def clock_from(path: Path, tags: Tags, duration: float, modified: float) -> WallClock | None:
    """The same without the file. Its last change only tells apart the two hours that share their names."""
    tagged = datetime.fromisoformat(tags.start) if tags.start else None
    if tagged and tagged.tzinfo and not str(tags.start).endswith("Z"):
        return WallClock.of(tagged)
    if named := read_name(path):
        return _by_name(named, named.epoch or tagged, timedelta(seconds=duration), modified)
    return WallClock(tagged.astimezone()) if tagged and not LATER_CHAPTER.fullmatch(path.stem) else None


def read_tags(path: Path) -> Tags:
    with open_container(path) as container:
        parts = [part.metadata for part in (*container.streams, container)]
        parts.append(hidden_tags(container, path))
        length = timedelta(seconds=(container.duration or 0) / av.time_base)
    tags = {key.lower(): tag.strip() for part in parts for key, tag in part.items()}
    writers = [
        tag for part in parts for key, tag in part.items() if key.lower() in ("encoder", "handler_name")
    ]
    day = None
    for key in filter(tags.get, (*OF_THE_SHOOT, *OF_THE_FILE)):
        with suppress(ValueError, OverflowError, OSError):
            time, is_utc = datetime.fromisoformat(tags[key]), tags[key].endswith("Z")
            if _is_unset(time, key):
                continue
            if is_utc and _is_timecode(time, tags.get("timecode", "")):
                time, is_utc = time.replace(tzinfo=None), False
            local = time.astimezone()
            first, day = day is None, day or (local if is_utc else time).date()
            if ":" not in tags[key] or (key in OF_THE_FILE and any(map(COPIERS.search, writers))):
                continue
            if first or day == local.date():  # or else a day of the shoot shows this to be a copy's time
                time -= length * (key in OF_THE_FILE and "com.android.version" in tags)  # it stamps the end
                return Tags(f"{time.replace(tzinfo=None).isoformat()}Z" if is_utc else time.isoformat(), day)
    return Tags(None, day)


def _is_unset(time: datetime, key: str) -> bool:
    """Clocks count from 1601, 1904 or 1970. Any other early date of a shoot was given to a film by hand."""
    if key in OF_THE_FILE or time.year < FIRST_FILM_YEAR:
        return time.year < FIRST_REAL_YEAR
    return any(-1 <= (time.date() - date(year, 1, 1)).days < 31 for year in (1904, 1970))


def _is_timecode(time: datetime, timecode: str) -> bool:
    """A timecode runs on local time, so a tag that agrees with it is not in UTC as it claims."""
    with suppress(ValueError):
        return abs(datetime.fromisoformat(f"{time.date()}T{timecode[:8]}Z") - time) <= SAME_TIME
    return False


def _by_name(named: Named, stamp: datetime | None, length: timedelta, modified: float) -> WallClock:
    """A stamp in UTC, of the start or of the end, gives a local name its zone."""
    time = named.time
    if time.tzinfo:
        return WallClock(time.astimezone()) if time.tzinfo is UTC else WallClock.of(time)
    if stamp and stamp.tzinfo:
        leads = [time.replace(tzinfo=UTC) - start for start in (stamp, stamp - length)]
        error, offset = min((abs(lead - (whole := round(lead / QUARTER) * QUARTER)), whole) for lead in leads)
        if error <= SAME_TIME and WIDEST_ZONE < abs(offset) <= 2 * WIDEST_ZONE:  # the name's zone is wrong
            return WallClock((time - offset).replace(tzinfo=UTC).astimezone())
        # Many devices write local time into the tag as well, so an equal one says nothing.
        if error <= SAME_TIME and abs(offset) <= WIDEST_ZONE and (offset or named.epoch):
            return WallClock.of(time.replace(tzinfo=timezone(offset)))
    repeated = time.replace(fold=1).astimezone()
    is_repeat = abs((repeated + length).timestamp() - modified) <= SAME_TIME.total_seconds()
    return WallClock(repeated if is_repeat else time.astimezone())
