"""When a backend may be used: in one event loop, and until it is closed."""

import asyncio
from collections.abc import Awaitable, Callable

from fetchway.results import Code, Refusal


class Lifetime:
    """`with lifetime:` marks work in flight, which `close` waits for."""

    def __init__(self) -> None:
        self._in_flight = 0
        self._drained: asyncio.Event | None = None
        self._closed = asyncio.Event()
        self._loop: asyncio.AbstractEventLoop | None = None

    def why_unusable(self) -> Refusal | None:
        if self._drained:
            return Refusal(Code.INVALID_REQUEST, "This gateway is closed. Make a new one.")
        loop = asyncio.get_running_loop()
        self._loop = self._loop or loop
        if self._loop is not loop:
            reason = (
                "This AsyncGateway belongs to another event loop. Make one for each loop, or use Gateway."
            )
            return Refusal(Code.INVALID_REQUEST, reason)
        return None

    def __enter__(self) -> None:
        self._in_flight += 1

    def __exit__(self, *_: object) -> None:
        self._in_flight -= 1
        if self._drained and not self._in_flight:
            self._drained.set()

    async def close(self, release: Callable[[], Awaitable[None]]) -> None:
        """Calls `release` once, after what is in flight."""
        if self._drained:
            await self._closed.wait()
            return
        self._drained = asyncio.Event()
        try:
            if self._in_flight:
                await self._drained.wait()
        finally:
            try:
                await release()
            finally:
                self._closed.set()
