"""Semaphores that asyncio lacks."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager


class KeyedSemaphore:
    """A semaphore for each key, which exists only while someone holds it or waits for it."""

    def __init__(self, value: int) -> None:
        self._value = value
        self._semaphores: dict[str, asyncio.Semaphore] = {}
        self._users: Counter[str] = Counter()

    def is_in_use(self, key: str) -> bool:
        return key in self._users

    @asynccontextmanager
    async def hold(self, key: str) -> AsyncIterator[None]:
        semaphore = self._semaphores[key] = self._semaphores.get(key) or asyncio.Semaphore(self._value)
        self._users[key] += 1
        try:
            async with semaphore:
                yield
        finally:
            self._users[key] -= 1
            if not self._users[key]:
                del self._users[key], self._semaphores[key]


class FairSemaphore:
    """Serves its waiters round-robin: by owner, and within an owner by group.

    So a long queue delays a newcomer by one place, and an owner gains nothing by making more groups.
    """

    def __init__(self, value: int) -> None:
        self._free = value
        self._waiters: dict[Hashable, dict[Hashable, deque[asyncio.Future[None]]]] = {}

    async def acquire(self, owner: Hashable, group: Hashable) -> None:
        if self._free:
            self._free -= 1
            return
        granted = asyncio.get_running_loop().create_future()
        self._waiters.setdefault(owner, {}).setdefault(group, deque()).append(granted)
        try:
            await granted
        except asyncio.CancelledError:
            if not granted.cancelled():
                self.release()
            raise

    def release(self) -> None:
        while self._waiters:
            granted = self._next_waiter()
            if not granted.cancelled():
                granted.set_result(None)
                return
        self._free += 1

    def _next_waiter(self) -> asyncio.Future[None]:
        """Its owner and its group go to the back of their dicts."""
        groups = self._waiters.pop(owner := next(iter(self._waiters)))
        queue = groups.pop(group := next(iter(groups)))
        waiter = queue.popleft()
        if queue:
            groups[group] = queue
        if groups:
            self._waiters[owner] = groups
        return waiter
