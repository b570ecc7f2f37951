import asyncio
import base64
import gzip
import itertools
import ssl
import traceback

import pytest
import trustme

from tests.providers.checks import TIDES, URL, failure_of
from tests.providers.fakes import KEY, FakeSearch, result, search_body
from tests.site import Reply, Site, redirect


async def test_it_names_itself_and_keeps_no_cookies(searcher, site):
    # A cookie jar would ignore an IP address, so the site goes by name.
    options = {"base_url": f"http://localhost:{site.port}/brave"}
    provider, fake = searcher("brave", options=options, contact="ops@example.com")
    fake.reply = Reply(search_body("brave", []), headers={"Set-Cookie": "id=1; Path=/"})
    await provider.search(TIDES)
    await provider.search(TIDES)
    headers = fake.requests[1].headers
    assert headers["User-Agent"].startswith("fetchway/") and "ops@example.com" in headers["User-Agent"]
    assert (headers["Cookie"], site.connections) == (None, 1)


async def test_no_redirect_is_followed(searcher, other_site):
    provider, fake = searcher("brave")
    fake.reply = redirect(other_site.url())
    assert "base_url" in (await failure_of(provider.search(TIDES))).reason
    assert other_site.connections == 0


@pytest.mark.parametrize(
    ("name", "base"),
    [
        ("deepseek", "/deepseek/v1/"),
        ("searxng", "/searxng/search"),
        ("searxng", "/searxng/search?q=<query>"),
        ("wikipedia", "/wikipedia/w/api.php"),
    ],
)
async def test_a_base_url_may_include_the_start_of_the_path(searcher, site, name, base):
    provider, fake = searcher(name, options={"base_url": site.url(base)})
    (hit,) = (await provider.search(TIDES)).hits
    assert hit.url in (URL, site.url("/wikipedia/wiki/Tide_tables"))
    assert "query%3E" not in fake.requests[0].target


async def test_a_password_in_the_base_url_is_sent_and_not_shown(searcher, site):
    base_url = site.url("/wikipedia").replace("//", "//ops:hunter2@")
    provider, fake = searcher("wikipedia", options={"base_url": base_url})
    assert "hunter2" not in repr(await provider.search(TIDES))
    assert fake.requests[0].headers["Authorization"] == f"Basic {base64.b64encode(b'ops:hunter2').decode()}"


async def test_the_proxy_is_used(searcher, site, other_site):
    provider, _ = searcher("deepseek", options={"base_url": other_site.url("/deepseek")}, proxy=site.origin)
    assert (await provider.search(TIDES)).hits
    assert site.requests[0].target == other_site.url("/deepseek/v1/tools/search")
    assert other_site.connections == 0


async def test_a_provider_in_no_proxy_is_reached_directly(searcher, other_site):
    provider, _ = searcher("deepseek", proxy=other_site.origin, no_proxy="127.0.0.1")
    assert (await provider.search(TIDES)).hits
    assert other_site.connections == 0


async def test_a_refusing_proxy_is_named_without_its_password(searcher, site, other_site):
    options = {"base_url": f"https://127.0.0.2:{other_site.port}"}
    provider, _ = searcher("deepseek", options=options, proxy=site.origin.replace("//", "//ops:hunter2@"))
    failure = await failure_of(provider.search(TIDES))
    assert "`proxy`" in failure.reason
    assert "hunter2" not in "".join(traceback.format_exception(failure))


async def test_a_company_certificate_needs_ca_bundle(providers, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Site(tls=context) as site:
        settings = {"search_providers": ["exa"], "providers": FakeSearch(site, "exa").settings}
        assert "ca_bundle" in (await failure_of(providers(**settings).searchers["exa"].search(TIDES))).reason
        assert (
            await providers(**settings, ca_bundle=tmp_path / "ca.pem").searchers["exa"].search(TIDES)
        ).hits


async def test_a_closed_port_is_an_outage(searcher, site):
    provider, _ = searcher("deepseek")
    site.close()
    failure = await failure_of(provider.search(TIDES))
    assert (failure.reason, failure.cooldown) == ("deepseek could not be reached: the connection failed.", 30)


@pytest.mark.parametrize(
    "reply",
    [
        Reply(iter([b"{"]), headers={"Content-Length": 99}),
        Reply(b"not gzip", headers={"Content-Encoding": "gzip"}),
        Reply(headers={"Content-Length": KEY}),
    ],
)
async def test_a_broken_response_is_an_outage_that_shows_no_key(searcher, reply, caplog):
    caplog.set_level("DEBUG")
    provider, fake = searcher("deepseek")
    fake.reply = reply
    failure = await failure_of(provider.search(TIDES))
    assert (failure.cooldown, failure.__context__.__context__) == (30, None)
    assert KEY not in "".join(traceback.format_exception(failure)) + caplog.text


@pytest.mark.parametrize(
    "reply",
    [
        Reply(itertools.repeat(b" " * 4096)),
        Reply(gzip.compress(b" " * 10**6), headers={"Content-Encoding": "gzip"}),
    ],
)
async def test_max_bytes_bounds_a_reply_which_is_still_billed(searcher, fetcher, reply):
    provider, fake = searcher("deepseek", max_bytes=10_000)
    fake.reply = reply
    failure = await failure_of(provider.search(TIDES))
    assert "max_bytes" in failure.reason and (failure.cost, failure.cooldown) == (750, 0)
    provider, fake = fetcher("deepseek", max_bytes=10_000)
    fake.reply = reply
    failure = await failure_of(provider.fetch(URL, fresh=False))
    assert (failure.target.code, failure.cost) == ("too_large", 750)


async def test_cancelled_calls_leave_the_provider_usable(searcher, site):
    provider, fake = searcher("wikipedia", [result()])
    fake.reply = site.hang
    calls = [asyncio.create_task(provider.search(TIDES)) for _ in range(4)]
    while len(fake.requests) < 3:
        await asyncio.sleep(0.01)
    for call in calls:
        call.cancel()
    await asyncio.wait(calls)
    assert all(call.cancelled() for call in calls)
    fake.reply = None
    assert (await provider.search(TIDES)).hits
