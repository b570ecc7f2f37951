"""What a worker can be asked. Each job takes bytes and JSON values, and returns a JSON value and bytes."""

import json
from collections.abc import Callable
from typing import Any

from fetchway import words
from fetchway.extraction import convert, errors, media
from fetchway.reading import passages, sharing, views
from fetchway.reading.tokens import estimate_tokens
from fetchway.results import OutlineEntry
from fetchway.rules import urls
from fetchway.rules.text import one_line
from fetchway.zstd import zstd

_MAX_LINKS = 5000
_LONGEST_ERROR_TEXT = 10_000


def ingest(body: bytes, **options: Any) -> tuple[dict[str, Any], bytes]:
    """A new body's rendition, and the body compressed for the store."""
    return _rendition(body, **options), zstd.compress(body, 1)


def render(compressed: bytes, **options: Any) -> tuple[dict[str, Any], bytes]:
    return _rendition(zstd.decompress(compressed), **options), b""


def _rendition(
    body: bytes, *, form: str, url: str, content_type: str | None, extractor: str
) -> dict[str, Any]:
    if form in ("raw", "urls"):
        text = convert.decode(body, content_type) if form == "raw" else _link_keys(body, url, content_type)
        return {"text": text, "outline": _outline(text), "content_type": media.media_type(body, content_type)}
    page = convert.convert(
        body,
        url=url,
        content_type=content_type,
        links="links" in form,
        full="full" in form,
        extractor=extractor,
    )
    is_markup = page.content_type in (media.HTML, media.RSS, media.ATOM)
    return {
        **{name: _label(getattr(page, name)) for name in ("title", "author", "published", "content_type")},
        "text": page.text,
        "anchors": json.dumps(page.anchors),
        "outline": _outline(page.text),
        "kind": page.kind,
        "refresh_to": page.refresh_to,
        "tokens_saved": max(len(body) // 4 - estimate_tokens(page.text), 0) if is_markup else 0,
    }


def _outline(text: str) -> str:
    return json.dumps([_fields(entry) for entry in views.outline_of(text)])


def _fields(entry: OutlineEntry) -> tuple[int, str, int, int]:
    return entry.level, entry.heading, entry.start_index, entry.length


def _label(text: str | None) -> str | None:
    return text and one_line(text, 500)


def _link_keys(body: bytes, url: str, content_type: str | None) -> str:
    links = convert.linked_urls(body, url=url, content_type=content_type)
    return " ".join(urls.keys_of(links[:_MAX_LINKS]))


def read_error(body: bytes, content_type: str | None, may_be_challenge: bool) -> tuple[list[Any], bytes]:
    """Whether an error reply is a check for humans, and otherwise what it says."""
    if may_be_challenge and convert.is_challenge(body, content_type):
        return [True, ""], b""
    return [False, one_line(errors.error_text(body, content_type) or "", _LONGEST_ERROR_TEXT)], b""


def view(text: bytes, **options: Any) -> tuple[list[Any], bytes]:
    shown = (
        passages.select(text.decode(), **options)
        if "query" in options
        else views.read(text.decode(), **options)
    )
    return [shown.text, shown.truncated, shown.next_index, [_fields(entry) for entry in shown.outline]], b""


def share(
    _: bytes, pages: list[tuple[str | None, str]], query: str, max_length: int
) -> tuple[list[str], bytes]:
    return sharing.share(pages, query, max_length=max_length), b""


def snippet(text: bytes, query: str, length: int) -> tuple[str, bytes]:
    return words.snippet(text.decode(), query, length), b""


def index_words(_: bytes, pages: list[tuple[str | None, str]]) -> tuple[list[str], bytes]:
    return [words.of_page(title, text) for title, text in pages], b""


JOBS: dict[str, Callable[..., tuple[Any, bytes]]] = {
    job.__name__: job for job in (ingest, render, read_error, view, share, snippet, index_words)
}
