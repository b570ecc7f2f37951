"""Exchanging a key for a cookie, and giving the cookie up."""

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse

from fetchway.interfaces.http.access import COOKIE, SIGN_IN_SECONDS, Access
from fetchway.interfaces.http.dashboard.pages import Pages, form_of
from fetchway.interfaces.http.guard import PAGES, SIGN_IN


def add_routes(app: FastAPI, access: Access, pages: Pages) -> None:
    @app.get(SIGN_IN, include_in_schema=False)
    async def ask_for_key(request: Request) -> Response:
        if not await access.needs_key():
            return RedirectResponse("/", 303)
        return pages.render(request, "sign-in", onward=request.query_params.get("next", ""), failed=False)

    @app.post(SIGN_IN, include_in_schema=False)
    async def sign_in(request: Request) -> Response:
        form = await form_of(request)
        onward = form.get("next", "")
        token = await access.sign_in(form.get("key", "").strip())
        if not token:
            return pages.render(request, "sign-in", 401, onward=onward, failed=True)
        # Only to the dashboard's own pages, so that no link can pass through here to another site.
        response = RedirectResponse(onward if onward.partition("?")[0] in PAGES else "/", 303)
        schemes = (request.headers.get(name, "") for name in ("origin", "x-forwarded-proto"))
        is_tls = any(scheme.startswith("https") for scheme in schemes)
        response.set_cookie(COOKIE, token, SIGN_IN_SECONDS, secure=is_tls, httponly=True, samesite="lax")
        return response

    @app.post("/sign-out", include_in_schema=False)
    async def sign_out(request: Request) -> Response:
        access.sign_out(request.cookies.get(COOKIE, ""))
        response = RedirectResponse(SIGN_IN, 303)
        response.delete_cookie(COOKIE)
        return response
