"""The indexes of Sphinx and MkDocs, and the marks by which a page shows which of them built it, and where."""

import html
import json
import re
import zlib
from itertools import islice
from typing import Any
from urllib.parse import quote

from turbohtml import Document

from fetchway.extraction.indexes.model import (
    MAX_ENTRIES,
    MAX_UNPACKED_BYTES,
    Form,
    Index,
    IndexEntry,
    absolute,
    label,
)
from fetchway.extraction.indexes.postings import IN_HEADING, IN_TITLE, Postings

_SPHINX_SCRIPT = re.compile(r"(?:^|(?<=/))_static/(?:documentation_options|doctools)\.js")
_MKDOCS_BASE = re.compile(r"""(?:\bbase_url\s*=|"base"\s*:)\s*["']([^"'\s]{0,500})["']""")
_DOCUMENT_LINE = re.compile(r" std:doc -?\d+ (\S*) (.*)")
_STRING_OR_BARE_KEY = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|(?<=[{,])([\w$]++)(?=:)')
_TAG = re.compile(r"</?[a-zA-Z][^<>]*+>")


def read_page(document: Document, url: str) -> Index:
    base = document.base_url(url)
    page = next(iter(document.iter_elements("html")))
    links = [(link.attr("rel") or "", link.attr("href") or "") for link in document.iter_elements("link")]
    generator, root = "", None
    if (written := _sphinx_root(document, page.attr("data-content_root"))) is not None:
        has_folders = any(rel in ("search", "index") and href.endswith("/") for rel, href in links)
        generator, root = "sphinx dirhtml" if has_folders else "sphinx", absolute(written or ".", base)
    elif (written := _mkdocs_root(document)) is not None:
        generator, root = "mkdocs", absolute(f"{(written or '.').rstrip('/')}/", base)
    sitemaps = [found for rel, href in links if rel == "sitemap" and (found := absolute(href, base))]
    language = re.match("[a-z]{2,3}|", (page.attr("lang") or "").lower())
    return Index(
        Form.HTML,
        parts=sitemaps[:10],
        generator=generator,
        root=root[: root.partition("?")[0].rindex("/") + 1] if root else "",
        language=language[0] if language else "",
    )


def _sphinx_root(document: Document, content_root: str | None) -> str | None:
    if content_root is not None:
        return content_root
    for script in document.iter_elements("script"):
        # Some themes write "#" for the root page.
        if (root := script.attr("data-url_root")) not in (None, "#"):
            return root
        if found := _SPHINX_SCRIPT.search(source := script.attr("src") or ""):
            return source[: found.start()]
    return None


def _mkdocs_root(document: Document) -> str | None:
    scripts = list(document.iter_elements("script"))
    names = [tag.attr("content") for tag in document.iter_elements("meta") if tag.attr("name") == "generator"]
    # The built-in themes name no generator, but load the search plugin's script from the root.
    for script in scripts:
        if (source := script.attr("src") or "") == "search/main.js" or source.endswith("/search/main.js"):
            return source.removesuffix("search/main.js")
    if any("mkdocs" in (name or "").lower() for name in names):
        return next((found[1] for script in scripts if (found := _MKDOCS_BASE.search(script.text))), ".")
    return None


def read_inventory(body: bytes, url: str) -> Index:
    """objects.inv: four lines of text, then a zlib stream with a line for each object."""
    stream = zlib.decompressobj()
    text = stream.decompress(body.split(b"\n", 4)[4], MAX_UNPACKED_BYTES).decode(errors="replace")
    lines = list(islice(_DOCUMENT_LINE.finditer(text), MAX_ENTRIES + 1))
    pages, previous_end = [], 0
    for line in lines[:MAX_ENTRIES]:
        name = text[previous_end : line.start()].rpartition("\n")[2]
        location, previous_end = line[1][:-1] + name if line[1].endswith("$") else line[1], line.end()
        if found := absolute(f"./{location}", url):
            pages.append(IndexEntry(found, _title(name if line[2] == "-" else line[2])))
    return Index(Form.INVENTORY, pages, is_cut=not stream.eof or len(lines) > MAX_ENTRIES)


def read_sphinx(text: str, url: str) -> tuple[Index, Postings]:
    """searchindex.js, read as data and never run. It has no URLs, so the usual `.html` is assumed."""
    written = text[text.index("(") + 1 : text.rindex(")")]
    if not written.lstrip("{ \n").startswith('"'):  # Older releases leave the quotes off their keys.
        written = _STRING_OR_BARE_KEY.sub(lambda found: found[1] or f'"{found[2]}"', written)
    data = json.loads(written)
    names = data["docnames"][:MAX_ENTRIES]
    pages = [
        IndexEntry(absolute(f"./{quote(name)}.html", url) or "", _title(title))
        for name, title in zip(names, data["titles"], strict=False)
    ]

    def listed(numbers: Any) -> list[int]:
        numbers = numbers if isinstance(numbers, list) else [numbers]
        return [number for number in numbers if type(number) is int and 0 <= number < len(pages)]

    postings = Postings()
    for key, weight in (("terms", 1), ("titleterms", IN_HEADING)):
        for term, numbers in data.get(key, {}).items():
            postings.add_term(term, listed(numbers), weight)
    for number, page in enumerate(pages):
        postings.add_text(page.title or "", number, IN_TITLE)
    for members in data.get("objects", {}).values():
        # A list of [page, type, priority, anchor, name], or in older releases a mapping from the name.
        rows = [[*row, name] for name, row in members.items()] if isinstance(members, dict) else members
        for row in rows:
            for number in listed(row[0]):
                postings.add_text(row[-1], number, IN_HEADING if "_" not in row[-1] else 2)
    return Index(Form.SPHINX, pages, is_cut=len(data["docnames"]) > MAX_ENTRIES), postings


def read_mkdocs(text: str, url: str) -> tuple[Index, Postings]:
    """search_index.json has an entry for each page and for each section. Locations start from the root."""
    numbers: dict[str, int] = {}
    pages: list[IndexEntry] = []
    postings = Postings()
    for entry in json.loads(text)["docs"]:
        location, _, fragment = entry["location"].partition("#")
        title = _title(entry.get("title") or "")
        if location not in numbers:
            if len(pages) == MAX_ENTRIES:
                return Index(Form.MKDOCS, pages, is_cut=True), postings
            numbers[location] = len(pages)
            written = location if location.startswith("/") else f"../{location}"
            pages.append(IndexEntry(absolute(written, url) or "", title))
        postings.add_text(title or "", numbers[location], IN_HEADING if fragment else IN_TITLE)
        postings.add_text(_plain(entry.get("text") or ""), numbers[location])
    return Index(Form.MKDOCS, pages), postings


def _title(markup: str) -> str | None:
    return (
        None if markup in ("<no title>", "&lt;no title&gt;") else label(html.unescape(_TAG.sub("", markup)))
    )


def _plain(markup: str) -> str:
    return html.unescape(_TAG.sub(" ", markup))
