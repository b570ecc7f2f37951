"""A PDF's text, page by page."""

import re
import threading
import zlib
from contextlib import closing, suppress
from itertools import pairwise

import pypdfium2
from pypdfium2 import raw

from fetchway.extraction import limits, markup, media
from fetchway.extraction.cleaning import clean, one_line, short_field
from fetchway.extraction.extracted import Extracted
from fetchway.results import Code, Refused
from fetchway.rules.dates import iso_date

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
_STREAM_START = re.compile(rb"stream\r?\n(?=[\x08\x18\x28\x38\x48\x58\x68\x78])")
_NEVER_UNPACKED = re.compile(rb"/Subtype\s*/Image|/EmbeddedFile")
_MAX_DEFLATE_RATIO = 1032


def read_pdf(content: bytes) -> Extracted:
    _check_streams(content)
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


def _check_streams(content: bytes) -> None:
    """PDFium unpacks a stream whole, with no limit, so one that could pass ours is measured first."""
    position = 0
    while found := _STREAM_START.search(content, position):
        end = content.find(b"endstream", found.end())
        end = len(content) if end < 0 else end
        dictionary = content[max(position, found.start() - 1000) : found.start()].rpartition(b" obj")[2]
        position = end
        could_pass = (end - found.end()) * _MAX_DEFLATE_RATIO > limits.MAX_PDF_STREAM_BYTES
        if could_pass and not _NEVER_UNPACKED.search(dictionary):
            with suppress(zlib.error):
                packed = memoryview(content)[found.end() : end]
                size = len(zlib.decompressobj().decompress(packed, limits.MAX_PDF_STREAM_BYTES + 1))
                limits.enforce(size, limits.MAX_PDF_STREAM_BYTES, "bytes in one compressed stream")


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
