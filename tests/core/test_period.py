from datetime import date, datetime, timedelta, timezone

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from momentfinder import MomentFinderError
from momentfinder.base.counts import counts_by
from momentfinder.base.moments import covered, shared_spans
from momentfinder.base.period import ALWAYS, Period
from momentfinder.base.wall_clock import Dated, WallClock
from momentfinder.base.zones import in_zones, zones_of

pytestmark = pytest.mark.usefixtures("berlin")

NIGHTS = [datetime(2024, 3, 30, 20), datetime(2024, 6, 12, 20), datetime(2024, 10, 26, 20)]
MINUTES = st.integers(0, 1439)


def recording(start, minutes):
    start = datetime.fromisoformat(start) if isinstance(start, str) else start
    return Dated.of(WallClock.of(start if start.tzinfo else start.astimezone()), None, 60.0 * minutes, 0)


@given(st.sampled_from(NIGHTS), st.booleans(), *[MINUTES] * 6)
def test_windows_hold_the_minutes_whose_clock_is_in_the_period(night, abroad, late, length, a, b, c, d):
    start = (night + timedelta(minutes=late)).replace(
        tzinfo=timezone(timedelta(hours=-7)) if abroad else None
    )
    dated, b = recording(start, length + 1), b + (a == b)
    since, until = night + timedelta(minutes=c), night + timedelta(minutes=c + d + 1)
    period = Period.of(since, until, "-".join(f"{each // 60}:{each % 60:02}" for each in (a, b)))
    seconds = 30 + 60 * np.arange(length + 1)
    shown = [dated.clock.at(each).replace(tzinfo=None) for each in seconds.tolist()]
    expected = [
        since <= t < until and (60 * t.hour + t.minute - a) % 1440 < ((b - a) % 1440 or 1440) for t in shown
    ]
    assert covered(seconds, period.windows(dated)).tolist() == expected
    for unit in ("hour", "day"):
        rows = counts_by(unit, period, [dated, dated], [])
        assert sum(row.footage for row in rows) == 60 * sum(expected)


def test_an_offset_names_one_of_the_two_hours():
    dated = recording("2024-10-27T02:00", 120)
    assert Period.of(hours="02:30-02:40").windows(dated) == [(1800, 2400), (5400, 6000)]
    assert Period.of("2024-10-27T02:30+01:00").windows(dated) == [(5400, 7200)]
    assert Period.of(until="2024-10-27 0:30Z").windows(dated) == [(0, 1800)]


def test_a_video_without_a_clock_has_only_its_day():
    dated = Dated(None, date(2024, 6, 12), 9.0)
    assert Period.of("2024-06-12", date(2024, 6, 12)).windows(dated) == [(0, 9)]
    assert Period.of("2024-06-13").windows(dated) == []
    assert Period.of("2024-06-01 08:00").windows(dated) is Period.of(hours="0-24").windows(dated) is None


@given(st.text("0123456789-:T +Z.", max_size=22) | st.datetimes().map(str) | st.dates().map(str))
def test_any_text_is_read_or_refused(text):
    for name in ("since", "until", "hours"):
        try:
            period = Period.of(**{name: text})
        except MomentFinderError:
            continue
        dates = [recording("2024-06-12T20:00", 5)]
        assert period.days.windows(dates[0]) is not None
        assert len(counts_by("hour", period, dates, [])) < 100


@pytest.mark.parametrize("hours", ["22:00", "25:00-03:00", "22:60-23:00", "6:00-06:00", "night"])
def test_bad_hours(hours):
    with pytest.raises(MomentFinderError, match="22:00-06:00"):
        Period.of(hours=hours)


def table(unit, period, dates, events=()):
    rows = counts_by(unit, period, dates, map(datetime.fromisoformat, events))
    return [(row.at.isoformat()[5:], row.count, row.footage / 60) for row in rows]


def test_counts_tell_no_footage_from_no_events():
    dates = [recording("2024-10-27T01:30", 100), recording("2024-10-27T04:00", 1)]
    period = Period.of("2024-10-27 00:10", "2024-10-27 06:00")
    assert table("hour", period, dates, ["2024-10-27T02:05+01:00"]) == [
        ("10-27T00:00:00+02:00", None, 0),
        ("10-27T01:00:00+02:00", 0, 30),
        ("10-27T02:00:00+02:00", 0, 60),
        ("10-27T02:00:00+01:00", 1, 10),
        ("10-27T03:00:00+01:00", None, 0),
        ("10-27T04:00:00+01:00", 0, 1),
        ("10-27T05:00:00+01:00", None, 0),
    ]


def test_other_hours_are_not_listed_and_a_long_gap_is_one_row():
    dates = [recording(start, 30) for start in ("2024-06-12T23:45", "2024-06-13T23:00", "2024-12-01T23:00")]
    assert [row[:2] for row in table("day", ALWAYS, dates)] == [
        ("06-12", 0),
        ("06-13", 0),
        ("06-14", None),
        ("12-01", 0),
    ]
    assert [row[0][:8] for row in table("hour", Period.of(hours="23-1"), dates[:2])] == [
        "06-12T23",
        "06-13T00",
        "06-13T23",
    ]


SPANS = st.lists(st.integers(0, 30), unique=True).map(
    lambda times: list(zip(*[iter(sorted(times))] * 2, strict=False))
)


@given(SPANS, SPANS)
def test_shared_spans(some, others):
    times = np.arange(30) + 0.5
    assert (covered(times, shared_spans(some, others)) == covered(times, some) & covered(times, others)).all()


def test_what_is_in_a_zone():
    person = (0.4, 0.2, 0.5, 0.8)
    zones = {
        "0.44,0,1,1": True,
        "0.46,0,1,1": False,
        "0,0.7,1,0.75": True,
        "0.42,0.3,0.44,0.4": True,
        "0,0.9,1,1": False,
    }
    assert {zone: bool(in_zones(person, zones_of(zone))) for zone in zones} == zones
    assert zones_of((0, 0, 0.5, 1)) == zones_of(["0, 0, .5, 1"]) == zones_of(np.array([[0, 0, 0.5, 1]]))


@pytest.mark.parametrize("zone", ["", "0,0,1", "0,0,640,480", "0.5,0,0.2,1", "nan,0,1,1", "left", 3, [None]])
def test_bad_zones(zone):
    with pytest.raises(MomentFinderError, match="fractions"):
        zones_of(zone)
