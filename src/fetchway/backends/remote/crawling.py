"""A crawl as a job on the server, read in slices."""

import asyncio
import logging
import secrets
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from fetchway.backends.remote.client import Request, ServerClient
from fetchway.results import Code, Page, Refusal, Refused

_CANCEL_SECONDS = 5.0


class RemoteCrawl:
    def __init__(self, client: ServerClient, arguments: Mapping[str, Any], timeout: float) -> None:
        self._client = client
        self._wait = min(timeout / 2, 10.0)
        once = {"Idempotency-Key": secrets.token_hex(16)}
        request = Request("POST", "/v1/crawl", arguments, headers=once, is_idempotent=True)
        # A task, so that a caller who leaves during the start still learns which job to cancel.
        self._start = asyncio.create_task(client.send(request))
        self._unread: deque[Page | Refusal] = deque()
        self._next: int | None = 0
        self._is_running = True
        self._cancelling: asyncio.Task[None] | None = None
        # The results that the server has so far.
        self.total = 0

    async def next(self) -> Page | Refusal | None:
        """None at the end. Raises `Refused`."""
        while not self._unread and self._next is not None:
            query = {"start": self._next, "wait": self._wait}
            path = await self._path()
            job = _accepted(await self._client.send(Request("GET", path, query=query, awaits_restart=True)))
            self._unread += ((Page if each["ok"] else Refusal).from_dict(each) for each in job["pages"])
            self._next, self.total = job["next"], job["total"]
            self._is_running = self._next is not None
            if self._next is None and job["refusal"]:
                self._unread.append(Refusal.from_dict(job["refusal"]))
            elif self._next is None and job["state"] != "completed":
                reason = "The crawl was cancelled on the server before its end. Run it again to resume it."
                self._unread.append(Refusal(Code.INVALID_REQUEST, reason))
        return self._unread.popleft() if self._unread else None

    async def close(self) -> None:
        if self._is_running:
            self._cancelling = self._cancelling or asyncio.create_task(self._cancel())
            await asyncio.shield(self._cancelling)

    async def _path(self) -> str:
        return f"/v1/crawl/{_accepted(await asyncio.shield(self._start))['id']}"

    async def _cancel(self) -> None:
        path = None
        try:
            async with asyncio.timeout(_CANCEL_SECONDS):
                with suppress(Refused, KeyError):  # No job was started.
                    path = await self._path()
                if path:
                    await self._client.send(Request("DELETE", path, is_idempotent=True))
        except (Refused, TimeoutError):
            self._start.cancel()
            job = f"{self._client.url}{path or ''}"
            logging.getLogger("fetchway").warning("The crawl at %s was not cancelled, and may go on.", job)


def _accepted(answer: dict[str, Any]) -> dict[str, Any]:
    if not answer["ok"]:
        raise Refused.from_dict(Refusal.from_dict(answer).to_dict())
    return answer
