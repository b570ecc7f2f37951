"""A crawl: a site's pages as they arrive, read only while the caller is waiting for one."""

import asyncio
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from fetchway.calls.arguments import CrawlArguments
from fetchway.calls.context import Call, NotWanted, refusal_for
from fetchway.results import Code, Page, Refusal, Refused
from fetchway.rules import urls
from fetchway.sites.crawl_state import Crawler, CrawlState, Read
from fetchway.sites.frontier import CrawlRequest
from fetchway.sites.options import CrawlOptions
from fetchway.sites.visiting import Visit, refused_visit

AT_ONCE = 4
# How many pages may be read past one that hangs. Their links wait for it, to keep the order.
_MOST_AHEAD = 256
# A Retry-After of up to this many seconds is waited out. A longer one ends the crawl.
_LONGEST_PAUSE = 60.0
_PAGES_BETWEEN_INDEXING = 25


class Crawl:
    """One crawl in progress. `call` says who is crawling, and each page is a call of its own."""

    def __init__(self, crawler: Crawler, call: Call, given: Mapping[str, Any], options: CrawlOptions) -> None:
        self._crawler = crawler
        self._call = call
        self._given = given
        self._options = options
        self._is_awaited = False
        self._is_begun = False
        self._is_over = False
        # The caller's own URLs: a list, or the start page.
        self._given_urls = deque(options.urls or ())
        self._running: dict[asyncio.Task[Read | None], tuple[int, CrawlRequest]] = {}
        # Called off because the caller was busy, and to be started again.
        self._called_off: deque[tuple[int, CrawlRequest]] = deque()
        self._started = self._delivered = 0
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
            if isinstance(read, Read):
                self._log_unreturned(read)

    async def _begin(self) -> None:
        self._is_begun = True
        self._arguments = arguments = CrawlArguments.checked(self._given)
        await self._crawler.pages.store.open()
        self._state = CrawlState(self._crawler, arguments, self._options, self._new_call)
        if self._options.urls is None:
            self._given_urls.append(urls.parse_asked(arguments.url).with_route)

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
            if self._state.is_discovery_due and not self._last_word:
                self._last_word = await self._state.discover()
            self._start_reads()
            if self._running:
                await asyncio.wait(self._running, return_when=asyncio.FIRST_COMPLETED)
            elif self._last_word or not self._widen():
                self._last_word = self._last_word or self._state.why_incomplete()
                break
        self._is_over = True
        return self._last_word

    async def _index(self) -> None:
        """A little at a time, so that a search after the crawl finds the site indexed."""
        if (frontier := self._state.frontier) is not None and not self._delivered % _PAGES_BETWEEN_INDEXING:
            with suppress(Refused):  # Safe to ignore: a search indexes what is left.
                await self._crawler.indexer.catch_up(
                    self._new_call(), self._call.timeout / 4, frontier.scope.host
                )

    def _start_reads(self) -> None:
        most = min(AT_ONCE, self._arguments.limit - self._delivered)
        while len(self._running) < most and not self._last_word:
            if self._called_off:
                number, request = self._called_off.popleft()
            elif self._started - self._state.merged < _MOST_AHEAD and (new := self._new_request()):
                number, request = self._started, new
                self._started += 1
            else:
                return
            self._running[asyncio.create_task(self._read(number, request))] = number, request

    def _new_request(self) -> CrawlRequest | None:
        if self._given_urls:
            return CrawlRequest(self._given_urls.popleft())
        frontier = self._state.frontier
        return None if frontier is None or self._state.is_exhausted else frontier.pop()

    def _widen(self) -> bool:
        frontier = self._state.frontier
        return frontier is not None and not self._state.is_exhausted and frontier.widen()

    async def _read(self, number: int, request: CrawlRequest) -> Read | None:
        """None if it was called off before any request."""
        read = await self._read_once(number, request, is_first_try=True)
        if read and (pause := _pause_asked(read.visit.result)) and pause <= _LONGEST_PAUSE:
            self._log_unreturned(read)
            await asyncio.sleep(pause + 0.1)
            return await self._read_once(number, request)
        return read

    async def _read_once(
        self, number: int, request: CrawlRequest, *, is_first_try: bool = False
    ) -> Read | None:
        call, began = self._new_call(), time.monotonic()
        try:
            try:
                visit = await self._state.visit(request, call)
            except Refused as refused:
                visit = self._refused(refused, request, call)
            read = Read(number, request, call, visit)
            if not (is_first_try and 0 < _pause_asked(visit.result) <= _LONGEST_PAUSE):
                read = await self._state.examine(read)
        except NotWanted:
            return None
        except asyncio.CancelledError:
            if call.outbound:
                self._crawler.log.add(call, None, time.monotonic() - began)
            raise
        except Exception as error:
            read = Read(number, request, call, self._refused(error, request, call))
        return read._replace(seconds=time.monotonic() - began)

    def _refused(self, error: Exception, request: CrawlRequest, call: Call) -> Visit:
        call.url = call.url or urls.without_credentials(request.url)
        return refused_visit(error, call)

    async def _deliver(self, read: Read) -> Page | Refusal | None:
        """Logs the read. None if it gives the caller nothing, or nothing yet."""
        result, log = read.visit.result, self._crawler.log
        if not self._state.record(read):
            self._log_unreturned(read)
            return None
        try:
            is_unwanted = self._options.is_unwanted
            if isinstance(result, Page) and is_unwanted and is_unwanted(read.request.url, result):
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
        self._delivered += 1
        if observe := self._options.observe:
            waiting = (
                len(self._state.frontier or ())
                + len(self._given_urls)
                + len(self._running)
                + len(self._called_off)
            )
            expected = min(self._delivered + waiting, self._arguments.limit)
            observe(read.request.url, read.visit._replace(result=result), expected)
        return result

    def _ends_crawl(self, refusal: Refusal) -> bool:
        """Whether every other page would meet the same."""
        is_closed = self._options.urls is None and _pause_asked(refusal) > _LONGEST_PAUSE
        return refusal.code == Code.BUDGET_EXCEEDED or is_closed

    def _new_call(self) -> Call:
        return replace(
            self._call,
            began_at=self._crawler.pages.store.now(),
            deadline=time.monotonic() + self._call.timeout,
            url=None,
            queued=True,
            is_wanted=lambda: self._is_awaited,
        )

    def _log_unreturned(self, read: Read) -> None:
        read.call.tool = "read"  # Whose tokens the log does not count.
        self._crawler.log.add(read.call, read.visit.result, read.seconds)


def _pause_asked(result: Page | Refusal) -> float:
    if isinstance(result, Refusal) and result.code == Code.RATE_LIMITED:
        return result.retry_after or 0.0
    return 0.0
