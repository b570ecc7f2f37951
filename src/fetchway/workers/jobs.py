"""What a worker can be asked. Each job takes bytes and JSON values, and returns a JSON value and bytes."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import astuple
from itertools import repeat
from typing import Any

from fetchway.document.structure import Structure
from fetchway.extraction import convert, errors, formats, media, unread
from fetchway.ranking import page_words
from fetchway.ranking.pages import Question, tokens_of
from fetchway.ranking.query import Query
from fetchway.reading import hits, provider_excerpts, repositories, sharing
from fetchway.reading.omitted import PageWithOmitted, prepare
from fetchway.reading.prepared import PreparedText
from fetchway.reading.preparing import prepare_text
from fetchway.reading.tokens import estimate_tokens
from fetchway.results import Refused
from fetchway.rules import robots_tags, urls
from fetchway.rules.not_found import says_not_found
from fetchway.rules.text import one_line
from fetchway.runtime.zstd import zstd
from fetchway.workers import frames
from fetchway.workers.cpu_limit import SELECTOR_SECONDS, cpu_limit

_MAX_LINKS = 5000
_LONGEST_ERROR_TEXT = 10_000

# The text of the latest view or repository search, by its id.
_kept: dict[str, PreparedText | PageWithOmitted | repositories.Searchable] = {}
# The source of the latest scanned page, likewise.
_kept_scan: dict[str, bytes] = {}


def convert_download(body: bytes, *, chunk_length: int, **options: Any) -> tuple[dict[str, Any], bytes]:
    """The payload is the text's chunks, and then the body compressed for the store."""
    facts, text = _convert_with_digest(body, **options)
    is_page = options["variant"] == "main" and facts["content_type"] == media.HTML and not facts["refresh_to"]
    if is_page and says_not_found(options["url"], facts["title"], text):
        facts["not_found"] = text.lstrip("# ")
    chunks = _chunks(text, chunk_length)
    return facts | {"chunk_sizes": list(map(len, chunks))}, b"".join((*chunks, zstd.compress(body, 1)))


def convert_stored(compressed: bytes, *, chunk_length: int, **options: Any) -> tuple[dict[str, Any], bytes]:
    facts, text = _convert_with_digest(zstd.decompress(compressed), **options)
    chunks = _chunks(text, chunk_length)
    return facts | {"chunk_sizes": list(map(len, chunks))}, b"".join(chunks)


def convert_part(
    compressed: bytes, *, selector: str, chunk_length: int, **options: Any
) -> tuple[dict[str, Any], bytes]:
    part = convert.convert_part(zstd.decompress(compressed), selector, cpu_limit(SELECTOR_SECONDS), **options)
    chunks = _chunks(part.text, chunk_length)
    facts = {"anchors": part.structure.to_json(), "chunk_sizes": list(map(len, chunks))}
    return facts | _length_and_outline(part.text, part.structure), b"".join(chunks)


def _convert_with_digest(
    body: bytes, *, needs_digest: bool = False, **options: Any
) -> tuple[dict[str, Any], str]:
    """The main text always gets its digest, and another variant gets that one if it `needs_digest`."""
    facts, text = _convert(body, **options)
    if options["variant"] == "main":
        facts["digest"] = _digest(body, facts, text)
    elif needs_digest:
        main: tuple[dict[str, Any], str] = {}, ""
        with suppress(Refused):
            options["variant"] = "main"
            main = _convert(body, **options)
        facts["digest"] = _digest(body, *main)
    return facts, text


def _digest(body: bytes, facts: dict[str, Any], main_text: str) -> str:
    """The source stands in where there is no main text, or where that only marks scanned pages."""
    is_whole = main_text and not facts["scans"]
    return hashlib.sha256(main_text.encode(errors="replace") if is_whole else body).hexdigest()


def _convert(
    body: bytes, *, variant: str, url: str, content_type: str | None, extractor: str, for_ocr: bool
) -> tuple[dict[str, Any], str]:
    facts: dict[str, Any]
    structure = Structure()
    if variant == "index":
        from fetchway.extraction.indexes.reader import stored_form

        text = stored_form(body, url, content_type)
        return {"content_type": "text/plain", "length": len(text), "outline": "[]"}, text
    if variant == "image":
        facts = {"content_type": convert.drawable_type(body, content_type, url)}
        return facts | {"length": 0, "outline": "[]", "digest": _digest(body, facts, "")}, ""
    if variant == "outlinks":
        links, link_facts = convert.outlinks_of(body, url=url, content_type=content_type)
        text = json.dumps(links, ensure_ascii=False)
        facts = {"content_type": "application/json", "anchors": json.dumps(link_facts)}
        return facts | {"length": len(text), "outline": "[]"}, text
    if variant == "metadata":
        text = json.dumps(convert.metadata_of(body, url=url, content_type=content_type), ensure_ascii=False)
        return {"content_type": "application/json", "length": len(text), "outline": "[]"}, text
    if variant in ("raw", "urls"):
        text = (
            convert.decode(body, content_type, url)
            if variant == "raw"
            else _link_keys(body, url, content_type)
        )
        facts = {"content_type": formats.media_type(body, content_type, url)}
    else:
        page = convert.convert(
            body,
            url=url,
            content_type=content_type,
            links="links" in variant,
            full="full" in variant,
            extractor=extractor,
            for_ocr=for_ocr,
        )
        structure = page.structure
        text, is_markup = page.text, page.content_type in (media.HTML, media.RSS, media.ATOM)
        facts = {
            **{
                name: _label(getattr(page, name)) for name in ("title", "author", "published", "content_type")
            },
            "anchors": structure.to_json(),
            "omitted": page.omitted,
            "omitted_prose": page.omitted_prose,
            "scans": json.dumps(scans) if (scans := unread.scans_in(page)) else "",
            "kind": page.kind,
            "robots_tags": page.robots_tags,
            "refresh_to": page.refresh_to,
            "tokens_saved": max(len(body) // 4 - estimate_tokens(text), 0) if is_markup else 0,
        }
    return facts | _length_and_outline(text, structure), text


def _length_and_outline(text: str, structure: Structure) -> dict[str, Any]:
    entries = prepare_text(text, None, structure).page_outline
    outline = json.dumps([tuple(vars(entry).values()) for entry in entries])
    return {"length": len(text), "outline": outline}


def read_scan(compressed: bytes, *, source_id: str, number: int, languages: list[str]) -> tuple[Any, bytes]:
    from fetchway.extraction.ocr.pages import read_page

    if compressed:
        _kept.clear()
        _kept_scan.clear()
        _kept_scan[source_id] = zstd.decompress(compressed)
    return read_page(_kept_scan[source_id], number, languages), b""


def fill_scans(
    marked: bytes, *, structure: str, scans: list[Any], read: list[list[Any]], chunk_length: int
) -> tuple[dict[str, Any], bytes]:
    readings = {number: unread.Reading(*reading) for number, reading in read}
    text, moved = unread.fill(marked.decode(), Structure.from_json(structure), unread.Scans(*scans), readings)
    chunks = _chunks(text, chunk_length)
    facts = {"anchors": moved.to_json(), "chunk_sizes": list(map(len, chunks))}
    return facts | _length_and_outline(text, moved), b"".join(chunks)


def _chunks(text: str, length: int) -> list[bytes]:
    return [
        text[start : start + length].encode(errors="replace") for start in range(0, len(text) or 1, length)
    ]


def _label(text: str | None) -> str | None:
    return text and one_line(text, 500)


def _link_keys(body: bytes, url: str, content_type: str | None) -> str:
    links = convert.linked_urls(body, url=url, content_type=content_type, pictures=True)
    return " ".join(urls.keys_of(links[:_MAX_LINKS]))


def open_index(stored: bytes) -> tuple[Any, bytes]:
    """The index, and a search index's postings as the payload."""
    head, _, postings = stored.partition(b"\n")
    return json.loads(head), postings


def read_error(body: bytes, content_type: str | None, may_be_challenge: bool) -> tuple[list[Any], bytes]:
    """Whether an error reply is a check for humans, and otherwise what it says."""
    if may_be_challenge and convert.is_challenge(body, content_type):
        return [True, ""], b""
    return [False, one_line(errors.error_text(body, content_type) or "", _LONGEST_ERROR_TEXT)], b""


def read_robots_tags(html: bytes, content_type: str | None) -> tuple[str, bytes]:
    """The meta tags of a page that has no text to convert."""
    from fetchway.extraction.html.parser import parse

    metas = parse(html, content_type).iter_elements("meta")
    return robots_tags.from_meta((meta.attr("name") or "", meta.attr("content") or "") for meta in metas), b""


def view(
    text: bytes, *, text_id: str, title: str | None, structure: str, query: list[str] | None, **options: Any
) -> tuple[tuple[Any, ...], bytes]:
    if not isinstance(page := _kept.get(text_id), PreparedText | PageWithOmitted):
        _kept.clear()
        page = _kept[text_id] = prepare(text.decode(), title, Structure.from_json(structure))
    return astuple(page.view(query=Query(*query) if query else None, **options)), b""


def share(
    texts: bytes, titles: list[str | None], structures: list[str], query: list[str], **options: Any
) -> tuple[list[sharing.Share], bytes]:
    pages = list(zip(titles, _split(texts), strict=True))
    parsed = list(map(Structure.from_json, structures))
    return sharing.share(pages, Query(*query), structures=parsed, **options), b""


def cut_excerpts(
    texts: bytes, titles: list[str], query: list[str], max_length: int
) -> tuple[tuple[list[str], bool], bytes]:
    """What each of a provider's excerpts shows within its length, and whether one of those answers."""
    asked, pairs = Query(*query), zip(_split(texts), titles, strict=True)
    shown = [provider_excerpts.best_of(text, title, asked, max_length) for text, title in pairs]
    return (shown, any(map(provider_excerpts.answers, shown, titles, repeat(asked)))), b""


def index_pages(texts: bytes, pages: list[list[Any]]) -> tuple[list[tuple[str, int]], bytes]:
    """Each page's tokens and the size of its sections, which are the payload."""
    found, payload = [], []
    for (title, url, structure), text in zip(pages, _split(texts), strict=True):
        words = page_words.words_of(text, title, url, Structure.from_json(structure))
        payload.append(zstd.compress(words.to_bytes()))
        found.append((" ".join(tokens_of(words)), len(payload[-1])))
    return found, b"".join(payload)


def present_hits(
    texts: bytes, pages: list[list[Any]], question: list[Any], **options: Any
) -> tuple[list[hits.Shown], bytes]:
    found = [
        hits.FoundPage(text, title, url, Structure.from_json(structure))
        for (title, url, structure), text in zip(pages, _split(texts), strict=True)
    ]
    return hits.present(found, Question(Query(*question[0]), question[1]), **options), b""


def search_repository(
    stored: bytes, *, text_id: str, query: list[str], **options: Any
) -> tuple[repositories.Findings, bytes]:
    if not isinstance(files := _kept.get(text_id), repositories.Searchable):
        from fetchway.extraction.indexes.repository_reader import files_in

        _kept.clear()
        files = _kept[text_id] = repositories.Searchable(files_in(stored))
    return files.search(Query(*query), **options), b""


def describe_text(text: bytes, url: str) -> tuple[Any, bytes]:
    from fetchway.extraction.page_metadata import of_text

    return of_text(text.decode(), url), b""


def draw(compressed: bytes, fragment: str) -> tuple[list[Any], bytes]:
    from fetchway.extraction import pictures

    image, subject = pictures.draw(zstd.decompress(compressed), fragment)
    return [subject, image.media_type, image.width, image.height], image.data


def as_html(text: bytes, content_type: str) -> tuple[None, bytes]:
    from fetchway.document.html_writer import write_html

    return None, write_html(text.decode(), content_type).encode(errors="replace")


def _split(texts: bytes) -> Iterator[str]:
    return (text.decode() for text in texts.split(frames.TEXT_SEPARATOR))


JOBS: dict[str, Callable[..., tuple[Any, bytes]]] = {
    job.__name__: job
    for job in (
        *(convert_download, convert_stored, read_scan, fill_scans, read_robots_tags, describe_text, as_html),
        convert_part,
        *(open_index, read_error, view, share, cut_excerpts, index_pages, present_hits, search_repository),
        draw,
    )
}
