"""Bounds on a request that has not arrived yet, which an application never sees and uvicorn does not set."""

import asyncio
import socket

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from fetchway.interfaces.http.limits import Limits


def bounded_connection(limits: Limits) -> type[asyncio.Protocol]:
    class Connection(HttpToolsProtocol):
        _is_arriving = True
        # None once the head is complete.
        _head_bytes: int | None = 0
        _patience: asyncio.TimerHandle | None = None

        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            # asyncio sets this only on sockets of its own making. Without it each answer waits 40 ms.
            transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._start_waiting()

        def connection_lost(self, exc: Exception | None) -> None:
            self._stop_waiting()
            super().connection_lost(exc)

        def data_received(self, data: bytes) -> None:
            self._is_arriving = True
            if self._head_bytes is not None:
                self._head_bytes += len(data)
            super().data_received(data)
            if self._head_bytes and self._head_bytes > limits.head_bytes:
                self.send_400_response("The request's headers are too large.")
            elif self._is_arriving:
                self._start_waiting()

        def on_headers_complete(self) -> None:
            self._head_bytes = None
            self._stop_waiting()
            super().on_headers_complete()

        def on_message_complete(self) -> None:
            self._is_arriving, self._head_bytes = False, 0
            self._stop_waiting()
            super().on_message_complete()

        def _start_waiting(self) -> None:
            # The guard answers a slow body first. This ends one that is still dripping after its refusal.
            seconds = limits.arrival_seconds * (2 if self._head_bytes is None else 1)
            self._patience = self._patience or self.loop.call_later(seconds, self.transport.close)

        def _stop_waiting(self) -> None:
            if self._patience:
                self._patience.cancel()
                self._patience = None

    return Connection
