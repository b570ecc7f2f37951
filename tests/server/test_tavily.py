"""With the real `tavily-python`."""

import asyncio
import json

import pytest
from tavily import AsyncTavilyClient, TavilyClient
from tavily.errors import BadRequestError, ForbiddenError, InvalidAPIKeyError

from tests.site import PARAGRAPHS, article, text

LONG = (
    "\n\n".join(f"## Part {number}\n\n{PARAGRAPHS[0]}" for number in range(200))
    + "\n\nThe lighthouse is red."
)


def client_of(server, name="agent", **limits):
    return TavilyClient(server.key(name, **limits), api_base_url=f"{server.url}/tavily")


@pytest.fixture
def tavily(searching):
    return client_of(searching)


def test_search(tavily, page):
    answer = tavily.search("tides", search_depth="advanced", include_answer=False, something_new=1)
    first, second = answer["results"]
    assert (first["url"], first["title"], first["content"]) == (page, "Tide tables", "High water at noon.")
    assert first["published_date"] == "Mon, 02 Mar 2026 00:00:00 GMT"
    assert 1 >= first["score"] > second["score"] > 0.5
    assert len(tavily.search("tides", max_results=1)["results"]) == 1
    assert tavily.search("tides", max_results=0)["results"] == []


def test_search_passes_its_filters_on(tavily, provider):
    assert tavily.search("tides", time_range="w", exclude_domains=["127.0.0.1"])["results"] == []
    tavily.search("buoys", days=30)
    tavily.search("buoys", days=30, max_age_hours=0)
    assert [request.json["time_range"] for request in provider.requests] == ["week", "month", "month"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_days_that_the_client_sends_unasked_limit_nothing(tavily, provider, monkeypatch):
    # Its own cut to a number of tokens would download a vocabulary.
    monkeypatch.setattr("tavily.tavily.get_max_items_from_list", lambda items, _most: items)
    assert json.loads(tavily.get_search_context("tides"))[0]["content"] == "High water at noon."
    assert "time_range" not in provider.requests[0].json


def test_search_with_raw_content(tavily, site):
    site["/tides"] = text(LONG)
    first, second = tavily.search("tides", include_raw_content=True)["results"]
    assert first["raw_content"] == LONG
    assert second["raw_content"] is None and "404" in second["error"]


def test_extract_gives_whole_pages_and_lists_failures(tavily, site, other_site):
    long = site.serve("/long", text(LONG)) + "#part-150"
    answer = tavily.extract([long, site.url("/gone"), other_site.url()])
    assert [(page["url"], page["raw_content"]) for page in answer["results"]] == [(long, LONG)]
    assert [failed["code"] for failed in answer["failed_results"]] == ["http_error", "blocked_address"]


def test_extract_with_a_query_gives_passages(tavily, site):
    [page] = tavily.extract(site.serve("/long", text(LONG)), query="lighthouse", chunks_per_source=1)[
        "results"
    ]
    assert "The lighthouse is red." in page["raw_content"]
    assert len(page["raw_content"]) <= 500


def test_the_async_client(searching, page):
    client = AsyncTavilyClient(searching.key("agent"), api_base_url=f"{searching.url}/tavily")

    async def both():
        return await client.search("tides"), await client.extract(page)

    found, extracted = asyncio.run(both())
    assert found["results"][0]["url"] == page
    assert PARAGRAPHS[0] in extracted["results"][0]["raw_content"]


def test_what_cannot_be_honoured_is_named_and_costs_nothing(tavily, site, page):
    for name, value in {
        "include_answer": True,
        "include_images": True,
        "topic": "news",
        "country": "norway",
        "days": 3,
        "start_date": "2026-01-01",
        "exact_match": True,
        "include_raw_content": "text",
        "max_results": 21,
    }.items():
        with pytest.raises(BadRequestError, match=name):
            tavily.search("tides", **{name: value})
    with pytest.raises(BadRequestError, match="format"):
        tavily.extract(page, format="text")
    with pytest.raises(BadRequestError, match="at most 20 URLs"):
        tavily.extract([page] * 21)
    assert not site.requests


def test_refusals_raise_the_client_s_own_errors(searching, site, page):
    tavily = client_of(searching, daily_budget=1)
    assert tavily.extract(page)["results"]
    second = site.serve("/second", article())
    for call in (lambda: tavily.search("tides"), lambda: tavily.extract(second)):
        with pytest.raises(ForbiddenError, match="daily_budget"):
            call()
    assert len(tavily.extract([page, second])["results"]) == 1
    with pytest.raises(InvalidAPIKeyError, match="unknown or revoked"):
        TavilyClient("tvly-wrong", api_base_url=f"{searching.url}/tavily").search("tides")
