"""Follows links for a map, where index files do not list the site. Contents pages are opened first."""

import asyncio
import heapq
import re
import time
import zlib
from dataclasses import dataclass, field
from typing import NamedTuple

from fetchway.calls.context import Call
from fetchway.fetch.negative_cache import is_lasting
from fetchway.results import Code, Page, Refusal
from fetchway.sites.discovery import MAX_PAGES, Discovered
from fetchway.sites.listing import ListedPage, PageList
from fetchway.sites.scope import Scope, canonical, is_asset
from fetchway.sites.visiting import Visit, Visitor

MAX_OPENED = 300
_AT_ONCE = 4
# So many pages may add nothing before the rest are taken to add nothing. Each page that adds some earns more.
_PATIENCE, _PATIENCE_EARNED, _MOST_PATIENCE = 8, 4, 40
# So few are opened anyway.
_FEW = 24
_GONE = (Code.UNSUPPORTED_TYPE, Code.ROBOTS_DISALLOWED, Code.BLOCKED_DOMAIN, Code.TOO_MANY_REDIRECTS)

_CONTENTS = re.compile(r"\b(?:contents|toc|site-?map|archives?|summary|all|bookindex)\b|/index\.\w+$", re.I)
_DOCUMENT = re.compile(r"\.(?:pdf|docx?|xlsx?|pptx?|csv|json|ya?ml|xml|txt|ipynb|py)$", re.I)
_GENERATORS_OWN = re.compile(
    r"/(?:_(?:sources|static|modules|downloads|images)/|(?:genindex[\w-]*|search|\w+-modindex)(?:\.html|/)?$)"
)
_CALENDAR = re.compile(r"/(?:19|20)\d\d(?:[/-]\d\d?){1,2}/?$")
_NO_TITLE = re.compile(r"\W*(?:next|prev|previous|up|back|here|click here|more|read more|link)?\W*", re.I)


class _Candidate(NamedTuple):
    """They are opened in this order."""

    suspicion: int
    is_leaf: bool
    depth: int
    # Spreads the first tries over the site, since neighbours on a page tend to be alike.
    lot: int
    url: str


@dataclass(kw_only=True)
class Exploration:
    visitor: Visitor
    call: Call
    scope: Scope
    found: Discovered
    max_age: float | None
    deadline: float
    # It may stop once it knows more pages than this.
    enough: int
    notes: list[str] = field(default_factory=list)
    is_cut: bool = False
    micro_usd: int = 0

    def __post_init__(self) -> None:
        self._pages = PageList()
        self._titled_by_index = {canonical(page.url) for page in self.found.pages if page.title}
        self._queue: list[_Candidate] = []
        # How many signs of an endless series of addresses lie on the way to each page that has any.
        self._suspicion: dict[str, int] = {}
        self._met: set[str] = set()
        self._fingerprints: set[int] = set()
        self._failures: list[Refusal] = []

    async def pages(self, start: Visit) -> list[ListedPage]:
        """The start page, then the listed pages, then those that links led to, with likely traps last."""
        self._met.add(canonical(self.scope.start))
        if not self.found.starts_at_index and isinstance(start.result, Page):
            self._pages.add(ListedPage(self.scope.start))
        for page in self.found.pages:
            self._pages.add(page)
        if not self.found.starts_at_index and isinstance(start.result, Page):
            self._take(self.scope.start, start, depth=0)
        if self._must_follow():
            await self._follow()
        return sorted(self._pages, key=lambda page: self._suspicion.get(canonical(page.url), 0))

    def _must_follow(self) -> bool:
        """The start page's links show whether the index files leave much out."""
        unlisted, listed = len(self._queue), self.found.pages
        if (
            self.found.is_generated
        ):  # A link that the generator does not know is broken, or leads to other work.
            return bool(unlisted)
        if self.found.is_complete:
            return unlisted > len(listed) / 2
        if listed and not unlisted and not self.found.is_cut:
            self.notes.append("The pages come from llms.txt or a feed, which may list only a selection.")
        elif unlisted and len(listed) <= MAX_OPENED:
            for page in listed:
                if not page.is_twin and canonical(page.url) not in self._met:
                    self._enqueue(page.url, page.title or "", suspicion=0, depth=1)
        return bool(unlisted)

    async def _follow(self) -> None:
        opened = fruitful = fruitless = 0
        is_paced_out = False
        while self._queue:
            best = self._queue[0]
            patience = min(_PATIENCE + _PATIENCE_EARNED * fruitful, _MOST_PATIENCE)
            is_hopeless = fruitless >= patience and len(self._queue) > _FEW
            if self._has_enough(best):
                break
            if is_hopeless and best.is_leaf and not best.suspicion:
                self._pass_over_leaves()
                continue
            if reason := self._why_stop(opened, is_paced_out):
                self._cut(f"{reason} {len(self._queue):,} pages were not opened for their links.")
                break
            batch = [heapq.heappop(self._queue)]
            while self._queue and len(batch) < _AT_ONCE and self._queue[0].suspicion == best.suspicion:
                batch.append(heapq.heappop(self._queue))
            visits = await asyncio.gather(*map(self._visit, batch))
            is_paced_out = all(map(_had_no_turn, visits))
            for candidate, visit in zip(batch, visits, strict=True):
                if _had_no_turn(visit):
                    heapq.heappush(self._queue, candidate)
                    continue
                adds_pages = self._take(candidate.url, visit, candidate.depth)
                opened += 1
                fruitful, fruitless = (fruitful + 1, 0) if adds_pages else (fruitful, fruitless + 1)
        if self._failures:
            first = self._failures[0]
            self._cut(
                f"The links of {len(self._failures):,} pages were not read. {first.url}: {first.reason}"
            )

    def _has_enough(self, best: _Candidate) -> bool:
        """While real pages are left to open, what they link to would outrank any suspect."""
        suspects = 0 if best.suspicion else len(self._suspicion)
        return len(self._pages) - suspects > self.enough

    def _pass_over_leaves(self) -> None:
        kept = [candidate for candidate in self._queue if candidate.suspicion or not candidate.is_leaf]
        self.notes.append(
            f"{len(self._queue) - len(kept):,} pages were not opened, since others like them linked to "
            "nothing new. A page that only they link to is missing; a crawl would find it."
        )
        self._queue = sorted(kept)

    def _why_stop(self, opened: int, is_paced_out: bool) -> str | None:
        spent = (refusal for refusal in self._failures if refusal.code == Code.BUDGET_EXCEEDED)
        if refusal := next(spent, None):
            self._failures = [other for other in self._failures if other.code != refusal.code]
            return refusal.reason
        if opened >= MAX_OPENED:
            return f"A map opens at most {MAX_OPENED} pages."
        if is_paced_out:
            return "The site's pace left no time for more; call again to go on."
        return "The time ran out; call again to go on." if time.monotonic() >= self.deadline else None

    async def _visit(self, candidate: _Candidate) -> Visit:
        visit = await self.visitor.visit(
            self.call,
            candidate.url,
            deadline=min(self.deadline, time.monotonic() + self.call.timeout / 3),
            max_age=self.max_age,
            is_known=True,
            follows=lambda target: target.url in self.scope,
        )
        self.micro_usd += visit.micro_usd
        return visit

    def _take(self, url: str, visit: Visit, depth: int) -> bool:
        """Whether the page links to any that was not known."""
        page, suspicion = visit.result, self._suspicion.get(canonical(url), 0)
        if isinstance(page, Refusal):
            if visit.left_site or page.code in _GONE or page.status in (404, 410):
                self._drop(url)
            elif not is_lasting(page):
                self._failures.append(page)
            return False
        final = self.scope.admit(page.url) or url
        if canonical(final) != canonical(url):
            self._drop(url)
            self._met.add(canonical(final))
        # A site may answer every address with its front page, whose relative links then make new addresses.
        fingerprint = hash((page.title, page.text, page.total_length, *(link.text for link in visit.links)))
        if fingerprint in self._fingerprints:
            if canonical(final) == canonical(url):
                self._drop(url)
            return False
        self._fingerprints.add(fingerprint)
        self._pages.add(ListedPage(final))
        if visit.noindex:
            self._drop(final)
        elif page.title and canonical(final) not in self._titled_by_index:
            self._pages.retitle(final, page.title)
        return (
            sum(self._add_link(link.url, link.text, final, suspicion, depth + 1) for link in visit.links) > 0
        )

    def _add_link(self, written: str, text: str, parent: str, suspicion: int, depth: int) -> bool:
        url, robots = self.scope.admit(written), self.found.robots
        if not url or is_asset(url) or (self.found.is_generated and _GENERATORS_OWN.search(url)):
            return False
        if url not in self._pages:
            if canonical(url) in self._met or len(self._pages) >= MAX_PAGES:
                return False
            if robots and not robots.lets_model_read(url, self.scope.origin):
                return False
        # The text of a link to a section is not the page's title.
        title = None if "#" in written or _NO_TITLE.fullmatch(text) else text
        if is_new := self._pages.add(ListedPage(url, title)):
            self._enqueue(url, text, suspicion + _looks_endless(url, parent), depth)
        return is_new

    def _enqueue(self, url: str, text: str, suspicion: int, depth: int) -> None:
        self._met.add(canonical(url))
        if suspicion:
            self._suspicion[canonical(url)] = suspicion
        path = url.removeprefix(self.scope.origin).partition("?")[0]
        if not _DOCUMENT.search(path):
            below = f"/{path.removeprefix(self.scope.folder)}"
            is_leaf = not (_CONTENTS.search(below) or _CONTENTS.fullmatch(text.split(" of ")[-1]))
            heapq.heappush(self._queue, _Candidate(suspicion, is_leaf, depth, zlib.crc32(path.encode()), url))

    def _drop(self, url: str) -> None:
        self._pages.pop(url)
        self._suspicion.pop(canonical(url), None)

    def _cut(self, note: str) -> None:
        self.is_cut = True
        self.notes.append(note)


def _had_no_turn(visit: Visit) -> bool:
    """It was never requested, so it says nothing about what pages like it link to."""
    return isinstance(visit.result, Refusal) and visit.result.code == Code.RATE_LIMITED and not visit.requests


def _looks_endless(url: str, parent: str) -> bool:
    """A query, a date, a folder inside its namesake, or the linking page's address with another number."""
    segments = [segment for segment in url.split("/")[3:] if segment]
    return (
        "?" in url
        or bool(_CALENDAR.search(url))
        or len(set(segments)) < len(segments)
        or re.sub(r"\d+", "0", url) == re.sub(r"\d+", "0", parent)
    )
