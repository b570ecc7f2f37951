"""The call log, and the report that is made from it."""

import pytest

from tests.site import Reply, article
from tests.support import query, wait_until

pytestmark = pytest.mark.both_engines

CONTRACT = "SELECT at, tool, url, code, cached, latency_ms, tokens, cost_usd, run, key FROM calls ORDER BY id"


def test_every_call_has_a_row_without_closing(web, site, store):
    url = site.serve("/tides", article())
    page = web.fetch(url, run="a")
    web.fetch(url)
    web.fetch("https://ops:secret@example.com/\0\ud800")
    web.call_tool("shell", "{}")
    wait_until(lambda: len(query(store, CONTRACT)) == 4)
    assert [(*row[1:5], *row[6:]) for row in query(store, CONTRACT)] == [
        ("fetch", url, None, 0, page.tokens, 0, "a", None),
        ("fetch", url, None, 1, page.tokens, 0, None, None),
        ("fetch", "https://example.com/", "invalid_request", 0, 0, 0, None, None),
        ("unknown", None, "invalid_request", 0, 0, 0, None, None),
    ]


def test_the_report(gateway, site):
    web, html = gateway(daily_budget=10), article(head=f"<style>{'p{}' * 2000}</style>")
    page, *_ = [web.fetch(site.serve("/tides", html), run="a") for _ in range(3)]
    web.fetch(site.serve("/gone", Reply(status=404)))
    report = web.usage(days=2)
    yesterday, today = report["days"]
    assert yesterday["calls"] == 0
    assert (today["calls"], today["hits"], today["hit_rate"], today["outbound"]) == (4, 2, 0.5, 2)
    assert (today["tokens"], today["tokens_saved"]) == (3 * page.tokens, 3 * (len(html) // 4 - page.tokens))
    assert today["refusals_by_code"] == {"http_error": 1}
    assert today["mean_latency_ms"] > 0
    assert report["budgets"]["daily_budget"] == {"limit": 10, "used": 2, "left": 8}
    assert [(row["domain"], row["calls"]) for row in report["domains"]] == [("127.0.0.1", 4)]
    assert [(row["run"], row["calls"]) for row in report["runs"]] == [("a", 3)]
    assert report["repeated_urls"] == [{"url": page.url, "calls": 3, "hits": 2, "outbound": 1}]
    assert web.usage(days=0)["code"] == "invalid_request"


def test_old_rows_go_and_daily_totals_stay(gateway, site, store):
    with gateway() as web:
        web.fetch(site.serve("/tides", article()))
    query(store, "UPDATE calls SET at = '2020' || substr(at, 5)")
    with gateway(log_retention="30d") as web:
        web.fetch(site.url("/tides"))
        assert web.usage()["total"]["calls"] == 2
    assert query(store, "SELECT cached FROM calls") == [(1,)]
