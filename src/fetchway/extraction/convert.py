"""The entry points: pick the reader for a body's real type."""

import re
import unicodedata

import turbohtml

from fetchway.extraction import media
from fetchway.extraction.extracted import Extracted
from fetchway.results import Code, Document, Refusal, Refused


def convert(
    content: bytes | str,
    *,
    url: str | None,
    content_type: str | None,
    links: bool = False,
    full: bool = False,
    extractor: str = "builtin",
) -> Extracted:
    kind = media.media_type(content, content_type)
    title = None
    if kind == media.PDF:
        import pypdfium2

        pages = enumerate(pypdfium2.PdfDocument(content), 1)
        text = "\n\n".join(f"[Page {n}]\n\n{page.get_textpage().get_text_range()}" for n, page in pages)
    else:
        text = content if isinstance(content, str) else decode(content, content_type)
    if kind == media.HTML:
        import trafilatura

        document = turbohtml.parse(text)
        title = document.article().title
        refresh = document.meta_refresh(url or "")
        if refresh and refresh[0] <= 5 and len(document.to_text()) < 300:
            return Extracted(text="", content_type=kind, refresh_to=refresh[1])
        main = None if full else trafilatura.extract(text, url, output_format="markdown", include_links=links)
        text = main or document.to_markdown()
        if not text and document.select_one("script"):
            raise Refused(Code.NEEDS_JAVASCRIPT, "The page is an empty application shell.")
    if not text.strip():
        raise Refused(Code.NO_CONTENT, "Nothing readable was found.")
    return Extracted(title=title, text=unicodedata.normalize("NFC", text), content_type=kind)


def decode(content: bytes, content_type: str | None) -> str:
    if media.media_type(content, content_type) in (media.PDF, media.ZIP):
        raise media.unsupported("a binary document")
    encoding = turbohtml.parse(content, encoding=media.declared_charset(content_type)).encoding
    return content.decode(encoding or "utf-8", "replace")


def is_challenge(content: bytes, content_type: str | None) -> bool:
    return b"<title>Just a moment" in content


def linked_urls(content: bytes, *, url: str, content_type: str | None) -> list[str]:
    text = convert(content, url=url, content_type=content_type, links=True, full=True).text
    return list(dict.fromkeys(re.findall(r"https?://[^\s<>\"')]+", text)))


def extract(
    content: bytes | str,
    *,
    url: str | None = None,
    content_type: str | None = None,
    links: bool = False,
    full: bool = False,
    extractor: str = "builtin",
) -> Document | Refusal:
    try:
        page = convert(content, url=url, content_type=content_type, links=links, full=full)
    except Refused as refused:
        return refused.refusal
    return Document(title=page.title, author=page.author, published=page.published, text=page.text)
