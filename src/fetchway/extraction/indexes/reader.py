"""Tells an index file's format by its bytes, since servers give any type, and makes its stored form."""

import json
import re
import zlib

from fetchway.extraction import limits, media
from fetchway.extraction.decoding import decode_text
from fetchway.extraction.html.parsing import parse
from fetchway.extraction.indexes import generators, llms, postings, sitemaps
from fetchway.extraction.indexes.model import MAX_UNPACKED_BYTES, Form, Index

_HTML = re.compile(rb"<(?:!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE)
# Parsed JSON takes many times the room of its text.
_MAX_JSON_VALUES = 8_000_000


def stored_form(body: bytes, url: str, content_type: str | None) -> str:
    """A line of JSON, and for a search index its postings."""
    try:
        index, words = _read(body, url, content_type)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, zlib.error):
        index, words = Index(Form.NONE), None  # It begins like an index, but has another shape.
    return f"{json.dumps(index)}\n{words.written(len(index.pages)) if words else ''}"


def open_stored(stored: str, query: str | None, language: str) -> Index:
    """With a query, the pages of a search index have their scores."""
    head, _, words = stored.partition("\n")
    index = Index.from_json(json.loads(head))
    if not (query and words):
        return index
    scores = postings.scores(words, query, language)
    return index._replace(
        pages=[page._replace(score=score) for page, score in zip(index.pages, scores, strict=True)]
    )


def _read(body: bytes, url: str, content_type: str | None) -> tuple[Index, postings.Postings | None]:
    # A .gz file that a server compresses again, without saying so, has two layers.
    for _ in range(2):
        if body.startswith(b"\x1f\x8b"):
            body = zlib.decompressobj(31).decompress(body, MAX_UNPACKED_BYTES + 1)
            limits.enforce(len(body), MAX_UNPACKED_BYTES, "bytes when unpacked")
    if body.startswith((b"\xff\xfe", b"\xfe\xff")):
        body = re.sub(r"^<\?xml[^>]*>", "", body.decode("utf-16")).encode()
    body = body.removeprefix(b"\xef\xbb\xbf")
    head = body[: media.HEAD_BYTES].lstrip()
    if head.startswith(b"# Sphinx inventory version 2"):
        return generators.read_inventory(body, url), None
    if head.startswith((b"Search.setIndex(", b"{")):
        limits.enforce(sum(map(body.count, (b",", b"[", b"{"))), _MAX_JSON_VALUES, "values")
        read = generators.read_mkdocs if head.startswith(b"{") else generators.read_sphinx
        return read(body.decode(errors="replace"), url)
    if head.startswith(b"<"):
        if not _HTML.search(head) and (index := sitemaps.read_xml(body, url)):
            return index, None
        if _HTML.search(head) or not (head.startswith(b"<!--") and _is_llms(url)):
            return generators.read_page(parse(body, content_type), url), None
    if _is_llms(url):
        return llms.read_llms(decode_text(body, content_type), url), None
    return sitemaps.read_text(body.decode(errors="replace"), url) or Index(Form.NONE), None


def _is_llms(url: str) -> bool:
    """Any Markdown has links, so only the name tells."""
    return url.partition("?")[0].endswith("llms.txt")
