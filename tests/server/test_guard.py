import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from fetchway.interfaces.http.limits import Limits
from tests.server.running import fetch
from tests.site import article
from tests.support import query, wait_until

POST = "POST /v1/fetch HTTP/1.1\r\nHost: localhost\r\n"


def every_route(server):
    routes = [
        (method, route.path)
        for route in server.guard.app.routes
        for method in sorted(route.methods or ["GET", "POST"])
        if method != "HEAD"
    ]
    assert {"/mcp", "/metrics", "/docs", "/openapi.json", "/v2/scrape"} <= {path for _, path in routes}
    return [route for route in routes if route[1] not in ("/healthz", "/sign-in")]


def read_to_end(connection):
    return b"".join(iter(lambda: connection.recv(65536), b""))


def test_every_route_but_two_needs_a_key_once_one_exists(server):
    assert server.anyone.get("/v1/usage").status_code == 200
    server.key("first")
    for client in (server.anyone, server.client("fw_wrong")):
        for method, path in [*every_route(server), ("GET", "/healthz/"), ("GET", "/unknown")]:
            response = client.request(method, path)
            assert (response.status_code, response.json()["code"]) == (401, "unauthorized"), path
            assert response.headers["WWW-Authenticate"].startswith("Bearer")
    assert server.anyone.get("/healthz").json() == {"ok": True}
    assert server.anyone.get("/sign-in").status_code == 200


def test_the_cookie_opens_only_the_dashboard(server):
    browser = server.signed_in(server.key("operator", admin=True))
    opened = {
        route
        for route in every_route(server)
        if route[1] != "/sign-out"
        and browser.request(*route, headers={"Origin": server.url}).status_code != 401
    }
    pages = ("/", "/log", "/log.csv", "/run", "/call", "/try", "/docs", "/openapi.json")
    console = {route for route in every_route(server) if route[1].startswith("/dashboard/")}
    assert opened == {*console, ("POST", "/try"), *(("GET", path) for path in pages)}


def test_only_searxng_takes_a_key_in_the_query(server):
    key = server.key("agent")
    opened = {
        path
        for method, path in every_route(server)
        if server.anyone.request(method, path, params={"key": key}).status_code != 401
    }
    assert opened == {"/searxng", "/searxng/", "/searxng/search"}


@pytest.mark.both_engines
def test_a_revoked_key_stops_within_a_second_and_the_server_stays_closed(server, serve):
    key = server.key("only")
    client, browser = server.client(key), server.signed_in(key)
    assert client.get("/v1/usage").status_code == browser.get("/").status_code == 200
    server.revoke("only")
    time.sleep(1)
    for caller in (client, browser, server.anyone, serve().anyone):
        assert caller.get("/").status_code == 401


def test_a_keyless_server_refuses_other_names_pages_and_proxies(server, page, site):
    for headers in (
        {"Host": "rebound.example.com"},
        {"Host": "localhost.example.com"},
        {"Host": "127.0.0.1.example.com", "Origin": "http://127.0.0.1.example.com"},
        {"Origin": "https://example.com"},
        {"Origin": "null"},
        {"Origin": site.origin},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
        {"Sec-Fetch-Site": "same-site"},
        {"X-Forwarded-For": "192.0.2.1"},
    ):
        for method, path in every_route(server):
            response = server.anyone.request(method, path, json={"url": page}, headers=headers)
            assert (response.status_code, response.json()["code"]) == (403, "unauthorized"), (headers, path)
    assert not site.requests


def test_a_keyless_server_serves_this_machine_and_links_to_its_pages(server):
    for headers in ({"Host": "localhost"}, {"Host": f"[::1]:{server.port}"}, {"Origin": server.url}):
        assert server.anyone.get("/v1/usage", headers=headers).status_code == 200
    assert server.client("tvly-anything").get("/v1/usage").status_code == 200
    by_link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert server.anyone.get("/", headers=by_link).status_code == 200
    assert server.anyone.get("/searxng/search?q=tides", headers=by_link).status_code == 403


def test_with_a_key_any_name_will_do(server):
    headers = {"Host": "fetchway.example.com", "X-Forwarded-For": "192.0.2.1"}
    assert server.holder("agent").get("/v1/usage", headers=headers).status_code == 200


def test_a_large_body_is_413_with_or_without_a_length(server, page):
    limit = Limits().body_bytes
    largest = json.dumps({"url": page}).encode().ljust(limit)
    assert server.anyone.post("/v1/fetch", content=largest).json()["ok"]
    assert server.anyone.post("/v1/fetch", content=iter([largest[:9], largest[9:]])).json()["ok"]
    for path in ("/v1/fetch", "/mcp", "/v2/scrape", "/sign-in"):
        for body in (largest + b" ", iter([largest, b" "])):
            response = server.anyone.post(path, content=body)
            assert (response.status_code, response.json()["code"]) == (413, "too_large")


def test_a_large_body_is_refused_before_it_is_sent(server):
    with server.connect() as connection:
        connection.sendall(f"{POST}Content-Length: {10**10}\r\n\r\n".encode())
        assert connection.recv(65536).startswith(b"HTTP/1.1 413")


def test_a_request_that_never_ends_is_given_up_on(serve):
    server = serve(Limits(arrival_seconds=0.2))
    for start, answer in (
        ("", b""),
        (POST, b""),
        (f"{POST}Content-Length: 50\r\n\r\n{{", b"HTTP/1.1 408"),
        (f"{POST}Content-Length: {10**10}\r\n\r\n{{", b"HTTP/1.1 413"),
    ):
        with server.connect() as connection:
            connection.sendall(start.encode())
            assert read_to_end(connection)[:12] == answer
    assert server.guard.in_flight == 0


def test_a_slow_call_and_an_idle_connection_are_not_slow_requests(serve, site):
    server = serve(Limits(arrival_seconds=0.2))
    url = site.serve("/slow", lambda _request: time.sleep(0.6) or article())
    assert fetch(server.anyone, url)["ok"]
    with server.connect() as connection:
        for pause in (0.6, 0):
            connection.sendall(b"HEAD /openapi.json HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert connection.recv(65536).startswith(b"HTTP/1.1 200")
            time.sleep(pause)


def test_endless_headers_are_refused(server):
    with server.connect() as connection:
        connection.sendall(f"{POST}X-Long: ".ljust(Limits().head_bytes + 1, "a").encode())
        assert b"headers are too large" in read_to_end(connection)


def test_a_client_that_hangs_up_frees_its_place(server):
    with server.connect() as connection:
        connection.sendall(f"{POST}Content-Length: 50\r\n\r\n{{".encode())
        wait_until(lambda: server.guard.in_flight == 1)
    wait_until(lambda: server.guard.in_flight == 0, seconds=5)


def test_calls_in_flight_are_bounded_for_each_key_and_in_all(serve, site, page):
    server = serve(Limits(in_flight=3, in_flight_per_key=2))
    busy, other = server.holder("busy"), server.holder("other")
    released = Event()
    held = site.serve("/held", lambda _request: released.wait(30) and article())

    def check_refused(client, whose):
        response = client.post("/v1/fetch", json={"url": page})
        assert (response.status_code, response.headers["Retry-After"]) == (503, "1")
        assert response.json()["reason"].startswith(whose)

    with ThreadPoolExecutor() as threads:
        waiting = [threads.submit(fetch, busy, held) for _ in range(2)]
        wait_until(lambda: server.guard.in_flight == 2)
        check_refused(busy, "This key")
        waiting.append(threads.submit(fetch, other, held))
        wait_until(lambda: server.guard.in_flight == 3)
        check_refused(other, "The server")
        assert server.anyone.get("/healthz").status_code == 200
        released.set()
        assert all(call.result()["ok"] for call in waiting)
    assert fetch(busy, page)["ok"]


@pytest.mark.both_engines
@pytest.mark.parametrize("has_key", [True, False])
def test_nobody_gets_in_while_keys_cannot_be_read(server, store, page, site, has_key, caplog):
    client = server.holder("agent") if has_key else server.anyone
    assert client.get("/v1/usage").status_code == 200
    query(store, "ALTER TABLE api_keys RENAME TO elsewhere")
    time.sleep(0.6)
    for response in (client.post("/v1/fetch", json={"url": page}), server.anyone.get("/healthz")):
        assert (response.status_code, response.json()["code"]) == (503, "internal_error")
        assert response.headers["Retry-After"]
        assert not re.search(r"store[._]\w", response.text)
    assert not site.requests
    assert caplog.text.count("Keys cannot be checked") == 1
    query(store, "ALTER TABLE elsewhere RENAME TO api_keys")
    assert fetch(client, page)["ok"]
