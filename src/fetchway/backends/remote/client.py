"""Requests to the server: the key, the deadline, and when one may be sent again."""

import asyncio
import random
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import aiohttp
from pydantic_core import from_json, to_json
from yarl import URL

from fetchway._version import __version__
from fetchway.backends.remote import failures
from fetchway.backends.remote.connector import CheckingConnector
from fetchway.results import Code, Refusal, Refused
from fetchway.rules import freshness
from fetchway.rules.days import in_words
from fetchway.rules.proxies import ProxyRules
from fetchway.runtime.request_spans import request_span, uninstrumented
from fetchway.runtime.tls import client_context
from fetchway.settings import Settings

# A server takes 192 of one key's at a time.
_AT_ONCE = 128
# How many deadlines a patient request waits for a server that is alive.
_MOST_EXTENSIONS = 30
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0
_HOLD_SECONDS = 2.0


class Request(NamedTuple):
    method: str
    path: str
    body: Mapping[str, Any] | None = None
    query: Mapping[str, Any] | None = None
    headers: Mapping[str, str] | None = None
    # The server's own deadline ends it, so it outlasts `timeout` while the server is alive.
    is_patient: bool = False
    # One of a list. Its deadline starts with its turn.
    is_queued: bool = False
    # Sent twice it costs no more, so it is repeated after a broken connection too.
    is_idempotent: bool = False
    # It follows a job, which outlives a restart of the server.
    awaits_restart: bool = False


class _Failed(Exception):
    def __init__(self, refusal: Refusal, again_after: float | None) -> None:
        self.refusal = refusal
        self.again_after = again_after


class ServerClient:
    def __init__(self, settings: Settings) -> None:
        assert settings.server
        self.url = settings.server
        self._settings = settings
        self._key = settings.server_key.get_secret_value() if settings.server_key else None
        self._places = asyncio.Semaphore(_AT_ONCE)
        self._answered_at = 0.0
        # After a server has kept one of a list waiting in vain, the rest do not each wait as long.
        self._hold: tuple[float, Refusal] | None = None

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        proxy = ProxyRules(self._settings).for_url(self.url)
        uses_tls = any(url and url.lower().startswith("https:") for url in (self.url, proxy))
        headers = {"User-Agent": f"fetchway/{__version__}", "Accept": "application/json"}
        session = aiohttp.ClientSession(
            connector=CheckingConnector(ssl=client_context(self._settings.ca_bundle) if uses_tls else True),
            headers=headers | {"Content-Type": "application/json"},
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            proxy=proxy,
        )
        return uninstrumented(session)

    async def close(self) -> None:
        if "_session" in vars(self):
            await self._session.close()

    async def send(self, request: Request) -> dict[str, Any]:
        """The JSON of an answer with status 200, which has `ok`. Raises `Refused`."""
        body = None if request.body is None else _encoded(request.body)
        try:
            if not request.is_queued:
                return await self._within_deadline(request, body)
            async with self._places:
                if self._hold and time.monotonic() < self._hold[0]:
                    raise _Failed(self._hold[1], None)
                return await self._within_deadline(request, body)
        except _Failed as failed:
            refusal = failed.refusal
        if self._key:
            refusal = replace(refusal, reason=refusal.reason.replace(self._key, "********"), detail=None)
        raise Refused.from_dict(refusal.to_dict())

    async def _within_deadline(self, request: Request, body: bytes | None) -> dict[str, Any]:
        timeout, loop = self._settings.timeout, asyncio.get_running_loop()
        # A server with the same `timeout` has the better refusal, or a stale copy, so it gets to speak first.
        period = timeout + min(1.0, timeout / 10)
        began, watch = time.monotonic(), list[asyncio.Task[None]]()
        try:
            async with asyncio.timeout(period) as limit:
                if not request.is_patient:
                    return await self._until_accepted(request, body)
                # A timer costs less than a task, and nearly every request ends before it.
                timer = loop.call_later(
                    period / 2,
                    lambda: watch.append(loop.create_task(self._extend_while_alive(limit, period))),
                )
                try:
                    return await self._until_accepted(request, body)
                finally:
                    timer.cancel()
                    for task in watch:
                        task.cancel()
        except TimeoutError:
            reason = (
                f"The fetchway server at {self.url} gave no answer within {in_words(timeout)} (`timeout`)."
            )
            if request.is_queued and self._answered_at < began:
                self._hold = (time.monotonic() + _HOLD_SECONDS, Refusal(Code.TIMEOUT, reason))
            raise _Failed(Refusal(Code.TIMEOUT, f"{reason} {failures.MAY_BE_CHARGED}"), None) from None

    async def _extend_while_alive(self, limit: asyncio.Timeout, period: float) -> None:
        with suppress(_Failed):
            for _ in range(_MOST_EXTENSIONS):
                await self._once(Request("GET", "/healthz"), None)
                if limit.expired():
                    return
                limit.reschedule(asyncio.get_running_loop().time() + period * 1.5)
                await asyncio.sleep(period)

    async def _until_accepted(self, request: Request, body: bytes | None) -> dict[str, Any]:
        deadline, pause = time.monotonic() + self._settings.timeout, _FIRST_PAUSE
        while True:
            try:
                return await self._once(request, body)
            except _Failed as failed:
                if failed.again_after is None:
                    raise
                # Spread out, so that those who were turned away together do not return together.
                wait = failed.again_after + pause * random.uniform(1, 2)
                if time.monotonic() + wait >= deadline:
                    if request.is_queued:
                        self._hold = (time.monotonic() + min(wait, _HOLD_SECONDS), failed.refusal)
                    raise
            await asyncio.sleep(wait)
            pause = min(pause * 2, _LONGEST_PAUSE)

    async def _once(self, request: Request, body: bytes | None) -> dict[str, Any]:
        headers = dict(request.headers or ())
        # Not among the session's, which aiohttp also sends to a proxy.
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        try:
            with request_span(request.method, url := URL(self.url + request.path)) as span:
                async with self._session.request(
                    request.method,
                    url,
                    params=request.query,
                    data=body,
                    headers=headers | span.trace_headers(),
                    allow_redirects=False,
                ) as response:
                    span.answered(response.status)
                    content = await response.read()
        except (aiohttp.ClientError, OSError) as error:
            is_down = isinstance(error, aiohttp.ClientConnectorError | aiohttp.ClientHttpProxyError)
            is_repeated = request.awaits_restart or (request.is_idempotent and not is_down)
            raise _Failed(failures.of_connection(self.url, error), 0 if is_repeated else None) from None
        try:
            answer = from_json(content, cache_strings="keys")
        except ValueError:
            answer = None
        if response.status == 200 and isinstance(answer, dict) and isinstance(answer.get("ok"), bool):
            self._answered_at = time.monotonic()
            return answer
        # Only these two with Retry-After say that nothing was done.
        is_turned_away = response.status in (429, 503)
        asked = response.headers.get("Retry-After") if is_turned_away else None
        wait = freshness.retry_after(asked, time.time())
        refusal = failures.of_answer(self.url, response, answer, wait)
        if wait is None and request.awaits_restart and response.status in (502, 503, 504):
            wait = 0
        raise _Failed(refusal, wait)


def _encoded(body: Mapping[str, Any]) -> bytes:
    try:
        return to_json(body, fallback=dict)
    except (ValueError, TypeError):
        reason = "An argument is not valid text or another JSON value. Correct it and call again."
        raise Refused(Code.INVALID_REQUEST, reason) from None
