"""Turning a template into a response. Everything that is put into one is escaped."""

import base64
import hashlib
from functools import partial
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse

from fetchway._version import __version__
from fetchway.interfaces.http.dashboard import formats, periods
from fetchway.interfaces.http.guard import SIGN_IN, visit_of

PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


class Pages:
    def __init__(self, timezone: str) -> None:
        self._templates = Environment(
            loader=PackageLoader(__package__),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        # The style sheet stands in each page, so the sign-in needs no second route that is open to all.
        style = self._templates.get_template("style.css").render()
        style_hash = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
        self._templates.globals |= {
            "style": style,
            "timezone": timezone,
            "version": __version__,
        }
        self._templates.filters |= formats.FILTERS | {"local": partial(formats.local, ZoneInfo(timezone))}
        self._headers = PRIVATE | {
            "Content-Security-Policy": f"default-src 'none'; style-src 'sha256-{style_hash}'; img-src data:; "
            "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
            "Referrer-Policy": "same-origin",
        }

    def render(self, request: Request, name: str, status: int = 200, /, **values: object) -> HTMLResponse:
        """A template's `link` keeps the period. A form that is sent by GET holds `parts.hidden(carried)`."""
        path = request.scope["path"]
        viewer = None if path == SIGN_IN else visit_of(request).caller
        carried = periods.carried(request)
        frame = {"viewer": viewer, "path": path, "carried": carried, "link": partial(link, **carried)}
        page = self._templates.get_template(f"{name}.html").render(frame | values)
        return HTMLResponse(page, status, self._headers)


def link(path: str, /, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value})
    return f"{path}?{query}" if query else path


async def form_of(request: Request) -> QueryParams:
    """A form's fields, which a browser encodes as it does a query string."""
    return QueryParams(await request.body())
