"""The cache: finding a page or a domain, what is stored of it, and purging it."""

from fastapi import FastAPI, Request, Response

from fetchway.admin import browsing, cache
from fetchway.admin.actions import Admin
from fetchway.admin.browsing import Purgeable
from fetchway.backends.local import LocalBackend
from fetchway.interfaces.http.dashboard.pages import Pages, form_of, number_in
from fetchway.interfaces.http.dashboard.trying import Trials
from fetchway.interfaces.http.guard import visit_of
from fetchway.interfaces.http.replies import invalid
from fetchway.rules.days import in_words, iso
from fetchway.store.cache import REDIRECT_KINDS, Entry
from fetchway.store.variants import CHUNK_LENGTH

_CACHE = "/dashboard/cache"
_ROWS = 50


def add_routes(app: FastAPI, backend: LocalBackend, trials: Trials, pages: Pages) -> None:
    store = backend.components.store

    def admin_of(request: Request) -> Admin:
        """Even to look, since the cache shows what every key has read."""
        return Admin(store, visit_of(request).caller)

    def facts(entry: Entry) -> dict[str, object]:
        age, is_robots = max(store.now() - entry.fetched_at, 0), entry.kind == "robots"
        left = backend.components.cache.lifetime(entry) - age
        return {
            "fetched_at": iso(entry.fetched_at),
            "age": in_words(round(age)),
            "fresh_for": in_words(left) if left > 0 and not is_robots else None,
            "is_expired": left <= 0 and not is_robots,
            "is_redirect": entry.kind in REDIRECT_KINDS,
        }

    @app.get(_CACHE, include_in_schema=False)
    async def find(request: Request) -> Response:
        admin_of(request)
        text, start = request.query_params.get("text", "").strip(), number_in(request, "start")
        return pages.render(
            request,
            "cache",
            text=text,
            start=start,
            rows=_ROWS,
            stats=await cache.stats(backend.settings, store),
            matches=await browsing.find(store, text, start, _ROWS),
            named=browsing.purgeable(text),
            facts=facts,
        )

    @app.get(f"{_CACHE}/page", include_in_schema=False)
    async def stored(request: Request) -> Response:
        admin_of(request)
        key, variant = (request.query_params.get(name, "") for name in ("id", "variant"))
        page = await browsing.stored_page(store, key, variant, number_in(request, "start"))
        return pages.render(
            request, "cache-page", page=page, facts=facts(page.listed.entry), step=CHUNK_LENGTH
        )

    @app.get(f"{_CACHE}/purge", include_in_schema=False)
    async def ask_before_purging(request: Request) -> Response:
        admin_of(request)
        if not request.query_params.keys() & {"what", "all"}:
            return pages.redirect(request, _CACHE)
        named = _named(request.query_params.get("what", ""), request.query_params.get("all"))
        return pages.render(
            request, "cache-purge", named=named, count=await browsing.count_to_purge(store, named)
        )

    @app.post(f"{_CACHE}/purge", include_in_schema=False)
    async def purge(request: Request) -> Response:
        admin, form = admin_of(request), await form_of(request)
        named = _named(form.get("what", ""), form.get("all"))
        removed = await admin.purge(named.what if named else None)
        trials.held.clear()
        notice = f"Purged {named.what if named else 'the cache'}: {removed:,} "
        return pages.redirect(request, _CACHE, notice + ("entry." if removed == 1 else "entries."))


def _named(what: str, everything: str | None) -> Purgeable | None:
    """None for everything, which an empty field never means."""
    if everything and not what:
        return None
    if named := browsing.purgeable(what.strip()):
        return named
    raise invalid(400, "Give a URL such as https://example.com/guide, or a domain such as example.com.")
