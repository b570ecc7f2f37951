"""The table of tools. The commands, the HTTP routes and the definitions for models are made from it."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from fetchway.calls.arguments import (
    Arguments,
    FetchArguments,
    MapArguments,
    SearchArguments,
    TrustArguments,
    UsageArguments,
)
from fetchway.calls.context import Call
from fetchway.results import Page, Refused, Results, SiteMap
from fetchway.settings import Settings
from fetchway.tools import descriptions, rendering

if TYPE_CHECKING:
    from fetchway.tools.components import Components

A = TypeVar("A", bound=Arguments)
R = TypeVar("R")


@dataclass(frozen=True)
class ModelFace(Generic[R]):
    """How a model meets a tool. `render` takes the result, the arguments that were given, and the time."""

    describe: Callable[[Settings], str]
    render: Callable[[R, Mapping[str, Any], float], str]
    # Arguments that each of a model's calls has, whatever it sends.
    always: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Tool(Generic[A, R]):
    name: str
    summary: str
    arguments: type[A]
    result: type[R]
    handler: Callable[["Components"], Callable[[Call, A], Awaitable[R]]]
    # It has a row in the call log, and its result's tokens count against the budgets.
    is_logged: bool = True
    for_model: ModelFace[R] | None = None
    # It has a command of its name, whose words are this argument.
    positional: str | None = None
    # The body that the API's reference shows.
    example: Mapping[str, Any] = field(default_factory=dict)


async def _fetch(components: "Components", call: Call, arguments: FetchArguments) -> Page:
    try:
        return await components.fetching.fetch(call, arguments)
    except Refused as refused:
        if not (arguments.suggest or refused.refusal.suggestions):
            raise  # Without waiting for the imports of `finding`.
        raise await components.finding.suggesting.with_suggestions(call, arguments, refused) from None


async def _search(components: "Components", call: Call, arguments: SearchArguments) -> Results:
    searcher = components.finding.site_search if arguments.site else components.finding.searching
    return await searcher.search(call, arguments)


FETCH = Tool(
    name="fetch",
    summary="Read a page as Markdown: a slice of it, one section, or the passages that answer a query",
    arguments=FetchArguments,
    result=Page,
    handler=lambda components: partial(_fetch, components),
    for_model=ModelFace(descriptions.of_fetch, rendering.render_page, always={"suggest": True}),
    positional="url",
    example={"url": "https://example.com/guide", "query": "retries"},
)
SEARCH = Tool(
    name="search",
    summary="Search, and read the top hits if asked",
    arguments=SearchArguments,
    result=Results,
    handler=lambda components: partial(_search, components),
    for_model=ModelFace(descriptions.of_search, rendering.render_results),
    positional="query",
    example={"query": "tide tables", "read": 2},
)
MAP = Tool(
    name="map",
    summary="List a site's pages, with their titles",
    arguments=MapArguments,
    result=SiteMap,
    handler=lambda components: components.finding.mapping.map,
    positional="url",
    example={"url": "https://example.com/docs/", "query": "retries", "limit": 20},
)
TRUST = Tool(
    name="trust",
    summary="Mark the URLs in a user's message as known to a run, for `known_urls_only`",
    arguments=TrustArguments,
    result=type(None),
    handler=lambda components: components.gates.known_urls.trust,
    is_logged=False,
    example={"text": "See https://example.com/guide", "run": "chat-7"},
)
USAGE: Tool[UsageArguments, dict[str, Any]] = Tool(
    name="usage",
    summary="Report the caller's own usage, or everyone's for an admin key",
    arguments=UsageArguments,
    result=dict,
    handler=lambda components: components.usage.report,
    is_logged=False,
)

_ALL: list[Tool[Any, Any]] = [FETCH, SEARCH, MAP, TRUST, USAGE]
TOOLS = {tool.name: tool for tool in _ALL}
