"""One request for a key at a time, among all tasks and processes on the store.

Waiters take the lock in turn and read the cache again. Sharing one task instead would pass one caller's
cancellation or budget refusal to the others.
"""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import TypeVar

from fetchway.calls import Call
from fetchway.gates.cancellation import uninterrupted
from fetchway.gates.locks import NamedPlaces
from fetchway.store import leases
from fetchway.store.engine import Engine, StoreFailed

T = TypeVar("T")

# Short and renewed, so that a dead holder's URL is free again well within another call's deadline.
LEASE = 6.0
_FIRST_POLL, _LONGEST_POLL = 0.005, 0.1
_WAITING = "waiting for another call's request for the same thing"


class Flights:
    def __init__(self, store: Engine) -> None:
        self._store = store
        self._holder = secrets.randbits(62)
        self._locks = NamedPlaces(1)
        self._held: set[str] = set()
        self._renewing: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def alone(
        self, call: Call, key: str, look: Callable[[], Awaitable[T | None]]
    ) -> AsyncIterator[T | None]:
        """Gives what `look` finds of another call's work. With None, the request is this call's to make."""
        had_to_wait = self._locks.is_in_use(key)
        async with AsyncExitStack() as held:
            async with call.until_deadline(_WAITING):
                await held.enter_async_context(self._locks.hold(key))
            # A lease costs two writes, which a crowd of waiters would make one after another.
            found = await look() if had_to_wait else None
            if found is None:
                # Set first: a caller that is cancelled while it takes the lease may have got it.
                held.push_async_callback(self._release, key)
                async with call.until_deadline(_WAITING):
                    await self._take(key)
                found = await look()
            yield found

    async def _take(self, key: str) -> None:
        pause = _FIRST_POLL
        while not await self._try_to_take(key):
            while await leases.is_held(self._store, key):
                await asyncio.sleep(pause)
                pause = min(pause * 2, _LONGEST_POLL)

    @uninterrupted
    async def _try_to_take(self, key: str) -> bool:
        now = self._store.now()
        if await self._store.write(leases.take(key, self._holder, now, now + LEASE)):
            self._held.add(key)
            self._renewing = self._renewing or asyncio.create_task(self._renew())
        return key in self._held

    @uninterrupted
    async def _release(self, key: str) -> None:
        if key not in self._held:
            return
        self._held.remove(key)
        if self._renewing and not self._held:
            self._renewing.cancel()
            self._renewing = None
        with suppress(StoreFailed):  # The lease lapses by itself.
            await self._store.write(leases.release(key, self._holder))

    async def _renew(self) -> None:
        while True:
            await asyncio.sleep(LEASE / 4)
            with suppress(StoreFailed):
                await self._store.write(
                    leases.renew(set(self._held), self._holder, self._store.now() + LEASE)
                )
