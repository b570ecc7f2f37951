"""The record of what admins did."""

from fastapi import FastAPI, Request, Response

from fetchway.admin.actions import Admin
from fetchway.interfaces.http.dashboard.pages import Pages, number_in
from fetchway.interfaces.http.guard import visit_of
from fetchway.store.engine import Engine

_ROWS = 100


def add_routes(app: FastAPI, store: Engine, pages: Pages) -> None:
    @app.get("/dashboard/actions", include_in_schema=False)
    async def history(request: Request) -> Response:
        before = number_in(request, "before")
        rows = await Admin(store, visit_of(request).caller).history(before, _ROWS + 1)
        older = rows[_ROWS - 1][0] if len(rows) > _ROWS else None
        return pages.render(request, "actions", rows=rows[:_ROWS], before=before, older=older)
