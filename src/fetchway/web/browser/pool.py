"""The gateway's one browser: started on first use, shared, closed when idle and replaced when lost."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, TypeVar

from fetchway.calls.context import Call
from fetchway.results import Refused
from fetchway.settings import Settings
from fetchway.web.browser.chromium import Chromium, Tab, crash_as_refusal

T = TypeVar("T")

PAGES_AT_ONCE = 4
IDLE_SECONDS = 120.0
# A browser that cannot open or close a tab in this time is taken to have hung.
_PATIENCE = 30.0


class BrowserPool:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._places = asyncio.Semaphore(PAGES_AT_ONCE)
        # Crawls leave half of the places to other calls.
        self._places_for_crawls = asyncio.Semaphore(PAGES_AT_ONCE // 2)
        self._chromium: Chromium | None = None
        self._open_tabs = 0
        self._idle_timer: asyncio.TimerHandle | None = None
        self._tab_work: set[asyncio.Task[Any]] = set()
        self._browser_closings: set[asyncio.Task[Any]] = set()

    @asynccontextmanager
    async def tab(self, call: Call, proxy_url: str) -> AsyncIterator[Tab]:
        async with AsyncExitStack() as held:
            if call.is_wanted:
                async with call.waiting("waiting for the browser, which is busy with other crawls"):
                    await held.enter_async_context(self._places_for_crawls)
                call.check_wanted()
            yield await held.enter_async_context(self._tab(call, proxy_url))

    @asynccontextmanager
    async def _tab(self, call: Call, proxy_url: str) -> AsyncIterator[Tab]:
        async with call.waiting("waiting for the browser, which is busy with other pages"):
            await self._places.acquire()
        self._open_tabs += 1
        if self._idle_timer:
            self._idle_timer.cancel()
        opening = _start(self._open(proxy_url), self._tab_work)
        try:
            async with call.until_deadline("starting the browser"):
                tab = await asyncio.shield(opening)
            yield tab
        finally:
            # In the background, so that it is neither cancelled with the call nor waited for by it.
            _start(self._close_tab(opening), self._tab_work)

    async def close(self) -> None:
        for task in self._tab_work:
            task.cancel()
        await asyncio.gather(*self._tab_work, return_exceptions=True)
        if self._idle_timer:
            self._idle_timer.cancel()
        self._retire(self._chromium)
        await asyncio.gather(*self._browser_closings)

    async def _open(self, proxy_url: str) -> Tab:
        if used := self._chromium:
            with suppress(Refused), crash_as_refusal():
                return await used.new_tab(proxy_url)
            self._retire(used)
        self._chromium = self._chromium or Chromium(self._settings)
        with crash_as_refusal():
            return await self._chromium.new_tab(proxy_url)

    async def _close_tab(self, opening: asyncio.Task[Tab]) -> None:
        chromium = self._chromium
        try:
            # A browser that has crashed is replaced when the next tab is opened.
            with suppress(Refused), crash_as_refusal():
                async with asyncio.timeout(_PATIENCE):
                    page, _, chromium = await opening
                    await page.context.close()
        except TimeoutError:
            self._retire(chromium)
        finally:
            self._places.release()
            self._open_tabs -= 1
            if not self._open_tabs:
                loop = asyncio.get_running_loop()
                self._idle_timer = loop.call_later(IDLE_SECONDS, self._retire, self._chromium)

    def _retire(self, chromium: Chromium | None) -> None:
        if chromium and chromium is self._chromium:
            self._chromium = None
            _start(chromium.close(), self._browser_closings)


def _start(work: Coroutine[Any, Any, T], running: set[asyncio.Task[Any]]) -> asyncio.Task[T]:
    task = asyncio.create_task(work)
    running.add(task)
    task.add_done_callback(running.discard)
    return task
