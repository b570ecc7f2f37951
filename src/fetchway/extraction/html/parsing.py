"""Markup to a tree, within the limits."""

import turbohtml
from turbohtml import Document

from fetchway.extraction import limits
from fetchway.extraction.decoding import header_charset
from fetchway.extraction.html.frames import open_frameset


def parse(content: bytes | str, content_type: str | None = None) -> Document:
    """Decode and parse as a browser does. Like a browser, the parser flattens nesting past 512 levels."""
    limits.enforce_markup(content)
    document = turbohtml.parse(
        content,
        encoding=header_charset(content_type) if isinstance(content, bytes) else None,
        detect_encoding=True,
        positions=False,
        allow_declarative_shadow_roots=False,
    )
    open_frameset(document)
    return document
