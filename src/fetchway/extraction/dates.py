"""Dates as documents state them, to ISO 8601."""

import re
from datetime import UTC, date, datetime

_YEAR_FIRST = re.compile(r"(?<!\d)((?:19|20)\d\d)\s?[-/.年년]\s?(\d\d?)\s?[-/.月월]\s?(\d\d?)(?!\d)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_SPELLED = (rf"\b{_DAY} {_MONTH},? (?P<year>\d{{4}})", rf"\b{_MONTH} {_DAY},? (?P<year>\d{{4}})")


def iso_date(stated: object) -> str | None:
    """A moment in UTC if the time and its zone are given, else the day. Forms like 01/02/2024 give None."""
    if not isinstance(stated, str):
        return None
    text = stated.strip()[:100]
    try:
        moment = _moment(text)
        if moment and moment.year > 1900:
            if moment.tzinfo is None:
                return moment.date().isoformat()
            return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        if found := _YEAR_FIRST.search(text):
            return date(*map(int, found.groups())).isoformat()
        for pattern in _SPELLED:
            if found := re.search(pattern, text.lower()):
                month = _MONTHS.index(found["month"]) + 1
                return date(int(found["year"]), month, int(found["day"])).isoformat()
    except (ValueError, OverflowError):
        pass
    return None


def _moment(text: str) -> datetime | None:
    try:
        if text[:4].isdigit():
            return datetime.fromisoformat(text)
        # Imported here because it is slow to load, and only feeds write their dates as mail does.
        from email.utils import parsedate_to_datetime

        return parsedate_to_datetime(text)
    except ValueError:
        return None
