"""Running heads, running feet and page numbers."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator

from fetchway.extraction.pdf.model import Line
from fetchway.extraction.pdf.pages import Page

_NUMBER = re.compile(r"\b\d{1,5}\b")
_ROMAN = re.compile(r"\b(?=[ivx])x{0,3}(?:i[xv]|v?i{0,3})$")
_MARGIN = 0.12
_MIN_REPEATS = 3
# A head whose words change from page to page is known by its page number alone, so it needs more proof.
_MIN_NUMBERED_REPEATS = 10


def drop_running_heads(pages: list[Page]) -> None:
    """Words that repeat stay on the first page that has them, since they may be a unit or a warning."""
    candidates = [(page, line, set(_keys(line, page.number))) for page in pages for line in _outermost(page)]
    counts = Counter(key for _, _, keys in candidates for key in keys)
    seen: set[Hashable] = set()
    for page, line, keys in candidates:
        repeated = {(least, key) for least, key in keys if counts[least, key] >= least}
        has_words = any(map(str.isalpha, line.text))
        if repeated and (repeated & seen or not has_words) and len(page.lines) > 1:
            page.lines = [other for other in page.lines if other is not line]
        seen |= repeated


def _outermost(page: Page) -> Iterator[Line]:
    """The lines of the first and the last row, where these stand apart in the margin."""
    if not page.lines:
        return
    first = min(page.lines, key=lambda line: line.top)
    last = max(page.lines, key=lambda line: line.bottom)
    for edge, depth in ((first, first.bottom), (last, page.height - last.top)):
        row = [line for line in page.lines if line.is_level_with(edge)]
        gaps = (
            max(o.top - edge.bottom, edge.top - o.bottom) for o in page.lines if not o.is_level_with(edge)
        )
        if depth < _MARGIN * page.height and min(gaps, default=0) > edge.size:
            yield from (line for line in row if line.spans and line.level is None and line.size < 13)


def _keys(line: Line, page_number: int) -> Iterator[tuple[int, Hashable]]:
    """What the line would share with those of other pages, and how many must share it."""
    place = round(line.middle / 6)
    if not line.text.isdigit():
        yield _MIN_REPEATS, (place, _ROMAN.sub("", line.text))
    for number in _NUMBER.finditer(line.text):
        offset = page_number - int(number[0])
        # "Invoice 1001" and "Invoice 1002" count up too, but from beyond the pages that there are.
        if offset >= 0 or line.text.isdigit():
            yield _MIN_REPEATS, (place, line.text[: number.start()], offset, line.text[number.end() :])
        if offset >= 0 and number[0] in (line.spans[0].text, line.spans[-1].text):
            yield _MIN_NUMBERED_REPEATS, (place, offset)
