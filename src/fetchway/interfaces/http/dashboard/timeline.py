"""One run: its totals, and its calls in order."""

from datetime import datetime
from typing import Any, NamedTuple

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse

from fetchway.accounting import history
from fetchway.accounting.log_search import NO_KEY
from fetchway.backends.local import LocalBackend
from fetchway.interfaces.http.dashboard import periods
from fetchway.interfaces.http.dashboard.log import Rows, id_of, text_of
from fetchway.interfaces.http.dashboard.pages import Pages, link
from fetchway.interfaces.http.guard import visit_of
from fetchway.store import log_queries
from fetchway.store.log_queries import Selection

_ROWS_A_PAGE = 1000


class _Step(NamedTuple):
    """A call in a timeline. `left` and `width` are percentages of the run's length."""

    row: dict[str, Any]
    offset_ms: float
    left: float
    width: float


def add_routes(app: FastAPI, backend: LocalBackend, pages: Pages) -> None:
    store = backend.components.store

    @app.get("/run", include_in_schema=False)
    async def timeline(request: Request) -> Response:
        name, key, carried = text_of(request, "run"), text_of(request, "key"), periods.carried(request)
        if not name:
            return RedirectResponse(link("/log", **carried), 303)
        await backend.components.log.flush()
        owner = "" if key == NO_KEY else key or None
        runs = await history.runs_named(store, visit_of(request).caller, name, owner)
        if len(runs) != 1:
            return pages.render(request, "runs", 200 if runs else 404, name=name, runs=runs)
        [run], period = runs, periods.period_of(carried, periods.today(backend))
        since, until = period.moments(backend.settings.timezone) if period else (None, None)
        selection = Selection({"run": name, "key": run["key"] or ""}, since=since, until=until)
        after = id_of(request, "after")
        rows = await store.scan(
            log_queries.listed(selection, _ROWS_A_PAGE + 1, past=after, oldest_first=True)
        )
        steps, length_ms = _steps(rows[:_ROWS_A_PAGE], run)
        return pages.render(
            request,
            "run",
            run=run,
            period=period,
            total=await store.scan(log_queries.summed(selection)),
            steps=steps,
            length_ms=length_ms,
            after=after,
            later=rows[_ROWS_A_PAGE - 1]["id"] if rows[_ROWS_A_PAGE:] else None,
        )


def _steps(rows: Rows, run: dict[str, Any]) -> tuple[list[_Step], float]:
    def offset_of(at: str) -> float:
        return (datetime.fromisoformat(at) - datetime.fromisoformat(run["first_at"])).total_seconds() * 1000

    # A row is written when its call ends, so a search stands after the pages that it read.
    ordered = sorted(rows, key=lambda row: (row["at"], row["tool"] == "read", row["id"]))
    timed = [(row, offset_of(row["at"])) for row in ordered]
    length = max([offset_of(run["last_at"]), *(offset + row["latency_ms"] for row, offset in timed)]) or 1.0
    steps = [
        _Step(row, offset, round(99 * offset / length, 2), round(1 + 99 * row["latency_ms"] / length, 2))
        for row, offset in timed
    ]
    return steps, length
