"""The links of a whole document, navigation included, for those who walk a site."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fetchway.extraction import urls
from fetchway.extraction.cleaning import short_field

# The title in Markdown's link, which may be an image, and then its target.
_MARKDOWN_LINK = re.compile(r"\[([^\[\]\n]{0,300})\]\(<?([^\s()<>]{1,2048})")


class Outlink(NamedTuple):
    url: str
    text: str
    # Marked rel="nofollow".
    nofollow: bool = False


def in_html(content: bytes, content_type: str | None, url: str) -> Iterator[Outlink]:
    from fetchway.extraction.html.parsing import parse

    document = parse(content, content_type)
    resolve = urls.resolver(document.base_url(url))
    for element in document.iter_elements(("a", "area", "frame", "iframe", "link")):
        relations = (element.attr("rel") or "").lower().split()
        if element.tag == "link" and "next" not in relations:
            continue
        if target := resolve(element.attr("src" if "frame" in element.tag else "href") or ""):
            text = element.text.strip() if element.tag == "a" else ""
            text = text or element.attr("title") or element.attr("aria-label") or element.attr("alt") or ""
            yield Outlink(target, short_field(text[:1000]) or "", "nofollow" in relations)


def in_text(text: str, url: str) -> Iterator[Outlink]:
    resolve = urls.resolver(url)
    for title, href in _MARKDOWN_LINK.findall(text):
        if target := resolve(href):
            yield Outlink(target, short_field(title) or "")
    for shown in urls.shown_in(text.replace("\\/", "/")):
        yield Outlink(shown, "")


def distinct(links: Iterable[Outlink]) -> list[Outlink]:
    """One for each http(s) URL, with its longest text, since "Next" says less than a title."""
    by_url: dict[str, Outlink] = {}
    for link in links:
        first = by_url.setdefault(link.url, link)
        text = max(first.text, link.text, key=len)
        by_url[link.url] = Outlink(link.url, text, first.nofollow and link.nofollow)
    return [by_url[url] for url in urls.distinct_web_urls(by_url)]
