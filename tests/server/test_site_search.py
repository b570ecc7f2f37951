import pytest

from tests.mcp_client import each_protocol, is_error, over_http
from tests.site import PARAGRAPHS, article, text

ANSWER = "Call hold_for_update to lock a row until the commit."


@pytest.fixture
def docs(site):
    site["/docs/"] = article("Contents", f'<p>{PARAGRAPHS[0]}</p><a href="locks.html">Locking</a>')
    site["/docs/locks.html"] = article(
        "Concurrency", f'<p>{PARAGRAPHS[1]}</p><h2 id="rows">Row locks</h2><p>{ANSWER}</p>'
    )
    return site.url("/docs/")


def search(client, docs):
    return client.post("/v1/search", json={"query": "lock a row", "site": docs, "read": 1}).json()


def test_over_http_its_requests_are_the_key_s(server, docs):
    client = server.holder("agent")
    answer = search(client, docs)
    assert (answer["provider"], answer["hits"][0]["url"]) == ("site", f"{docs}locks.html#rows")
    assert ANSWER in answer["hits"][0]["text"]
    poor = server.holder("poor", daily_budget=1)
    fresh = poor.post("/v1/search", json={"query": "lock a row", "site": docs, "max_age": 0}).json()
    assert any("This key's `daily_budget`" in note for note in fresh["notes"])


@each_protocol
async def test_over_mcp(server, docs, protocol):
    headers = {"Authorization": f"Bearer {server.key('agent')}"}
    async with over_http(f"{server.url}/mcp", protocol, headers) as client:
        answer = await client.call_tool("search", {"query": "lock a row", "site": docs, "read": 1})
    assert not is_error(answer)
    assert f"{docs}locks.html#rows" in answer.content[0].text and ANSWER in answer.content[0].text


@pytest.mark.parametrize("lists", [{"block_domains": "127.0.0.1"}, {"allow_domains": "example.com"}])
@pytest.mark.parametrize("is_stored", [False, True])
def test_a_key_s_domain_lists_close_a_site_even_if_it_is_stored(server, site, docs, lists, is_stored):
    if is_stored:
        free = server.holder("free")
        assert search(free, docs)["hits"] and free.post("/v1/map", json={"url": docs}).json()["links"]
    bound, sent = server.holder("bound", **lists), len(site.requests)
    assert search(bound, docs)["code"] == "blocked_domain"
    assert bound.post("/v1/map", json={"url": docs}).json()["code"] == "blocked_domain"
    assert len(site.requests) == sent


def test_a_key_s_domain_lists_cover_a_sitemap_on_another_host(serve, site, other_site, docs):
    server = serve(allow_private=["127.0.0.1", "127.0.0.2"])
    site["/robots.txt"] = text(f"Sitemap: {other_site.url('/pages.txt')}")
    other_site["/pages.txt"] = text(f"{docs}\n{docs}locks.html\n{docs}orphan.html")

    def listed(client):
        return [link["url"] for link in client.post("/v1/map", json={"url": docs}).json()["links"]]

    bound = server.holder("bound", block_domains="127.0.0.2")
    assert search(bound, docs)["hits"] and f"{docs}orphan.html" not in listed(bound)
    assert other_site.requests == []
    assert f"{docs}orphan.html" in listed(server.holder("free"))
    assert f"{docs}orphan.html" not in listed(bound)
