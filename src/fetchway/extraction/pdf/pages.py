"""What PDFium reads on each page."""

import threading
from contextlib import closing
from dataclasses import dataclass, field

import pypdfium2

from fetchway.extraction import limits
from fetchway.extraction.pdf.bookmarks import Bookmark, read_bookmarks
from fetchway.extraction.pdf.digits import Power, read_central_numbers, read_powers
from fetchway.extraction.pdf.links import Link, read_links
from fetchway.extraction.pdf.model import Block, Line, Span
from fetchway.extraction.pdf.scans import is_scan
from fetchway.extraction.pdf.wrapping import paragraphs
from fetchway.extraction.urls import Resolver

# PDFium is not thread-safe, and `extract` runs in its caller's threads.
PDFIUM = threading.Lock()


@dataclass
class Page:
    # From 1.
    number: int
    # Plain paragraphs, which stand where the page's layout cannot be read.
    text: str
    # It shows words that only OCR can read.
    is_scan: bool = False
    links: list[Link] = field(default_factory=list)
    powers: list[Power] = field(default_factory=list)
    central_numbers: list[Span] = field(default_factory=list)
    # Once its lines are read, only those that name none of them.
    bookmarks: list[Bookmark] = field(default_factory=list)
    height: float = 0
    lines: list[Line] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)


def read_pages(document: pypdfium2.PdfDocument, resolve: Resolver | None = None) -> list[Page]:
    """Links are read only with `resolve`."""
    limits.enforce(len(document), limits.MAX_PDF_PAGES, "pages")
    pages = []
    length = 0
    for index in range(len(document)):
        with closing(document[index]) as page, closing(page.get_textpage()) as characters:
            length += characters.count_chars()
            limits.enforce(length, limits.MAX_CHARACTERS, "characters")
            text = paragraphs(characters.get_text_bounded())
            pages.append(Page(index + 1, text, is_scan=is_scan(page, characters)))
            pages[-1].powers = read_powers(page, characters)
            if not page.get_rotation():
                pages[-1].central_numbers = read_central_numbers(page, characters)
            if resolve:
                pages[-1].links = read_links(page, characters, resolve)
    for number, bookmarks in read_bookmarks(document).items():
        pages[number - 1].bookmarks = bookmarks
    return pages
