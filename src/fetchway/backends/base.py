"""The one entry point for calls."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar, cast

from fetchway.calls.context import OPERATOR, Caller
from fetchway.results import Image, Page, Refusal, Refused
from fetchway.rules import urls
from fetchway.runtime.semaphores import KeyedSemaphore
from fetchway.settings import Settings
from fetchway.sites.options import CrawlOptions
from fetchway.tools.definitions import Definition, definitions
from fetchway.tools.table import FETCH, Tool

R = TypeVar("R")

_LISTED_AT_ONCE = 64
_LISTED_AT_ONCE_PER_HOST = 8


class CallRequest(NamedTuple):
    """A call as it arrives. Nothing in it has been checked."""

    tool: str
    arguments: Any
    caller: Caller = OPERATOR
    # A model's call is answered with text too. Its run is given apart, since the model may not choose it.
    from_model: bool = False
    run: str | None = None
    # As on `Call`.
    queued: bool = False
    offline: bool = False
    # A remote client's own setting, which stands in for this gateway's.
    max_length: int | None = None
    # The model can be handed a picture.
    images: bool = False


class Outcome(NamedTuple):
    """The tool's result or a `Refusal`, and for a model's call the text that it reads."""

    result: Any
    text: str = ""

    @property
    def is_error(self) -> bool:
        return isinstance(self.result, Refusal)

    @property
    def image(self) -> Image | None:
        return self.result.image if isinstance(self.result, Page) else None


def crawl_as_asked(arguments: Mapping[str, Any], options: CrawlOptions | None) -> Mapping[str, Any]:
    """What tells a recorded crawl from another. Options can give other pages than its arguments say."""
    is_steered = options and not options.is_neutral and replace(options, observe=None) != CrawlOptions()
    return {**arguments, "steered": True} if is_steered else arguments


class Backend(ABC):
    """Serves calls and crawls. Every other method is a way to word a request for `serve`."""

    settings: Settings

    @abstractmethod
    async def serve(self, request: CallRequest) -> Outcome:
        """Whatever goes wrong is in the outcome. Only cancellation is raised."""

    @abstractmethod
    def crawl(
        self,
        arguments: Mapping[str, Any],
        caller: Caller = OPERATOR,
        *,
        options: CrawlOptions | None = None,
        offline: bool = False,
    ) -> AsyncGenerator[Page | Refusal, None]:
        """Requests begin only while the caller waits for the next result. Only cancellation is raised."""

    @abstractmethod
    async def close(self) -> None:
        """Lets the calls in flight finish, and refuses new ones."""

    def warm_up(self) -> None:  # noqa: B027
        """For a server: starts the worker that its first call would otherwise wait for."""

    def definitions(self) -> list[Definition]:
        return definitions(self.settings)

    async def call(
        self, tool: Tool[Any, R], arguments: Mapping[str, Any], caller: Caller = OPERATOR
    ) -> R | Refusal:
        return cast("R | Refusal", (await self.serve(CallRequest(tool.name, arguments, caller))).result)

    async def call_for_model(
        self,
        name: object,
        arguments: object,
        run: str | None,
        caller: Caller = OPERATOR,
        *,
        images: bool = False,
    ) -> Outcome:
        return await self.serve(
            CallRequest(str(name), arguments, caller, from_model=True, run=run, images=images)
        )

    def start_fetches(
        self,
        listed: Iterable[object],
        arguments: Mapping[str, Any],
        caller: Caller = OPERATOR,
        *,
        offline: bool = False,
    ) -> list[asyncio.Task[Page | Refusal]]:
        """A task for each URL. They queue at each host, and a URL's deadline starts when its turn comes."""
        per_host, in_all = KeyedSemaphore(_LISTED_AT_ONCE_PER_HOST), asyncio.Semaphore(_LISTED_AT_ONCE)
        # A URL that is listed twice must not use up its deadline while the first waits for its host.
        per_url = KeyedSemaphore(1)

        async def in_turn(url: object) -> Page | Refusal:
            key = host = ""
            with suppress(Refused):
                target = urls.parse(str(url))
                key, host = target.key, target.authority
            request = CallRequest(FETCH.name, {**arguments, "url": url}, caller, queued=True, offline=offline)
            async with per_url.hold(key), per_host.hold(host), in_all:
                return cast("Page | Refusal", (await self.serve(request)).result)

        return [asyncio.create_task(in_turn(url)) for url in listed]
