"""The file's own outline, and the lines that it names."""

import re
from collections import defaultdict
from itertools import islice
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from fetchway.extraction.cleaning import short_field
from fetchway.extraction.pdf.model import Line, letters
from fetchway.extraction.pdf.wrapping import unwrap

_MAX_BOOKMARKS = 10_000
_MAX_TITLE_LINES = 3
# What a heading may have before its bookmark's title, once only letters and digits are left.
_NUMBERING = re.compile(r"(?:chapter|appendix|part|section)?(?:[a-z]?\d*|[ivx]+)")


class Bookmark(NamedTuple):
    level: int
    title: str
    # From the top of the page.
    top: float


def read_bookmarks(document: pypdfium2.PdfDocument) -> dict[int, list[Bookmark]]:
    """By the number of their page."""
    # PDFium searches the whole tree of pages for each target, unless it has met that page before.
    for page_index in range(len(document)):
        raw.FPDF_GetPageSizeByIndexF(document, page_index, raw.FS_SIZEF())
    found = defaultdict(list)
    for entry in islice(document.get_toc(), _MAX_BOOKMARKS):
        try:
            title, target = short_field(entry.get_title()), entry.get_dest()
        except UnicodeError:
            continue
        index = target.get_index() if target else None
        if title and index is not None and index < len(document):
            mode, view = target.get_view()
            has_top = (mode, len(view) > 1) in ((raw.PDFDEST_VIEW_XYZ, True), (raw.PDFDEST_VIEW_FITH, False))
            y = view[min(1, len(view) - 1)] if has_top and view else 0
            found[index + 1].append(
                Bookmark(entry.level + 1, title, y and document.get_page_size(index)[1] - y)
            )
    return found


def mark_headings(lines: list[Line], bookmarks: list[Bookmark]) -> list[Bookmark]:
    """Make a heading of the lines that each bookmark names. Returns those that name none."""
    unmatched = []
    texts = [letters(line.text) if line.kind != "table" else "" for line in lines] if bookmarks else []
    for bookmark in bookmarks:
        title = letters(bookmark.title)
        runs = [run for start in range(len(lines)) if (run := _run(texts, start, title))]
        # A running head may have the same words.
        runs = [run for run in runs if lines[run.stop - 1].bottom > bookmark.top - 3 * lines[run.start].size]
        if not runs:
            unmatched.append(bookmark)
            continue
        run = min(runs, key=lambda run: _distance(lines[run.start], bookmark))
        heading = lines[run.start]
        heading.text = unwrap(line.text for line in lines[run])
        heading.bottom = lines[run.stop - 1].bottom
        heading.kind, heading.level = "heading", bookmark.level
        lines[run], texts[run] = [heading], [""]
    return unmatched


def _distance(line: Line, bookmark: Bookmark) -> tuple[bool, float]:
    return line.bottom < bookmark.top - 2 * line.size, abs(line.top - bookmark.top) / 20 - line.size


def _run(texts: list[str], start: int, title: str) -> slice | None:
    joined = ""
    for end, text in enumerate(texts[start : start + _MAX_TITLE_LINES], start + 1):
        if not text or not title:
            break
        joined += text
        if joined.endswith(title) and _NUMBERING.fullmatch(joined[: -len(title)]):
            return slice(start, end)
    return None
