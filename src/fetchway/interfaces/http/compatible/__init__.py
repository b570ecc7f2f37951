"""Routes in other services' formats, so that their clients work after changing only the base URL."""

from fastapi import FastAPI

from fetchway.interfaces.http.compatible import firecrawl, searxng, tavily
from fetchway.service import Service


def add_routes(app: FastAPI, service: Service) -> None:
    for client in (tavily, firecrawl, searxng):
        client.add_routes(app, service)
