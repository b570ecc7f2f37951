"""The gateway's one browser: started on first use, shared, closed when idle and replaced when lost."""

import asyncio
import time
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from fetchway.calls import Call
from fetchway.results import Refused
from fetchway.settings import Settings
from fetchway.web.browser.chromium import Chromium, Tab

PAGES_AT_ONCE = 4
IDLE_SECONDS = 120.0
# A browser that cannot open or close a tab in this time is taken to have hung.
_PATIENCE = 30.0


class BrowserPool:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._places = asyncio.Semaphore(PAGES_AT_ONCE)
        self._chromium: Chromium | None = None
        self._open_tabs = 0
        self._idle_timer: asyncio.TimerHandle | None = None
        self._tab_closings: set[asyncio.Task[None]] = set()
        self._browser_closings: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def tab(self, call: Call, proxy_url: str) -> AsyncIterator[Tab]:
        began = time.monotonic()
        if call.patient:
            await self._places.acquire()
            call.deadline += time.monotonic() - began
        else:
            async with call.until_deadline("waiting for the browser, which is busy with other pages"):
                await self._places.acquire()
        self._open_tabs += 1
        if self._idle_timer:
            self._idle_timer.cancel()
        opening = asyncio.create_task(self._open(proxy_url))
        try:
            async with call.until_deadline("starting the browser"):
                tab = await asyncio.shield(opening)
            yield tab
        finally:
            # In the background, so that it is neither cancelled with the call nor waited for by it.
            _start(self._close_tab(opening, self._chromium), self._tab_closings)

    async def close(self) -> None:
        for closing in self._tab_closings:
            closing.cancel()
        await asyncio.gather(*self._tab_closings, return_exceptions=True)
        if self._idle_timer:
            self._idle_timer.cancel()
        self._retire(self._chromium)
        await asyncio.gather(*self._browser_closings)

    async def _open(self, proxy_url: str) -> Tab:
        if self._chromium and self._chromium.is_lost:
            self._retire(self._chromium)
        if used := self._chromium:
            try:
                return await used.new_tab(proxy_url)
            except Refused:
                raise
            except Exception:  # It died a moment ago, or Playwright's driver did.
                self._retire(used)
        self._chromium = self._chromium or Chromium(self._settings)
        return await self._chromium.new_tab(proxy_url)

    async def _close_tab(self, opening: asyncio.Task[Tab], chromium: Chromium | None) -> None:
        try:
            async with asyncio.timeout(_PATIENCE):
                await (await opening).page.context.close()
        except Exception:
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


def _start(work: Coroutine[Any, Any, None], running: set[asyncio.Task[None]]) -> None:
    task = asyncio.create_task(work)
    running.add(task)
    task.add_done_callback(running.discard)
