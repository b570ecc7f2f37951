"""A caller that hangs up before its answer is logged as cancelled, and is charged no tokens."""

import json
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest

from tests.providers.fakes import FakeSearch, result
from tests.server.running import fetch
from tests.site import article
from tests.support import query, wait_until


def post(path, body, content_type="application/json", **headers):
    body = body if isinstance(body, str) else json.dumps(body)
    headers = {"Host": "localhost", "Content-Type": content_type, "Content-Length": len(body), **headers}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"POST {path} HTTP/1.1\r\n{head}\r\n{body}".encode()


def mcp(method, url):
    body = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": method,
        "params": {"name": "fetch", "arguments": {"url": url}},
    }
    return post("/mcp", body, Accept="application/json, text/event-stream")


FETCHES = {
    "api": lambda url: post("/v1/fetch", {"url": url}),
    "large body": lambda url: post("/v1/fetch", json.dumps({"url": url}) + " " * 100_000),
    "pipelined": lambda url: post("/v1/fetch", {"url": url}) * 2,
    "firecrawl": lambda url: post("/v2/scrape", {"url": url}),
    "tavily": lambda url: post("/tavily/extract", {"urls": [url]}),
    "mcp tool": lambda url: mcp("tools/call", url),
    "mcp prompt": lambda url: mcp("prompts/get", url),
    "dashboard": lambda url: post("/try", urlencode({"url": url}), "application/x-www-form-urlencoded"),
}
SEARCHES = {
    "api": post("/v1/search", {"query": "tides"}),
    "firecrawl": post("/v2/search", {"query": "tides"}),
    "tavily": post("/tavily/search", {"query": "tides"}),
    "searxng": b"GET /searxng/search?q=tides&format=json HTTP/1.1\r\nHost: localhost\r\n\r\n",
}


def rows(server):
    return query(server.store, "SELECT tool, code, tokens FROM calls ORDER BY id")


def tokens_used(server):
    return server.anyone.get("/v1/usage").json()["budgets"]["daily_tokens"]["used"]


def hang_up(server, request, once):
    with server.connect() as connection:
        connection.sendall(request)
        wait_until(once)
    wait_until(lambda: rows(server) and not server.guard.in_flight)


def errors(caplog):
    return [record.getMessage() for record in caplog.get_records("call") if record.levelno >= logging.ERROR]


@pytest.mark.parametrize("route", FETCHES)
def test_a_fetch_is_cancelled(serve, site, caplog, route):
    server = serve(daily_tokens=10_000)
    hang_up(server, FETCHES[route](site.serve("/slow", site.hang)), once=lambda: site.count("/slow"))
    assert rows(server) == [("fetch", "cancelled", 0)]
    assert tokens_used(server) == 0
    assert not errors(caplog)


@pytest.mark.parametrize("route", SEARCHES)
def test_a_search_is_cancelled(serve, site, caplog, route):
    server = serve(search_providers=["searxng"], providers={"searxng": {"base_url": site.origin}})
    site["/search"] = site.hang
    hang_up(server, SEARCHES[route], once=lambda: site.count("/search"))
    assert rows(server) == [("search", "cancelled", 0)]
    assert not errors(caplog)


def test_a_search_is_cancelled_with_the_pages_that_it_reads(serve, site):
    provider = FakeSearch(site, "tavily", [result(site.serve("/slow", site.hang))])
    server = serve(search_providers=["tavily"], providers=provider.settings)
    hang_up(server, post("/v1/search", {"query": "tides", "read": 1}), once=lambda: site.count("/slow"))
    assert tokens_used(server) == 0
    assert sorted(rows(server)) == [("read", "cancelled", 0), ("search", "cancelled", 0)]


def test_mcp_serves_the_next_caller(server, site, page):
    hang_up(server, mcp("tools/call", site.serve("/slow", site.hang)), once=lambda: site.count("/slow"))
    with server.connect() as connection:
        connection.sendall(mcp("tools/call", page))
        assert connection.recv(12) == b"HTTP/1.1 200"
    wait_until(lambda: [code for _, code, _ in rows(server)] == ["cancelled", None])


@pytest.mark.both_engines
def test_others_who_wait_for_the_same_page_still_get_it(server, site):
    released = threading.Event()
    url = site.serve("/slow", lambda _: released.wait(30) and article())
    with ThreadPoolExecutor(2) as threads:
        with server.connect() as connection:
            connection.sendall(FETCHES["api"](url))
            wait_until(lambda: site.count("/slow"))
            waiting = [threads.submit(fetch, server.client(), url) for _ in range(2)]
            wait_until(lambda: server.guard.in_flight == 3)
        wait_until(lambda: rows(server))
        released.set()
        pages = [each.result() for each in waiting]
    assert all("sandbar" in page["text"] for page in pages)
    assert tokens_used(server) == sum(page["tokens"] for page in pages)
    assert [code for _, code, _ in rows(server)] == ["cancelled", None, None]
