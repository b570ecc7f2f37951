"""What each search provider is sent, and what is particular to it."""

import asyncio
import threading
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from fetchway.providers.base import SearchRequest
from fetchway.results import Hit
from tests.providers.checks import TIDES, URL, days_ago
from tests.providers.fakes import result, search_body

FILTERED = SearchRequest("tides", 7, "week", "pt-BR", ("a.example", "b.example"), ("c.example",))
WITH_SITES = "tides site:a.example OR site:b.example -site:c.example"


async def sent(searcher, name, request):
    provider, fake = searcher(name)
    await provider.search(request)
    (received,) = fake.requests
    return received.json if received.method == "POST" else received.query


async def test_deepseek_takes_filters_as_operators(searcher):
    in_beijing = datetime.now(UTC) + timedelta(hours=8)
    after = (in_beijing - timedelta(days=8)).date()
    query = f"{WITH_SITES} lang:pt after:{after}"
    assert await sent(searcher, "deepseek", FILTERED) == {"query": query, "count": 7}


async def test_deepseek_is_sent_no_parentheses(searcher):
    assert (await sent(searcher, "deepseek", SearchRequest("Mercury (planet)", 5)))[
        "query"
    ] == "Mercury planet"


async def test_brave_request(searcher):
    assert await sent(searcher, "brave", FILTERED) == {
        "q": WITH_SITES,
        "count": "7",
        "result_filter": "web",
        "text_decorations": "false",
        "freshness": "pw",
        "search_lang": "pt-br",
    }


@pytest.mark.parametrize(
    ("language", "spelling"),
    [
        ("ja", "jp"),
        ("zh", "zh-hans"),
        ("zh_TW", "zh-hant"),
        ("en-US", "en"),
        ("pt-PT", "pt-pt"),
        ("sw", None),
    ],
)
async def test_brave_has_its_own_language_codes(searcher, language, spelling):
    assert (await sent(searcher, "brave", replace(TIDES, language=language))).get("search_lang") == spelling


async def test_tavily_request(searcher):
    assert await sent(searcher, "tavily", FILTERED) == {
        "query": "tides",
        "max_results": 7,
        "search_depth": "basic",
        "include_published_date": True,
        "time_range": "week",
        "language": "pt",
        "filter_by_language": True,
        "include_domains": ["a.example", "b.example"],
        "exclude_domains": ["c.example"],
    }


async def test_exa_takes_one_domain_list_and_is_asked_for_the_free_ten(searcher):
    assert await sent(searcher, "exa", FILTERED) == {
        "query": "tides",
        "type": "auto",
        "numResults": 10,
        "contents": {"highlights": True},
        "includeDomains": ["a.example", "b.example"],
        "startPublishedDate": f"{days_ago(7)}T00:00:00.000Z",
    }
    body = await sent(searcher, "exa", replace(FILTERED, include_domains=()))
    assert (body["excludeDomains"], body["numResults"]) == (["c.example"], 7)


async def test_exa_bills_each_result_past_the_tenth(searcher):
    provider, _ = searcher("exa", [result(f"{URL}/{number}") for number in range(12)])
    request = SearchRequest("tides", 25, language="de")
    reply = await provider.search(request)
    assert (provider.quote(request), reply.cost) == (22_000, 9000)
    assert reply.notes == ["exa cannot filter by that language, so the results may be in any."]


async def test_serper_request(searcher):
    expected = {"q": WITH_SITES, "num": 7, "tbs": "qdr:w", "hl": "pt", "gl": "br"}
    assert await sent(searcher, "serper", FILTERED) == expected


async def test_serper_may_leave_out_an_empty_list(searcher):
    provider, fake = searcher("serper")
    fake.reply = {"searchParameters": {"q": "tides"}, "credits": 1}
    assert (await provider.search(TIDES)).hits == []


async def test_searxng_request(searcher):
    expected = {"q": WITH_SITES, "format": "json", "time_range": "week", "language": "pt-BR"}
    assert await sent(searcher, "searxng", FILTERED) == expected


async def test_searxng_searches_for_words_that_look_like_its_commands(searcher):
    query = await sent(searcher, "searxng", SearchRequest("!!g css !important\n:hover <3 wow! a:b", 5))
    assert query["q"] == "'!!g' css '!important'\n':hover' '<3' wow! a:b"


async def test_searxng_answers_when_only_some_engines_are_down(searcher):
    provider, fake = searcher("searxng")
    page = search_body("searxng", [result(f"{URL}/{number}") for number in range(20)])
    fake.reply = page | {"unresponsive_engines": [["demo", "timeout"]]}
    reply = await provider.search(SearchRequest("tides", 30))
    assert (len(reply.hits), reply.notes) == (20, ["searxng returns one page of results, which held 20."])


async def test_wikipedia_builds_urls_and_says_that_it_is_only_wikipedia(searcher, site):
    snippet = 'known for &quot;its&quot; <span class="searchmatch">tide</span>s &amp; &lt;fog&gt;'
    provider, fake = searcher("wikipedia", [result(title="Who? C# (Bü/t)", snippet=snippet)])
    reply = await provider.search(SearchRequest("C++ & tides #1", 3))
    url = site.url("/wikipedia/wiki/Who%3F_C%23_(B%C3%BC/t)")
    assert reply.hits == [Hit(title="Who? C# (Bü/t)", url=url, snippet='known for "its" tides & <fog>')]
    (note,) = reply.notes
    assert "Only Wikipedia" in note and "search_providers" in note
    assert fake.requests[0].query == {
        "action": "query",
        "list": "search",
        "format": "json",
        "formatversion": "2",
        "srsearch": "C++ & tides #1",
        "srlimit": "3",
        "srprop": "snippet|timestamp",
    }


async def test_wikipedia_applies_recency_to_the_last_edit(searcher):
    provider, _ = searcher("wikipedia", [result(day=days_ago(9)), result(title="New", day=days_ago(2))])
    reply = await provider.search(SearchRequest("tides", 1, "week"))
    assert [hit.title for hit in reply.hits] == ["New"]
    assert "last edit" in reply.notes[1]


@pytest.mark.parametrize(
    ("language", "edition"),
    [(None, "en"), ("DE-ch", "de"), ("nb", "no"), ("www", "en"), ("other.example/", "en"), ("de@x", "en")],
)
async def test_the_language_picks_among_wikipedias_only(providers, language, edition):
    provider, request = providers().searchers["wikipedia"], replace(TIDES, language=language)
    host = f"https://{edition}.wikipedia.org"
    assert (provider.build(request, 5).base_url or provider.base_url) == host
    ((_, url, _, _),) = provider.read(search_body("wikipedia", [result()]), request)
    assert url == f"{host}/wiki/Tide_tables"


async def test_wikipedia_gets_three_requests_at_once(searcher):
    provider, fake = searcher("wikipedia")
    release = threading.Event()
    fake.reply = lambda _: release.wait(10) and search_body("wikipedia", [])
    searches = asyncio.gather(*(provider.search(TIDES) for _ in range(5)))
    while len(fake.requests) < 3:
        await asyncio.sleep(0.01)
    await asyncio.sleep(0.1)
    at_once = len(fake.requests)
    release.set()
    assert (at_once, len(await searches)) == (3, 5)


def domains(count):
    return tuple(f"{number}.example" for number in range(count))


@pytest.mark.parametrize(
    ("name", "fits", "change", "limit"),
    [
        ("deepseek", SearchRequest("潮" * 128, 5), {"query": "潮" * 129}, "128 characters"),
        ("deepseek", SearchRequest("x" * 120, 5), {"recency": "day"}, "128 characters, filters included"),
        ("brave", SearchRequest("x" * 600, 5), {"exclude_domains": domains(1)}, "600 characters"),
        ("brave", SearchRequest("x " * 75, 5), {"include_domains": domains(1)}, "75 words"),
        ("tavily", SearchRequest("x" * 1500, 5), {"query": "x" * 1501}, "1500 characters"),
        ("tavily", replace(TIDES, include_domains=domains(300)), {"include_domains": domains(301)}, "300"),
        ("tavily", replace(TIDES, exclude_domains=domains(150)), {"exclude_domains": domains(151)}, "150"),
        ("exa", replace(TIDES, exclude_domains=domains(1200)), {"exclude_domains": domains(1201)}, "1200"),
        ("wikipedia", SearchRequest("x" * 300, 5), {"query": "x" * 301}, "300 characters"),
    ],
)
async def test_limits_are_named(searcher, name, fits, change, limit):
    provider, _ = searcher(name)
    assert provider.over_limit(fits) is None
    assert f"{name} takes at most {limit}" in provider.over_limit(replace(fits, **change))
