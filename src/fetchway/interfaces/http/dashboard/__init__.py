"""The dashboard: pages rendered on the server, with no script and no asset from elsewhere."""

from fastapi import FastAPI

from fetchway.backends.local import LocalBackend
from fetchway.interfaces.http.access import Access
from fetchway.interfaces.http.dashboard import log, overview, reference, signing_in, trying
from fetchway.interfaces.http.dashboard.pages import Pages


def add_routes(app: FastAPI, backend: LocalBackend, access: Access) -> None:
    pages = Pages(backend.settings.timezone)
    for part in (overview, log, trying):
        part.add_routes(app, backend, pages)
    reference.add_routes(app, pages)
    signing_in.add_routes(app, access, pages)
