"""Where a page says that it stands, if that is not where it was found."""

from contextlib import suppress
from itertools import islice
from urllib.parse import urljoin

from turbohtml import Document

from fetchway.document.structure import SOME_FRONT_PAGE
from fetchway.extraction.html.metadata.tags import Metadata
from fetchway.rules.site_paths import page_key, path_of

_LONGEST_PATH, _MOST_LINKS = 200, 30
_TOP = frozenset({".", "./"})
_BACKWARDS = ("prev", "previous", "up", "home", "start")
_AT_SPHINX_ROOT = "html[data-content_root='./'], script[data-url_root='./']"
_HOME_TITLES = ("home", "homepage", "home page")


def claimed_path(document: Document, metadata: Metadata, url: str | None) -> str:
    """Another path, or `SOME_FRONT_PAGE`. Empty if it claims neither. Read this before the tree changes."""
    if not url or not (own := page_key(path_of(url))):
        return ""
    related = {link.attr("rel"): link.attr("href") or "" for link in document.iter_elements("link")}
    if not (stated := related.get("canonical") or metadata.tags.get("og:url")):
        opens_a_book = related.get("next", "").endswith(".html") and related.keys().isdisjoint(_BACKWARDS)
        return SOME_FRONT_PAGE if opens_a_book else _shown_place(document, metadata)
    if stated in _TOP:
        return SOME_FRONT_PAGE
    with suppress(ValueError):
        # The host is passed over, since a preview or a mirror names that of the original.
        path = path_of(urljoin(url, stated.strip().partition("#")[0]))
        return "" if page_key(path) == own or len(path) > _LONGEST_PATH else path
    return ""


def _shown_place(document: Document, metadata: Metadata) -> str:
    """By its title, and by the links that only a front page has to itself."""
    if metadata.window_title.lower().replace(" | ", " - ").partition(" - ")[0] in _HOME_TITLES:
        return SOME_FRONT_PAGE
    hrefs = []
    for link in islice(document.iter_elements("a"), _MOST_LINKS):
        hrefs.append(href := link.attr("href"))
        if href == "/" and link.attr("aria-current") == "page":
            return "/"
        # MkDocs's logo.
        if href == "." and link.matches("[class*=logo], [class*=brand], [class*=home]"):
            return SOME_FRONT_PAGE
    # Sphinx links to its front page from every other page, and writes "#" there.
    is_own_home = hrefs[:1] == ["#"] or ("#" in hrefs and "contents.html" not in hrefs)
    if is_own_home and "index.html" not in hrefs and document.select_one(_AT_SPHINX_ROOT) is not None:
        return SOME_FRONT_PAGE
    return ""
