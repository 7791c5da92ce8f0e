"""The time and the camera that recorders, dashcams and phones write into a file's path."""

import os
import re
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from momentfinder.base.files import file_of, stream_number

FIRST_REAL_YEAR = 1972  # a clock that was never set says 1904 or 1970

FIELDS = {
    "YYYY": r"(?P<year>(?:19|20)\d\d)",
    "YY": r"(?P<year>\d\d)",
    "MM": r"(?P<month>\d\d)",
    "DD": r"(?P<day>\d\d)",
    "hh": r"(?P<hour>\d\d)",
    "mm": r"(?P<minute>\d\d)",
    "ss": r"(?P<second>\d\d)",
    "IN_UTC": "(?P<utc>)",
}
DATE = r"(?<!\d)YYYY[-_.]?MM[-_.]?DD"
FRACTION = r"(?:[.,](?P<fraction>\d{1,6})|-(?P<micro>\d{6})$)?"
HALF = r"(?:[ \u202f]?(?P<half>[AaPp])[Mm](?![A-Za-z]))"
# The first that fits counts. Each is matched against the path without its extension, and what it takes
# in, apart from `camera`, differs from one of a camera's files to the next.
PATTERNS = (
    r"PXL_YYYYMMDD_hhmmss(?P<fraction>\d{3})IN_UTC",  # Pixel
    r"GMTYYYYMMDD-hhmmss(?!\d)IN_UTC",  # Zoom
    r"Rec(?P<camera>\w{3})_(?P<dst>(?:DST)?)YYYYMMDD_hhmmss_\w+$",  # Reolink cards
    r"(?<=/)\d+-(?:\d+-)?YYYYMMDDhhmmss$",  # motion
    r"(?<=/)YYYYMMDD_hhmmss_[A-Z](?P<camera>[FRI])$",  # BlackVue
    r"(?<=/)YYMMDD_hhmmss_\d+_",  # Nextbase
    DATE + r"Thh[-_.:]?mm[-_.:]?ss" + FRACTION + r"(?P<offset>-(?:0\d|1[0-2]):?[03]0)(?!\d)",
    DATE
    + r"(?:[-_ T]{0,3}|\sat\s)(?P<hour>\d\d|(?<=\s)\d(?=[.:]))[-_.:hH]?mm[-_.:mM]?ss(?:\d{3})?"
    + FRACTION
    + rf"(?:{HALF}|(?P<utc>Z|[-_ ]?UTC)(?![A-Za-z])|(?P<offset>\+\d\d:?\d\d))?(?!\d)",
    DATE + r"(?:[-_ ]hh[-.:h]|T?(?P<hour2>\d\d)[-.:]?)mm(?!\d)" + HALF + "?",
    r"(?<!\d)(?P<month>\d\d?)-(?P<day>\d\d?)-YYYY, (?P<hour>\d\d?)\.mm\.ss" + HALF,  # UniFi
    # The folders hold a part of the time.
    r"YYYY-MM-DD/hh/(?P<camera>[^/]+)/mm\.ss$IN_UTC",  # Frigate
    r"\d\d-\d\d/YY-MM-DD/hh-mm-ss(?=_)IN_UTC",  # Blink
    r"YYYYYMMMDDDhhH/(?:E\d)?mmMssS\d*$IN_UTC",  # Yi
    r"(?<=/)YY/MM/DD/hh/mm/ss/\d+-video$",  # ZoneMinder
    r"(?<=/)YYYYMMDDhh/mmMssS",  # Xiaomi
    r"(?<=/)record/YYYYMMDD/hh/mm$",  # Wyze
    r"(?<!\d)YYYY[-/]?MM[-/]?DD/(?P<camera>(?:[^/]+/){0,2}?)(?:\d\d/)?hh[-.]mm[-.]ss(?:-[\d.]{8}\[.*)?(?!\d)",
)
EPOCH = re.compile(r"(?<![^\W_])(1[4-9]\d{8})(\d{3}|\.\d+)?(?![^\W_])")  # Unix time, from 2014 to 2033
# Not inside a longer number, or a digest.
DAY = re.compile(r"(?<![\da-f])((?:19|20)\d\d)([-_. ]?)(\d\d)\2(\d\d)(?![\da-f])", re.ASCII)
SAVED_FROM_A_CHAT = re.compile(r"WhatsApp Video|signal-")  # named by when it was sent or saved
DATED_FOLDER = re.compile(r"/(?:19|20)\d\d[-_./]?\d\d[-_./]?\d\d(?:[-_ T\d]*|[AP]M)(?:/\d\d)?(?=/|$)")
COUNTER = re.compile(r"(?<![^\W_])\d{3,}")  # a shorter number, or one in a word, may be a camera's


class Named(NamedTuple):
    time: datetime  # with no zone unless the name or its kind of recorder gives one
    camera: str  # the rest of the path, which all files of one camera share
    epoch: datetime | None = None  # the same time, where the name also has it in Unix time


@lru_cache(maxsize=1024)
def read_name(path: Path) -> Named | None:
    """None if the path holds no time of day."""
    file = Path(os.path.abspath(file_of(path)))
    text, name = f"{file.parent.as_posix()}/{file.stem}", file.stem
    if SAVED_FROM_A_CHAT.match(name):
        return None
    unix, in_name = EPOCH.search(name), len(text) - len(name)
    epoch = datetime.fromtimestamp(int(unix[1]), UTC) if unix else None
    for pattern, has_folders in _COMPILED:
        for match in pattern.finditer(text, 0 if has_folders else in_name):
            if match.end() > in_name and (time := _time_in(match)):
                kept = match.groupdict().get("camera") or ""
                return Named(time, _camera(text[: match.start()] + kept, text[match.end() :], path), epoch)
    if unix and epoch and len(unix[0]) != 13:  # apps name what they download in milliseconds
        return Named(epoch, _camera(text[: in_name + unix.start()], name[unix.end() :], path))
    return None


def day_in_name(path: Path) -> date | None:
    """As in `VID-20230714-WA0003.mp4`. It may be the day on which a chat sent it, and so gives no clock."""
    for match in DAY.finditer(file_of(path).stem):
        with suppress(ValueError):
            if (day := date(*map(int, match.group(1, 3, 4)))) <= date.today():
                return day
    return None


def _time_in(match: re.Match[str]) -> datetime | None:
    part = {name: value for name, value in match.groupdict().items() if value is not None}
    year, hour = int(part["year"].rjust(3, "0").rjust(4, "2")), int(part.get("hour") or part["hour2"])
    if "half" in part:
        hour = hour % 12 + 12 * (part["half"] in "Pp")
    text = (
        f"{year}-{part['month']:0>2}-{part['day']:0>2}T{hour:02}:{part['minute']}:{part.get('second', '00')}"
        f".{part.get('fraction') or part.get('micro', 0)}{'Z' if 'utc' in part else part.get('offset', '')}"
    )
    with suppress(ValueError):
        if year >= FIRST_REAL_YEAR:
            return datetime.fromisoformat(text).replace(fold=part.get("dst") == "")
    return None


def _camera(before: str, after: str, path: Path) -> str:
    return f"{DATED_FOLDER.sub('', before)}*{COUNTER.sub('', after)}#{stream_number(path) or 1}"


_FIELD = re.compile("|".join(FIELDS))
_COMPILED = [
    (
        re.compile(_FIELD.sub(lambda field: FIELDS[field[0]], each), re.ASCII),
        "/" in each.replace("(?<=/)", ""),
    )
    for each in PATTERNS
]
