from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tests.providers.fakes import FakeSearch, error, result
from tests.site import article
from tests.support import age, outbound_calls, query


@pytest.mark.both_engines
def test_a_search_is_cached_by_its_normalised_query(deepseek, searching):
    web = searching(deepseek)
    first = web.search("Tide tables", include_domains=["example.org", "example.net"])
    again = web.search("  ｔｉｄｅ\tTABLES ", include_domains=["EXAMPLE.net", "example.org"])
    assert (again.cached, again.cost_usd, again.hits) == (True, 0, first.hits)
    assert (first.cached, first.cost_usd, len(deepseek.requests)) == (False, 0.00075, 1)


@pytest.mark.parametrize(
    "other",
    [
        {"query": "tides OR moon"},
        {"query": "moon or tides"},
        {"count": 6},
        {"recency": "week"},
        {"language": "de"},
        {"include_domains": ["example.org"]},
        {"exclude_domains": ["example.org"]},
        {"max_age": 0},
    ],
)
def test_another_query_or_option_is_another_search(deepseek, searching, other):
    web = searching(deepseek)
    web.search("tides or moon")
    assert not web.search(**{"query": "tides or moon", **other}).cached
    assert len(deepseek.requests) == 2


def test_results_last_for_ttl_search(deepseek, searching, store):
    web = searching(deepseek, ttl_search="10m")
    web.search("tides")
    age(store, 500)
    assert web.search("tides").cached
    age(store, 101)
    assert web.search("tides", max_age=3600).cached
    assert not web.search("tides").cached


def test_two_instances_of_a_provider_do_not_share_results(api, site, searching):
    searching(FakeSearch(api, "searxng")).search("tides")
    assert not searching(FakeSearch(site, "searxng")).search("tides").cached


@pytest.mark.both_engines
@pytest.mark.parametrize("fails", [False, True])
def test_callers_at_once_share_one_request(deepseek, searching, store, fails):
    deepseek.reply = error("deepseek", "bad_request") if fails else None
    # A failure is shared within a gateway only, since another may have a better key.
    gateways, start = [searching(deepseek) for _ in range(1 if fails else 2)], Barrier(16)

    def search(number):
        start.wait()
        return gateways[number % len(gateways)].search("tides")

    with ThreadPoolExecutor(16) as threads:
        assert {results.ok for results in threads.map(search, range(16))} == {not fails}
    assert len(deepseek.requests) == outbound_calls(store) == 1


@pytest.mark.parametrize("name", ["brave", "exa"])
def test_results_are_not_stored_where_the_terms_forbid_it(api, searching, store, name):
    fake = FakeSearch(api, name)
    web = searching(fake)
    assert [web.search("tides").cached for _ in range(2)] == [False, False]
    assert query(store, "SELECT count(*) FROM cache") == [(0,)]
    fake.options["cache"] = True
    web = searching(fake)
    assert [web.search("tides").cached for _ in range(2)] == [False, True]


def test_offline_serves_old_results_and_pages_and_opens_no_connection(api, site, deepseek, searching, store):
    deepseek.results = [result(site.serve("/read", article())), result(site.serve("/unread", article()))]
    searching(deepseek).search("tides", read=1)
    age(store, 10**7)
    connections = api.connections + site.connections
    web = searching(deepseek, offline=True)
    read, unread = web.search("tides", read=2).hits
    assert "harbour office" in read.text and unread.refusal.code == "not_cached"
    assert web.search("moorings").code == "not_cached"
    assert searching(deepseek, "local", offline=True).search("sandbar").hits[0].url == read.url
    assert api.connections + site.connections == connections
