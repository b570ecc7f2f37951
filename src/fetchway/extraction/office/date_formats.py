"""A spreadsheet's count of days as a date, a time or a duration."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

ISO_DATE = "yyyy-mm-dd"
ISO_MOMENT = "yyyy-mm-dd hh:mm:ss"

_SECONDS = {"h": 3600, "m": 60, "s": 1}
_ISO_MIDNIGHT = re.compile(r"(?<=^\d{4}-\d\d-\d\d) 0?0:00(?::00)?$")
_LAST_DAY = 2_957_000


class Token(NamedTuple):
    kind: str
    text: str


def format_date(days: float, tokens: list[Token], *, from_1904: bool) -> str | None:
    """None if the number can be no date."""
    fields = [token.text.lower() for token in tokens if token.kind == "date"]
    has_day = any(field[0] in "yd" for field in fields)
    if abs(days) > _LAST_DAY + 1465 * (not from_1904) or (has_day and days < -693_000):
        return None
    decimals = min(sum(token.kind == "digit" for token in tokens), 6)
    seconds, part = divmod(round((days if has_day else abs(days)) * 86400 * 10**decimals), 10**decimals)
    # Excel counts a 29 February 1900.
    epoch = (1904, 1, 1) if from_1904 else (1899, 12, 31 if 0 <= days < 60 else 30)
    moment = datetime(*epoch) + timedelta(seconds=seconds)  # noqa: DTZ001
    hour = (moment.hour % 12 or 12) if {"am/pm", "a/p"} & set(fields) else moment.hour
    digits = iter(str(part).zfill(decimals))
    texts = ["-" if days < 0 and not has_day else ""]
    position = 0
    for kind, text in tokens:
        if kind != "date":
            texts.append(next(digits, "0") if kind == "digit" else text)
            continue
        field = fields[position]
        if field[0] == "[":
            texts.append(str(seconds // _SECONDS[field[1]]).zfill(len(field) - 2))
        elif field[0] in "hs" or _is_minute(fields, position):
            count = {"h": hour, "m": moment.minute, "s": moment.second}[field[0]]
            texts.append(str(count).zfill(min(len(field), 2)))
        elif "/" in field:
            texts.append(text.split("/")[moment.hour >= 12])
        else:
            texts.append(_calendar_field(moment, field))
        position += 1
    return _ISO_MIDNIGHT.sub("", "".join(texts))


def _is_minute(fields: list[str], position: int) -> bool:
    before = fields[position - 1] if position else ""
    after = fields[position + 1] if position + 1 < len(fields) else ""
    return fields[position] in ("m", "mm") and ("h" in before or "s" in after)


def _calendar_field(moment: datetime, field: str) -> str:
    if field[0] == "y":
        return f"{moment.year:04}" if len(field) > 2 else f"{moment:%y}"
    if len(field) <= 2:
        return str(moment.month if field[0] == "m" else moment.day).zfill(len(field))
    name = f"{moment:%B}" if field[0] == "m" else f"{moment:%A}"
    return name[:3] if len(field) == 3 else name[0] if field == "mmmmm" else name
