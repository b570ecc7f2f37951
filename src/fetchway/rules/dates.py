"""Dates as documents and search providers write them."""

import re
from contextlib import suppress
from datetime import UTC, datetime

_YEAR_FIRST = re.compile(r"(?<!\d)((?:19|20)\d\d)\s?[-/.年년]\s?(\d\d?)\s?[-/.月월]\s?(\d\d?)(?!\d)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_SPELLED = (rf"\b{_DAY} {_MONTH},? (?P<year>\d{{4}})", rf"\b{_MONTH} {_DAY},? (?P<year>\d{{4}})")
_MAX_LENGTH = 100


def parse_date(written: str, *, after_year: int = 1000) -> datetime | None:
    """Reads ISO 8601, mail and HTTP dates, "2024年3月5日" and "5th March 2024". Naive if no zone is given.

    Forms like 01/02/2024 give None. So does a timestamp up to `after_year`, or from the year 9000: programs
    write those for a date that they do not know.
    """
    text = written.strip()[:_MAX_LENGTH]
    for read, first_year in ((_timestamp, after_year), (_day_in_text, 1000), (_mail_day, after_year)):
        with suppress(ValueError, OverflowError):
            if (found := read(text)) and first_year < found.year < 9000:
                return found
    return None


def iso_date(stated: object) -> str | None:
    """A document's date: a moment in UTC if the time and its zone are given, else the day."""
    # Windows counts time from 1601, and spreadsheets from 1899.
    found = parse_date(stated, after_year=1900) if isinstance(stated, str) else None
    if found is None:
        return None
    return f"{found.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" if found.tzinfo else found.date().isoformat()


def _timestamp(text: str) -> datetime:
    return datetime.fromisoformat(text) if text[:4].isdigit() else _mail_date(text)


def _day_in_text(text: str) -> datetime | None:
    if found := _YEAR_FIRST.search(text):
        return datetime.fromisoformat("{}-{:02}-{:02}".format(*map(int, found.groups())))
    for pattern in _SPELLED:
        if found := re.search(pattern, text.lower()):
            month = _MONTHS.index(found["month"]) + 1
            return datetime.fromisoformat(f"{found['year']}-{month:02}-{int(found['day']):02}")
    return None


def _mail_day(text: str) -> datetime:
    return _mail_date(f"{text} 00:00")


def _mail_date(text: str) -> datetime:
    # Imported here because it is slow to load, and most dates are ISO 8601.
    from email.utils import parsedate_to_datetime

    return parsedate_to_datetime(text)
