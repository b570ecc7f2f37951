"""The server as `fetchway serve` builds it, with the routes that the benchmark needs beside its own."""

import asyncio
import socket
import sys
import time

from fastapi import Request, Response

from fetchway.backends.local import LocalBackend
from fetchway.interfaces.http.app import build
from fetchway.interfaces.http.framework import App
from fetchway.interfaces.http.limits import Limits
from fetchway.interfaces.http.listening import Server
from fetchway.settings import Settings


async def serve(store: str) -> None:
    local = {"contact": "benchmark@example.com", "allow_private": ["127.0.0.1"], "daily_budget": None}
    backend = LocalBackend(Settings.model_validate({"store": store, "search_providers": ["local"], **local}))
    guard, constant = build(backend, Limits()), b""
    app = guard.app
    assert isinstance(app, App)

    @app.put("/constant")
    async def set_constant(request: Request) -> None:
        nonlocal constant
        constant = await request.body()

    @app.get("/cpu")
    async def cpu_seconds() -> float:
        return time.process_time()

    @app.post("/constant")
    async def give_constant() -> Response:
        return Response(constant, media_type="application/json")

    # Routes are tried in order, and the peer must not pay for standing last.
    app.router.routes.insert(0, app.router.routes.pop())

    with socket.create_server(("127.0.0.1", 0)) as listener:
        print(listener.getsockname()[1], flush=True)
        try:
            await Server(guard, Limits(), backend.settings.timeout).serve([listener])
        finally:
            await backend.close()


if __name__ == "__main__":
    asyncio.run(serve(sys.argv[1]))
