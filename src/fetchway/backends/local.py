"""Serves calls in this process: sets the deadline, runs the tool, turns exceptions into data, and logs."""

import time
from collections.abc import AsyncGenerator, Mapping
from typing import TYPE_CHECKING, Any

from fetchway.backends.base import Backend, CallRequest, Outcome, crawl_as_asked
from fetchway.backends.lifetime import Lifetime
from fetchway.backends.spans import COST, traced, traced_crawl
from fetchway.calls.context import OPERATOR, Call, Caller, CrawlProgress, refusal_for
from fetchway.providers.registry import Providers
from fetchway.results import Code, Page, Refusal, Refused
from fetchway.rules import urls
from fetchway.rules.money import to_usd
from fetchway.rules.passwords import without_passwords
from fetchway.rules.text import one_line
from fetchway.runtime import tracing
from fetchway.settings import Settings
from fetchway.sites.options import CrawlOptions
from fetchway.tools.components import Components
from fetchway.tools.model_arguments import asks_for_image, cannot_show_image, read_model_arguments
from fetchway.tools.rendering import render_refusal
from fetchway.tools.table import TOOLS, Tool

if TYPE_CHECKING:
    from fetchway.sites.crawling import Crawl

_MODEL_TOOLS = {name: tool for name, tool in TOOLS.items() if tool.for_model}


class LocalBackend(Backend):
    def __init__(self, settings: Settings, providers: Providers | None = None) -> None:
        self.settings = settings
        self.components = Components(settings, providers)
        self._lifetime = Lifetime()
        self._crawls: set[Crawl] = set()

    @traced
    async def serve(self, request: CallRequest) -> Outcome:
        if refusal := self._lifetime.why_unusable():
            return Outcome(refusal, render_refusal(refusal, {}))
        with self._lifetime:
            return await self._serve(request)

    @traced_crawl
    async def crawl(
        self,
        arguments: Mapping[str, Any],
        caller: Caller = OPERATOR,
        *,
        options: CrawlOptions | None = None,
        offline: bool = False,
    ) -> AsyncGenerator[Page | Refusal, None]:
        request = CallRequest("crawl", crawl_as_asked(arguments, options), caller=caller, offline=offline)
        call = self._new_call("crawl", request)
        is_batch = bool(options and options.urls is not None)
        call.crawl = progress = CrawlProgress(is_public=caller.is_operator and not is_batch)
        _label_with_url(call, arguments)
        crawl = self.components.finding.crawl(call, arguments, options or CrawlOptions())
        self._crawls.add(crawl)
        last = None
        try:
            while not (refusal := self._lifetime.why_unusable()):
                with self._lifetime:
                    result = await crawl.next()
                if result is None:
                    self.components.log.end_crawl(call, last)
                    return
                last = result
                progress.delivered += 1
                yield result
            yield refusal
        finally:
            self._crawls.discard(crawl)
            with self._lifetime:
                await crawl.close()

    def warm_up(self) -> None:
        self.components.workers.warm_up()

    async def close(self) -> None:
        await self._lifetime.close(self._release)

    async def _release(self) -> None:
        # Those whose callers left the loop, and still hold the iterator.
        while self._crawls:
            await self._crawls.pop().close()
        await self.components.close()

    def _new_call(self, tool: str, request: CallRequest) -> Call:
        return Call(
            tool=tool,
            caller=request.caller,
            began_at=self.components.store.now(),
            timeout=self.settings.timeout,
            deadline=time.monotonic() + self.settings.timeout,
            queued=request.queued,
            offline=request.offline or self.settings.offline,
            asked=(request.tool, request.arguments, request.from_model),
        )

    async def _serve(self, request: CallRequest) -> Outcome:
        began, store, log = time.monotonic(), self.components.store, self.components.log
        tool = (_MODEL_TOOLS if request.from_model else TOOLS).get(request.tool)
        call = self._new_call(tool.name if tool else "unknown", request)
        given: Mapping[str, Any] = {"run": request.run}
        result: Any = None
        try:
            if tool is None:
                names = " or ".join(_MODEL_TOOLS)
                raise Refused(
                    Code.INVALID_REQUEST, f"There is no tool {one_line(request.tool, 40)!r}. Use {names}."
                )
            given = (
                {**read_model_arguments(request.arguments), **given}
                if request.from_model
                else request.arguments
            )
            _label(call, given)
            if request.from_model and not request.images and asks_for_image(given):
                raise cannot_show_image()
            call.has_default_length = bool(request.max_length) and given.get("max_length") in (None, "")
            length = {"max_length": request.max_length} if call.has_default_length else {}
            always = tool.for_model.always if tool.for_model and request.from_model else {}
            result = await self._run(tool, call, {**given, **length, **always})
        except Exception as error:
            _label_with_url(call, given)
            result = refusal_for(error, call)
        finally:
            if request.from_model and result is not None:
                call.model_text = _for_model(tool, result, given, store.now())
            if tool is None or tool.is_logged:
                log.add(call, result, time.monotonic() - began)
        if call.micro_usd:  # A refusal does not say what it cost.
            tracing.annotate({COST: to_usd(call.micro_usd)})
        # A row that explains a bill is not left to wait for its batch.
        if call.micro_usd or log.is_due:
            await log.flush()
        return Outcome(result, call.model_text)

    async def _run(self, tool: Tool[Any, Any], call: Call, given: Mapping[str, Any]) -> Any:
        components = self.components
        await components.store.open()
        call.began_at = components.store.now()  # PostgreSQL's clock is known only once it is open.
        result = await tool.handler(components)(call, tool.arguments.checked(given))
        if tool.is_logged:
            await components.gates.budgets.charge_tokens(call, result.tokens)
        return result


def _label(call: Call, given: Mapping[str, Any]) -> None:
    """From the unchecked arguments, so that a call which is refused for them is still logged in its run."""
    run, query = given.get("run"), given.get("query")
    call.run = one_line(without_passwords(run), 200) if isinstance(run, str) and run.strip() else None
    call.query = query if isinstance(query, str) else None


def _label_with_url(call: Call, given: Mapping[str, Any]) -> None:
    """For a call whose tool may not get as far as naming its URL."""
    _label(call, given)
    if call.url is None and isinstance(url := given.get("url"), str):
        call.url = urls.without_credentials(url)


def _for_model(tool: Tool[Any, Any] | None, result: Any, given: Mapping[str, Any], now: float) -> str:
    if isinstance(result, Refusal):
        return render_refusal(result, given)
    assert tool and tool.for_model
    return tool.for_model.render(result, given, now)
