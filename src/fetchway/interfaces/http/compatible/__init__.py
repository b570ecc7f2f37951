"""Routes in other services' formats, so that their clients work after changing only the base URL."""

from fastapi import FastAPI

from fetchway.backends.local import LocalBackend
from fetchway.interfaces.http.compatible import firecrawl, firecrawl_sites, searxng, tavily, tavily_sites
from fetchway.jobs.gathering import Gatherer
from fetchway.jobs.service import Jobs


def add_routes(app: FastAPI, backend: LocalBackend, jobs: Jobs, gatherer: Gatherer) -> None:
    for client in (tavily, firecrawl, searxng):
        client.add_routes(app, backend)
    firecrawl_sites.add_routes(app, backend, jobs)
    tavily_sites.add_routes(app, gatherer)
