"""One request for a key at a time, among all tasks and processes on the store.

Waiters take the lock in turn and read the cache again. Sharing one task instead would pass one caller's
cancellation or budget refusal to the others.
"""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from fetchway.calls.context import Call
from fetchway.runtime.cancellation import uninterrupted
from fetchway.runtime.semaphores import KeyedSemaphore
from fetchway.store import leases
from fetchway.store.engine import Engine, StoreFailed

# Short and renewed, so that a dead holder's URL is free again well within another call's deadline.
LEASE_SECONDS = 6.0
_FIRST_POLL, _LONGEST_POLL = 0.005, 0.1


class SingleFlight:
    """A lock among this gateway's tasks, under a lease in the store that keeps other gateways out."""

    def __init__(self, store: Engine) -> None:
        self._store = store
        self._locks = KeyedSemaphore(1)
        # The holder's id for each lease. Each has its own, so that a late release cannot end the next lease.
        self._leases: dict[str, int] = {}
        self._renewing: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def lock(self, call: Call, key: str) -> AsyncIterator[None]:
        try:
            async with AsyncExitStack() as held:
                async with call.until_deadline("waiting for another call's request for the same thing"):
                    await held.enter_async_context(self._locks.hold(key))
                    await self._take_lease(key)
                yield
        finally:
            # The lease passes from waiter to waiter, which spares each of a crowd two writes.
            if key in self._leases and not self._locks.is_in_use(key):
                await self._release(key, self._leases.pop(key))

    async def _take_lease(self, key: str) -> None:
        pause = _FIRST_POLL
        while key not in self._leases and not await self._try_to_take(key):
            while await leases.is_held(self._store, key):
                await asyncio.sleep(pause)
                pause = min(pause * 2, _LONGEST_POLL)

    @uninterrupted
    async def _try_to_take(self, key: str) -> bool:
        now, holder = self._store.now(), secrets.randbits(62)
        if await self._store.write(leases.take(key, holder, now, now + LEASE_SECONDS)):
            self._leases[key] = holder
            self._renewing = self._renewing or asyncio.create_task(self._renew())
        return key in self._leases

    @uninterrupted
    async def _release(self, key: str, holder: int) -> None:
        if self._renewing and not self._leases:
            self._renewing.cancel()
            self._renewing = None
        with suppress(StoreFailed):  # Safe to ignore: an unreleased lease expires after LEASE_SECONDS.
            await self._store.write(leases.release(key, holder))

    async def _renew(self) -> None:
        while True:
            await asyncio.sleep(LEASE_SECONDS / 4)
            with suppress(StoreFailed):
                await self._store.write(leases.renew(dict(self._leases), self._store.now() + LEASE_SECONDS))
