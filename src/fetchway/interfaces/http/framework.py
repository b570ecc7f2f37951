"""FastAPI, with two changes."""

from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.types import Receive, Scope, Send

from fetchway.interfaces.http.replies import Rejected

Endpoint = Callable[[Request], Awaitable[Response]]


class App(FastAPI):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # POST routes that skip routing and dependency injection, which cost a quarter of a cached fetch.
        self.short_cuts: dict[str, Endpoint] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        endpoint = self.short_cuts.get(scope["path"]) if scope.get("method") == "POST" else None
        if endpoint is None:
            return await super().__call__(scope, receive, send)
        scope["fetchway.route"] = scope["path"]
        try:
            response = await endpoint(Request(scope, receive))
        except Rejected as rejected:
            response = rejected.response(scope["path"])
        return await response(scope, receive, send)

    def openapi(self) -> dict[str, Any]:
        """Adds the key, which FastAPI does not know of because the guard checks it."""
        document = super().openapi()
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"key": []}]
        return document
