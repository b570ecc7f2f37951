"""The call log: as a table, as CSV, and as one run's timeline."""

from collections.abc import AsyncIterator
from datetime import datetime
from typing import Any, NamedTuple

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse, StreamingResponse

from fetchway.backends.local import LocalBackend
from fetchway.interfaces.http.dashboard import export
from fetchway.interfaces.http.dashboard.pages import PRIVATE, Pages
from fetchway.interfaces.http.guard import visit_of
from fetchway.results import Code
from fetchway.rules.text import printable
from fetchway.store import calls
from fetchway.store.calls import CANCELLED, OUTCOMES, Filter

Rows = list[dict[str, Any]]

_FIELDS = ("text", "tool", "outcome", "domain", "run", "key")
_ROWS_A_PAGE = 50
_ROWS_A_TIMELINE = 200
# Few enough that writing them does not hold up other calls.
_ROWS_EXPORTED_AT_ONCE = 250


class _Step(NamedTuple):
    """A call in a timeline. `left` and `width` are percentages of the run's length."""

    row: dict[str, Any]
    offset_ms: float
    left: float
    width: float


def add_routes(app: FastAPI, backend: LocalBackend, pages: Pages) -> None:
    async def newest(wanted: Filter, limit: int) -> tuple[Rows, int | None]:
        """The rows, and what to pass as `before` for the older ones, if there are any."""
        await backend.components.log.flush()
        rows = await backend.components.store.scan(calls.newest(wanted, limit + 1))
        return rows[:limit], rows[limit - 1]["id"] if len(rows) > limit else None

    @app.get("/log", include_in_schema=False)
    async def table(request: Request) -> Response:
        asked, wanted = _filter(request)
        rows, older = await newest(wanted, _ROWS_A_PAGE)
        codes = sorted([*Code, CANCELLED])
        return pages.render(request, "log", rows=rows, older=older, asked=asked, wanted=wanted, codes=codes)

    @app.get("/log.csv", include_in_schema=False)
    async def spreadsheet(request: Request) -> Response:
        _, wanted = _filter(request)
        # Read before the answer starts, so that a store which is down still gives its status.
        first = await newest(wanted, _ROWS_EXPORTED_AT_ONCE)

        async def lines() -> AsyncIterator[str]:
            rows, older = first
            yield export.header() + export.lines(rows)
            while older:
                rows, older = await newest(wanted._replace(before=older), _ROWS_EXPORTED_AT_ONCE)
                yield export.lines(rows)

        saved_as = {"Content-Disposition": 'attachment; filename="fetchway-calls.csv"'}
        return StreamingResponse(lines(), media_type="text/csv", headers=PRIVATE | saved_as)

    @app.get("/run", include_in_schema=False)
    async def timeline(request: Request) -> Response:
        asked, wanted = _filter(request)
        if not wanted.run:
            return RedirectResponse("/log", 303)
        rows, older = await newest(wanted, _ROWS_A_TIMELINE)
        steps, length_ms = _steps(rows) if rows else ([], 0)
        return pages.render(
            *(request, "run", 200 if rows else 404),
            rows=rows,
            steps=steps,
            length_ms=length_ms,
            older=older,
            asked=asked,
            wanted=wanted,
        )


def _filter(request: Request) -> tuple[dict[str, str], Filter]:
    """The form's fields, and the rows that they select among those that the caller may see."""
    asked = {name: printable(request.query_params.get(name, ""))[:2000] for name in _FIELDS}
    caller, outcome, before = (
        visit_of(request).caller,
        asked["outcome"],
        request.query_params.get("before", ""),
    )
    return asked, Filter(
        key=(asked["key"].strip() or None) if caller.admin else caller.name,
        run=asked["run"] or None,
        tool=asked["tool"] or None,
        domain=asked["domain"].strip().lower() or None,
        text=asked["text"].strip() or None,
        outcome=outcome if outcome in OUTCOMES else None,
        code=None if outcome in OUTCOMES else outcome or None,
        before=int(before) if before.isdecimal() and len(before) < 19 else None,
    )


def _steps(rows: Rows) -> tuple[list[_Step], float]:
    # A row is written when its call ends, so a search stands after the pages that it read.
    ordered = sorted(rows, key=lambda row: (row["at"], row["tool"] == "read", row["id"]))
    first = datetime.fromisoformat(ordered[0]["at"])
    offsets = [(datetime.fromisoformat(row["at"]) - first).total_seconds() * 1000 for row in ordered]
    timed = list(zip(ordered, offsets, strict=True))
    length = max(offset + row["latency_ms"] for row, offset in timed) or 1.0
    steps = [
        _Step(row, offset, round(99 * offset / length, 2), round(1 + 99 * row["latency_ms"] / length, 2))
        for row, offset in timed
    ]
    return steps, length
