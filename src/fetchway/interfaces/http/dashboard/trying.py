"""A box to try a URL, and see exactly what an agent would get."""

import secrets
import time
from contextlib import suppress

from fastapi import FastAPI, Request, Response

from fetchway.backends.local import LocalBackend
from fetchway.interfaces.http.dashboard.pages import Pages, form_of
from fetchway.interfaces.http.guard import visit_of
from fetchway.reading.tokens import estimate_tokens
from fetchway.tools.table import FETCH, TRUST

_NUMBERS = ("start_index", "max_length")
_FLAGS = ("links", "full", "raw", "refresh")
_FIELDS = ("url", "query", "terms", "section", *_NUMBERS, *_FLAGS)


def add_routes(app: FastAPI, backend: LocalBackend, pages: Pages) -> None:
    @app.get("/try", include_in_schema=False)
    async def empty_box(request: Request) -> Response:
        """A link may fill the box in, but only the button spends anything."""
        given = {name: request.query_params.get(name, "") for name in _FIELDS}
        return pages.render(request, "try", given=given, answer=None)

    @app.post("/try", include_in_schema=False)
    async def attempt(request: Request) -> Response:
        form, caller, run = await form_of(request), visit_of(request).caller, None
        given = {name: form.get(name, "") for name in _FIELDS}
        if backend.settings.known_urls_only:
            # As when a user gives an agent the URL.
            run = f"dashboard-{secrets.token_hex(4)}"
            await backend.call(TRUST, {"text": given["url"], "run": run}, caller)
        began = time.monotonic()
        answer = await backend.call_for_model(FETCH.name, _typed(given), run, caller)
        return pages.render(
            request,
            "try",
            given=given,
            answer=answer,
            took_ms=(time.monotonic() - began) * 1000,
            tokens=estimate_tokens(answer.text),
        )


def _typed(given: dict[str, str]) -> dict[str, object]:
    """The form's text as the JSON values that a model would send, since the answer repeats them."""
    typed: dict[str, object] = {name: value for name, value in given.items() if value}
    for name in typed.keys() & _NUMBERS:
        with suppress(ValueError):
            typed[name] = int(given[name])
    return typed | dict.fromkeys(typed.keys() & _FLAGS, True)
