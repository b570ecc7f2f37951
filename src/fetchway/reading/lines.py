"""The lines that a fragment such as `#L10-L20` names."""

import re
from itertools import islice

from fetchway.results import Code, Refused

# As GitHub, Bitbucket, cgit and others write them. A list of ranges counts from its first line to its last.
_LINE = r"\d{1,9}(?:C\d{1,9})?"
_LINES = re.compile(rf"(?:L|n|lines?-?){_LINE}(?:(?:[-:,]|\.\.)[Ln]?{_LINE}){{0,40}}", re.IGNORECASE)
_NUMBER = re.compile(r"(?<![Cc\d])\d+")


def line_span(text: str, fragment: str) -> range | None:
    """A range is those lines alone. One line is a place to read on from, as any other fragment is."""
    if not _LINES.fullmatch(fragment):
        return None
    numbers = [max(int(number), 1) for number in _NUMBER.findall(fragment)]
    first, last = min(numbers), max(numbers)
    if (start := _line_start(text, first)) == len(text):
        total = text.count("\n") + (not text.endswith("\n"))
        raise Refused(Code.INVALID_REQUEST, f"There is no line {first}: the file has {total} lines.")
    return range(start, _line_start(text, last + 1) if numbers[1:] else len(text))


def _line_start(text: str, number: int) -> int:
    if number == 1:
        return 0
    line_break = next(islice(re.finditer("\n", text), number - 2, None), None)
    return line_break.end() if line_break else len(text)
