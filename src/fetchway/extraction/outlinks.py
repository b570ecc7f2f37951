"""The links of a whole document, navigation included, for those who walk a site."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from fetchway.extraction import urls
from fetchway.extraction.cleaning import short_field
from fetchway.results import Refused
from fetchway.rules.sessions import without_session
from fetchway.rules.urls import digest, parse

if TYPE_CHECKING:
    from turbohtml import Document, Element

# In hex digits. Nobody can aim a link at an id without knowing the address that it stands for.
LINK_ID_LENGTH = 12

# The title in Markdown's link, which may be an image, and then its target.
_MARKDOWN_LINK = re.compile(r"\[([^\[\]\n]{0,300})\]\(<?([^\s()<>]{1,2048})")
# By these, Rails, Turbo, htmx and the like turn a click into a request that changes something.
_METHODS = ("data-method", "data-turbo-method")
_ACTING_ATTRIBUTES = ("data-confirm", "data-turbo-confirm", "hx-post", "hx-put", "hx-delete", "hx-confirm")
# MediaWiki's links to accounts, old revisions and reports. Their addresses differ in each language.
_WIKI_TOOLS = (
    ":is(li[id^=pt-], li[id^=t-]:not(#t-specialpages), #n-recentchanges, #n-randompage, .printfooter) a"
)


class Outlink(NamedTuple):
    url: str
    text: str
    # Marked rel="nofollow".
    nofollow: bool = False
    # The language that the link gives for its target, in lower case.
    language: str = ""
    # Its markup shows that a click changes something, or opens one of a wiki's tools.
    acts: bool = False
    # It had a fragment, which the frontier took off.
    is_to_section: bool = False


class LinkFacts(NamedTuple):
    """What is needed of many pages at once, and so is kept apart from their links."""

    # The target of rel="canonical", if it is on the same site.
    canonical: str = ""
    # The page's own, in lower case.
    language: str = ""
    # `link_id` of each link that stays on the page's host, with nothing between.
    link_ids: str = ""
    # It has the empty element that an application's scripts fill.
    has_empty_root: bool = False

    @classmethod
    def from_json(cls, written: str) -> "LinkFacts":
        return cls(*json.loads(written))


def link_id(url: str) -> str:
    """For a normalised URL, the start of its cache key."""
    return digest(url)[:LINK_ID_LENGTH]


def link_ids(links: Iterable[Outlink], url: str) -> str:
    # An application shows another page for a fragment such as #/guide.
    addresses = {link.url.partition("#")[0] for link in links} | {
        link.url for link in links if "#/" in link.url or "#!" in link.url
    }
    return "".join(sorted({link_id(own) for address in addresses if (own := _on_same_site(address, url))}))


def _on_same_site(address: str, page_url: str) -> str:
    """Normalised, with the page's own scheme and host. Empty if it leads to another site."""
    with suppress(Refused):
        page, target = parse(page_url), parse(address)
        if target.authority.removeprefix("www.") == page.authority.removeprefix("www."):
            return page.origin + without_session(target.with_route.removeprefix(target.origin))
    return ""


def in_html(content: bytes, content_type: str | None, url: str) -> tuple[list[Outlink], LinkFacts]:
    from fetchway.extraction.html.embedded.state import APPLICATION_ROOT
    from fetchway.extraction.html.parser import parse as parse_html

    document: Document = parse_html(content, content_type, url)
    resolve = urls.resolver(document.base_url(url))
    links, canonical = [], ""
    body = next(document.iter_elements("body"), None)
    tools = set(body.select(_WIKI_TOOLS)) if body is not None and body.matches(".mediawiki") else set()
    for element in document.iter_elements(("a", "area", "frame", "iframe", "link")):
        if not (target := resolve(element.attr("src" if "frame" in element.tag else "href") or "")):
            continue
        relations = (element.attr("rel") or "").lower().split()
        language = _language(element.attr("hreflang") or element.attr("lang"))
        if element.tag != "link" or "next" in relations or ("alternate" in relations and language):
            acts = _acts(element) or element in tools
            links.append(Outlink(target, _text(element), "nofollow" in relations, language, acts))
        elif "canonical" in relations and not canonical:
            canonical = _on_same_site(target, url)
    root = next(iter(document.iter_elements("html")))
    language = _language(root.attr("lang") or root.attr("xml:lang"))
    return links, LinkFacts(canonical, language, has_empty_root=root.select_one(APPLICATION_ROOT) is not None)


def _text(element: "Element") -> str:
    text = element.text.strip() if element.tag == "a" else ""
    text = text or element.attr("title") or element.attr("aria-label") or element.attr("alt") or ""
    return short_field(text[:1000]) or ""


def _language(tag: str | None) -> str:
    return "" if not tag or tag == "x-default" else tag[:35].strip().lower().replace("_", "-")


def _acts(element: "Element") -> bool:
    attributes = element.attrs
    return len(attributes) > 1 and (
        any(name in attributes for name in _ACTING_ATTRIBUTES)
        or any((element.attr(name) or "get").lower() != "get" for name in _METHODS)
        or "confirm(" in (element.attr("onclick") or "")
    )


def in_text(text: str, url: str) -> Iterator[Outlink]:
    resolve, text = urls.resolver(url), urls.without_pictures(text)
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
        nofollow, language = first.nofollow and link.nofollow, first.language or link.language
        by_url[link.url] = Outlink(link.url, text, nofollow, language, first.acts or link.acts)
    return [by_url[url] for url in urls.distinct_web_urls(by_url)]
