"""The first page: where the money went."""

from datetime import datetime

from fastapi import FastAPI, Request, Response

from fetchway.backends.local import LocalBackend
from fetchway.interfaces.http.dashboard.charts import Series, stacked
from fetchway.interfaces.http.dashboard.pages import Pages
from fetchway.interfaces.http.guard import visit_of
from fetchway.results import Refusal, Refused
from fetchway.rules.days import in_words
from fetchway.store.calls import RECENT_ROWS
from fetchway.tools.table import USAGE

_PERIODS = {"1": "Today", "7": "7 days", "30": "30 days", "90": "90 days"}
_USUAL_PERIOD = "7"

# What costs something stands at the foot of each bar, and what was spared stands on it.
_CALLS = (Series("outbound", "Outbound calls", "spent"), Series("hits", "Cache hits", "spared"))
_SPEND = (Series("cost_usd", "Spent", "spent"), Series("saved_usd", "Saved by the cache", "spared"))
_TOKENS = (Series("tokens", "Returned", "spent"), Series("tokens_saved", "Saved", "spared"))


def add_routes(app: FastAPI, backend: LocalBackend, pages: Pages) -> None:
    @app.get("/", include_in_schema=False)
    async def overview(request: Request) -> Response:
        asked = request.query_params.get("days", "")
        period = asked if asked in _PERIODS else _USUAL_PERIOD
        report = await backend.call(USAGE, {"days": int(period)}, visit_of(request).caller)
        if isinstance(report, Refusal):
            raise Refused.from_dict(report.to_dict())
        days = report["days"]
        return pages.render(
            request,
            "overview",
            report=report,
            periods=_PERIODS,
            period=period,
            recent_rows=RECENT_ROWS,
            resets_in=in_words(
                datetime.fromisoformat(report["resets_at"]).timestamp() - backend.components.store.now()
            ),
            calls=stacked(days, _CALLS),
            spend=stacked(days, _SPEND, is_money=True),
            tokens=stacked(days, _TOKENS),
            origin=f"{request.headers.get('x-forwarded-proto', 'http')}://{request.headers.get('host')}",
        )
