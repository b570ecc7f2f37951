"""One run of Chromium: its start, the tabs that it lends, and its end."""

import asyncio
import logging
import tempfile
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from typing import NamedTuple

from playwright.async_api import Browser, CDPSession, Error, Page, ViewportSize, async_playwright

from fetchway.results import Code, Refused
from fetchway.rules.text import one_line
from fetchway.settings import Settings
from fetchway.web.browser import program

logger = logging.getLogger("fetchway")

# Tall, since many pages build only what is in view.
_WINDOW = ViewportSize(width=1280, height=2400)


class Tab(NamedTuple):
    page: Page
    devtools: CDPSession
    owner: "Chromium"


class Chromium:
    """It starts in a task of its own, so that a caller who gives up leaves no half-started process."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._parts = AsyncExitStack()
        self._starting = asyncio.create_task(self._start())

    async def new_tab(self, proxy_url: str) -> Tab:
        """A page in a context of its own, with no cookie, cache or storage from any other."""
        browser = await asyncio.shield(self._starting)
        context = await browser.new_context(
            # Unless it is told otherwise, Chromium goes round a proxy for loopback and link-local addresses.
            proxy={"server": proxy_url, "bypass": "<-loopback>"},
            viewport=_WINDOW,
            accept_downloads=False,
            service_workers="block",
            reduced_motion="reduce",
        )
        page = await context.new_page()
        return Tab(page, await context.new_cdp_session(page), self)

    async def close(self) -> None:
        await asyncio.wait([self._starting])
        self._starting.exception()  # Marks it as seen, if no caller stayed to hear it.
        with suppress(Refused), crash_as_refusal():
            await self._parts.aclose()

    async def _start(self) -> Browser:
        try:
            profile = self._parts.enter_context(
                tempfile.TemporaryDirectory(prefix="fetchway-browser-", ignore_cleanup_errors=True)
            )
            program.write_profile(profile, self._settings)
            playwright = await self._parts.enter_async_context(async_playwright())
            first_context = await playwright.chromium.launch_persistent_context(
                profile,
                executable_path=program.find(
                    self._settings.browser_path, playwright.chromium.executable_path
                ),
                timeout=max(self._settings.timeout, 30) * 1000,
                **program.launch_options(self._settings),
            )
        except (Error, OSError) as error:
            logger.error("The browser did not start: %s", error)
            raise _did_not_start(str(error)) from None
        assert first_context.browser
        return first_context.browser


def crashed() -> Refused:
    reason = "The browser crashed on this page. Try once more, or use another source."
    return Refused(Code.INTERNAL_ERROR, reason)


@contextmanager
def crash_as_refusal() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # Playwright raises a bare Exception once its driver has died.
        if isinstance(error, Error) or type(error) is Exception:
            raise crashed() from None
        raise


def _did_not_start(complaint: str) -> Refused:
    if "No usable sandbox" in complaint or "sandboxing failed" in complaint:
        cause = "this system does not let it use its sandbox"
        advice = "An operator should allow it user namespaces, or install its sandbox helper."
    else:
        cause = one_line(complaint.partition("\n")[0].rpartition("context: ")[2], 120)
        advice = "An operator should read the log, and check `browser_path`."
    return Refused(
        Code.NEEDS_JAVASCRIPT, f"The page needs the browser, which did not start ({cause}). {advice}"
    )
