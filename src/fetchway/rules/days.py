"""Calendar days in the operator's time zone, and times as text."""

from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo


class Day(NamedTuple):
    name: str
    ends_at: float


def day_of(moment: float, timezone: str) -> Day:
    return _day_of_minute(int(moment // 60), timezone)


@lru_cache(maxsize=16)
def _day_of_minute(minute: int, timezone: str) -> Day:
    zone = ZoneInfo(timezone)
    today = datetime.fromtimestamp(minute * 60, zone).date()
    return Day(today.isoformat(), datetime.combine(today + timedelta(days=1), time(), zone).timestamp())


def month_ends_at(day: str, timezone: str) -> float:
    following = (date.fromisoformat(day).replace(day=1) + timedelta(days=31)).replace(day=1)
    return datetime.combine(following, time(), ZoneInfo(timezone)).timestamp()


def days_until(last: str, count: int) -> list[str]:
    """`count` days in order, of which `last` is the last."""
    end = date.fromisoformat(last)
    return [(end - timedelta(days=back)).isoformat() for back in reversed(range(count))]


def iso(moment: float) -> str:
    """ISO 8601 in UTC, at a fixed width so that it sorts as text."""
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def in_words(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length or seconds == length:
            count = round(seconds / length)
            return f"{count} {unit}" + "s" * (count != 1)
    count_of_seconds = round(seconds) if seconds >= 10 else round(seconds, 1)
    return f"{count_of_seconds:g} second" + "s" * (count_of_seconds != 1)
