"""The dashboard: pages rendered on the server, with no script and no asset from elsewhere."""

from fastapi import FastAPI

from fetchway.interfaces.http.access import Access
from fetchway.interfaces.http.dashboard import log, overview, reference, signing_in, trying
from fetchway.interfaces.http.dashboard.pages import Pages
from fetchway.service import Service


def add_routes(app: FastAPI, service: Service, access: Access) -> None:
    pages = Pages(service.settings.timezone)
    for part in (overview, log, trying):
        part.add_routes(app, service, pages)
    reference.add_routes(app, pages)
    signing_in.add_routes(app, access, pages)
