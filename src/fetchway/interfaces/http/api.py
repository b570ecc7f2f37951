"""The `/v1` routes."""

from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import Request, Response

from fetchway.arguments import Arguments, FetchArguments, SearchArguments, TrustArguments, UsageArguments
from fetchway.calls import Caller
from fetchway.interfaces.http.framework import App
from fetchway.interfaces.http.guard import visit_of
from fetchway.interfaces.http.replies import invalid, json_object, json_response
from fetchway.interfaces.http.shapes import (
    GUARD_RESPONSES,
    Done,
    Usage,
    malformation,
    request_body,
    schema_of,
)
from fetchway.results import Code, Page, Refusal, Results
from fetchway.service import Service

_DESCRIBED: dict[str, Any] = {
    "tags": ["API"],
    "response_description": "The result. A refusal is data too, with `ok` false.",
    "responses": GUARD_RESPONSES
    | {422: {"model": Refusal, "description": "Not JSON, or a name or type that the route does not take."}},
}


def add_routes(app: App, service: Service) -> None:
    @app.post(
        "/v1/fetch",
        response_model=Page | Refusal,
        openapi_extra=request_body(FetchArguments, {"url": "https://example.com/guide", "query": "retries"}),
        **_DESCRIBED,
    )
    async def fetch(request: Request) -> Response:
        """Reads a page as Markdown: a slice of it, one section, or the passages that answer a query."""
        return await _answer(request, FetchArguments, service.fetch)

    app.short_cuts["/v1/fetch"] = fetch

    @app.post(
        "/v1/search",
        response_model=Results | Refusal,
        openapi_extra=request_body(SearchArguments, {"query": "tide tables", "read": 2}),
        **_DESCRIBED,
    )
    async def search(request: Request) -> Response:
        """Searches with the configured providers, and reads the top hits if asked."""
        # Firecrawl's v1 has the same path, and its clients put their name in `origin`.
        if "origin" in await json_object(request, 422):
            raise invalid(404, "This is fetchway's own /v1/search, which takes no `origin`.")
        return await _answer(request, SearchArguments, service.search)

    @app.post(
        "/v1/trust",
        response_model=Done | Refusal,
        openapi_extra=request_body(
            TrustArguments, {"text": "See https://example.com/guide", "run": "chat-7"}
        ),
        **_DESCRIBED,
    )
    async def trust(request: Request) -> Response:
        """Marks the URLs in a user's message as known to a run, for `known_urls_only`."""
        return await _answer(request, TrustArguments, service.trust)

    days = schema_of(UsageArguments)["properties"]["days"] | {"description": "How many days, today included."}

    @app.get(
        "/v1/usage",
        response_model=Usage | Refusal,
        openapi_extra={"parameters": [{"name": "days", "in": "query", "schema": days}]},
        **_DESCRIBED,
    )
    async def usage(request: Request) -> Response:
        """Reports the caller's own usage, or everyone's for an admin key."""
        try:
            day_count = int(request.query_params.get("days") or days["default"])
        except ValueError:
            raise invalid(422, "`days` must be of the type integer.") from None
        return json_response(await service.usage(day_count, visit_of(request).caller))


async def _answer(
    request: Request, arguments: type[Arguments], call: Callable[[dict[str, Any], Caller], Awaitable[object]]
) -> Response:
    given, (caller, run) = await json_object(request, 422), visit_of(request)
    if run and not given.get("run"):
        given["run"] = run
    result = await call(given, caller)
    is_invalid = isinstance(result, Refusal) and result.code == Code.INVALID_REQUEST
    if is_invalid and (fault := malformation(arguments, given)):
        raise invalid(422, fault)
    return json_response(result or {"ok": True})
