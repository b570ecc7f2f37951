"""What one fetch carries from hop to hop, and what each hop yields."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from fetchway.arguments import FetchArguments
from fetchway.calls import Call
from fetchway.results import Refused
from fetchway.rules.urls import Target, is_same_page
from fetchway.store.cache import REDIRECT_KINDS, Entry, Rendition

if TYPE_CHECKING:
    from fetchway.web.client import CookieJar

MAIN = "main"
RAW = "raw"
LINK_KEYS = "urls"
MAX_REDIRECTS = 10


@dataclass(slots=True)
class Job:
    call: Call
    arguments: FetchArguments
    visited: set[str] = field(default_factory=set)
    # Cookies live for one call.
    cookies: "CookieJar | None" = None
    # The hop that set the first cookie, and the URLs up to it. Whoever asks for one of those gets it too.
    cookie_source: Target | None = None
    before_cookie: frozenset[str] = frozenset()
    # One unit pays for the direct request and all of its redirects.
    has_paid_for_direct: bool = False

    @property
    def form(self) -> str:
        """Which rendition of the page the caller wants."""
        if self.arguments.raw:
            return RAW
        if self.arguments.full:
            return "full links" if self.arguments.links else "full"
        return "links" if self.arguments.links else MAIN

    def follow(self, target: Target, onward: Target) -> Target:
        """The hop after a redirect from `target`."""
        self.visited.add(target.url)
        onward = onward._replace(fragment=onward.fragment or target.fragment)
        if not self.cookies:
            return onward
        if self.cookie_source is None:
            self.cookie_source, self.before_cookie = target, frozenset(self.visited)
        from yarl import URL  # Slow to import, and a hit never needs it.

        if onward.url in self.before_cookie or not self.cookies.filter_cookies(URL(onward.url, encoded=True)):
            return onward
        return onward._replace(opened_by=self.cookie_source.key)


class Copy(NamedTuple):
    """A page or a redirect, ready to serve. `body` is the compressed source, where it is at hand."""

    entry: Entry
    rendition: Rendition | None = None
    cached: bool = False
    stale: bool = False
    body: bytes | None = None
    # Why it was not stored.
    not_stored: str | None = None

    @property
    def is_redirect(self) -> bool:
        return self.entry.kind in REDIRECT_KINDS


class Download(NamedTuple):
    """What a fetcher brought back. Its entry has the facts that the fetcher knows."""

    entry: Entry
    body: bytes = b""
    may_store: bool = True
    not_modified: bool = False
    # From the browser, to stand in for extraction's advice to use one.
    if_still_a_shell: Refused | None = None
    # False if the page's final URL passed robots.txt on other terms, so that each reader checks both again.
    shares_clearance: bool = True


def opener(target: Target, final: Target) -> str:
    """For a fetcher that follows redirects out of sight, where any of them may have signed it in."""
    return target.opened_by or ("" if is_same_page(target, final) else target.key)
