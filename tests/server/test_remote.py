"""One gateway's behaviour, in this process and through a real server."""

import asyncio
import json
import os
import sys
import time
from dataclasses import replace

import pytest
from mcp import StdioServerParameters, stdio_client

from fetchway import AsyncGateway, Code, ConfigError, Gateway, Link, Page, Refusal, Results, SiteMap
from fetchway.interfaces.http.limits import Limits
from tests.fetch.test_metadata import EXPECTED, PAGE
from tests.mcp_client import connected, is_error
from tests.server.manual import hold, manual
from tests.site import PARAGRAPHS, Reply, article
from tests.sites.test_map import sitemap
from tests.support import FETCHWAY, LOCAL, inline_command, query, wait_until

LONG = article("Long", "".join(f"<h2>Reach {n}</h2><p>{n}: {PARAGRAPHS[0] * 3}</p>" for n in range(40)))


@pytest.fixture
def connect():
    made = []

    def make(server, **settings):
        made.append(Gateway(server=server.url, **settings))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture(params=["local", "remote"])
def either(request, gateway, serve, connect):
    """Makes a gateway with these settings, or the client of a server that has them."""

    def make(**settings):
        settings = {"search_providers": ["local"], **settings}
        if request.param == "local":
            return gateway(**settings)
        server = serve(**settings)
        return connect(server, server_key=server.key("agent"))

    return make


def test_a_page_is_read_in_views_and_cached(either, site):
    web, url = either(), site.serve("/long", LONG)
    first = web.fetch(url, max_length=2000)
    assert (type(first), first.title, first.cached) == (Page, "Long", False)
    assert web.fetch(url, max_length=2000) == replace(first, cached=True)
    assert first.outline[-1].heading.startswith("Reach")
    assert web.fetch(url, section="Reach 7").text.startswith("## Reach 7\n")
    assert web.fetch(url, start_index=first.next_index).text not in first.text
    assert site.count("/long") == 1


def test_refusals_are_data(either, site, other_site, page):
    web = either(daily_budget=1)
    gone = web.fetch(site.url("/gone"))
    assert (type(gone), gone.status, gone.url) == (Refusal, 404, site.url("/gone"))
    assert gone.code is Code.HTTP_ERROR
    assert web.fetch(other_site.url()).code == "blocked_address"
    spent = web.fetch(page)
    assert (spent.code, spent.retry_after > 0) == ("budget_exceeded", True)


@pytest.mark.parametrize(
    "given",
    [{"url": None}, {"url": 5}, {"url": object()}, {"max_length": -1}, {"query": "\ud800"}, {"run": "a\nb"}],
)
def test_a_bad_argument_is_refused(either, page, given):
    assert either().fetch(**{"url": page} | given).code == "invalid_request"


def test_a_search_reads_its_hits(either, provider):
    web = either(search_providers=["tavily"], providers=provider.settings)
    results = web.search("tides", read=2, exclude_domains={"example.com"})
    assert (type(results), results.cost_usd > 0) == (Results, True)
    assert results.hits[0].text
    assert results.hits[1].refusal.code is Code.HTTP_ERROR


def test_trust_opens_a_url_for_its_run(either, page):
    web = either(known_urls_only=True)
    assert web.trust(f"See {page}", run="a") is None
    assert web.fetch(page, run="a").ok
    assert web.fetch(page, run="b").code == "unseen_url"


def test_usage_counts_the_calls(either, page):
    web = either()
    web.fetch_many([page, page])
    report = web.usage(days=2)
    assert (report["total"]["calls"], report["total"]["outbound"], len(report["days"])) == (2, 1, 2)
    assert web.usage(days=0)["code"] == "invalid_request"


def test_a_list_waits_for_a_slow_host_past_the_deadline(either, site):
    web = either(host_rate=1, timeout=4)
    urls = [site.url(f"/gone-{n}") for n in range(14)]
    assert [(each.url, each.status) for each in web.fetch_many(urls)] == [(url, 404) for url in urls]


def test_a_map_lists_a_sites_pages(either, site):
    urls = manual(site, 3)
    found = either().map(urls[0])
    assert (type(found), type(found.links[0])) == (SiteMap, Link)
    assert sorted(link.url for link in found.links) == urls


def test_a_crawl_gives_pages_and_refusals(either, site):
    web, urls = either(), manual(site, 5)
    site["/docs/page-2"] = Reply("Broken", 500)
    results = sorted(web.crawl(urls[0], exclude=["*-4"]), key=lambda result: result.url)
    assert [result.url for result in results] == urls[:4]
    assert [type(result) for result in results] == [Page, Page, Refusal, Page]
    assert [result.code for result in web.crawl(urls[0], limit=0)] == ["invalid_request"]
    assert [result.code for result in web.crawl("ftp://127.0.0.1/")] == ["invalid_request"]


def test_a_crawl_ends_with_one_refusal_at_the_budget(either, site):
    *pages, last = either(daily_budget=9).crawl(manual(site, 30)[0])
    assert ({page.ok for page in pages}, last.code) == ({True}, "budget_exceeded")


@pytest.mark.parametrize("how", ["leaving the loop", "closing the gateway", "cancelling on the server"])
def test_a_crawls_job_is_cancelled_by(server, connect, site, how):
    web, urls = connect(server), manual(site, 2)
    hold(site, "/docs/page-1")
    results = web.crawl(urls[0])
    assert next(results).url == urls[0]
    [job] = server.anyone.get("/v1/crawl").json()["jobs"]
    if how == "leaving the loop":
        del results
    elif how == "closing the gateway":
        web.close()
    else:
        server.anyone.delete(f"/v1/crawl/{job['id']}")
        assert ["cancelled on the server" in result.reason for result in results] == [True]
    wait_until(lambda: server.anyone.get(f"/v1/crawl/{job['id']}").json()["state"] == "cancelled", 10)


def test_a_closed_gateway_refuses(either, page):
    web = either()
    web.close()
    assert "closed" in web.fetch(page).reason
    assert "closed" in web.call_tool("fetch", {"url": page})
    assert ["closed" in result.reason for result in web.crawl(page)] == [True]


@pytest.mark.parametrize("own", [{}, {"max_length": 700}], ids=["the server's length", "its own length"])
def test_a_model_gets_the_same_tools_and_text(gateway, serve, connect, site, store, own):
    settings = {"search_providers": ["local"], "ttl": "2h", "max_length": 1500}
    local, url = gateway(**settings | own), site.serve("/long", LONG)
    remote = connect(serve(**settings), **own)
    local.fetch(url)
    assert remote.tools("openai") == local.tools("openai")
    assert remote.fetch(url) == local.fetch(url)
    for name, arguments in [
        ("fetch", {"url": url}),
        ("fetch", json.dumps({"url": url, "query": "Reach 7", "max_length": 900})),
        ("fetch", {"url": url, "section": "Absent"}),
        ("fetch", {"url": url, "run": "mine"}),
        ("fetch", {"ulr": url}),
        ("fetch", "{broken"),
        ("fetch", ""),
        ("fetch", None),
        ("search", {"query": "reach", "read": 1}),
        ("usage", {}),
        ("", {}),
    ]:
        assert remote.call_tool(name, arguments) == local.call_tool(name, arguments)
    remote.call_tool("fetch", {"url": url}, run="chat")
    wait_until(lambda: query(store, "SELECT tool, url FROM calls WHERE run = 'chat'") == [("fetch", url)])


def test_a_clients_run_is_replayed_from_the_servers_log(server, connect, site, store, tmp_path):
    urls = manual(site, 3)

    def run(web):
        return [
            web.fetch(urls[1], run="r"),
            web.call_tool("fetch", json.dumps({"url": urls[2]}), run="r"),
            web.map(urls[0], run="r"),
            *web.crawl(urls[0], limit=2, run="r"),
        ]

    live, export = run(connect(server, max_length=300)), tmp_path / "run.jsonl"
    server.close()
    export.write_text(inline_command("runs", "export", "r", "--store", store).stdout, encoding="utf-8")
    assert run(connect(server, max_length=300, replay=export)) == live


def test_a_thousand_urls_stay_within_the_servers_limits(serve, connect, site):
    server = serve(Limits(in_flight=64), offline=True)
    rejections = []
    server.guard._on_rejection = rejections.append
    urls = [f"http://host-{n}.example/" for n in range(1000)]
    results = connect(server).fetch_many(urls)
    assert [(result.url, result.code) for result in results] == [(url, "not_cached") for url in urls]
    assert rejections == []


def test_a_busy_server_is_asked_again(serve, connect, site):
    urls = [site.serve(f"/{n}", lambda _: time.sleep(0.1) or article()) for n in range(4)]
    assert all(page.ok for page in connect(serve(Limits(in_flight=2))).fetch_many(urls))
    assert len(site.page_requests) == 4


def test_a_list_outlasts_the_clients_deadline_while_the_server_is_alive(server, connect, site):
    url = site.serve("/slow", lambda _: time.sleep(3.5) or article())
    web = connect(server, timeout=2)
    assert web.fetch(url).code == "timeout"
    assert web.fetch_many([url])[0].ok


@pytest.mark.parametrize("key", [None, "fw_wrong"])
def test_a_missing_or_wrong_key_is_named(server, connect, site, page, key):
    server.key("agent")
    refusal = connect(server, server_key=key).fetch(page)
    assert (refusal.code, refusal.url, site.requests) == ("unauthorized", page, [])
    assert "`server_key`" in refusal.reason


def test_a_connection_that_closed_unseen_is_not_used(serve, page, store):
    async def across_a_close():
        server = serve()
        async with AsyncGateway(server=server.url) as web:
            assert (await web.fetch(page)).ok
            # This loop stands still, as it does while an agent waits for a model in blocking code.
            [connection] = server._server.server_state.connections
            connection.loop.call_soon_threadsafe(connection.transport.close)
            wait_until(lambda: not server._server.server_state.connections)
            return await web.fetch(page)

    assert asyncio.run(across_a_close()).cached
    wait_until(lambda: query(store, "SELECT count(*) FROM calls") == [(2,)])


@pytest.mark.parametrize(
    "setting", [*LOCAL.items(), ("store", "x.db"), ("offline", True), ("daily_usd", None)]
)
def test_a_setting_of_the_servers_is_an_error(setting):
    with pytest.raises(ConfigError, match=f"^{setting[0]}: .*only the server"):
        Gateway(server="http://127.0.0.1:1", **dict([setting]))


@pytest.mark.parametrize(
    "settings",
    [
        {"server": "127.0.0.1:8000"},
        {"server": "http://me:fw_secret@127.0.0.1:8000"},
        {"server": "http://127.0.0.1:8000?key=fw_secret"},
        {"server": "http://127.0.0.1:8000", "server_key": "Bearer fw_secret"},
        {"server_key": "fw_secret"},
    ],
)
def test_a_bad_address_or_key_is_an_error_that_does_not_show_it(settings):
    with pytest.raises(ConfigError, match=r"^server") as raised:
        Gateway(**settings)
    assert "fw_secret" not in str(raised.value)


def test_commands_go_through_the_server_or_say_that_they_cannot(server, page, monkeypatch, tmp_path):
    key = server.key("agent")
    monkeypatch.setenv("FETCHWAY_SERVER", f"{server.url}/")
    monkeypatch.setenv("FETCHWAY_SERVER_KEY", f"{key}\n")
    fetched = json.loads(inline_command("fetch", page, "--json", "--max-length", 200).stdout)
    assert (fetched["title"], len(fetched["text"]) <= 200) == ("Tide tables", True)
    assert inline_command("crawl", page, "--limit", 1).stdout.startswith(f"==> {page} <==")
    assert "agent" in inline_command("usage").stdout
    shown = inline_command("config").stdout
    assert (server.url in shown, key in shown, "daily_budget" in shown) == (True, False, False)
    for words in (["log"], ["cache", "purge"], ["keys", "list"], ["serve", "--port", "0"]):
        refused = inline_command(*words)
        assert (refused.returncode, "works on a store" in refused.stderr) == (2, True)
    assert "agent" in inline_command("keys", "list", "--server", "none", "--store", server.store).stdout
    assert not (tmp_path / "data").exists()


def test_mcp_on_stdio_goes_through_the_server(serve, site, page, store):
    server = serve(max_length=1234)
    environment = os.environ | {"FETCHWAY_SERVER": server.url, "FETCHWAY_SERVER_KEY": server.key("agent")}
    process = StdioServerParameters(command=FETCHWAY[0], args=[*FETCHWAY[1:], "mcp"], env=environment)

    async def talk():
        async with connected(stdio_client(process, errlog=sys.__stderr__)) as client:
            assert "1,234 characters" in (await client.list_tools()).tools[0].description
            answer = await client.call_tool("fetch", {"url": page})
            assert ("Tide tables" in answer.content[0].text, is_error(answer)) == (True, False)
            assert is_error(await client.call_tool("fetch", {"url": site.url("/gone")}))

    asyncio.run(talk())
    rows = "SELECT count(*) FROM calls WHERE key = 'agent' AND run LIKE 'mcp-%' AND tool = 'fetch'"
    wait_until(lambda: query(store, rows) == [(2,)])


def test_a_server_suggests_pages_to_programs_and_models(serve, site, page):
    site["/sitemap.xml"] = sitemap(page)
    server, guess = serve(), site.url("/old/tide.html")
    with Gateway(server=server.url, server_key=server.key("agent")) as web:
        assert web.fetch(guess).suggestions == ()
        assert [link.url for link in web.fetch(guess, suggest=True).suggestions] == [page]
        assert page in web.call_tool("fetch", {"url": guess})


def test_metadata(either, site):
    web, url = either(), site.serve("/tides", PAGE)
    assert web.fetch(url, metadata=True).metadata == EXPECTED
    assert web.fetch(url).metadata is None
