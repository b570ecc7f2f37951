"""A range of calendar days in the operator's time zone."""

from datetime import date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from fetchway.rules.days import iso


class Period(NamedTuple):
    """Both days are part of it."""

    first: date
    last: date

    @classmethod
    def ending(cls, last: date, length: int) -> "Period":
        return cls(last - timedelta(days=length - 1), last)

    @property
    def length(self) -> int:
        return (self.last - self.first).days + 1

    def moments(self, timezone: str) -> tuple[str, str]:
        """Its first moment and the first one after it, as the log writes times."""
        since, until = (
            iso(datetime.combine(day, time(), ZoneInfo(timezone)).timestamp())
            for day in (self.first, self.last + timedelta(days=1))
        )
        return since, until
