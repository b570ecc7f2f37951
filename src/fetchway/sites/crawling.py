"""A crawl: a site's pages as they arrive, read only while the caller is waiting for one."""

import asyncio
import hashlib
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from fetchway.accounting.call_log import CallLog
from fetchway.calls.arguments import CrawlArguments, FetchArguments
from fetchway.calls.context import Call, NotWanted, refusal_for
from fetchway.fetch.context import Variant, Walk
from fetchway.fetch.pipeline import FetchPipeline
from fetchway.results import Code, Page, Refusal, Refused
from fetchway.rules import freshness, urls
from fetchway.rules.globs import PathFilter
from fetchway.rules.urls import Target
from fetchway.search.indexer import Indexer
from fetchway.sites.discovery import Discovery
from fetchway.sites.frontier import LAST, Frontier, Stop
from fetchway.sites.scope import Scope, canonical, is_asset
from fetchway.sites.visiting import Visit, Visitor, refused_visit
from fetchway.store.variants import CHUNK_LENGTH

logger = logging.getLogger("fetchway")

AT_ONCE = 4
# How many pages may be read past one that hangs. Their links wait for it, to keep the order.
_MOST_AHEAD = 256
_WHOLE_TEXT = 10**9
_LONGEST_PAUSE = 60.0
_TIMEOUTS_FOR_INDEX_FILES = 10
_LINKS_BETWEEN_BREAKS = 200
_PAGES_BETWEEN_INDEXING = 25


@dataclass(frozen=True, kw_only=True)
class Steering:
    """What a surface may add to a crawl's arguments."""

    # Read in place of the site, with one result for each. No link is followed.
    urls: Sequence[str] | None = None
    # By default index files add pages unless `depth` is given. Pages that they add have depth 0.
    sitemaps: Literal["include", "skip", "only"] | None = None
    # Makes the scope from the start page's own.
    scope: Callable[[Scope], Scope] | None = None
    # Given the URLs in scope of one page or of the index files, returns those to read. May raise `Refused`.
    select: Callable[[list[str]], Awaitable[list[str]]] | None = None
    full: bool = False
    # The others change no result, so the crawl is recorded as its arguments say.
    is_neutral: bool = False
    # Given the URL that was asked for. A result that the surface will drop is not counted as tokens returned.
    is_unwanted: Callable[[str, Page], bool] | None = None
    # Called just before each result, with the URL that was asked for and how many are expected in all.
    observe: Callable[[str, Visit, int], None] | None = None


class _Read(NamedTuple):
    """A visit that has ended, and is not logged yet."""

    number: int
    stop: Stop
    call: Call
    seconds: float
    visit: Visit
    # False for a page that is read only for its links, or that lies outside.
    is_result: bool = True
    text_digest: bytes = b""
    links: Sequence[str] = ()


class _Found(NamedTuple):
    """What a read adds to the frontier."""

    stop: Stop
    final_url: str | None
    text_digest: bytes
    links: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Crawler:
    pages: FetchPipeline
    visitor: Visitor
    discovery: Discovery
    indexer: Indexer
    log: CallLog


class Crawl:
    """One crawl in progress. `call` says who is crawling, and each page is a call of its own."""

    def __init__(self, crawler: Crawler, call: Call, given: Mapping[str, Any], steering: Steering) -> None:
        self._crawler = crawler
        self._call = call
        self._given = given
        self._steering = steering
        self._is_awaited = False
        self._is_begun = False
        self._is_over = False
        self._is_discovery_due = False
        self._scope: Scope | None = None
        self._listed = deque(steering.urls or ())
        self._modified: dict[str, str] = {}
        self._running: dict[asyncio.Task[_Read | None], tuple[int, Stop]] = {}
        # Called off because the caller was busy, and to be started again.
        self._called_off: deque[tuple[int, Stop]] = deque()
        self._started = self._merged = self._delivered = 0
        self._unmerged: dict[int, _Found] = {}
        self._texts_delivered: set[bytes] = set()
        self._texts_merged: set[bytes] = set()
        # Ends the crawl, after the pages that are on their way.
        self._last_word: Refusal | None = None

    async def next(self) -> Page | Refusal | None:
        """None at the end. Only cancellation is raised."""
        if self._is_over:
            return None
        self._is_awaited, began = True, time.monotonic()
        try:
            if not self._is_begun:
                await self._begin()
            await self._index()
            return await self._next()
        except Exception as error:
            await self.close()
            refusal = refusal_for(error, self._call)
            self._crawler.log.add(self._call, refusal, time.monotonic() - began)
            return refusal
        finally:
            self._is_awaited = False

    async def close(self) -> None:
        self._is_over = True
        running, self._running = self._running, {}
        for task in running:
            task.cancel()
        for read in await asyncio.gather(*running, return_exceptions=True):
            if isinstance(read, _Read):
                self._log_unreturned(read)

    async def _begin(self) -> None:
        self._is_begun = True
        self._arguments = arguments = CrawlArguments.checked(self._given)
        self._paths = PathFilter(arguments.include, arguments.exclude)
        # Duplicates and redirects that lead outside give no result, but must not go on for ever either.
        self._frontier = Frontier(room=3 * arguments.limit + 50)
        await self._crawler.pages.store.open()
        if self._steering.urls is None:
            self._frontier.add(Stop(urls.parse_asked(arguments.url).with_route))

    async def _next(self) -> Page | Refusal | None:
        while self._delivered < self._arguments.limit:
            if finished := [task for task in self._running if task.done()]:
                task = min(finished, key=lambda task: self._running[task][0])
                numbered = self._running.pop(task)
                if not (read := task.result()):
                    self._called_off.append(numbered)
                elif result := await self._deliver(read):
                    return result
                continue
            if self._is_discovery_due and not self._last_word:
                self._is_discovery_due = False
                await self._discover()
            self._start_reads()
            if self._running:
                await asyncio.wait(self._running, return_when=asyncio.FIRST_COMPLETED)
            elif self._last_word or not self._frontier.widen():
                if self._frontier.has_overflowed and not self._last_word:
                    logger.warning(
                        "A crawl left addresses unread, as too many of them gave no new page. "
                        "Use `exclude`, or a higher `limit`."
                    )
                break
        self._is_over = True
        return self._last_word

    async def _index(self) -> None:
        """A little at a time, so that a search after the crawl finds the site indexed."""
        if self._scope and not self._delivered % _PAGES_BETWEEN_INDEXING:
            with suppress(Refused):  # Safe to ignore: a search indexes what is left.
                await self._crawler.indexer.catch_up(
                    self._new_call(), self._call.timeout / 4, self._scope.host
                )

    def _start_reads(self) -> None:
        most = min(AT_ONCE, self._arguments.limit - self._delivered)
        while len(self._running) < most and not self._last_word:
            if self._called_off:
                number, stop = self._called_off.popleft()
            elif self._started - self._merged < _MOST_AHEAD and (new := self._new_stop()):
                number, stop = self._started, new
                self._started += 1
            else:
                return
            self._running[asyncio.create_task(self._read(number, stop))] = number, stop

    def _new_stop(self) -> Stop | None:
        return Stop(self._listed.popleft()) if self._listed else self._frontier.pop()

    async def _read(self, number: int, stop: Stop) -> _Read | None:
        """None if it was called off before any request."""
        read = await self._read_once(number, stop)
        if read and (pause := _pause_asked(read.visit.result)) and pause <= _LONGEST_PAUSE:
            self._log_unreturned(read)
            await asyncio.sleep(pause + 0.1)
            return await self._read_once(number, stop)
        return read

    async def _read_once(self, number: int, stop: Stop) -> _Read | None:
        call, began = self._new_call(), time.monotonic()
        try:
            read = await self._visit(number, stop, call)
        except NotWanted:
            return None
        except asyncio.CancelledError:
            if call.outbound:
                self._crawler.log.add(call, None, time.monotonic() - began)
            raise
        except Exception as error:
            call.url = call.url or urls.without_credentials(stop.url)
            visit = refused_visit(error, call)
            read = _Read(number, stop, call, 0, visit, is_result=not visit.left_site)
        return read._replace(seconds=time.monotonic() - began)

    async def _visit(self, number: int, stop: Stop, call: Call) -> _Read:
        arguments, visitor = self._arguments, self._crawler.visitor
        wanted = FetchArguments(
            url=stop.url if self._steering.urls is None else urls.parse_asked(stop.url).with_route,
            max_length=arguments.max_length or _WHOLE_TEXT,
            links=arguments.links,
            full=self._steering.full,
            max_age=arguments.max_age,
        )
        walk = Walk()
        if self._scope:
            changed = freshness.changed_at(self._modified.get(canonical(stop.url)))
            walk = Walk(is_known=True, follows=self._covers, changed=changed)
        visit = await visitor.read(call, wanted, walk)
        facts = visit.copy and visit.copy._replace(text=None, source=None)  # Those two may be large.
        read = _Read(number, stop, call, 0, visit._replace(copy=facts))
        if self._steering.urls is not None:
            return read
        assert isinstance(visit.result, Page)
        final = urls.parse(visit.result.url)
        if not self._scope:
            self._set_scope(final.url, stop.url, (link.url for link in visit.links))
            read = read._replace(is_result=self._paths.allows(final.url))
        elif not self._covers(final):  # A browser or a provider followed the redirect itself.
            return read._replace(is_result=False)
        return read._replace(
            text_digest=await self._digest_of(call, visit), links=await self._onward(stop, visit)
        )

    def _set_scope(self, final: str, asked: str, links: Iterable[str]) -> None:
        scope = Scope.of(final, asked=asked, links=links)
        self._scope = self._steering.scope(scope) if self._steering.scope else scope
        is_one_page = self._arguments.depth == 0 and self._steering.sitemaps is None
        self._is_discovery_due = not (is_one_page or self._steering.sitemaps == "skip")

    def _covers(self, target: Target) -> bool:
        return bool(self._scope and self._scope.admit_normalised(target.url)) and self._paths.allows(
            target.url
        )

    async def _digest_of(self, call: Call, visit: Visit) -> bytes:
        """Of the title and the whole text. Links are left out, as relative ones differ with the address."""
        assert visit.copy
        assert visit.copy.text
        text = visit.copy.text
        if self._arguments.links:
            plain = Variant.FULL if self._steering.full else Variant.MAIN
            text = await self._crawler.pages.cache.text_of(call, visit.copy, plain)
        # The text of a scan only marks its pages.
        digest = hashlib.sha256(repr((text.row.title, text.row.scans and visit.result.url)).encode())
        for start in range(0, text.row.length, step := 32 * CHUNK_LENGTH):
            digest.update((await text.read(range(start, start + step))).encode())
        return digest.digest()[:16]

    async def _onward(self, stop: Stop, visit: Visit) -> list[str]:
        """The page's links that are new, and that the crawl may read."""
        if stop.depth == self._arguments.depth or self._steering.sitemaps == "only":
            return []
        assert self._scope
        has_routes = isinstance(visit.result, Page) and visit.result.source == "browser"
        inside: dict[str, None] = {}
        for count, link in enumerate(visit.links, 1):
            if not count % _LINKS_BETWEEN_BREAKS:
                await asyncio.sleep(0)
            if (url := self._scope.admit(link.url)) and not is_asset(url) and self._paths.allows(url):
                route = urls.parse(link.url).with_route.partition("#")[2] if has_routes else ""
                inside[f"{url}#{route}" if route else url] = None
        call, allowed = self._new_call(), []
        for count, url in enumerate(await self._selected(list(inside)), 1):
            if not count % _LINKS_BETWEEN_BREAKS:
                await asyncio.sleep(0)
            if not self._frontier.has_taken(url) and await self._crawler.visitor.may_visit(call, url):
                allowed.append(url)
        return allowed

    async def _selected(self, found: list[str]) -> list[str]:
        return await self._steering.select(found) if found and self._steering.select else found

    async def _discover(self) -> None:
        assert self._scope
        call, arguments = self._new_call(), self._arguments
        deadline = time.monotonic() + _TIMEOUTS_FOR_INDEX_FILES * call.timeout
        found = await self._crawler.discovery.discover(
            call, self._scope, max_age=arguments.max_age, deadline=deadline
        )
        self._last_word = found.out_of_budget
        for note in () if found.out_of_budget else found.notes:
            logger.warning("A crawl of %s may miss pages. %s", self._scope.host, note)
        pages = {page.url: page for page in found.pages if self._paths.allows(page.url)}
        self._modified = {canonical(url): page.modified for url, page in pages.items() if page.modified}
        if arguments.depth is not None and self._steering.sitemaps is None:
            return
        for url in await self._selected(list(pages)):
            if url in pages and pages[url].is_twin:
                stem = url.removesuffix(".md")
                self._frontier.add(
                    Stop(url, doubt=LAST, originals=(canonical(stem), canonical(f"{stem}.html")))
                )
            else:
                self._frontier.add(Stop(url))

    async def _deliver(self, read: _Read) -> Page | Refusal | None:
        """Logs the read. None if it gives the caller nothing, or nothing yet."""
        result, log = read.visit.result, self._crawler.log
        self._merge(read)
        if not read.is_result or read.text_digest in self._texts_delivered:
            self._log_unreturned(read)
            return None
        if read.text_digest:
            self._texts_delivered.add(read.text_digest)
        try:
            is_unwanted = self._steering.is_unwanted
            if isinstance(result, Page) and is_unwanted and is_unwanted(read.stop.url, result):
                read.call.tool = "read"
            elif isinstance(result, Page):
                await self._crawler.pages.gates.budgets.charge_tokens(read.call, result.tokens)
        except Refused as refused:
            result = refusal_for(refused, read.call)
        finally:
            log.add(read.call, result, read.seconds)
        if read.call.micro_usd or log.is_due:
            await log.flush()
        if isinstance(result, Refusal) and self._ends_crawl(result):
            self._last_word = self._last_word or result
            return None
        if isinstance(result, Refusal) and result.code == Code.NO_CONTENT and self._is_start(read):
            self._set_scope(result.url or read.stop.url, read.stop.url, ())  # Its index files may still do.
        self._delivered += 1
        if observe := self._steering.observe:
            waiting = len(self._frontier) + len(self._listed) + len(self._running) + len(self._called_off)
            expected = min(self._delivered + waiting, self._arguments.limit)
            observe(read.stop.url, read.visit._replace(result=result), expected)
        return result

    def _is_start(self, read: _Read) -> bool:
        return self._steering.urls is None and not read.number

    def _ends_crawl(self, refusal: Refusal) -> bool:
        """Whether every other page would meet the same."""
        is_closed = self._steering.urls is None and _pause_asked(refusal) > _LONGEST_PAUSE
        return refusal.code == Code.BUDGET_EXCEEDED or is_closed

    def _merge(self, read: _Read) -> None:
        """Links join the frontier in the order in which the reads began, whichever of them ended first."""
        final_url = read.visit.result.url if read.text_digest else None
        self._unmerged[read.number] = _Found(read.stop, final_url, read.text_digest, read.links)
        while found := self._unmerged.pop(self._merged, None):
            self._merged += 1
            if not found.final_url:
                continue
            self._frontier.mark_taken(found.final_url)
            is_duplicate = found.text_digest in self._texts_merged
            self._texts_merged.add(found.text_digest)
            # Two folders may have one front page. Two duplicates in a row are a site that answers anything.
            if not (is_duplicate and found.stop.via_duplicate):
                for url in found.links:
                    self._frontier.add(found.stop.onward(url, is_duplicate=is_duplicate))

    def _new_call(self) -> Call:
        return replace(
            self._call,
            began_at=self._crawler.pages.store.now(),
            deadline=time.monotonic() + self._call.timeout,
            url=None,
            queued=True,
            is_wanted=lambda: self._is_awaited,
        )

    def _log_unreturned(self, read: _Read) -> None:
        read.call.tool = "read"  # Whose tokens the log does not count.
        self._crawler.log.add(read.call, read.visit.result, read.seconds)


def _pause_asked(result: Page | Refusal) -> float:
    if isinstance(result, Refusal) and result.code == Code.RATE_LIMITED:
        return result.retry_after or 0.0
    return 0.0
