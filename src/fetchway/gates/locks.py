"""Limits on how many callers may hold a name at once."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class NamedPlaces:
    """A semaphore for each name, which exists only while someone holds it or waits for it."""

    def __init__(self, places: int) -> None:
        self._places = places
        self._semaphores: dict[str, asyncio.Semaphore] = {}
        self._users: Counter[str] = Counter()

    def is_in_use(self, name: str) -> bool:
        return name in self._users

    @asynccontextmanager
    async def hold(self, name: str) -> AsyncIterator[None]:
        semaphore = self._semaphores.setdefault(name, asyncio.Semaphore(self._places))
        self._users[name] += 1
        try:
            async with semaphore:
                yield
        finally:
            self._users[name] -= 1
            if not self._users[name]:
                del self._users[name], self._semaphores[name]
