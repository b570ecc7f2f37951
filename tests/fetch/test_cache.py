import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from fetchway import extraction
from tests.site import Reply, article, redirect, text
from tests.support import age, outbound_calls, query, wait_until

pytestmark = pytest.mark.both_engines

NEWS = (
    '<script type="application/ld+json">{"@context": "https://schema.org", "@type": "NewsArticle"}</script>'
)
HOUR = 3600


def test_a_repeat_makes_no_request_even_from_another_gateway(gateway, site, store):
    url = site.serve("/tides", article())
    first, second = gateway().fetch(url), gateway().fetch(url)
    assert (second.text, second.fetched_at, second.cached) == (first.text, first.fetched_at, True)
    assert (len(site.requests), outbound_calls(store)) == (2, 1)


def test_news_documentation_and_the_rest_age_apart(web, site, store):
    site["/story"], site["/page"], site["/docs/api/install"] = article(head=NEWS), article(), article()

    def cached_after(hours):
        age(store, hours * HOUR)
        return [web.fetch(site.url(path)).cached for path in site.routes]

    web.fetch_many(map(site.url, site.routes))
    assert cached_after(2) == [False, True, True]
    assert cached_after(5) == [False, False, True]
    assert cached_after(18) == [False, False, False]


def test_the_operator_outranks_cache_control_and_a_site_outranks_the_default(gateway, site, store):
    url = site.serve("/page", Reply(article(), headers={"Cache-Control": "no-store, max-age=0"}))
    gateway().fetch(url)
    age(store, 100)
    assert gateway().fetch(url).cached
    assert not gateway(sites=[{"domain": "127.0.0.1", "ttl": "90s"}]).fetch(url).cached


def test_max_age_decides_in_both_directions(web, site, store):
    url = site.serve("/page", article())
    web.fetch(url)
    assert not web.fetch(url, max_age=0).cached
    age(store, 10 * HOUR)
    assert web.fetch(url, max_age=11 * HOUR).cached
    assert not web.fetch(url, max_age=9 * HOUR).cached


@pytest.mark.parametrize(
    ("validator", "condition", "value"),
    [
        ("ETag", "If-None-Match", 'W/"1"'),
        ("Last-Modified", "If-Modified-Since", "Thu, 01 Jan 2026 00:00:00 GMT"),
    ],
)
def test_revalidation_costs_a_unit_and_renews_the_copy(web, site, store, validator, condition, value):
    site["/page"] = lambda request: (
        Reply(status=304)
        if request.headers[condition] == value
        else Reply(article(), headers={validator: value})
    )
    first = web.fetch(site.url("/page"))
    age(store, 7 * HOUR)
    assert web.fetch(site.url("/page")).text == first.text
    assert site.requests[-1].headers[condition] == value
    assert web.fetch(site.url("/page"), links=True).cached
    assert (site.count("/page"), outbound_calls(store)) == (2, 2)


@pytest.mark.parametrize("outage", ["503", "closed", "hung", "retry-after"])
def test_a_stale_copy_when_the_origin_is_down(gateway, site, store, outage):
    site["/page"] = article()
    url = site.serve("/short", redirect("/page"))
    first = gateway().fetch(url)
    age(store, 7 * HOUR)
    pause = {"Retry-After": "900"} if outage == "retry-after" else {}
    site["/page"] = site["/short"] = site.hang if outage == "hung" else Reply(status=503, headers=pause)
    if outage == "closed":
        site.close()
    web = gateway(timeout=1 if outage == "hung" else 20)
    page = web.fetch(url)
    assert (page.text, page.stale, page.cached) == (first.text, True, True)
    assert not web.fetch(url, max_age=HOUR).ok


def test_no_stale_copy_after_a_404_or_a_refusal_by_policy(gateway, site, store):
    url = site.serve("/page", article())
    gateway().fetch(url)
    age(store, 7 * HOUR)
    assert gateway(daily_budget=1).fetch(url).code == "budget_exceeded"
    site["/page"] = Reply(status=404)
    assert gateway().fetch(url).status == 404
    site["/page"] = Reply(status=500)
    assert gateway().fetch(url, max_age=0).status == 500
    assert gateway(offline=True).fetch(url).code == "not_cached"


def test_a_failure_is_remembered_briefly(web, site, store):
    url = site.serve("/page", Reply(status=500))
    assert [web.fetch(url).status for _ in range(3)] == [500] * 3
    assert site.count("/page") == 1
    site["/page"] = article()
    age(store, 31)
    assert web.fetch(url).ok


def test_a_failure_under_one_gateways_limits_is_not_anothers(gateway, site):
    url = site.serve("/page", article())
    assert gateway(max_bytes=100).fetch(url).code == "too_large"
    assert gateway().fetch(url).ok


def test_offline_serves_any_age_and_opens_no_connection(gateway, site, store):
    url = site.serve("/page", article())
    gateway().fetch(url)
    age(store, 400 * 24 * HOUR)
    connections, offline = site.connections, gateway(offline=True)
    assert offline.fetch(url, max_age=0, links=True).stale
    assert offline.fetch(site.url("/other")).code == "not_cached"
    assert offline.fetch("https://never-resolved.example/").code == "not_cached"
    assert site.connections == connections


def test_the_oldest_pages_go_first(gateway, site, store):
    web = gateway(cache_size="100KB")
    urls = [site.serve(f"/{number}", text(os.urandom(8000).hex())) for number in range(8)]
    for url in urls:
        web.fetch(url)
    [(total,)] = query(store, "SELECT size FROM cache_total")
    assert 50_000 < total == query(store, "SELECT sum(size) FROM cache")[0][0] <= 100_000
    assert query(store, "SELECT key FROM renditions EXCEPT SELECT key FROM cache") == []
    assert web.fetch(urls[-1]).cached
    assert not web.fetch(urls[0]).cached


def test_a_page_larger_than_the_cache_is_served_and_evicts_nothing(gateway, site):
    web, small = gateway(cache_size="20KB"), site.serve("/small", article())
    web.fetch(small)
    assert web.fetch(site.serve("/large", text(os.urandom(30_000).hex()))).ok
    assert web.fetch(small).cached


def test_a_new_extractor_version_needs_no_request(gateway, site, store, monkeypatch):
    url = site.serve("/page", article())
    first = gateway().fetch(url)
    query(store, "UPDATE renditions SET title = 'An old bug'")
    assert gateway().fetch(url).title == "An old bug"
    monkeypatch.setattr(extraction, "VERSION", extraction.VERSION + 1)
    assert gateway().fetch(url).title == first.title
    assert site.count("/page") == 1


@pytest.mark.parametrize("status", [200, 500])
def test_many_threads_on_two_gateways_make_one_request(gateway, site, status):
    def slow(_request):
        time.sleep(0.3)
        return Reply(article(), status)

    site["/page"] = slow
    gateways, url = (
        [gateway(daily_budget=1), gateway(daily_budget=1)],
        site.serve("/short", redirect("/page", 301)),
    )
    with ThreadPoolExecutor(16) as threads:
        results = list(threads.map(lambda number: gateways[number % 2].fetch(site.url("/page")), range(16)))
    assert {result.ok or result.status for result in results} == {status == 200 or status}
    assert [request.path for request in site.requests] == ["/robots.txt", "/page"]
    assert gateways[0].fetch(url).code == "budget_exceeded"


def test_a_nul_in_a_source_is_stored_whole(web, site):
    url = site.serve("/page", article(body="<p>High water\0 is at noon, and low water is at six.</p>"))
    assert web.fetch(url, raw=True).text == web.fetch(url, raw=True).text
    assert site.count("/page") == 1


def test_a_stale_copy_answers_a_query_after_the_origin_hangs(gateway, site, store):
    url = site.serve("/log", text("".join(f"Entry {number} of the log.\n\n" for number in range(2000))))
    assert gateway().fetch(url).total_length > 20_000
    age(store, 7 * HOUR)
    site["/log"] = site.hang
    page = gateway(timeout=3).fetch(url, query="entry 1234")
    assert page.stale
    assert "Entry 1234" in page.text


def test_a_caller_who_comes_after_the_last_unit_shares_its_failure(gateway, site):
    def slow(_request):
        time.sleep(0.5)
        return Reply(status=500)

    web, url = gateway(daily_budget=1), site.serve("/page", slow)
    with ThreadPoolExecutor(1) as thread:
        first = thread.submit(web.fetch, url)
        wait_until(lambda: site.count("/page"))
        assert web.fetch(url).status == first.result().status == 500


def test_a_hit_follows_what_another_gateway_does_to_the_store(gateway, site, store):
    url, reader, other = site.serve("/tides", text("High water at noon.")), gateway(), gateway()
    assert [reader.fetch(url).cached for _ in range(3)] == [False, True, True]
    site["/tides"] = text("High water at dusk.")
    renewed = other.fetch(url, max_age=0)
    for _ in range(2):
        page = reader.fetch(url)
        assert (page.text, page.fetched_at, page.cached) == ("High water at dusk.", renewed.fetched_at, True)
    assert reader.fetch(url, max_length=10).truncated
    query(store, "DELETE FROM cache")
    assert not reader.fetch(url).cached
