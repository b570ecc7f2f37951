"""Dates, as providers write them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from email.utils import parsedate_to_datetime

_RECENCY_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}
_AGO = re.compile(r"([0-9]{1,3}) (sec|min|hour|day|week)[a-z]* ago")
_SECONDS = {"sec": 1, "min": 60, "hour": 3600, "day": 86400, "week": 7 * 86400}
_LONGEST = 64


def moment(written: object) -> datetime | None:
    """Reads ISO 8601, an HTTP date, "Mar 2, 2026" or "3 days ago". With no zone given, it is UTC."""
    text = str(written).strip() if isinstance(written, str | date) else ""
    if not text or len(text) > _LONGEST:
        return None
    if ago := _AGO.fullmatch(text):
        return datetime.now(UTC) - timedelta(seconds=int(ago[1]) * _SECONDS[ago[2]])
    for read, form in (
        (datetime.fromisoformat, text),
        (parsedate_to_datetime, text),
        (parsedate_to_datetime, f"{text} 00:00"),
    ):
        with suppress(ValueError, OverflowError):
            found = read(form)
            # Some services write the year 1 for a date that they do not know.
            if 1000 < found.year < 9000:
                return found if found.tzinfo else found.replace(tzinfo=UTC)
    return None


def iso_date(written: object) -> str | None:
    found = moment(written)
    return found.date().isoformat() if found else None


def earliest(recency: str) -> datetime:
    """The oldest moment that counts as recent."""
    return datetime.now(UTC) - timedelta(days=_RECENCY_DAYS[recency])
