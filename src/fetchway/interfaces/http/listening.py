"""Listening on a port until told to stop."""

import os
import signal
import socket
import sys
from ipaddress import ip_address
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from fetchway.admin.keys import command_to_create
from fetchway.backends.local import LocalBackend
from fetchway.interfaces.http.app import build
from fetchway.interfaces.http.connections import bounded_connection
from fetchway.interfaces.http.limits import Limits
from fetchway.settings import ConfigError
from fetchway.store import keys

# Longer than proxies keep an idle connection, so that none is reused just as it closes.
_KEEP_ALIVE = 130


class Server(uvicorn.Server):
    def __init__(self, app: ASGIApp, limits: Limits, call_timeout: float) -> None:
        config = uvicorn.Config(
            app,
            http=bounded_connection(limits),
            ws="none",
            lifespan="on",
            log_config=None,
            log_level="error",
            # A request line may hold a key. The call log is the record of what was asked.
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE,
            # Enough for a search and then its pages. A client that never reads its answer is given up on.
            timeout_graceful_shutdown=round(limits.arrival_seconds + 3 * call_timeout),
        )
        super().__init__(config)
        self.greeting: str | None = None

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.greeting:
            print(self.greeting, file=sys.stderr, flush=True)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Jobs stop first, since uvicorn would wait for the requests that are waiting for them."""
        if jobs := self.lifespan.state.get("jobs"):
            await jobs.close()
        await super().shutdown(sockets)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """uvicorn's own raises the signal again, which would end the process with the log unwritten."""
        self.force_exit = self.should_exit and sig == signal.SIGINT
        self.should_exit = True


async def listen(backend: LocalBackend, host: str, port: int) -> None:
    """Returns after SIGTERM or Ctrl+C, once the calls in flight have finished."""
    family, address = _resolve(host, port)
    is_local = ip_address(address).is_loopback
    has_keys = await keys.ever_made(backend.components.store)
    if not (is_local or has_keys):
        raise ConfigError(
            f"--host {host} would let other machines in, and no key exists yet. "
            f"Make one first: {command_to_create(backend.settings.store)}"
        )
    backend.warm_up()
    limits = Limits()
    server = Server(build(backend, limits, needs_key=has_keys), limits, backend.settings.timeout)
    with _bind(family, address, port) as listener:
        shown = f"[{address}]" if family == socket.AF_INET6 else address
        access = "Calls need a key." if has_keys else "No key exists, so only this machine can call it."
        server.greeting = f"fetchway is serving on http://{shown}:{listener.getsockname()[1]}\n{access}"
        await server.serve([listener])


def _resolve(host: str, port: int) -> tuple[socket.AddressFamily, str]:
    if not 0 <= port <= 65535:
        raise ConfigError(f"--port must be from 0 to 65535, not {port}.")
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise ConfigError(f"--host {host!r} is not an address or a name that resolves.") from None
    # Of a name's addresses IPv4 is taken, which every client can reach.
    return min((family, str(address[0])) for family, *_, address in found)


def _bind(family: socket.AddressFamily, address: str, port: int) -> socket.socket:
    try:
        return socket.create_server((address, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise ConfigError(
            f"Cannot listen on {address}, port {port}: {cause}. Choose another --port or --host."
        ) from None
