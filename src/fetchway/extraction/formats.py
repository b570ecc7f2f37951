"""The table of formats. A reader's libraries are imported only when it reads."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from fetchway.document.model import Document
from fetchway.extraction import epub, mail, media
from fetchway.extraction.extracted import Extracted, Options
from fetchway.extraction.media import Body
from fetchway.extraction.office import reader as office
from fetchway.extraction.office import rtf
from fetchway.results import Code, Refused

if TYPE_CHECKING:
    from fetchway.extraction.html.page import Selection, VisiblePage

_LONE_CR = re.compile(r"\r(?!\r?\n)")


class Format(NamedTuple):
    # As the list of readable types gives it. Our own types have none.
    name: str
    # The body's media type, if it is of this format. The first `media.HEAD_BYTES` must be enough to tell.
    accepts: Callable[[Body], str | None]
    read: Callable[[Body, Options], Document | media.Wrapped]
    # Whether it has a source for `raw` to return.
    is_text: bool = True


def _accepts_pdf(body: Body) -> str | None:
    # PDF readers allow junk before the signature, but a page may also just quote it.
    is_pdf = body.head.lstrip().startswith(b"%PDF-") or (body.declared == media.PDF and b"%PDF-" in body.head)
    return media.PDF if is_pdf and isinstance(body.content, bytes) else None


def _read_pdf(body: Body, options: Options) -> Document:
    from fetchway.extraction.pdf.reader import read_pdf

    return read_pdf(body.data, options)


def _read_html(body: Body, options: Options) -> Document:
    from fetchway.extraction.html.pipeline import read_html

    return read_html(body.content, body.content_type, options, _select_content)


def _select_content(page: "VisiblePage") -> "Selection":
    # Imported here so that NumPy loads only when a page needs it.
    from fetchway.extraction.content.selection import select

    return select(page)


def _read_feed(body: Body, options: Options) -> Document:
    from fetchway.extraction.feeds import read_feed

    return read_feed(_decoded(body, options), body.text_type, options)


def _read_text(body: Body, options: Options) -> Document:
    from fetchway.extraction.plain import read_text

    text = _decoded(body, options)
    if body.text_type == media.MARKDOWN:
        # In Markdown a lone CR ends a line, so the title and the sections must be found after one too.
        text = _LONE_CR.sub("\n", text)
    return read_text(text, body.text_type, options.url)


def _read_file(body: Body, options: Options) -> Document:
    from fetchway.extraction.plain import read_file

    return read_file(_decoded(body, options), options.url)


def _read_article(body: Body, options: Options) -> Document:
    from fetchway.extraction.platform_sources import read_article

    return read_article(body.data, options)


def _decoded(body: Body, options: Options) -> str:
    from fetchway.extraction.decoding import decode_text

    content = body.content
    return content if isinstance(content, str) else decode_text(content, body.content_type, options.url)


def _text_of_type(*types: str) -> Callable[[Body], str | None]:
    return lambda body: body.text_type if body.text_type in types else None


def _declared_as(name: str) -> Callable[[Body], str | None]:
    return lambda body: "text/plain" if body.declared == name and body.text_type else None


# The first that accepts a body reads it. Those known by their first bytes come first, to outrank the header.
FORMATS = (
    Format("PDF", _accepts_pdf, _read_pdf, is_text=False),
    Format("EPUB", epub.accepts, epub.read, is_text=False),
    Format("Word, Excel, PowerPoint, OpenDocument", office.accepts, office.read, is_text=False),
    Format("", _declared_as(media.FILE), _read_file),
    Format("", _declared_as(media.ARTICLE), _read_article),
    Format("flat OpenDocument", office.accepts_flat, office.read),
    Format("RTF", rtf.accepts, rtf.read),
    Format("email, MHTML", mail.accepts, mail.read),
    Format("HTML", _text_of_type(media.HTML), _read_html),
    Format("feeds", _text_of_type(media.RSS, media.ATOM), _read_feed),
    Format("Markdown, JSON, CSV and other text", lambda body: body.text_type, _read_text),
)


def identify(body: Body) -> tuple[Format, str]:
    """The body's format and its media type, which is `media.ZIP` for every format that is a ZIP archive."""
    for format in FORMATS:
        if found := format.accepts(body):
            return format, found
    if media.image_type(body.head):
        raise media.image_needs_ocr()
    raise _unsupported(media.binary_kind(body.head, body.content_type))


def media_type(content: bytes | str, content_type: str | None, url: str | None = None) -> str:
    return identify(media.sniff(content, content_type, url))[1]


def is_pdf(head: bytes, content_type: str | None) -> bool:
    return _accepts_pdf(media.sniff(head, content_type)) is not None


def refuse_unreadable(head: bytes, content_type: str | None, *, reads_images: bool = False) -> None:
    """Refuse what holds no text, by the start of its body, before the rest is downloaded."""
    if not (reads_images and media.image_type(head)):
        media_type(head, content_type)


def read(content: bytes | str, content_type: str | None, options: Options) -> Extracted:
    body = media.sniff(content, content_type, options.url)
    try:
        document = identify(body)[0].read(body, options)
    except media.Unreadable as what:
        raise _unsupported(str(what)) from None
    if isinstance(document, media.Wrapped):
        return read(document.content, document.content_type, replace(options, url=document.url))
    return Extracted.of(document)


def _unsupported(what: str | None) -> Refused:
    names = ", ".join(format.name for format in FORMATS if format.name)
    return Refused(
        Code.UNSUPPORTED_TYPE, f"This is {what}, which cannot be read as text. Readable types are {names}."
    )
