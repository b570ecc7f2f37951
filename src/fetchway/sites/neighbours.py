"""Finds the pages around a missing one, in at most four requests."""

import re
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from posixpath import commonpath

from fetchway.accounting.finders import Finders
from fetchway.calls.context import Call, RequestMeter
from fetchway.extraction import media
from fetchway.extraction.outlinks import link_id
from fetchway.fetch.catch_alls import front_folders
from fetchway.fetch.negative_cache import is_lasting
from fetchway.fetch.pipeline import FetchPipeline
from fetchway.results import Code, Page, Refusal
from fetchway.rules import urls
from fetchway.rules.robots import RobotsFile
from fetchway.rules.site_paths import manual_root, page_key, path_of
from fetchway.rules.urls import Target
from fetchway.runtime.threads import in_thread
from fetchway.sites.actions import acts
from fetchway.sites.assets import is_asset
from fetchway.sites.discovery import Discovered, Discovery
from fetchway.sites.index_files import is_index_file
from fetchway.sites.listing import ListedPage, Listing, PageList
from fetchway.sites.reachability import Reachability
from fetchway.sites.scope import Scope
from fetchway.sites.visiting import Visit, Visitor
from fetchway.store import site_pages
from fetchway.store.cache import PAGE_KINDS, find_entry

MOST_REQUESTS = 4
# Stored files count too, or each guess at a very large site would read four more of its sitemaps.
_MOST_SITEMAPS = 8
_MOST_FOLDERS, _MOST_OWN_PAGES = 4, 2
# The text of a link to a page that lists the others.
_CONTENTS = re.compile(r"(?:table of )?contents|(?:general |a-z )?index|site ?map|all pages", re.IGNORECASE)
# Any other failure says that the site or the caller can take no more requests now.
_ABOUT_ONE_PAGE = (Code.ROBOTS_DISALLOWED, Code.BLOCKED_DOMAIN, Code.INVALID_REQUEST, Code.NOT_CACHED)


@dataclass(frozen=True, kw_only=True)
class Neighbours:
    pipeline: FetchPipeline
    visitor: Visitor
    discovery: Discovery
    reachability: Reachability
    finders: Finders

    async def of(self, call: Call, missing: Target, name: str) -> list[ListedPage]:
        """Pages of the same site that this caller could have found, and may fetch. Raises `Refused`.

        `name` has the words by which a wiki's own search is asked.
        """
        # A plain refusal is worth more than a long wait, and the ranking needs time too.
        part = call.subcall(call.tool, time.monotonic() + min(call.timeout / 3, call.time_left / 2))
        part.requests = RequestMeter(MOST_REQUESTS, within=call.requests)
        gate = self.pipeline.gates.robots
        robots = await gate.file_of(part, missing)
        look = _Look(
            parts=self,
            call=part,
            scope=Scope(missing.url, missing.origin, missing.host, "/"),
            name=name,
            sitemaps=list(robots.sitemaps) if robots else [],
            robots=robots if gate.is_obeyed_at(missing.host) else None,
            stand_ins=await self.pipeline.catch_alls.known_digests(
                self.pipeline.sites.view(call.caller, missing)
            ),
        )
        await look.run()
        return await in_thread(look.pages, await look.stored(call))


@dataclass(kw_only=True)
class _Look:
    """The state of one look around a site. `scope` is the whole site, and starts at the missing page."""

    parts: Neighbours
    call: Call
    scope: Scope
    name: str
    sitemaps: list[str]
    robots: RobotsFile | None
    # The digests of what the site sends for any unknown URL, and the front page that they turn out to be.
    stand_ins: set[str]
    front: Page | None = None
    own_urls: list[str] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)
    tried: set[str] = field(default_factory=set)
    # The URLs that turned out to be no pages.
    closed: set[str] = field(default_factory=set)
    # Stored answers count too, so that a second guess goes no further than the first did.
    places_left: int = MOST_REQUESTS
    has_whole_index: bool = False
    is_over: bool = False

    async def run(self) -> None:
        self.own_urls = [url for url in await self.parts.finders.urls_of_run(self.call) if url in self.scope]
        self.tried.add(self.scope.start)
        self.closed.add(self.scope.start)
        for step in self._steps():
            is_spent = not self.places_left or self.call.requests.is_spent or self.call.time_left <= 0
            if self.is_over or is_spent:
                return
            await step()

    def _steps(self) -> Iterator[Callable[[], Awaitable[None]]]:
        """What all guesses at a site share comes first, so that a second one finds it stored."""
        top, root = self._url("/"), self._url(manual_root(path_of(self.scope.start)))
        folders = self._folders()
        yield partial(self._read_files, *(self.sitemaps or [f"{top}sitemap.xml"]))
        # From the top down, since the folders below the front page would pass for it.
        for folder in front_folders(path_of(self.scope.start)) if self.stand_ins else ():
            if not self.front:
                yield partial(self._read_page, self._url(folder))
        for url in self.own_urls[:_MOST_OWN_PAGES]:
            yield partial(self._read_own_page, url)
        yield partial(self._read_page, root)
        if root in self.closed and self.has_whole_index:
            return  # The site has no manual there that its index could have left out.
        if root in self.closed and root == top and len(folders) > 1:
            root = folders[-2]  # As on a host that has a site in each folder.
            yield partial(self._read_page, root)
        yield partial(self._read_page, folders[0])
        yield self._read_contents
        # The page above is the likelier to exist, the more of those below it are missing.
        if folders[0] in self.closed and len(folders) > 1:
            yield partial(self._read_page, folders[1])
        for url in (f"{root}sitemap.xml", f"{root}llms.txt", f"{top}llms.txt"):
            yield partial(self._read_files, url)
        for url in folders[:_MOST_FOLDERS]:
            yield partial(self._read_page, url)

    def _folders(self) -> list[str]:
        """Those that hold the missing page, from the nearest to the site's top."""
        path = page_key(self._url(path_of(self.scope.start))).removeprefix(self.scope.origin) or "/"
        return [self._url(path[: slash.end()]) for slash in re.finditer("/", path)][::-1]

    async def _read_files(self, *places: str) -> None:
        if new := [url for url in places if url not in self.tried]:
            self.tried.update(new)
            self.places_left -= 1
            found = await self.parts.discovery.published(self.call, self.scope, new, most=_MOST_SITEMAPS)
            self.has_whole_index |= found.is_complete
            await self._take(found, is_whole=found.is_complete)

    async def _read_page(self, url: str, *, only_stored: bool = False) -> None:
        """For its links, and for the index of the generator that built it."""
        if url in self.tried:
            return
        self.tried.add(url)
        if not self._is_allowed(url):
            self.closed.add(url)
            return
        self.places_left -= not only_stored
        call = replace(self.call, offline=True) if only_stored else self.call
        visit = await self.parts.visitor.visit(call, url, follows=self._may_read)
        if isinstance(visit.result, Refusal):
            if not only_stored:
                self.closed.add(url)
                self.is_over = not (is_lasting(visit.result) or visit.result.code in _ABOUT_ONE_PAGE)
            return
        self.tried.add(visit.result.url)
        if visit.result.digest in self.stand_ins:
            if self.front:
                self.closed.update({url, visit.result.url} - {self.front.url})
                return
            self.front = visit.result
        self.visits.append(visit)
        scope = replace(self.scope, start=visit.result.url)
        found = await self.parts.discovery.generated(self.call, scope, wiki_words=self.name)
        await self._take(found, is_whole=True)
        self.is_over |= bool(found.pages) and url in self._folders()

    async def _read_own_page(self, url: str) -> None:
        """A document lists no pages of its site, and finding a long one's links would take all the time."""
        pipeline = self.parts.pipeline
        entry = await find_entry(pipeline.store, pipeline.sites.view(self.call.caller, urls.parse(url)).key)
        kind = media.declared_type(entry.content_type) if entry else ""
        if not kind.startswith("application/") or "html" in kind:
            await self._read_page(url, only_stored=True)

    async def _read_contents(self) -> None:
        links = (link for visit in self.visits for link in visit.links if _CONTENTS.fullmatch(link.text))
        places = (self.scope.admit(link.url) for link in links if not link.acts)
        if url := next((url for url in places if url and url not in self.tried), None):
            await self._read_page(url)

    async def _take(self, found: Discovered, *, is_whole: bool) -> None:
        self.is_over = found.out_of_budget is not None
        if found.pages:
            self.listings.append(found.listing)
            self.is_over |= is_whole and await in_thread(self._is_covered_by, found.listing)

    def _is_covered_by(self, listing: Listing) -> bool:
        """Whether it lists the missing page's part of the site. Some list only each version's front page."""
        missing = path_of(self.scope.start)
        paths = [path_of(page.url) for page in listing.pages]
        shared, root = commonpath([min(paths), max(paths)]).rstrip("/"), manual_root(missing)
        is_inside = missing.startswith(f"{shared}/")
        return is_inside and any(path.startswith(root) and path != manual_root(path) for path in paths)

    async def stored(self, call: Call) -> list[ListedPage]:
        """The stored pages that index files or links lead to, and those that the caller's run fetched."""
        pipeline, host = self.parts.pipeline, self.scope.host.removeprefix("www.")
        seeds = [*self.own_urls, *self._folders(), *(visit.result.url or "" for visit in self.visits)]
        deadline = time.monotonic() + min(call.time_left / 4, 1.0)
        site = replace(self.scope, start=self._url("/"))
        reachable = await self.parts.reachability.of(call, site, self.listings, map(link_id, seeds), deadline)
        if not reachable.keys:
            return []
        titled = await pipeline.store.scan(site_pages.titled_entries(host))

        def listed() -> list[ListedPage]:
            return [
                ListedPage(url, title)
                for entry, title in titled
                if entry.key in reachable.keys
                and entry.kind in PAGE_KINDS
                and not (entry.catch_all and self.front and title == self.front.title)
                and pipeline.cache.may_list(call, entry)
                and (url := self.scope.admit_normalised(entry.url))
            ]

        return await in_thread(listed)

    def pages(self, stored: list[ListedPage]) -> list[ListedPage]:
        """A page's own title outranks the text of a link to it."""
        pages = PageList()
        for page in (page for listing in self.listings for page in listing.pages):
            pages.add(page)
        for page in (*stored, *self._visited(), *self._linked()):
            if self._is_allowed(page.url) and not (is_asset(page.url) or is_index_file(page.url)):
                pages.add(page)
        return [page for page in pages if page.url not in self.closed]

    def _visited(self) -> Iterator[ListedPage]:
        for visit in self.visits:
            if isinstance(visit.result, Page) and not visit.noindex:
                yield ListedPage(visit.result.url, visit.result.title)

    def _linked(self) -> Iterator[ListedPage]:
        links = ((link, visit.is_signed_in) for visit in self.visits for link in visit.links)
        # The text of a link to a section names only that section.
        for link, is_signed_in in sorted(links, key=lambda pair: "#" in pair[0].url):
            url = self.scope.admit(link.url)
            if url and not (link.acts or acts(url, link.text, is_signed_in=is_signed_in)):
                yield ListedPage(url, link.text or None)

    def _may_read(self, url: str) -> bool:
        return url in self.scope and not acts(url)

    def _is_allowed(self, url: str) -> bool:
        if not self.parts.pipeline.gates.hosts.lists_for(self.call).permits(url):
            return False
        return not acts(url) and (not self.robots or self.robots.lets_model_read(url, self.scope.origin))

    def _url(self, path: str) -> str:
        return self.scope.origin + path
