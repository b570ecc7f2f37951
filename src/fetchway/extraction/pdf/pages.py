"""What PDFium reads on each page."""

import threading
from contextlib import closing
from dataclasses import dataclass

import pypdfium2

from fetchway.extraction import limits
from fetchway.extraction.pdf.lines import paragraphs
from fetchway.extraction.pdf.scans import is_scan

# PDFium is not thread-safe, and `extract` runs in its caller's threads.
PDFIUM = threading.Lock()


@dataclass
class Page:
    # From 1.
    number: int
    # Markdown, without the page's mark.
    text: str
    # It shows words that only OCR can read.
    is_scan: bool = False


def read_pages(document: pypdfium2.PdfDocument) -> list[Page]:
    limits.enforce(len(document), limits.MAX_PDF_PAGES, "pages")
    pages = []
    length = 0
    for index in range(len(document)):
        with closing(document[index]) as page, closing(page.get_textpage()) as characters:
            length += characters.count_chars()
            limits.enforce(length, limits.MAX_CHARACTERS, "characters")
            text = paragraphs(characters.get_text_range())
            pages.append(Page(index + 1, text, is_scan=is_scan(page, characters)))
    return pages
