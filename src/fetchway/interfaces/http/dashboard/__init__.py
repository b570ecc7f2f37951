"""The dashboard: pages rendered on the server, with no script and no asset from elsewhere."""

from fastapi import FastAPI

from fetchway.backends.local import LocalBackend
from fetchway.interfaces.http.access import Access
from fetchway.interfaces.http.dashboard import (
    cache,
    history,
    keys,
    log,
    overview,
    reference,
    signing_in,
    sites,
    timeline,
    trying,
)
from fetchway.interfaces.http.dashboard.pages import Pages
from fetchway.jobs.service import Jobs


def add_routes(app: FastAPI, backend: LocalBackend, access: Access, jobs: Jobs, pages: Pages) -> None:
    for part in (overview, log, timeline):
        part.add_routes(app, backend, pages)
    store, trials = backend.components.store, trying.Trials(backend)
    trying.add_routes(app, trials, pages)
    keys.add_routes(app, backend, access, pages)
    cache.add_routes(app, backend, trials, pages)
    sites.add_routes(app, store, jobs, trials, pages)
    history.add_routes(app, store, pages)
    reference.add_routes(app, pages)
    signing_in.add_routes(app, access, pages)
