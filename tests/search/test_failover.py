import time

import pytest

from tests.providers.fakes import FakeSearch, error
from tests.site import Reply
from tests.support import outbound_calls, wait_until

LONG_QUERY = "tides " * 30


@pytest.mark.parametrize("kind", ["bad_key", "no_credit", "rate_limit", "outage", "malformed"])
def test_a_failing_provider_is_passed_over_and_rested(deepseek, serper, searching, store, kind):
    deepseek.reply = Reply("<html>") if kind == "malformed" else error("deepseek", kind)
    web = searching(deepseek, serper)
    first, second = web.search("tides"), web.search("moorings")
    assert first.provider == second.provider == "serper"
    assert "deepseek" in first.notes[0] and "rested" in second.notes[0]
    assert (len(deepseek.requests), outbound_calls(store), first.cost_usd) == (1, 3, 0.001)


def test_a_failure_inside_a_200_fails_over(api, serper, searching):
    wikipedia = FakeSearch(api, "wikipedia")
    wikipedia.reply = error("wikipedia", "rate_limit")
    assert wikipedia.reply.status == 200
    web = searching(wikipedia, serper)
    assert [web.search(words).provider for words in ("tides", "moorings")] == ["serper", "serper"]
    assert len(wikipedia.requests) == 1


def test_a_provider_that_hangs_leaves_time_for_the_next_and_is_not_counted(api, deepseek, serper, searching):
    deepseek.reply = api.hang
    web = searching(deepseek, serper, timeout=3)
    results = web.search("tides")
    assert (results.provider, results.cost_usd) == ("serper", 0.001)
    assert "did not answer" in results.notes[0]
    assert web.search("moorings").ok and len(deepseek.requests) == 1
    assert {"provider": "deepseek", "outbound": 1, "cost_usd": 0} in web.usage()["providers"]


def test_a_rested_provider_comes_back(deepseek, serper, searching):
    deepseek.reply = error("deepseek", "rate_limit", {"Retry-After": "1"})
    web = searching(deepseek, serper)
    assert web.search("tides").provider == "serper"
    deepseek.reply = None
    wait_until(lambda: web.search(f"tides {time.monotonic()}").provider == "deepseek")


def test_a_request_that_was_refused_does_not_rest_the_provider(deepseek, serper, searching):
    deepseek.reply = error("deepseek", "bad_request")
    web = searching(deepseek, serper)
    assert web.search("tides").provider == "serper"
    deepseek.reply = None
    assert web.search("moorings").provider == "deepseek"


def test_when_all_fail_the_reason_gives_each_cause(deepseek, serper, searching):
    deepseek.reply = error("deepseek", "no_credit")
    serper.reply = error("serper", "rate_limit", {"Retry-After": "40"})
    refusal = searching(deepseek, serper).search("tides")
    assert (refusal.code, refusal.retry_after) == ("provider_error", 40)
    assert "deepseek has no credit" in refusal.reason and "serper has reached its rate" in refusal.reason


def test_an_empty_result_is_an_answer(deepseek, serper, searching):
    deepseek.results = []
    web = searching(deepseek, serper)
    results = web.search("tides")
    assert (results.ok, results.hits, results.provider) == (True, (), "deepseek")
    assert web.search("tides").cached and not serper.requests


def test_a_query_over_the_limit_goes_whole_to_the_next_provider(deepseek, serper, searching):
    results = searching(deepseek, serper).search(LONG_QUERY)
    assert results.provider == "serper" and "128" in results.notes[0]
    assert serper.requests[0].json["q"] == LONG_QUERY.strip()
    assert not deepseek.requests


def test_a_query_over_every_limit_is_refused_with_the_limit(deepseek, searching, store):
    refusal = searching(deepseek).search(LONG_QUERY)
    assert refusal.code == "invalid_request" and "128" in refusal.reason
    assert not deepseek.requests and outbound_calls(store) == 0
