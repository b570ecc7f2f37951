from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fetchway.rules.days import day_of, in_words, iso
from fetchway.rules.freshness import retry_after


def moment(text):
    return datetime.fromisoformat(text).timestamp()


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("Europe/Berlin", "2026-03-29", 23),
        ("Europe/Berlin", "2026-10-25", 25),
        ("America/Havana", "2026-03-08", 23),
    ],
)
def test_days_follow_daylight_saving(zone, day, hours):
    noon = moment(f"{day}T12:00Z")
    today = day_of(noon, zone)
    assert today.name == day
    assert today.ends_at - day_of(noon - 86400, zone).ends_at == hours * 3600
    assert day_of(today.ends_at - 1, zone).name == day != day_of(today.ends_at, zone).name


@given(st.floats(0, 4e9))
def test_times_are_iso_8601_of_one_width(seconds):
    assert len(iso(seconds)) == 24
    assert abs(moment(iso(seconds)) - seconds) < 0.0011


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("120", 120),
        (" 1.5 ", 1.5),
        ("Thu, 01 Jan 2026 00:01:00 GMT", 60),
        ("Wed, 01 Jan 2025 00:00:00 GMT", 0),
    ]
    + [(header, None) for header in ("soon", "-5", "nan", "", None)],
)
def test_retry_after(header, seconds):
    assert retry_after(header, moment("2026-01-01T00:00Z")) == seconds


def test_lengths_of_time_in_words():
    expected = ["0.5 seconds", "1 second", "90 seconds", "1 hour", "6 hours", "1 day"]
    assert [in_words(seconds) for seconds in (0.5, 1, 90, 3600, 21600, 86400)] == expected
