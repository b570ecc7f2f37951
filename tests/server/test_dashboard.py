"""The dashboard's answers, without a browser."""

import csv
import html
import io
import re
import time

import pytest

from fetchway.interfaces.http.access import SIGN_IN_SECONDS
from fetchway.interfaces.http.dashboard import formats
from fetchway.interfaces.http.dashboard.charts import Series, stacked
from tests.server.running import fetch
from tests.site import article
from tests.support import query


def exported(client, **filters):
    text = client.get("/log.csv", params=filters).content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_the_cookie_is_not_the_key_and_scripts_cannot_read_it(server):
    key = server.key("agent")
    cookie = server.client().post("/sign-in", data={"key": f" {key}\n"}).headers["Set-Cookie"]
    assert key[3:] not in cookie
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and "Secure" not in cookie
    behind_tls = server.client().post("/sign-in", data={"key": key}, headers={"X-Forwarded-Proto": "https"})
    assert "Secure" in behind_tls.headers["Set-Cookie"]
    name, _, token = cookie.partition(";")[0].partition("=")
    assert server.client(token).get("/").status_code == 401
    assert server.anyone.get("/", headers={"Cookie": f"{name}={key}"}).status_code == 401


def test_a_sign_in_ends_when_it_is_given_up_or_old(server, monkeypatch):
    key = server.key("agent")
    leaving, staying = server.signed_in(key), server.signed_in(key)
    copied = {"Cookie": "=".join(*leaving.cookies.items())}
    assert server.anyone.get("/", headers=copied).status_code == 200
    assert leaving.post("/sign-out", headers={"Origin": server.url}).status_code == 303
    assert server.anyone.get("/", headers=copied).status_code == 401
    kept = {"Cookie": "=".join(*staying.cookies.items())}
    assert server.anyone.get("/", headers=kept).status_code == 200
    monkeypatch.setattr(time, "time", lambda real=time.time: real() + SIGN_IN_SECONDS)
    assert server.anyone.get("/", headers=kept).status_code == 401


def test_signing_in_leads_only_to_the_dashboard(server):
    key = server.key("agent")
    for asked, reached in (
        ("/log?run=a", "/log?run=a"),
        ("/log?run=a\r\nX: y", "/log?run=a%0D%0AX:%20y"),
        ("//example.com", "/"),
        ("https://example.com/", "/"),
        ("/\\example.com", "/"),
    ):
        assert (
            server.client().post("/sign-in", data={"key": key, "next": asked}).headers["Location"] == reached
        )


def test_forms_are_taken_only_from_the_dashboard(server, site, page):
    key = server.key("agent")
    browser = server.signed_in(key)
    foreign = ({"Origin": site.origin}, {"Sec-Fetch-Site": "same-site", "Origin": site.origin})
    for headers in ({}, *foreign):
        for path in ("/try", "/sign-out"):
            assert browser.post(path, data={"url": page}, headers=headers).status_code == 403
    for headers in foreign:
        assert server.anyone.post("/sign-in", data={"key": key}, headers=headers).status_code == 403
    assert browser.get("/try", params={"url": page}).status_code == 200
    assert not site.requests


def test_the_box_shows_what_an_agent_gets(serve, site, page, web):
    server = serve(known_urls_only=True)
    shown = server.anyone.post("/try", data={"url": page, "max_length": "200", "query": "", "links": "true"})
    [answer] = re.findall(r'<pre id="answer">(.*)</pre>', shown.text, re.DOTALL)
    assert html.unescape(answer) == web.call_tool("fetch", {"url": page, "max_length": 200, "links": True})
    assert '"max_length": 200' in html.unescape(answer)


@pytest.mark.both_engines
def test_the_log_is_filtered(searching, site, page):
    one, admin = searching.holder("one"), searching.holder("boss", admin=True)
    fetch(one, page, run="first")
    fetch(admin, page)
    fetch(one, site.url("/50%25_Off"), run="first")
    fetch(one, "ftp://example.com")
    one.post("/v1/search", json={"query": "High tides"})
    for filters, ids in (
        ({}, "54321"),
        ({"key": "boss"}, "2"),
        ({"run": "first"}, "31"),
        ({"tool": "search"}, "5"),
        ({"domain": " 127.0.0.1"}, "321"),
        ({"outcome": "hit"}, "2"),
        ({"outcome": "miss"}, "51"),
        ({"outcome": "refused"}, "43"),
        ({"outcome": "http_error", "run": "first"}, "3"),
        ({"text": "TIDES"}, "521"),
        ({"text": "%"}, "3"),
        ({"text": "_off"}, "3"),
        ({"text": "t_des"}, ""),
        ({"text": "' OR 1=1 --!\\", "run": "\0"}, ""),
        ({"before": "3"}, "21"),
        ({"before": "9" * 30}, "54321"),
    ):
        assert "".join(row["id"] for row in exported(admin, **filters)) == ids, filters
        assert admin.get("/log", params=filters).text.count("<time") == len(ids)


@pytest.mark.both_engines
def test_a_long_log_is_paged_and_exported_whole(server):
    for number in range(260):
        fetch(server.anyone, f"ftp://example.com/{number}", run="long")
    assert [int(row["id"]) for row in exported(server.anyone)] == list(range(260, 0, -1))
    for path, label in (("/log?run=long", "Older"), ("/run?run=long", "Later calls")):
        seen = []
        while path:
            text = server.anyone.get(path).text
            seen += map(int, re.findall(r'title="ftp://example.com/(\d+)"', text))
            path = html.unescape("".join(re.findall(rf'href="([^"]*)">{label}<', text)))
        assert sorted(seen) == list(range(260))


def test_the_export_holds_no_formula(server, site):
    title = '=HYPERLINK("http://example.com","Größe, 1")'
    fetch(server.anyone, site.serve("/sheet", article(title)), query="+1+1", run=" @SUM(A1)")
    fetch(server.anyone, "-2+3|cmd")
    refused, served = exported(server.anyone)
    assert (served["title"], served["query"], served["run"]) == (f"'{title}", "'+1+1", "' @SUM(A1)")
    assert refused["url"] == "'-2+3|cmd"
    assert float(served["latency_ms"]) > 0


def test_times_are_shown_in_the_operator_s_zone(serve, store):
    server = serve(timezone="Asia/Kolkata")
    fetch(server.anyone, "ftp://example.com")
    assert exported(server.anyone)
    query(store, "UPDATE calls SET at = '2099-03-01T20:00:00.000Z'")
    assert "2 Mar</span> 01:30:00" in server.anyone.get("/log").text


def test_a_page_whose_tables_cannot_be_read_is_503(server, store):
    assert server.anyone.get("/").status_code == 200
    query(store, "DROP TABLE calls")
    for path in ("/", "/log", "/log.csv", "/run?run=a"):
        assert server.anyone.get(path).status_code == 503


@pytest.mark.parametrize("highest", [0.000001, 0.0038, 1, 3, 7, 999, 12_345_678])
def test_bars_are_to_scale_and_inside_the_chart(highest):
    days = [
        {"day": "2026-03-01", "a": highest * 0.75, "b": highest / 4},
        {"day": "2026-03-02", "a": 0, "b": 0},
    ]
    chart = stacked(days, [Series("a", "A", "spent"), Series("b", "B", "spared")], is_money=True)
    top = float(chart.levels[0].strip("$").replace(",", ""))
    (lower, upper), none = (column.segments for column in chart.columns)
    assert lower.height == pytest.approx(75 * highest / top, abs=0.01)
    assert (lower.y + lower.height, upper.y + upper.height) == pytest.approx((100, lower.y), abs=0.02)
    assert upper.y >= 0 and not none


def test_figures_are_written_for_reading():
    assert [formats.compact(n) for n in (0, 950, 12_449, 999_600)] == ["0", "950", "12.4k", "1M"]
    amounts = (0, 0.000004, 0.0038, 0.05, 0.0999, 1234.5)
    assert " ".join(map(formats.money, amounts)) == "$0.00 $0.000004 $0.0038 $0.05 $0.10 $1,234.50"
    assert formats.places([2.5, 0.057, 0]) == 3
    lengths = (0.34, 407.2, 999.7, 119_800, 7_300_000)
    assert ", ".join(map(formats.duration, lengths)) == "0.3 ms, 407 ms, 1.0 s, 2 min 0 s, 2 h 1 min"
