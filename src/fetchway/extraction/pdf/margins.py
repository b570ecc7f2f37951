"""Running heads and feet: the rows that are the same on every page, and the numbers that count the pages."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

import pypdfium2

from fetchway.extraction.cleaning import clean, one_line
from fetchway.extraction.pdf.drawing import MARGIN, Drawing, Drawn, text_of
from fetchway.extraction.pdf.model import Box, in_rows

_PAGE = r"(?:page|pg\.?|p\.|seite|side|sida|sivu|p[aá]gina|pág\.|strona|strana|sayfa|trang|стр\.|страница|第)"
_OF = r"(?: ?(?:/|of|von|de|di|sur|av|af|van|z|из) ?\d+)?"
# A number after any other word, as in "Lift 3", names something. A tab stands for a wide gap.
_PAGE_NUMBER = re.compile(
    rf"\b{_PAGE} ?(\d+){_OF}(?: ?[页頁])?\b"
    rf"|(?:^|\t|[|·•] )[-–—\[(]? ?(\d+){_OF} ?[-–—\])]?(?=$|\t| [|·•])",
    re.IGNORECASE,
)
_MIN_REPEATS = 3
_MIN_BOOK_PAGES = 30
_MAX_ROWS = 3
# A page of a journal's volume may be numbered from this far on. A year or an invoice's number is higher.
_MAX_FIRST_NUMBER = 1000


@dataclass(slots=True)
class Margin(Box):
    """A row that stands apart at the top or the foot of a page."""

    text: str
    # The same for rows at the same distance from the same edge.
    place: int
    # What is a running head in it, and what remains.
    omitted: str = ""
    kept: str = ""


def read_margins(drawing: Drawing, characters: pypdfium2.PdfTextPage) -> list[Margin]:
    depth, height = MARGIN * drawing.height, drawing.height
    top: list[Drawn] = []
    body: list[Drawn] = []
    bottom: list[Drawn] = []
    for text in drawing.texts:
        if text.top != text.bottom and 0 < (middle := text.middle) < height:
            (top if middle <= depth else body if middle < height - depth else bottom).append(text)
    if not body:
        return []
    head = [*in_rows(top), [min(body, key=attrgetter("top"))]]
    foot = [[max(body, key=attrgetter("bottom"))], *in_rows(bottom)]
    rows = [*_set_apart(head), *_set_apart(foot[::-1])]
    return [margin for row in rows if (margin := _margin(row, height, characters)).text]


def _set_apart(rows: list[list[Drawn]]) -> list[list[Drawn]]:
    """The rows before the last wide gap, counted from the edge."""
    count = 0
    for index, (outer, inner) in enumerate(pairwise(rows[: _MAX_ROWS + 1]), 1):
        size = max(text.height for text in outer)
        if abs(outer[0].middle - inner[0].middle) > 2 * size:
            count = index
    return rows[:count]


def _margin(row: list[Drawn], height: float, characters: pypdfium2.PdfTextPage) -> Margin:
    top, bottom = min(text.top for text in row), max(text.bottom for text in row)
    words = one_line(clean(text_of(row[0], characters)))
    for before, text in pairwise(row):
        gap = (text.left - before.right) / (bottom - top)
        words += ("\t" if gap > 5 else " " * (gap > 0.25)) + one_line(clean(text_of(text, characters)))
    # One string may hold a wide gap too.
    if "\t" not in words and row[-1].right - row[0].left > (0.6 * len(words) + 10) * (bottom - top):
        words = re.sub(r"^(\d+) (?=\D)| (\d+)$", r"\1\t\2", words)
    place = round((top if top < height / 2 else top - height) / 8)
    return Margin(row[0].left, top, row[-1].right, bottom, words.strip(), place)


def mark_running_heads(pages: dict[int, list[Margin]]) -> None:
    """`pages` has each page with text, by its number. Repeated words stay once: they may be a unit."""
    rows = [(number, row, _PAGE_NUMBER.search(row.text)) for number, each in pages.items() for row in each]
    offsets = Counter(int((found[1] or found[2])[:9]) - number for number, _, found in rows if found)
    least = min(_MIN_REPEATS, max(len(pages), 2))
    alike: dict[tuple[bool, str], list[tuple[int, Margin]]] = defaultdict(list)
    for number, row, found in rows:
        row.kept = row.text
        offset = int((found[1] or found[2])[:9]) - number if found else 0
        if found and offset < _MAX_FIRST_NUMBER and offsets[offset] >= max(least, len(pages) / 4):
            row.omitted = found[0].strip("\t|·• ")
            row.kept = f"{row.text[: found.start()]} {row.text[found.end() :]}".strip("\t|·•-– ")
        row.kept = one_line(row.kept)
        alike[row.place >= 0, row.kept].append((number, row))
    # A cover may lack the head, and so may the pages that open a long book's chapters.
    exempt = len(pages) // 4 if len(pages) >= _MIN_BOOK_PAGES else 0
    for (_, words), same in alike.items():
        if not words or len(same) < max(_MIN_REPEATS, len(pages) - 1 - exempt):
            continue
        lacking = pages.keys() - {number for number, _ in same}
        place = same[-1][1].place
        # Other words in its place show that it differs from page to page.
        differs = any(row.kept and abs(row.place - place) < 2 for number in lacking for row in pages[number])
        if not differs and len(lacking - {min(pages)}) <= exempt:
            for _, row in same[1:]:
                row.omitted, row.kept = one_line(row.text), ""
