"""Routes in other services' formats, so that their clients work after changing only the base URL."""

from fastapi import FastAPI

from fetchway.backends.local import LocalBackend
from fetchway.interfaces.http.compatible import firecrawl, searxng, tavily


def add_routes(app: FastAPI, backend: LocalBackend) -> None:
    for client in (tavily, firecrawl, searxng):
        client.add_routes(app, backend)
