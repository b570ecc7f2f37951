"""Bytes to text, by the WHATWG rules: a byte-order mark, the header, the markup, then the bytes."""

import codecs
import re

from turbohtml.detect import detect

from fetchway.extraction import media

_META_TAG = re.compile(rb"<meta", re.IGNORECASE)
# A declaration that can be read as ASCII is not in UTF-16, whatever it says.
_XML_DECLARATION = re.compile(rb"""\s*<\?xml\s[^>]{0,100}?encoding\s*=\s*["'](?!(?i:utf-?16))([\w.:-]+)""")


def header_charset(content_type: str | None) -> str | None:
    """The header's charset. Browsers ignore a name that they do not know, and servers rely on that."""
    return _known(media.declared_charset(content_type))


def decode_text(content: bytes, content_type: str | None, *, is_html: bool = False) -> str:
    # The detector heeds a meta tag in any text, but outside HTML such a tag is only being quoted.
    found = detect(content if is_html else _META_TAG.sub(b" meta", content))
    label = header_charset(content_type)
    if not label and not is_html and found.encoding != "UTF-8" and (xml := _XML_DECLARATION.match(content)):
        label = _known(xml[1].decode())
    codec = f"whatwg-{label}" if label and not found.bom else found.codec
    return content.decode(codec or "utf-8").removeprefix("\ufeff")


def _known(label: str | None) -> str | None:
    try:
        return label and codecs.lookup(f"whatwg-{label}") and label
    except LookupError:
        return None
