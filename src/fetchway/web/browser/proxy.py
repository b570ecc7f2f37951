"""A render's only way out: an HTTP proxy on loopback that applies the caller's lists and the address guard.

Request interception misses WebSockets and WebRTC, and never sees the address that is dialled.
"""

import asyncio
import secrets
from asyncio import StreamReader, StreamWriter
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Self

from aiohttp import encode_basic_auth
from yarl import URL

from fetchway.results import Code, Refused
from fetchway.rules import urls
from fetchway.rules.proxies import ProxyRules
from fetchway.rules.text import one_line
from fetchway.rules.urls import Target
from fetchway.runtime.tls import client_context
from fetchway.settings import Settings
from fetchway.web.browser.ledger import MAX_REQUESTS, Ledger
from fetchway.web.guard import SsrfGuard

USER = "fetchway"

_HEAD_LIMIT = 256 * 1024
_PIECE = 64 * 1024
# Before a host's next address is tried.
_DIAL_PATIENCE = 3.0
_MAX_CONNECTIONS = 2 * MAX_REQUESTS
_ABOUT_THE_CONNECTION = ("connection", "keep-alive", "proxy-connection", "proxy-authorization")
_CHALLENGE = (
    "HTTP/1.1 407 Proxy Authentication Required",
    'Proxy-Authenticate: Basic realm="fetchway"',
    "Content-Length: 0",
    "Connection: close",
)


class Proxy:
    def __init__(
        self, settings: Settings, guard: SsrfGuard, check_host: Callable[[str], None], ledger: Ledger
    ) -> None:
        # Other programs on this machine can reach the port, and must get nothing from it.
        self.password = secrets.token_urlsafe(24)
        self._proxies = ProxyRules(settings)
        self._ca_bundle = settings.ca_bundle
        self._guard = guard
        self._check_host = check_host
        self._ledger = ledger
        self._relays: set[asyncio.Task[None]] = set()
        self._connections = 0
        self._bytes = 0

    async def __aenter__(self) -> Self:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0, limit=_HEAD_LIMIT)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        for relay in self._relays:
            relay.cancel()
        await asyncio.gather(*self._relays, return_exceptions=True)

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        if not self._server.is_serving():
            writer.close()
            return
        relay = asyncio.create_task(self._serve(reader, writer))
        self._relays.add(relay)
        relay.add_done_callback(self._relays.discard)
        relay.add_done_callback(lambda _: writer.close())

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        """A refusal closes the connection unanswered, so that a page cannot take it for the site's reply."""
        with suppress(OSError, EOFError, ValueError, Refused):
            head = await _read_head(reader)
            given, expected = _field(head, "proxy-authorization"), encode_basic_auth(USER, self.password)
            if not secrets.compare_digest(given.encode(), expected.encode()):
                _write_head(writer, *_CHALLENGE)
                return
            self._connections += 1
            if self._connections > _MAX_CONNECTIONS:
                return
            method, address, _ = head[0].split(" ")
            is_tunnel = method == "CONNECT"
            site = urls.parse(f"https://{address}" if is_tunnel else "/".join(address.split("/")[:3]))
            upstream = URL(proxy) if (proxy := self._proxies.for_url(site.origin)) else None
            from_site, to_site = await self._connect(site, upstream, is_tunnel)
            with closing(to_site):
                if is_tunnel:
                    _write_head(writer, "HTTP/1.1 200 OK")
                    sending = asyncio.create_task(self._copy(reader, to_site))
                else:
                    self._send_request(head, site, upstream, to_site)
                    length = int(_field(head, "content-length") or 0)
                    sending = asyncio.create_task(self._send_body(reader, to_site, length))
                sending.add_done_callback(lambda _: to_site.close())
                try:
                    if not is_tunnel:
                        await self._pass_reply_head(from_site, writer, site)
                    await self._copy(from_site, writer)
                finally:
                    sending.cancel()

    async def _connect(
        self, site: Target, upstream: URL | None, is_tunnel: bool
    ) -> tuple[StreamReader, StreamWriter]:
        try:
            self._check_host(site.host)
            if upstream:
                await self._guard.check_for_other_dialler(site.host)
                streams = await self._dial_upstream(upstream, site, is_tunnel)
            else:
                streams = await _dial(site, await self._guard.addresses(site.host))
        except Refused as refused:
            self._ledger.setbacks[site.host] = refused
            raise
        self._ledger.hosts_reached.add(site.host)
        return streams

    async def _dial_upstream(
        self, upstream: URL, site: Target, is_tunnel: bool
    ) -> tuple[StreamReader, StreamWriter]:
        tls = client_context(self._ca_bundle) if upstream.scheme == "https" else None
        try:
            reader, writer = await asyncio.open_connection(
                upstream.raw_host, upstream.port, ssl=tls, limit=_HEAD_LIMIT
            )
            try:
                if is_tunnel:
                    host = f"[{site.host}]" if ":" in site.host else site.host
                    address = f"{host}:{URL(site.origin).port}"
                    _write_head(writer, f"CONNECT {address} HTTP/1.1", f"Host: {address}", *_login(upstream))
                    if (status := _status(await _read_head(reader))) != 200:
                        raise _upstream_failed(f"answered {status} for {site.host}")
            except BaseException:
                writer.close()
                raise
        except (OSError, EOFError, ValueError):
            raise _upstream_failed("could not be reached") from None
        return reader, writer

    def _send_request(
        self, head: list[str], site: Target, upstream: URL | None, to_site: StreamWriter
    ) -> None:
        method, address, version = head[0].split(" ")
        path = "/" + "".join(address.split("/", 3)[3:])
        # An upstream proxy is given the host as it was checked, not as it was written.
        address = site.origin + path if upstream else path
        _write_head(to_site, f"{method} {address} {version}", *_for_one_request(head), *_login(upstream))

    async def _send_body(self, reader: StreamReader, to_site: StreamWriter, length: int) -> None:
        """Nothing after the body is passed on: it would be a request for another host."""
        await self._copy(reader, to_site, length)
        with suppress(OSError):
            # Returning hangs up on the site, so it waits for the browser to hang up first.
            while dropped := await reader.read(_PIECE):
                self._count(len(dropped))

    async def _pass_reply_head(self, from_site: StreamReader, writer: StreamWriter, site: Target) -> None:
        while (status := _status(head := await _read_head(from_site))) < 200:
            self._count(sum(map(len, head)))
        if status == 407:  # Chromium would take it for ours.
            self._ledger.setbacks[site.host] = _upstream_failed(f"answered 407 for {site.host}")
            raise self._ledger.setbacks[site.host]
        _write_head(writer, head[0], *_for_one_request(head))

    async def _copy(self, reader: StreamReader, writer: StreamWriter, length: int = 2**62) -> None:
        with suppress(OSError):
            while length > 0 and (piece := await reader.read(min(length, _PIECE))):
                length -= len(piece)
                self._count(len(piece))
                writer.write(piece)
                await writer.drain()

    def _count(self, size: int) -> None:
        self._bytes += size
        self._ledger.check_loaded(self._bytes)


async def _dial(site: Target, addresses: list[str]) -> tuple[StreamReader, StreamWriter]:
    cause = ""
    for address in addresses:
        try:
            async with asyncio.timeout(None if address == addresses[-1] else _DIAL_PATIENCE):
                return await asyncio.open_connection(address, URL(site.origin).port, limit=_HEAD_LIMIT)
        except OSError as error:
            cause = one_line(str(error), 120)
    reason = f"{site.authority} could not be connected to ({cause}). Try again later, or use another source."
    raise Refused(Code.NETWORK_ERROR, reason)


def _login(upstream: URL | None) -> list[str]:
    if not (upstream and upstream.user):
        return []
    return [f"Proxy-Authorization: {encode_basic_auth(upstream.user, upstream.password or '')}"]


def _upstream_failed(how: str) -> Refused:
    return Refused(Code.NETWORK_ERROR, f"The proxy {how}. An operator should check `proxy`.")


async def _read_head(reader: StreamReader) -> list[str]:
    lines, size = [], 0
    while line := (await reader.readline()).rstrip(b"\r\n"):
        if (size := size + len(line)) > _HEAD_LIMIT:
            raise ValueError("the head is too long")
        lines.append(line.decode("latin-1"))
    if not lines:
        raise EOFError
    return lines


def _write_head(writer: StreamWriter, *lines: str) -> None:
    writer.write("\r\n".join((*lines, "", "")).encode("latin-1"))


def _status(head: list[str]) -> int:
    return int(head[0].partition(" ")[2][:3])


def _field(head: list[str], name: str) -> str:
    return next((line.partition(":")[2].strip() for line in head if line.lower().startswith(f"{name}:")), "")


def _for_one_request(head: list[str]) -> list[str]:
    """Chromium would reuse an open connection to a proxy for any other host."""
    kept = [line for line in head[1:] if line.partition(":")[0].lower() not in _ABOUT_THE_CONNECTION]
    return [*kept, "Connection: close"]
