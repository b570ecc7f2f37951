"""What one fetch carries from hop to hop, and what each hop yields."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from fetchway.arguments import FetchArguments
from fetchway.calls import Call
from fetchway.results import Refused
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


class Copy(NamedTuple):
    """A page or a redirect, ready to serve. `body` is the compressed source, where it is at hand."""

    entry: Entry
    rendition: Rendition | None = None
    cached: bool = False
    stale: bool = False
    body: bytes | None = None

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
