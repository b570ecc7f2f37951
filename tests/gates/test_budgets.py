import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.site import Reply, text
from tests.support import outbound_calls, query

pytestmark = pytest.mark.both_engines


@pytest.fixture
def site(site):
    site.fallback = text("x" * 400)
    site["/robots.txt"] = Reply(status=404)
    return site


def test_a_budget_of_zero_lets_nothing_out(gateway, site):
    assert gateway(daily_budget=0).fetch(site.url("/page")).code == "budget_exceeded"
    assert not site.requests


def test_a_used_up_budget_says_when_it_resets_and_still_serves_hits(gateway, site, store):
    web = gateway(daily_budget=2, timezone="Asia/Tokyo")
    assert web.fetch(site.url("/page")).ok
    assert web.fetch(site.serve("/broken", Reply(status=500))).status == 500
    refusal = web.fetch(site.url("/third"))
    assert "`daily_budget` of 2" in refusal.reason
    assert "midnight Asia/Tokyo" in refusal.reason
    assert 0 < refusal.retry_after <= 86400
    assert web.fetch(site.url("/page")).cached
    assert outbound_calls(store) == 2
    # One caller's refusal is not the page's.
    assert gateway().fetch(site.url("/third")).ok


def test_each_run_has_its_own_budget_across_gateways(gateway, site):
    first, second = gateway(run_budget=1), gateway(run_budget=1)
    assert first.fetch(site.url("/1"), run="a").ok
    assert "run_budget" in second.fetch(site.url("/2"), run="a").reason
    assert second.fetch(site.url("/1"), run="a").cached
    assert second.fetch(site.url("/2"), run="b").ok


def test_tokens_are_exact_under_threads_and_count_hits(gateway, site, store):
    web = gateway(daily_tokens=1050)
    with ThreadPoolExecutor(16) as threads:
        results = list(threads.map(lambda _: web.fetch(site.url("/page")), range(40)))
    assert sum(result.tokens for result in results if result.ok) == 1000
    assert "only 50 left" in web.fetch(site.url("/page")).reason
    assert web.fetch(site.url("/page"), max_length=200).tokens == 50
    assert web.fetch(site.url("/other")).code == "budget_exceeded"
    assert outbound_calls(store) == 1


def test_tokens_from_a_gateway_with_no_limit_count_for_one_with_a_limit(gateway, site):
    with gateway() as unlimited:
        unlimited.fetch(site.url("/page"))
    assert gateway(daily_tokens=150).fetch(site.url("/page")).code == "budget_exceeded"


EXAMPLES = itertools.count()


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    headroom=st.integers(0, 6), per_run=st.integers(0, 4), runs=st.lists(st.sampled_from("abc"), max_size=12)
)
def test_exactly_as_much_goes_out_as_the_budgets_allow(gateway, site, store, headroom, per_run, runs):
    example, before = next(EXAMPLES), len(site.page_requests)
    with (
        gateway(daily_budget=before + headroom, run_budget=per_run) as web,
        ThreadPoolExecutor(12) as threads,
    ):
        web.usage()
        list(
            threads.map(
                lambda i, run: web.fetch(site.url(f"/{example}/{i}"), run=f"{run}{example}"), range(12), runs
            )
        )
    expected = min(headroom, sum(min(runs.count(run), per_run) for run in "abc"))
    assert len(site.page_requests) - before == expected
    assert outbound_calls(store) == len(site.page_requests)


def test_the_sixth_identical_call_of_a_run_is_refused(web, site):
    url = site.url("/page")
    assert [web.fetch(url, run="a").ok for _ in range(5)] == [True] * 5
    assert web.fetch(url + "?utm_source=x", run="a").code == "repeated_call"
    assert web.fetch(url, run="a", start_index=10).ok
    assert web.fetch(url, run="b").ok
    assert all(web.fetch(url).ok for _ in range(7))


def test_repeats_are_counted_across_gateways_for_ten_minutes(gateway, site, store):
    with gateway() as first:
        for _ in range(4):
            first.fetch(site.url("/page"), run="a")
    second = gateway()
    assert [second.fetch(site.url("/page"), run="a").ok for _ in range(2)] == [True, False]
    query(store, "UPDATE calls SET at = '2020' || substr(at, 5)")
    assert second.fetch(site.url("/page"), run="a").ok
