"""A render's proxy, as another program on the machine would find it."""

import asyncio
import time

import pytest
from aiohttp import encode_basic_auth

from fetchway.rules.addresses import AddressRules
from fetchway.settings import Settings
from fetchway.web.browser.ledger import Ledger
from fetchway.web.browser.proxy import USER, Proxy
from fetchway.web.guard import SsrfGuard
from tests.site import Reply


@pytest.fixture
async def proxy():
    guard = SsrfGuard(AddressRules(("127.0.0.1/32",)))
    async with Proxy(Settings(), guard, lambda _: None, Ledger(10**6)) as running:
        yield running
    guard.close()


def request(line, password):
    return f"{line} HTTP/1.1\r\nHost: a\r\nProxy-Authorization: {encode_basic_auth(USER, password)}\r\n\r\n"


async def ask(proxy, sent):
    reader, writer = await asyncio.open_connection("127.0.0.1", proxy.url.rpartition(":")[2])
    writer.write(sent.encode())
    try:
        return await reader.read()
    finally:
        writer.close()


async def test_it_relays_nothing_without_the_password(proxy, site):
    for line in (f"GET {site.url()}", f"CONNECT 127.0.0.1:{site.port}"):
        assert (await ask(proxy, request(line, "wrong"))).startswith(b"HTTP/1.1 407")
        assert (await ask(proxy, f"{line} HTTP/1.1\r\n\r\n")).startswith(b"HTTP/1.1 407")
    assert site.connections == 0


async def test_one_connection_carries_one_request_and_never_the_password(proxy, site):
    def after_the_proxy_has_seen_both(_):
        time.sleep(0.2)
        return Reply("hello", headers={"X-Note": "kept"})

    site["/first"] = after_the_proxy_has_seen_both
    sent = "".join(request(f"GET {site.url(path)}", proxy.password) for path in ("/first?a=/b", "/second"))
    answer = await ask(proxy, sent)
    assert answer.endswith(b"X-Note: kept\r\nConnection: close\r\n\r\nhello")
    assert [(each.target, each.headers["Proxy-Authorization"]) for each in site.requests] == [
        ("/first?a=/b", None)
    ]


@pytest.mark.parametrize("host", ["127.0.0.2", "2130706434", "[::ffff:127.0.0.2]", "rebinding.example"])
async def test_it_dials_only_what_the_guard_allows(proxy, other_site, monkeypatch, host):
    monkeypatch.setattr("fetchway.web.guard._look_up", lambda _: ["127.0.0.2"])
    for line in (f"GET http://{host}:{other_site.port}/", f"CONNECT {host}:{other_site.port}"):
        assert await ask(proxy, request(line, proxy.password)) == b""
    assert other_site.connections == 0


async def test_a_name_leads_to_its_permitted_address(proxy, site, monkeypatch):
    monkeypatch.setattr("fetchway.web.guard._look_up", lambda _: ["127.0.0.2", "127.0.0.1"])
    site["/"] = "hello"
    answer = await ask(proxy, request(f"GET http://harbour.example:{site.port}/", proxy.password))
    assert answer.endswith(b"hello")


@pytest.mark.parametrize("line", ["", "GET", "GET /", "CONNECT :", "GET file:///notes", "GET http://a b/"])
async def test_a_malformed_request_is_dropped(proxy, line):
    assert await ask(proxy, request(line, proxy.password)) == b""
