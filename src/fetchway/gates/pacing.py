"""Waiting for a host's next turn."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from fetchway.calls import Call
from fetchway.gates.cancellation import uninterrupted
from fetchway.gates.locks import NamedPlaces
from fetchway.results import Code, Refused
from fetchway.rules.days import in_words
from fetchway.rules.urls import Target
from fetchway.settings import Settings
from fetchway.store import hosts
from fetchway.store.engine import Engine
from fetchway.web.sites import Sites

BURST = 4
CONNECTIONS_PER_HOST = 32
LONGEST_HOLD = 86400.0
# A URL in a list waits for any pace up to this, or up to the deadline if that is longer.
_LONGEST_PATIENT_INTERVAL = 60.0


class HostPaused(Refused):
    """The site itself is turning calls away, as against our own pacing."""


class Pacing:
    def __init__(self, settings: Settings, store: Engine, sites: Sites) -> None:
        self._settings = settings
        self._store = store
        self._sites = sites
        self._connections = NamedPlaces(CONNECTIONS_PER_HOST)

    @asynccontextmanager
    async def turn(self, call: Call, target: Target, crawl_delay: float) -> AsyncIterator[None]:
        async with AsyncExitStack() as held:
            async with call.until_deadline(f"waiting for other requests to {target.authority}"):
                await held.enter_async_context(self._connections.hold(target.authority))
            # The site may ask for a pause during the wait, and that calls for a new turn after it.
            while await self._wait(call, target, crawl_delay) and await self._hold_left(target) > 0:
                pass
            yield

    @uninterrupted
    async def hold(self, target: Target, seconds: float) -> None:
        """Keeps every gateway on the store away from the host, as its Retry-After asked."""
        await self._store.write(hosts.hold(target.authority, self._store.now() + min(seconds, LONGEST_HOLD)))

    async def check_hold(self, call: Call, target: Target) -> None:
        if (wait := await self._hold_left(target)) > call.time_left:
            raise _too_long(target, "asked for a pause with Retry-After", wait, HostPaused)

    async def _hold_left(self, target: Target) -> float:
        return await hosts.held_until(self._store, target.authority) - self._store.now()

    async def _wait(self, call: Call, target: Target, crawl_delay: float) -> bool:
        site = self._sites.of(target.host)
        rate = self._settings.host_rate if site is None or site.host_rate is None else site.host_rate
        interval = max(1 / rate if rate else 0.0, crawl_delay)
        is_patient = call.patient and interval <= max(call.timeout, _LONGEST_PATIENT_INTERVAL)
        # A turn at the very end of the deadline would be charged, and leave no time for the answer.
        longest = math.inf if is_patient else max(call.time_left - min(call.timeout / 10, 1.0), 0.0)
        await self.check_hold(call, target)
        wait = await self._hold_left(target)
        if interval:
            burst = 1 if crawl_delay else BURST
            wait = await self._store.write(
                hosts.book_turn(target.authority, self._store.now, interval, burst, longest)
            )
        if wait > longest:
            rule = "its Crawl-delay" if interval == crawl_delay else "`host_rate`"
            raise _too_long(target, f"is paced by {rule}" if interval else "asked for a pause", wait)
        if wait > 0:
            began = time.monotonic()
            await asyncio.sleep(wait)
            call.deadline += time.monotonic() - began if is_patient else 0.0
        return wait > 0


def _too_long(target: Target, why: str, wait: float, kind: type[Refused] = Refused) -> Refused:
    return kind(
        Code.RATE_LIMITED,
        f"{target.authority} {why}, and its next turn is in {in_words(wait)}, which is past the deadline. "
        "Try again then, or use another source.",
        retry_after=round(wait, 1),
    )
