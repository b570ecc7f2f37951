"""Reads the pages in batches, gives each its lines, and checks them against PDFium's text."""

import io
import re
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import pypdfium2

from fetchway.extraction import limits
from fetchway.extraction.pdf.bookmarks import mark_headings, read_bookmarks
from fetchway.extraction.pdf.forms import named_values, with_values
from fetchway.extraction.pdf.glyphs import RIGHT_TO_LEFT, STRUCK, Respelling
from fetchway.extraction.pdf.layout import Layout, read_layouts
from fetchway.extraction.pdf.lines import read_lines
from fetchway.extraction.pdf.model import Box, Line, letters
from fetchway.extraction.pdf.pages import Page, read_page, spans_outside
from fetchway.extraction.urls import Resolver

# liteparse holds a whole batch in memory.
_BATCH_PAGES = 100
# A second thread starts on the next batch while the first hands its own over to Python. In a longer file
# it would only take memory, since most pages stay plain text.
_MAX_PAGES_FOR_TWO_THREADS = 1000
# Reading pauses while the batches that wait for their layout hold more.
_MAX_WAITING_BYTES = 50_000_000
_GLYPH_BYTES = 250
# The two libraries spell a few accents and symbols differently.
_MAX_LOST_SHARE = 0.005
_MIN_JUDGED_LETTERS = 100
_CONTENTS_ENTRY = re.compile(r"\. ?\. ?\. ?\. ?\w{1,4}$", re.MULTILINE)
_MIN_CONTENTS_ENTRIES = 8
_PLAIN_NOTE = "[This PDF is long, so from this page on it is plain text, without tables or form values.]"


class _Batch(NamedTuple):
    pages: list[Page]
    layouts: Future[list[Layout]]
    # The bytes of its glyphs and of its own copy of the file.
    size: int


def read_pages(content: bytes, document: pypdfium2.PdfDocument, resolve: Resolver | None) -> list[Page]:
    """A page that has no `lines` stays plain text."""
    limits.enforce(len(document), limits.MAX_PDF_PAGES, "pages")
    pages: list[Page] = []
    waiting: deque[_Batch] = deque()
    # liteparse has its own copy of PDFium and releases the GIL, so it works while the next pages are read.
    threads = ThreadPoolExecutor(2 if len(document) <= _MAX_PAGES_FOR_TWO_THREADS else 1, "fetchway-pdf")
    try:
        for read, chosen in _batches(document, resolve):
            pages += read
            if chosen:
                source = _saved(document) if any(page.had_hidden_text for page in chosen) else content
                layouts = threads.submit(list, read_layouts(source, [page.number for page in chosen]))
                size = sum(_GLYPH_BYTES * len(page.text) for page in chosen if page.respelling)
                waiting.append(_Batch(chosen, layouts, size + len(source) * (source is not content)))
            while waiting and (
                waiting[0].layouts.done() or sum(b.size for b in waiting) > _MAX_WAITING_BYTES
            ):
                _lay_out(document, waiting.popleft())
        while waiting:
            _lay_out(document, waiting.popleft())
    finally:
        threads.shutdown(cancel_futures=True)
    return pages


def _batches(
    document: pypdfium2.PdfDocument, resolve: Resolver | None
) -> Iterator[tuple[list[Page], list[Page]]]:
    """The pages of each batch, and those of them that get a layout."""
    count, bookmarks = len(document), read_bookmarks(document)
    budget = limits.MAX_PDF_LAYOUT_CHARACTERS
    # The more pages there are to read as plain text, the less time is left for layout.
    budget -= budget * count // (limits.MAX_PDF_PAGES + _BATCH_PAGES)
    length = 0
    for first in range(1, count + 1, _BATCH_PAGES):
        read, chosen = [], []
        for number in range(first, min(first + _BATCH_PAGES, count + 1)):
            read.append(page := read_page(document, number, bookmarks.get(number, []), resolve))
            length += len(page.text)
            limits.enforce(length, limits.MAX_PDF_CHARACTERS, "characters")
            if budget >= 0 and _suits_layout(page):
                budget -= len(page.text)
                if budget >= 0:
                    chosen.append(page)
                    continue
                page.notes.append(_PLAIN_NOTE)
            page.respelling = None
        yield read, chosen


def _lay_out(document: pypdfium2.PdfDocument, batch: _Batch) -> None:
    pages = {page.number: page for page in batch.pages}
    for layout in batch.layouts.result():
        page = pages[layout.number]
        page.lines = _checked_lines(document, page, layout)
        if page.lines:
            page.bookmarks = mark_headings(page.lines, page.bookmarks)
            continue
        for region in (region for region in layout.regions if region.kind == "heading"):
            sizes = (span.size for span in layout.spans if region.holds(span))
            page.titles[letters(region.text)] = max(sizes, default=0)
        if values := named_values(layout.fields):
            page.notes.append("\n".join(values))
    for page in batch.pages:
        page.respelling = None


def _suits_layout(page: Page) -> bool:
    if page.is_scan or not 0 < len(page.text) <= limits.MAX_PDF_LAYOUT_PAGE_CHARACTERS:
        return False
    return len(RIGHT_TO_LEFT.findall(page.text)) < len(page.text) / 10


def _saved(document: pypdfium2.PdfDocument) -> bytes:
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _checked_lines(document: pypdfium2.PdfDocument, page: Page, layout: Layout) -> list[Line]:
    """No lines, if they would say less than the plain text or something else."""
    drawn = letters(page.text)
    if page.respelling and not _respell(layout, page.respelling):
        return []
    read = letters("".join(span.text for span in layout.spans))
    if page.had_hidden_text:
        # PDFium cannot write every change back to the file.
        if Counter(read) - Counter(drawn):
            return []
    elif not _is_whole(read, drawn):
        # liteparse drops what it takes for noise, such as a short number in the middle of the page.
        for lost in spans_outside(document, page.number, layout.spans):
            layout.spans.insert(sum(span.middle < lost.middle for span in layout.spans), lost)
    # liteparse cuts a book's contents into columns, by how deep each entry is indented.
    if len(_CONTENTS_ENTRY.findall(page.text)) >= _MIN_CONTENTS_ENTRIES:
        layout.regions = [replace(region, rows=[]) for region in layout.regions]
    layout.spans = with_values(layout.spans, layout.fields)
    lines = read_lines(layout, drawn)
    if not _is_whole(letters("".join(line.text for line in lines)), drawn):
        return []
    _respell_headings(lines, page.text)
    return lines if layout.fields or _runs_as_drawn(lines, drawn) else []


def _respell(layout: Layout, respelling: Respelling) -> bool:
    """Returns whether each correction found its place."""
    for span in layout.spans:
        span.text = respelling(span.text, span)
    layout.spans = [span for span in layout.spans if span.text]
    is_done = not respelling.missed
    for region in layout.regions:
        for row in region.rows:
            # A cell that liteparse cut from a longer run has no box.
            boxes = [cell.box for cell in row if cell.box] or [region]
            band = Box(region.left, min(b.top for b in boxes), region.right, max(b.bottom for b in boxes))
            for cell in row:
                cell.text = respelling(cell.text, cell.box or band)
        if region.rows:
            # Better no table than one with a wrong number.
            in_cells = "".join(cell.text for row in region.rows for cell in row)
            in_spans = "".join(span.text for span in layout.spans if region.holds(span))
            if in_cells.count("^") != in_spans.count("^") or (STRUCK in in_cells) != (STRUCK in in_spans):
                region.rows = []
    return is_done


def _respell_headings(lines: list[Line], plain: str) -> None:
    """liteparse breaks words whose letters are spaced out."""
    for line in lines:
        if line.kind == "heading" and " " in line.text and line.text not in plain:
            found = re.search(" ?".join(map(re.escape, line.text.replace(" ", ""))), plain)
            if found and len(found[0]) < len(line.text):
                line.text = found[0]


def _runs_as_drawn(lines: list[Line], drawn: str) -> bool:
    """Lines are built from left to right, which scrambles text that runs down."""
    texts = [letters(line.text) for line in lines if line.spans]
    length = sum(map(len, texts))
    if length < _MIN_JUDGED_LETTERS:
        return True
    return length > 2 * len(texts) and sum(len(text) for text in texts if text in drawn) > length / 3


def _is_whole(found: str, expected: str) -> bool:
    lost = Counter(expected) - Counter(found) if found != expected else Counter()
    return lost.total() <= _MAX_LOST_SHARE * len(expected) and not any(map(str.isdigit, lost))
