from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from momentfinder.video.dates import Tags, clock_from, clock_of
from momentfinder.video.names import read_name
from tests.stand_in import tagged_video

pytestmark = pytest.mark.usefixtures("berlin")

LOCAL, IN_UTC = "2024-06-12T14:05:30+02:00", "2024-06-12T16:05:30+02:00"
# One file, when it starts, and a later file of its camera.
RECORDERS = [
    ("2024-06-12/14/porch/05.30", IN_UTC, "2024-06-13/00/porch/00.10"),
    ("2024/06/12/Porch_00_20240612140530", LOCAL, "2024/06/13/Porch_00_20240613000010"),
    (
        "Mp4Record/2024-06-12/RecM02_DST20240612_140530_140602_6732828_9A41C0",
        LOCAL,
        "Mp4Record/2024-12-13/RecM02_20241213_000010_000102_6732808_B0041F",
    ),
    (
        "2024-06-12/001/dav/14/14.05.30-14.06.02[M][0@0][0]",
        LOCAL,
        "2024-06-13/001/dav/00/00.00.10-00.01.02[R][0@0][0]",
    ),
    ("porch.20240612_140530Z", IN_UTC, "porch.20240613_000010Z"),
    ("motion/07-20240612140530", LOCAL, "motion/08-20240613000010"),
    ("Camera1/2024-06-12/14-05-30", LOCAL, "Camera1/2024-06-13/00-00-10"),
    ("3/24/06/12/14/05/30/812-video", LOCAL, "3/24/06/13/00/00/10/813-video"),
    ("home/porch/2024-06-12T14-05-30", LOCAL, "home/porch/2024-06-13T00-00-10"),
    ("Porch - 6-12-2024, 2.05.30pm", LOCAL, "Porch - 6-13-2024, 12.00.10am"),
    (
        "Porch/20240612PM/Porch-20240612-140530-1718193930000-1",
        LOCAL,
        "Porch/20240613AM/Porch-20240613-000010-1718229610000-1",
    ),
    (
        "porch/2024-06-12_14-05-30-250000",
        "2024-06-12T14:05:30.250000+02:00",
        "porch/2024-06-13_00-00-10-000100",
    ),
    ("drive/20240612-140530", LOCAL, "drive/20240613-000010"),
    ("gate/20240612T140530-0500", "2024-06-12T14:05:30-05:00", "gate/20241213T000010-0600"),
    ("wyze/record/20240612/14/05", "2024-06-12T14:05:00+02:00", "wyze/record/20240613/00/00"),
    ("2024061214/05M30S_1718172330", "2024-06-12T14:05:30+08:00", "2024061300/00M10S_1718208010"),
    ("00_20240612140530_20240612142011", LOCAL, "00_20240613000010_20240613001011"),
    ("yi/2024Y06M12D14H/E105M30S30", IN_UTC, "yi/2024Y06M13D00H/00M00S60"),
    ("blink/24-06/24-06-12/14-05-30_Porch_001", IN_UTC, "blink/24-07/24-07-13/00-00-10_Porch_002"),
    ("2024-06-12_14-15-00/2024-06-12_14-05-30-left_repeater", LOCAL, "2024-06-13_00-00-10-left_repeater"),
    ("20240612_140530_NF", LOCAL, "20240613_000010_EF"),
    ("viofo/2024_0612_140530_0042F", LOCAL, "viofo/2024_0613_000010_0043F"),
    ("240612_140530_042_FH", LOCAL, "240613_000010_043_FH"),
    ("Normal/Front/NO20240612-140530-000042F", LOCAL, "Normal/Front/NO20240613-000010-000043F"),
    ("GMT20240612-140530_Recording", "2024-06-12T16:05:30+02:00", "GMT20240613-000010_Recording"),
    ("PXL_20240612_140530250", "2024-06-12T16:05:30.250000+02:00", "PXL_20240613_000010001"),
    ("obs/2024-06-12 14-05-30", LOCAL, "obs/2024-06-13 00-00-10"),
    (
        "Screen Recording 2024-06-12 at 2.05.30\u202fPM",
        LOCAL,
        "Screen Recording 2024-06-13 at 12.00.10\u202fAM",
    ),
    ("yard_2024-06-12_14-05", "2024-06-12T14:05:00+02:00", "yard_2024-06-13_00-00"),
    ("door-1718193930", LOCAL, "door-1718229610"),
]


def path_of(name):
    return Path(f"/cameras/{name}.mp4")


def start(name, tag=None, modified=0.0):
    clock = clock_from(path_of(name), Tags(tag), 60, modified)
    return clock and clock.at(0).isoformat()


@pytest.mark.parametrize(("name", "expected", "later"), RECORDERS)
def test_what_recorders_write(name, expected, later):
    assert start(name) == expected
    assert read_name(path_of(name)).camera == read_name(path_of(later)).camera


def test_cameras_stay_apart():
    neighbours = [
        "2024-06-12/14/gate/05.30",
        "2024/06/12/Porch_01_20240612140530",
        "2024-06-12/002/dav/14/14.05.30-14.06.02[M][0@0][0]",
        "01_20240612140530_20240612142011",
        "20240612_140530_NR",
        "viofo/2024_0612_140530_0042R",
        *(f"20240612-140530_{camera}" for camera in ("1", "2", "cam101", "cam102")),
    ]
    names = [name for name, *_ in RECORDERS] + neighbours
    assert len({read_name(path_of(name)).camera for name in names}) == len(names)


@pytest.mark.parametrize(
    "name",
    [
        "porch_0412",
        "3/2024-06-12/812/812-video",
        "2024-06-12/000123",
        "20240612_0001",
        "VID-20240612-WA0001",
        "backup 2024-06-12_14-05-30/clip",
        "2024-06-12/12/13",
        "19700101-000130",
        "20241312_140530",
        "WhatsApp Video 2024-06-12 at 14.05.30",
        "received_1718193930123",
        "a1718193930f",
    ],
)
def test_a_name_that_does_not_say(name):
    assert start(name, modified=1718193930) is None


@pytest.mark.parametrize(
    ("name", "tag", "expected"),
    [
        ("20240612_140530", "2024-06-12T18:06:31Z", "2024-06-12T14:05:30-04:00"),  # the end, abroad
        ("20240612_140530", "2024-06-12T08:20:30Z", "2024-06-12T14:05:30+05:45"),
        ("20240612_140530", "2024-06-12T14:05:30Z", LOCAL),  # local time passed off as UTC
        ("20240612_140530", "2025-01-01T09:00:00Z", LOCAL),  # a copy
        ("20240613_100530", "2024-06-12T14:05:30Z", IN_UTC),  # no zone is 20 hours ahead
        ("GX010042", "2024-06-12T14:05:30Z", IN_UTC),
        ("GX020042", "2024-06-12T14:05:30Z", None),
    ],
)
def test_a_name_and_a_tag(name, tag, expected):
    assert start(name, tag) == expected


def test_the_night_that_the_clocks_go_back():
    first, second = "2024-10-27T02:30:00+02:00", "2024-10-27T02:30:00+01:00"
    written = datetime.fromisoformat(second).timestamp() + 61
    assert start("20241027-023000", modified=written) == second
    assert start("20241027-023000", modified=written - 3600) == first
    assert start("20241027-023000", "2024-10-27T01:30:00Z") == second
    assert start("RecM02_20241027_023000_023100_6732828_9A41C0") == second
    long = clock_from(path_of("20241027-023000"), Tags(), 7200, 0)
    assert long.at(3600).isoformat() == second


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"creation_time": "2024-06-12T12:05:30Z"}, LOCAL),
        ({"creation_time": "2024-06-12T12:05:32Z", "com.android.version": "14"}, LOCAL),
        ({"creation_time": "2024-06-12T14:05:30Z", "timecode": "14:05:12:00"}, LOCAL),
        ({"creation_time": "2024-06-12T12:05:30Z", "handler_name": "ISO Media by Google Inc."}, None),
        ({"creation_time": "2024-06-12T12:05:30Z", "date": "1999-05-01"}, None),
        ({"creation_time": "1970-01-01T00:00:09Z"}, None),
        ({"date": "1970-01-01T01:00:00+01:00"}, None),
        ({"com.apple.quicktime.creationdate": "1958-07-20T12:00:00-0400"}, "1958-07-20T12:00:00-04:00"),
        ({"date": "9999-12-31T23:59:59-11:00"}, None),
    ],
)
def test_tags(tmp_path, tags, expected):
    clock = clock_of(tagged_video(tmp_path / "clip.mp4", ("grey", 2), **tags), 2)
    assert (clock and clock.at(0).isoformat()) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("VID_20191220_170832.mp4", "2019-12-20T17:08:32-03:00"),
        ("iphone.mov", "2019-02-12T15:27:12+08:00"),
        ("sony-xavc.MP4", "2026-04-26T11:25:15+02:00"),
    ],
)
def test_real_devices(data, name, expected):
    assert clock_of(data / "devices" / name, 1.6).at(0).isoformat() == expected


@settings(max_examples=200)
@given(
    st.datetimes(datetime(1990, 1, 1), datetime(2090, 1, 1)),
    st.sampled_from(["%Y%m%d-%H%M%S", "%Y-%m-%d_%H.%M.%S", "%Y%m%d%H%M%S", "%Y-%m-%d/%H-%M-%S"]),
    st.sampled_from(["", "cam 2_", "ch01-"]),
    st.integers(-48, 56).filter(bool),
)
def test_any_time_in_any_zone_is_read_back(time, template, camera, quarters):
    time, offset = time.replace(microsecond=0), timedelta(minutes=15 * quarters)
    tag = f"{(time - offset).isoformat()}Z"
    read = datetime.fromisoformat(start(camera + time.strftime(template), tag))
    assert (read.replace(tzinfo=None), read.astimezone(UTC)) == (time, datetime.fromisoformat(tag))
