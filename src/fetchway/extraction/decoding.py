"""Bytes to text, by the WHATWG rules: a byte-order mark, the header, the markup, then the bytes."""

import codecs

from turbohtml.detect import detect

from fetchway.extraction import media


def header_charset(content_type: str | None) -> str | None:
    """The header's charset. Browsers ignore a name that they do not know, and servers rely on that."""
    label = media.declared_charset(content_type)
    try:
        return label and codecs.lookup(f"whatwg-{label}") and label
    except LookupError:
        return None


def decode_text(content: bytes, content_type: str | None) -> str:
    found, label = detect(content), header_charset(content_type)
    codec = f"whatwg-{label}" if label and not found.bom else found.codec
    return content.decode(codec or "utf-8").removeprefix("\ufeff")
