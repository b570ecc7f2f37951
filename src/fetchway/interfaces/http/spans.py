"""A span for each request, under its sender's, by OpenTelemetry's conventions for HTTP servers."""

from collections.abc import Awaitable, Callable
from functools import wraps
from http import HTTPMethod
from typing import Any, TypeVar, cast

from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from fetchway.runtime import tracing

A = TypeVar("A", bound=Callable[..., Awaitable[None]])


def traced(serve: A) -> A:
    """For the `__call__` of an ASGI application."""

    @wraps(serve)
    async def serve_in_span(app: Any, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not (tracer := tracing.tracer()):
            return await serve(app, scope, receive, send)
        from opentelemetry import propagate

        async def send_and_note(message: Message) -> None:
            if message["type"] == "http.response.start":
                span.set_attribute("http.response.status_code", message["status"])
                if message["status"] >= 500:
                    tracing.fail(span, str(message["status"]))
                if route := getattr(scope.get("route"), "path", None):
                    span.set_attribute("http.route", route)
                    span.update_name(f"{name} {route}")
            await send(message)

        is_known = scope["method"] in HTTPMethod.__members__
        name, method = (scope["method"],) * 2 if is_known else ("HTTP", "_OTHER")
        # The query string is left out, since it may hold a key.
        attributes = {"http.request.method": method, "url.path": scope["path"], "url.scheme": scope["scheme"]}
        sender = propagate.extract(Headers(scope=scope))
        with (
            tracing.span_of(tracer, name, "SERVER", attributes, sender) as span,
            tracing.as_current(span, sender),
        ):
            return await serve(app, scope, receive, send_and_note)

    return cast(A, serve_in_span)
