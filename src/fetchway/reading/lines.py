"""The lines that a fragment such as `#L10-L20` names."""

import re
from itertools import islice

from fetchway.results import Code, Refused

_LINES = re.compile(r"L(\d{1,9})(?:C\d+)?(?:-L?(\d{1,9})(?:C\d+)?)?", re.IGNORECASE)


def line_span(text: str, fragment: str) -> range | None:
    """A range is those lines alone. One line is a place to read on from, as any other fragment is."""
    if not (wanted := _LINES.fullmatch(fragment)):
        return None
    first, last = sorted(max(int(number), 1) for number in (wanted[1], wanted[2] or wanted[1]))
    if (start := _line_start(text, first)) == len(text):
        total = text.count("\n") + (not text.endswith("\n"))
        raise Refused(Code.INVALID_REQUEST, f"There is no line {first}: the file has {total} lines.")
    return range(start, _line_start(text, last + 1) if wanted[2] else len(text))


def _line_start(text: str, number: int) -> int:
    if number == 1:
        return 0
    line_break = next(islice(re.finditer("\n", text), number - 2, None), None)
    return line_break.end() if line_break else len(text)
