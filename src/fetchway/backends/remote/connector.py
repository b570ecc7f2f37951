"""A pool of connections that hands out none that the server has closed."""

import select
from typing import Any
from weakref import WeakSet

import aiohttp
from aiohttp.connector import Connection

# Shorter than load balancers keep an idle connection.
_KEEP_ALIVE = 50.0


class CheckingConnector(aiohttp.TCPConnector):
    """aiohttp sees a close only when its loop has run since, and a call that was sent cannot be repeated."""

    def __init__(self, **options: Any) -> None:
        super().__init__(limit=0, keepalive_timeout=_KEEP_ALIVE, **options)
        self._used: WeakSet[object] = WeakSet()

    async def connect(self, *arguments: Any, **options: Any) -> Connection:
        while True:
            connection = await super().connect(*arguments, **options)
            if connection.protocol not in self._used:
                self._used.add(connection.protocol)
                return connection
            socket = connection.transport and connection.transport.get_extra_info("socket")
            # All that can arrive on an idle connection is its end.
            if socket and not _is_readable(socket.fileno()):
                return connection
            connection.close()


def _is_readable(descriptor: int) -> bool:
    if not hasattr(select, "poll"):  # Windows. Elsewhere `select` fails past 1,024 open files.
        return bool(select.select([descriptor], [], [], 0)[0])
    poll = select.poll()
    poll.register(descriptor, select.POLLIN)
    return bool(poll.poll(0))
