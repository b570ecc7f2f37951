"""Keys: each one's limits, use and refusals, and the forms that create, update and revoke them."""

import secrets
from collections.abc import Mapping
from datetime import datetime, time
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from fastapi import FastAPI, Request, Response

from fetchway.accounting import key_use
from fetchway.admin import keys
from fetchway.admin.actions import Admin
from fetchway.backends.local import LocalBackend
from fetchway.interfaces.http.access import Access
from fetchway.interfaces.http.dashboard import periods
from fetchway.interfaces.http.dashboard.forms import Done, Fault, act_once, labelled
from fetchway.interfaces.http.dashboard.held import Held
from fetchway.interfaces.http.dashboard.pages import Pages, form_of
from fetchway.interfaces.http.dashboard.signing_in import set_cookie
from fetchway.interfaces.http.guard import visit_of
from fetchway.results import Code, Refused
from fetchway.rules.days import iso
from fetchway.store import budget_refusals
from fetchway.store.engine import StoreFailed

_KEYS = "/dashboard/keys"
_FIELDS = tuple(keys.KeyArguments.model_fields)
# For so long a form that is sent again still shows its key.
_RESEND_SECONDS = 60.0


class _NewKey(NamedTuple):
    name: str
    secret: str


class _Overtaken(Refused):
    """Two admins edited the same field."""

    def __init__(self, field: str, value: str) -> None:
        change = f"changed this to `{value}`" if value else "emptied this"
        super().__init__(Code.INVALID_REQUEST, f"Someone else has just {change}. Save again to replace that.")
        self.field = field


def add_routes(app: FastAPI, backend: LocalBackend, access: Access, pages: Pages) -> None:
    store = backend.components.store
    just_made, to_show = Held[_NewKey](_RESEND_SECONDS), Held[_NewKey]()

    def admin_of(request: Request) -> Admin:
        return Admin(store, visit_of(request).caller)

    def form_page(
        request: Request,
        given: Mapping[str, str],
        was: Mapping[str, str] | None = None,
        fault: Fault | None = None,
    ) -> Response:
        """`was` has the values that an edit began with."""
        return pages.render(request, "key-form", 400 if fault else 200, given=given, was=was, fault=fault)

    @app.get(_KEYS, include_in_schema=False)
    async def listing(request: Request) -> Response:
        caller, every = visit_of(request).caller, await keys.listing(store)
        in_use = [
            key for key in every if not key["revoked_at"] and (caller.admin or key["name"] == caller.name)
        ]
        # The period is spelt out in links to the log, which without one shows every day.
        span, today = periods.carried(request) or {"days": "7"}, periods.today(backend)
        period = periods.period_of(span, today)
        assert period
        await backend.components.log.flush()
        use = await store.scan(key_use.of_keys([key["name"] for key in in_use], period, today))
        midnight = datetime.combine(today, time.min, ZoneInfo(backend.settings.timezone))
        return pages.render(
            request,
            "keys",
            refused_today=await store.scan(budget_refusals.by_key(iso(midnight.timestamp()))),
            keys=in_use,
            revoked=[key for key in every if key["revoked_at"] and caller.admin],
            use=use,
            period=period,
            carried=span,
            new_key=to_show.take(caller.name, request.query_params.get("created", "")),
        )

    @app.get(f"{_KEYS}/new", include_in_schema=False)
    async def empty_form(request: Request) -> Response:
        admin_of(request)
        response = form_page(request, dict.fromkeys(_FIELDS, ""))
        if not (visit_of(request).caller.name or request.cookies.get(access.cookie_name)):
            # The first key closes the server, and the reply that signs its maker in may never arrive.
            response.set_cookie(access.cookie_name, secrets.token_urlsafe(32), httponly=True, samesite="lax")
        return response

    @app.post(f"{_KEYS}/new", include_in_schema=False)
    async def create(request: Request) -> Response:
        admin, given = admin_of(request), _fields(await form_of(request))
        name, maker = given["name"], admin.caller.name or given["name"]

        async def act() -> Done:
            secret = keys.new_secret()
            if not admin.caller.name and (cookie := request.cookies.get(access.cookie_name)):
                access.sign_in_ahead(cookie, secret)
            await admin.create_key(given, secret)
            notice = f"{name} was created when this form was first sent. If nobody saw the key, revoke it."
            return Done(notice, just_made.put(maker, _NewKey(name, secret)))

        try:
            done = await act_once(store, request, act)
        except StoreFailed:
            raise
        except Refused as refused:
            return form_page(request, given, fault=Fault.of(refused, "name"))
        if not (new := just_made.get(maker, done.token)):
            return pages.redirect(request, _KEYS, done.notice)
        # Held anew for each sending, since the browser may have dropped the page that took the last.
        response = pages.redirect(request, _KEYS, created=to_show.put(maker, new))
        if not admin.caller.name:
            await set_cookie(request, response, access, new.secret)
        return response

    @app.get(f"{_KEYS}/edit", include_in_schema=False)
    async def filled_form(request: Request) -> Response:
        admin_of(request)
        stored = _as_typed(await keys.named(store, request.query_params.get("name", "")))
        return form_page(request, stored, stored)

    @app.post(f"{_KEYS}/edit", include_in_schema=False)
    async def update(request: Request) -> Response:
        admin, form = admin_of(request), await form_of(request)
        given, was = _fields(form), _fields(form, "was_")
        name = given["name"]
        edited = {field: given[field] for field in _FIELDS if field != "name" and given[field] != was[field]}

        async def act() -> Done:
            stored = _as_typed(await keys.named(store, name))
            for field in edited:
                if was["name"] and stored[field] not in (was[field], given[field]):
                    was[field] = stored[field]
                    raise _Overtaken(field, stored[field])
            changes = edited and (await admin.update_key({"name": name} | edited))[1]
            return Done(f"Updated {name}. {labelled(changes)}" if changes else "Nothing changed.")

        try:
            return pages.redirect(request, _KEYS, (await act_once(store, request, act)).notice)
        except StoreFailed:
            raise
        except _Overtaken as overtaken:
            return form_page(request, given, was, Fault.of(overtaken, overtaken.field))
        except Refused as refused:
            is_own_right = "admin" in edited and name == admin.caller.name
            return form_page(request, given, was, Fault.of(refused, "admin" if is_own_right else ""))

    @app.get(f"{_KEYS}/revoke", include_in_schema=False)
    async def ask_before_revoking(request: Request) -> Response:
        admin_of(request)
        key = await keys.named(store, request.query_params.get("name", ""))
        return pages.render(request, "key-revoke", key=key)

    @app.post(f"{_KEYS}/revoke", include_in_schema=False)
    async def revoke(request: Request) -> Response:
        admin, name = admin_of(request), request.query_params.get("name", "")

        async def act() -> Done:
            await admin.revoke_key(name)
            return Done(f"Revoked {name}.")

        done = await act_once(store, request, act)
        if name == admin.caller.name:
            access.sign_out(request.cookies.get(access.cookie_name, ""))
        return pages.redirect(request, _KEYS, done.notice)


def _fields(form: Mapping[str, str], prefix: str = "") -> dict[str, str]:
    return {name: form.get(prefix + name, "").strip() for name in _FIELDS}


def _as_typed(key: Mapping[str, Any]) -> dict[str, str]:
    """As the form would send it back unchanged."""

    def typed(value: object) -> str:
        if isinstance(value, tuple):
            return ", ".join(value)
        if isinstance(value, bool):
            return "true" if value else ""
        return "" if value is None else str(value).removesuffix(".0" if isinstance(value, float) else "")

    return {name: typed(key[name]) for name in _FIELDS}
