"""A PDF's text, page by page."""

import re
import threading
from contextlib import closing
from itertools import pairwise

import pypdfium2
from pypdfium2 import raw

from fetchway.extraction import limits, markup, media
from fetchway.extraction.cleaning import clean, one_line, short_field
from fetchway.extraction.dates import iso_date
from fetchway.extraction.extracted import Extracted
from fetchway.results import Code, Refused

# PDFium is not thread-safe, and `extract` runs in its caller's threads.
_PDFIUM = threading.Lock()
# PDFium puts one of the first two in place of a hyphen that ends a line, and joins the lines itself.
_HYPHENATION = re.compile(r"[\x02\ufffe]\n?|\xad\n|(?<=[^\W\d_])-\n(?=[a-zß-ÿа-я])")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_ENDS_SENTENCE = re.compile(r"""[.!?:。！？]["'”’)]?$""")
_OPENS_ITEM = re.compile(r"[•◦▪–*-] |\(?\d{1,3}[.)] ")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)")
_MIN_WRAPPED_LENGTH = 25


def read_pdf(content: bytes) -> Extracted:
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(content)) as document:
            text = _pages(document)
            stated = {key: _field(document, key) for key in ("Title", "Author", "CreationDate")}
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        fault = "is encrypted and needs a password" if is_locked else "is damaged and cannot be opened"
        raise Refused(Code.NO_CONTENT, f"The PDF {fault}. Look for another copy.") from error
    if not text:
        raise Refused(
            Code.NO_CONTENT,
            "The PDF has no text: it is probably scanned, and would need OCR. Look for another copy.",
        )
    created = _DATE.match(stated["CreationDate"] or "")
    return Extracted(
        title=stated["Title"],
        author=stated["Author"],
        published=iso_date("-".join(created.groups())) if created else None,
        text=text,
        content_type=media.PDF,
        anchors={f"page={mark[1]}": mark.start() for mark in re.finditer(r"(?m)^\[Page (\d+)\]$", text)},
    )


def _field(document: pypdfium2.PdfDocument, key: str) -> str | None:
    try:
        return short_field(document.get_metadata_value(key))
    except UnicodeError:
        return None


def _pages(document: pypdfium2.PdfDocument) -> str:
    limits.enforce(len(document), limits.MAX_PDF_PAGES, "pages")
    pages = []
    length = 0
    for index in range(len(document)):
        with closing(document[index]) as page, closing(page.get_textpage()) as characters:
            length += characters.count_chars()
            limits.enforce(length, limits.MAX_CHARACTERS, "characters")
            text = _paragraphs(characters.get_text_range())
        if text:
            pages.append(f"[Page {index + 1}]\n\n{text}")
    return "\n\n".join(pages)


def _paragraphs(text: str) -> str:
    """Undo the line wrapping. A line that stops well short of the usual length keeps its break."""
    text = text.replace("\r\n", "\n").translate(_LIGATURES)
    lengths = sorted(map(len, re.split("[\n\x02\ufffe]", text)))
    full = max(0.8 * lengths[len(lengths) * 3 // 4], _MIN_WRAPPED_LENGTH)
    lines = list(filter(None, map(one_line, clean(_HYPHENATION.sub("", text)).split("\n"))))
    pieces = lines[:1]
    for previous, line in pairwise(lines):
        ends_sentence = _ENDS_SENTENCE.search(previous[-2:]) is not None
        if len(previous) < full or _OPENS_ITEM.match(line):
            separator = "\n\n" if ends_sentence else "\n"
        elif _UNSPACED.match(line) and _UNSPACED.match(previous[-1]):
            separator = ""
        else:
            # A full line before a capital or a digit may be a table's row or a paragraph's end.
            separator = " " if line[0].islower() or previous[-1].islower() or previous[-1] == "," else "\n"
        pieces += (separator, line)
    return markup.paragraph("".join(pieces))
