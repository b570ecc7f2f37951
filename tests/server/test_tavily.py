"""With the real `tavily-python`."""

import asyncio
import json
import re
from pathlib import Path

import pytest
from tavily import AsyncTavilyClient, TavilyClient
from tavily.errors import BadRequestError, ForbiddenError, InvalidAPIKeyError

from tests.providers.checks import days_ago
from tests.providers.fakes import result
from tests.site import PARAGRAPHS, Reply, article, text
from tests.support import age

LONG = (
    "\n\n".join(f"## Part {number}\n\n{PARAGRAPHS[0]}" for number in range(200))
    + "\n\nThe lighthouse is red."
)


def client_of(server, name="agent", **limits):
    return TavilyClient(server.key(name, **limits), api_base_url=f"{server.url}/tavily")


@pytest.fixture
def tavily(searching):
    return client_of(searching)


def test_the_manuals_example(searching, page, monkeypatch, capsys):
    manual = (Path(__file__).parents[2] / "docs" / "clients.md").read_text("utf-8")
    example = re.findall(r"(?ms)^```python\n(.*?)^```", manual)[0]
    example = example.replace("https://fetchway.example.com", searching.url)
    monkeypatch.setenv("KEY", searching.key("agent"))
    exec(example.replace("https://example.com/guide", page), {})
    assert PARAGRAPHS[0] in capsys.readouterr().out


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


def urls(answer):
    return [entry["url"] for entry in answer["results"]]


def test_a_domain_may_have_a_path(tavily, provider):
    jobs, ada = "https://www.example.org/jobs/1", "https://www.example.org/in/ada"
    provider.results = [result(jobs), result(ada)]
    assert urls(tavily.search("pilots", include_domains=["example.org/in"], max_results=1)) == [ada]
    assert urls(tavily.search("pilots", exclude_domains=["example.org/in"])) == [jobs]
    including, excluding = (request.json for request in provider.requests)
    assert including["include_domains"] == ["example.org"] and "exclude_domains" not in excluding


@pytest.mark.parametrize(("name", "most"), [("include_domains", 300), ("exclude_domains", 150)])
def test_as_many_domains_as_tavily_takes(tavily, provider, name, most):
    domains = [f"site{number}.example" for number in range(most)]
    tavily.search("tides", **{name: domains})
    assert provider.requests[0].json[name] == domains
    with pytest.raises(BadRequestError, match=str(most)):
        tavily.search("tides", **{name: [*domains, "example.org"]})


@pytest.mark.parametrize("topic", ["news", "finance"])
def test_a_topic_is_searched_with_a_note(tavily, topic):
    answer = tavily.search("tides", topic=topic)
    assert len(answer["results"]) == 2
    assert "`topic`" in answer["notes"][0]
    assert tavily.search("tides", topic="general")["notes"] == []


def test_dates_are_applied_to_the_hits_that_have_one(tavily, provider):
    days = ["2020-02-29", "2020-03-01", None, "2020-03-31", "2020-04-01"]
    pages = [f"https://example.org/{number}" for number in range(5)]
    provider.results = [result(url, day=day) for url, day in zip(pages, days, strict=True)]
    march = {"start_date": "2020-03-01", "end_date": "2020-03-31"}
    answer = tavily.search("tides", **march)
    assert urls(answer) == pages[1:4]
    assert "first 5 hits" in answer["notes"][0] and "no `published_date`" in answer["notes"][1]
    assert urls(tavily.search("tides", **march, filter_by_published_date=True)) == [pages[1], pages[3]]
    assert urls(tavily.search("tides", start_date="2020-03-01", max_results=1)) == [pages[1]]
    assert urls(tavily.search("tides", end_date="2020-02-29")) == [pages[0], pages[2]]
    with pytest.raises(BadRequestError, match="after `end_date`"):
        tavily.search("tides", start_date="2020-03-02", end_date="2020-03-01")
    tavily.search("tides", start_date=days_ago(10))
    assert [request.json.get("time_range") for request in provider.requests] == [None, "month"]


@pytest.mark.parametrize("name", ["max_hours", "max_age_hours"])
def test_the_age_of_pages_under_either_name(tavily, site, page, store, name):
    tavily.extract(page)
    age(store, 2 * 3600)
    tavily.search("tides", include_raw_content=True, **{name: 3})
    assert site.count("/tides") == 1
    tavily.search("tides", include_raw_content=True, **{name: 1})
    tavily.extract(page, **{name: 0})
    assert site.count("/tides") == 3


@pytest.mark.parametrize("name", ["max_hours", "max_age_hours"])
@pytest.mark.parametrize("has_key", [True, False])
def test_minus_one_never_fetches_live(searching, site, page, store, name, has_key):
    tavily = client_of(searching) if has_key else TavilyClient("none", api_base_url=f"{searching.url}/tavily")
    moved = site.serve("/moved", Reply(status=301, headers={"Location": page}))
    tavily.extract(moved)
    age(store, 20 * 86400)
    stored, missing = tavily.search("tides", include_raw_content=True, **{name: -1})["results"]
    assert PARAGRAPHS[0] in stored["raw_content"]
    assert missing["raw_content"] is None and "not stored" in missing["error"]
    answer = tavily.extract([moved, site.url("/gone")], **{name: -1})
    assert (urls(answer), answer["failed_results"][0]["code"]) == ([moved], "not_cached")
    assert [site.count(path) for path in ("/moved", "/tides", "/gone")] == [1, 1, 0]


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


def test_preferences_are_passed_over_with_a_note(tavily, page):
    for name, value in {"include_answer": True, "country": "norway", "include_raw_content": "text"}.items():
        answer = tavily.search("tides", **{name: value})
        assert (answer["results"][0]["url"], f"`{name}`" in answer["notes"][-1]) == (page, True)
    assert PARAGRAPHS[0] in answer["results"][0]["raw_content"]
    preferring = tavily.search("tides", include_domains=["example.com"], include_domains_mode="prefer")
    assert preferring["results"][0]["url"] == page
    assert "`format`" in tavily.extract(page, format="text")["notes"][0]


def test_what_cannot_be_honoured_is_named_and_costs_nothing(tavily, site, page):
    for name, value in {
        "topic": "sport",
        "days": 3,
        "start_date": "last week",
        "max_hours": -2,
        "exact_match": True,
        "max_results": 21,
    }.items():
        with pytest.raises(BadRequestError, match=name):
            tavily.search("tides", **{name: value})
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
