"""The real command, driven by the official client."""

import sys

import pytest
from mcp import Client, StdioServerParameters

from tests.site import PARAGRAPHS, article, text
from tests.support import LOCAL_FLAGS, query


def connect(store, *flags, **options):
    arguments = ["-m", "fetchway", "mcp", "--store", store, *LOCAL_FLAGS, *flags]
    return Client(StdioServerParameters(command=sys.executable, args=arguments), **options)


@pytest.mark.parametrize("options", [{}, {"mode": "legacy"}], ids=["current protocol", "older handshake"])
async def test_a_client_reads_a_page_and_a_repeat_makes_no_request(site, store, options):
    url = site.serve("/tides", article())
    async with connect(store, "--max-length", "4321", "--search-providers", "local", **options) as client:
        fetch, search = (await client.list_tools()).tools
        assert "4,321 characters" in fetch.description
        assert fetch.annotations.read_only_hint
        assert search.annotations.read_only_hint
        for _ in range(2):
            answer = await client.call_tool("fetch", {"url": url})
            assert not answer.is_error
            assert PARAGRAPHS[0] in answer.content[0].text
        assert url in (await client.call_tool("search", {"query": "sandbar"})).content[0].text
    assert site.count("/tides") == 1
    assert query(store, "SELECT count(*), count(DISTINCT run) FROM calls") == [(3, 1)]


async def test_refusals_are_results_and_a_connection_is_one_run(site, other_site, store):
    site.fallback = article()
    calls = [
        ("fetch", {"url": other_site.url()}, "blocked_address"),
        ("fetch", {"url": site.url("/2")}, "run_budget"),
        ("fetch", {"max_length": "many"}, "invalid_request"),
        ("browse", None, "invalid_request"),
    ]
    async with connect(store, "--run-budget", "1") as client:
        assert not (await client.call_tool("fetch", {"url": site.url("/1")})).is_error
        for name, arguments, expected in calls:
            answer = await client.call_tool(name, arguments)
            assert answer.is_error
            assert expected in answer.content[0].text
    async with connect(store, "--run-budget", "1") as client:
        assert not (await client.call_tool("fetch", {"url": site.url("/2")})).is_error


async def test_a_set_up_for_the_reference_server_works(other_site, store):
    url = other_site.url("/tides")
    other_site[url], other_site["/robots.txt"] = article(), text("User-agent: *\nDisallow: /")
    flags = [
        "--user-agent=Harbour/1",
        "--ignore-robots-txt",
        f"--proxy-url={other_site.origin}",
        "--allow-private-ips",
    ]
    async with connect(store, *flags) as client:
        answer = await client.call_tool(
            "fetch", {"url": url, "max_length": 5000, "start_index": 15, "raw": True}
        )
    assert "\n<html><head>" in answer.content[0].text
    assert [request.headers["User-Agent"] for request in other_site.requests] == ["Harbour/1"]


async def test_the_url_that_a_person_gives_to_the_prompt_is_trusted(site, store):
    url = site.serve("/tides", article())
    async with connect(store, "--known-urls-only") as client:
        assert "unseen_url" in (await client.call_tool("fetch", {"url": url})).content[0].text
        assert [prompt.name for prompt in (await client.list_prompts()).prompts] == ["fetch"]
        assert PARAGRAPHS[0] in (await client.get_prompt("fetch", {"url": url})).messages[0].content.text
        assert not (await client.call_tool("fetch", {"url": url, "query": "fee"})).is_error
