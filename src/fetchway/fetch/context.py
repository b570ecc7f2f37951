"""What one fetch carries from hop to hop."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from fetchway.calls.arguments import FetchArguments
from fetchway.calls.context import Call
from fetchway.results import Code, Refused
from fetchway.rules.freshness import Changed
from fetchway.rules.urls import Target

if TYPE_CHECKING:
    from fetchway.web.client import CookieJar

MAX_REDIRECTS = 10


class Variant(StrEnum):
    """The texts that can be made from one source. The values are stored, and workers are given them."""

    MAIN = "main"
    LINKS = "links"
    FULL = "full"
    FULL_LINKS = "full links"
    RAW = "raw"
    # The cache keys of the URLs that the page links to, for `known_urls_only`.
    LINK_KEYS = "urls"
    # JSON for the links of the whole page, with their texts. Its `anchors` hold the page's `LinkFacts`.
    OUTLINKS = "outlinks"
    # JSON for `Page.metadata`, and the notes that go with it.
    METADATA = "metadata"
    # The parsed form of a sitemap or another index file. Of a page, what it says about its generator.
    INDEX = "index"
    # No text, only the type of a source that a picture can be drawn from. Its digest is the source's.
    IMAGE = "image"

    @property
    def shares_digest(self) -> bool:
        """Whether a caller reads it in place of the main text."""
        return self in (Variant.LINKS, Variant.FULL, Variant.FULL_LINKS, Variant.RAW)

    @classmethod
    def wanted_by(cls, arguments: FetchArguments) -> "Variant":
        if arguments.image:
            return cls.IMAGE
        if arguments.raw:
            return cls.RAW
        links = arguments.links and not arguments.selector  # A part is converted apart.
        if arguments.full:
            return cls.FULL_LINKS if links else cls.FULL
        return cls.LINKS if links else cls.MAIN


class Walk(NamedTuple):
    """What differs for a fetch that is part of a map, a crawl or a site search."""

    # The site itself named the URL, or it is the usual place of an index, so `known_urls_only` passes it.
    is_known: bool = False
    # Whether a redirect may be followed there.
    follows: Callable[[Target], bool] | None = None
    # When the site says that the page last changed.
    changed: Changed | None = None
    # The caller listed the URL and no link is followed, so a platform's route may stand in for the page.
    takes_routes: bool = False
    # Only the site's own answer counts, and not a browser's or a provider's.
    is_direct: bool = False


class LeftSite(Refused):
    def __init__(self) -> None:
        reason = "The URL redirects out of the part of the site that was asked for. Fetch it on its own."
        super().__init__(Code.INVALID_REQUEST, reason)


@dataclass(slots=True)
class FetchContext:
    call: Call
    arguments: FetchArguments
    variant: Variant
    walk: Walk | None = None
    visited: set[str] = field(default_factory=set)
    # Each hop so far, the current one included.
    hops: list[Target] = field(default_factory=list)
    # Cookies live for one call.
    cookies: "CookieJar | None" = None
    # The hop that set the first cookie, and the URLs up to it. Whoever asks for one of those gets it too.
    cookie_source: Target | None = None
    before_cookie: frozenset[str] = frozenset()
    # One unit pays for the direct request and all of its redirects.
    has_paid_for_direct: bool = False
    # The hops for which a platform's route was tried, and what the caller is told if one failed.
    routed: list[Target] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Where a route's text opens, if not at the URL's fragment.
    anchor: str | None = None

    def follow(self, target: Target, onward: Target) -> Target:
        """The hop after a redirect from `target`."""
        if self.walk and self.walk.follows and not self.walk.follows(onward):
            raise LeftSite
        self.visited.add(target.url)
        onward = onward._replace(fragment=onward.fragment or target.fragment)
        if not self.cookies:
            return onward
        if self.cookie_source is None:
            self.cookie_source, self.before_cookie = target, frozenset(self.visited)
        if target.is_ungranted:  # The same link may bring other cookies to a caller who has the credentials.
            self.cookie_source = self.cookie_source._replace(is_ungranted=True)
        from yarl import URL  # Slow to import, and a hit never needs it.

        if onward.url in self.before_cookie or not self.cookies.filter_cookies(URL(onward.url, encoded=True)):
            return onward
        return onward._replace(opened_by=self.cookie_source.key)
