"""Where every surface's calls arrive: sets the deadline, turns what is raised into data, and logs."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from fetchway import usage
from fetchway.arguments import FetchArguments, SearchArguments, TrustArguments, UsageArguments
from fetchway.calls import OPERATOR, Call, Caller, refusal_for
from fetchway.fetch.pipeline import FetchPipeline
from fetchway.gates.locks import NamedPlaces
from fetchway.resources import Resources
from fetchway.results import Code, Page, Refusal, Refused, Results
from fetchway.rules import urls
from fetchway.rules.text import one_line
from fetchway.search.pipeline import SearchPipeline
from fetchway.settings import Settings

R = TypeVar("R", Page, Results)
Given = Mapping[str, Any]

_LISTED_AT_ONCE = 64
_LISTED_AT_ONCE_PER_HOST = 8


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.resources = Resources(settings)
        self.store = self.resources.store
        self._fetching = FetchPipeline(self.resources)
        self._searching = SearchPipeline(self.resources, self._fetching)
        self._in_flight = 0
        self._drained: asyncio.Event | None = None
        self._closed = asyncio.Event()
        self._loop: asyncio.AbstractEventLoop | None = None

    async def fetch(
        self, given: Given, caller: Caller = OPERATOR, *, patient: bool = False
    ) -> Page | Refusal:
        return await self._serve("fetch", given, caller, self._fetch, patient)

    async def search(self, given: Given, caller: Caller = OPERATOR) -> Results | Refusal:
        return await self._serve("search", given, caller, self._search)

    async def refuse(
        self, tool: str, refused: Refused, run: str | None, caller: Caller = OPERATOR
    ) -> Refusal:
        """Logs a call that was too malformed to reach a pipeline."""

        async def raising(_call: Call, _given: Given) -> Page:
            raise refused

        result = await self._serve(tool, {"run": run}, caller, raising)
        assert isinstance(result, Refusal)
        return result

    def start_fetches(
        self, listed: Iterable[object], given: Given, caller: Caller = OPERATOR
    ) -> list[asyncio.Task[Page | Refusal]]:
        """A task for each URL. They queue at each host, and a URL's deadline starts when its turn comes."""
        per_host, in_all = NamedPlaces(_LISTED_AT_ONCE_PER_HOST), asyncio.Semaphore(_LISTED_AT_ONCE)
        # A URL that is listed twice must not use up its deadline while the first waits for its host.
        per_url = NamedPlaces(1)

        async def in_turn(url: object) -> Page | Refusal:
            key = host = ""
            with suppress(Refused):
                target = urls.parse(str(url))
                key, host = target.key, target.authority
            async with per_url.hold(key), per_host.hold(host), in_all:
                return await self.fetch({**given, "url": url}, caller, patient=True)

        return [asyncio.create_task(in_turn(url)) for url in listed]

    async def trust(self, given: Given, caller: Caller = OPERATOR) -> Refusal | None:
        call = self._begin("trust", caller)
        try:
            with self._admitted():
                await self._open(call)
                arguments = TrustArguments.checked(given)
                call.run = arguments.run
                await self.resources.known_urls.trust(call, arguments.text)
        except Exception as error:
            return refusal_for(error, call)
        return None

    async def usage(self, days: object = 7, caller: Caller = OPERATOR) -> dict[str, Any]:
        call = self._begin("usage", caller)
        try:
            with self._admitted():
                await self._open(call)
                day_count = UsageArguments.checked({"days": days}).days
                await self.resources.log.flush()
                return await self.store.scan(usage.report(self.settings, caller, day_count, self.store.now()))
        except Exception as error:
            return refusal_for(error, call).to_dict()

    async def close(self) -> None:
        """Lets the calls in flight finish, and refuses new ones."""
        if self._drained:
            await self._closed.wait()
            return
        self._drained = asyncio.Event()
        try:
            if self._in_flight:
                await self._drained.wait()
        finally:
            try:
                await self.resources.close()
            finally:
                self._closed.set()

    async def _serve(
        self,
        tool: str,
        given: Given,
        caller: Caller,
        work: Callable[[Call, Given], Awaitable[R]],
        patient: bool = False,
    ) -> R | Refusal:
        began = time.monotonic()
        call = self._begin(tool, caller, patient)
        try:
            self._check_usable()
        except Refused as refused:
            return refused.refusal
        run, query = given.get("run"), given.get("query")
        call.run = one_line(run, 200) if run and isinstance(run, str) else None
        call.query = query if isinstance(query, str) else None
        result: R | Refusal | None = None
        self._in_flight += 1
        try:
            try:
                await self._open(call)
                served = await work(call, given)
                await self.resources.budgets.charge_tokens(call, served.tokens)
                result = served
            except Exception as error:
                if call.url is None and isinstance(url := given.get("url"), str):
                    call.url = urls.without_credentials(url)
                result = refusal_for(error, call)
            finally:
                self.resources.log.add(call, result, time.monotonic() - began)
            # A row that explains a bill is not left to wait for its batch.
            if call.micro_usd or self.resources.log.is_due:
                await self.resources.log.flush()
            return result
        finally:
            self._leave()

    async def _fetch(self, call: Call, given: Given) -> Page:
        arguments = FetchArguments.checked(given)
        target = urls.parse(arguments.url)
        call.url, call.domain = target.url, target.host
        if call.run:
            await self.resources.repeats.check(call, vars(arguments) | {"url": target.written})
        return await self._fetching.fetch(call, arguments, target)

    async def _search(self, call: Call, given: Given) -> Results:
        arguments = SearchArguments.checked(given)
        if call.run:
            await self.resources.repeats.check(call, vars(arguments))
        return await self._searching.search(call, arguments)

    def _begin(self, tool: str, caller: Caller, patient: bool = False) -> Call:
        timeout = self.settings.timeout
        return Call(tool, caller, self.store.now(), timeout, time.monotonic() + timeout, patient)

    async def _open(self, call: Call) -> None:
        await self.store.open()
        call.began_at = self.store.now()

    @contextmanager
    def _admitted(self) -> Iterator[None]:
        """Makes `close` wait for a call that has no log row."""
        self._check_usable()
        self._in_flight += 1
        try:
            yield
        finally:
            self._leave()

    def _leave(self) -> None:
        self._in_flight -= 1
        if self._drained and not self._in_flight:
            self._drained.set()

    def _check_usable(self) -> None:
        if self._drained:
            raise Refused(Code.INVALID_REQUEST, "This gateway is closed. Make a new one.")
        loop = asyncio.get_running_loop()
        self._loop = self._loop or loop
        if self._loop is not loop:
            reason = (
                "This AsyncGateway belongs to another event loop. Make one for each loop, or use Gateway."
            )
            raise Refused(Code.INVALID_REQUEST, reason)
