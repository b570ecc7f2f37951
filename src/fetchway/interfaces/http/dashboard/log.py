"""The call log: as a table with its totals, as CSV, and one call in full."""

from collections.abc import AsyncIterator
from typing import Any
from zoneinfo import ZoneInfo

from fastapi import FastAPI, Request, Response
from fastapi.responses import StreamingResponse

from fetchway.accounting import history, log_search
from fetchway.accounting.log_search import Search
from fetchway.backends.local import LocalBackend
from fetchway.interfaces.http.dashboard import export, periods
from fetchway.interfaces.http.dashboard.pages import PRIVATE, Pages, link
from fetchway.interfaces.http.guard import visit_of
from fetchway.results import Code
from fetchway.rules.days import iso
from fetchway.rules.periods import Period
from fetchway.rules.text import printable
from fetchway.store import log_queries
from fetchway.store.calls import CANCELLED, LAST_ID
from fetchway.store.log_queries import SUMMED_AT_ONCE, Selection

Rows = list[dict[str, Any]]

_ROWS_A_PAGE = 50
# Few enough that writing them does not hold up other calls.
_ROWS_EXPORTED_AT_ONCE = 250


def add_routes(app: FastAPI, backend: LocalBackend, pages: Pages) -> None:
    store, timezone = backend.components.store, backend.settings.timezone

    async def selected(request: Request) -> tuple[Search, Period | None, Selection]:
        await backend.components.log.flush()
        search = Search(*(text_of(request, name) for name in Search._fields))
        period = periods.period_of(periods.carried(request), periods.today(backend))
        selection = await log_search.select(store, visit_of(request).caller, search, period, timezone)
        return search, period, selection

    async def newest(selection: Selection, limit: int, before: int | None) -> tuple[Rows, int | None]:
        return _cut(await store.scan(log_queries.listed(selection, limit + 1, past=before)), limit)

    @app.get("/log", include_in_schema=False)
    async def table(request: Request) -> Response:
        search, period, selection = await selected(request)
        before, sums_all = id_of(request, "before"), text_of(request, "totals") == "all"
        rows = await store.scan(log_queries.newest_first(selection, _ROWS_A_PAGE + 1, before))
        rows, older = _cut(rows, _ROWS_A_PAGE)
        ids = [] if older or before else [row["id"] for row in rows]
        summing = log_queries.summed(selection, LAST_ID if sums_all else SUMMED_AT_ONCE, ids)
        total = await store.scan(summing) if rows else None
        retention, carried = backend.settings.log_retention, periods.carried(request)
        kept_since = iso(max(store.now() - retention, 0))
        page = pages.render(
            request,
            "log",
            carried=periods.simplest(carried, periods.today(backend)),
            retention=retention,
            kept_since=kept_since if selection.since and selection.since < kept_since else None,
            rows=rows,
            older=older,
            before=before,
            asked=search._asdict(),
            period=period,
            total=total,
            is_partly_summed=total and not sums_all and total["calls"] == SUMMED_AT_ONCE,
            is_one_run="run" in selection.equal,
            owner=selection.equal.get("key"),
            codes=sorted([*Code, CANCELLED]),
        )
        if text_of(request, "export"):
            page.headers["Refresh"] = f"0; url={link('/log.csv', **carried, **search._asdict())}"
        return page

    @app.get("/log.csv", include_in_schema=False)
    async def spreadsheet(request: Request) -> Response:
        _, period, selection = await selected(request)
        # Read before the answer starts, so that a store which is down still gives its status.
        first = await newest(selection, _ROWS_EXPORTED_AT_ONCE, id_of(request, "before"))

        async def lines() -> AsyncIterator[str]:
            rows, older = first
            yield export.header() + export.lines(rows, ZoneInfo(timezone))
            while older:
                rows, older = await newest(selection, _ROWS_EXPORTED_AT_ONCE, older)
                yield export.lines(rows, ZoneInfo(timezone))

        saved_as = {"Content-Disposition": f'attachment; filename="{export.file_name(period)}"'}
        return StreamingResponse(lines(), media_type="text/csv", headers=PRIVATE | saved_as)

    @app.get("/call", include_in_schema=False)
    async def one_call(request: Request) -> Response:
        await backend.components.log.flush()
        call = await history.call_in_full(store, visit_of(request).caller, id_of(request, "id") or 0)
        if call is None:
            return pages.render(request, "call", 404, call=None)
        return pages.render(request, "call", call=call)


def text_of(request: Request, name: str) -> str:
    return printable(request.query_params.get(name, ""))[:2000]


def id_of(request: Request, name: str) -> int | None:
    written = request.query_params.get(name, "")
    return int(written) if written.isdecimal() and len(written) < 19 else None


def _cut(rows: Rows, limit: int) -> tuple[Rows, int | None]:
    """The rows, and what to pass as `before` for the older ones, if there are any."""
    return rows[:limit], rows[limit - 1]["id"] if len(rows) > limit else None
