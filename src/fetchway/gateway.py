"""The asynchronous gateway."""

import asyncio
import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Self, TypedDict, Unpack

from fetchway.results import Page, Refusal, Results
from fetchway.service import Service
from fetchway.settings import load_settings
from fetchway.tools import definitions, dispatch

Recency = Literal["day", "week", "month", "year"]
ToolStyle = Literal["openai", "openai-responses", "anthropic"]


class FetchOptions(TypedDict, total=False):
    query: str | None
    section: str | None
    start_index: int
    max_length: int | None
    links: bool
    full: bool
    raw: bool
    max_age: float | None
    run: str | None


class AsyncGateway:
    """Searches and fetches for an agent. Use it with `async with`, inside one event loop.

    Wrong settings raise `ConfigError` here. After that, whatever goes wrong comes back as a `Refusal`.
    """

    def __init__(self, *, config: str | os.PathLike[str] | None = None, **settings: Any) -> None:
        self._service = Service(load_settings(config, **settings))

    async def fetch(
        self,
        url: str,
        *,
        query: str | None = None,
        section: str | None = None,
        start_index: int = 0,
        max_length: int | None = None,
        links: bool = False,
        full: bool = False,
        raw: bool = False,
        max_age: float | None = None,
        run: str | None = None,
    ) -> Page | Refusal:
        """A page as Markdown: its start, the passages that answer `query`, or one `section`."""
        view = {"query": query, "section": section, "start_index": start_index, "max_length": max_length}
        form = {"links": links, "full": full, "raw": raw}
        return await self._service.fetch({"url": url, **view, **form, "max_age": max_age, "run": run})

    async def fetch_many(self, urls: Iterable[str], **options: Unpack[FetchOptions]) -> list[Page | Refusal]:
        """One result for each URL, in order. A URL's deadline starts when its turn at its host comes."""
        listed = [urls] if isinstance(urls, str) else urls
        return await asyncio.gather(*self._service.start_fetches(listed, options))

    async def search(
        self,
        query: str,
        *,
        count: int = 5,
        read: int = 0,
        max_length: int | None = None,
        recency: Recency | None = None,
        language: str | None = None,
        include_domains: Sequence[str] = (),
        exclude_domains: Sequence[str] = (),
        max_age: float | None = None,
        run: str | None = None,
    ) -> Results | Refusal:
        """Hits for a query. `read` also fetches that many of them, and returns their best passages."""
        size = {"count": count, "read": read, "max_length": max_length}
        filters = {"recency": recency, "language": language}
        domains = {"include_domains": include_domains, "exclude_domains": exclude_domains}
        return await self._service.search(
            {"query": query, **size, **filters, **domains, "max_age": max_age, "run": run}
        )

    async def trust(self, text: str, *, run: str) -> None:
        """Lets the run fetch the URLs in a user's message, under `known_urls_only`. Not for models."""
        if refusal := await self._service.trust({"text": text, "run": run}):
            logging.getLogger("fetchway").warning("No URL was trusted. %s", refusal.reason)

    async def usage(self, days: int = 7) -> dict[str, Any]:
        """Where the calls, tokens and money went, as `fetchway usage --json` prints it."""
        return await self._service.usage(days)

    def tools(self, style: ToolStyle) -> list[dict[str, Any]]:
        """The definitions of `fetch` and `search`, for a model API."""
        return definitions.in_style(self._service.settings, style)

    async def call_tool(
        self, name: str, arguments: Mapping[str, Any] | str, *, run: str | None = None
    ) -> str:
        """Carries out a model's tool call, and returns the text to hand back to it."""
        return (await dispatch.call_tool(self._service, name, arguments, run)).text

    async def close(self) -> None:
        """Waits for the calls in flight, writes the log and stops the workers."""
        await self._service.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
