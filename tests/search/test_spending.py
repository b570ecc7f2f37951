import calendar
import json
import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import pytest

from tests.providers.fakes import KEY, FakeSearch, error, error_reply, result
from tests.site import article
from tests.support import inline_command, outbound_calls, query


def spent(web):
    return web.usage()["budgets"]["daily_usd"]["used"]


@pytest.mark.both_engines
def test_daily_usd_is_exact_under_threads(deepseek, searching):
    gateways = [searching(deepseek, daily_usd=0.0075) for _ in range(2)]
    with ThreadPoolExecutor(32) as threads:
        results = list(threads.map(lambda number: gateways[number % 2].search(f"tides {number}"), range(64)))
    served = [each for each in results if each.ok]
    assert len(served) == len(deepseek.requests) == 10
    assert all(
        each.code == "budget_exceeded" and "daily_usd" in each.reason for each in results if not each.ok
    )
    assert spent(gateways[0]) == 0.0075
    assert gateways[1].search(served[0].query).cached


def test_deepseek_bills_neither_errors_nor_empty_results(deepseek, searching, store):
    web = searching(deepseek, daily_usd=0.00075)
    deepseek.reply = error("deepseek", "bad_request")
    assert web.search("an error").code == "provider_error"
    deepseek.reply, deepseek.results = None, []
    assert web.search("nothing").cost_usd == spent(web) == 0
    deepseek.results = [result()]
    assert web.search("tides").cost_usd == spent(web) == 0.00075
    assert outbound_calls(store) == 3
    assert query(store, "SELECT cost_usd FROM calls ORDER BY id") == [(0,), (0,), (0.00075,)]


@pytest.mark.parametrize(("name", "price"), [("brave", 0.005), ("tavily", 0.008), ("serper", 0.001)])
def test_other_providers_bill_an_empty_result(api, searching, name, price):
    web = searching(FakeSearch(api, name, []))
    assert web.search("tides").cost_usd == spent(web) == price


def test_a_free_provider_serves_when_the_money_is_spent(api, deepseek, searching):
    results = searching(deepseek, FakeSearch(api, "wikipedia"), daily_usd=0).search("tides")
    assert results.provider == "wikipedia" and "budget" in results.notes[0]
    assert not deepseek.requests


@pytest.mark.parametrize("budget", ["daily_budget", "run_budget"])
def test_a_search_costs_one_outbound_call(deepseek, searching, budget):
    web = searching(deepseek, **{budget: 1})
    assert web.search("tides", run="a").ok and web.search("tides", run="a").cached
    refusal = web.search("moorings", run="a")
    assert refusal.code == "budget_exceeded" and budget in refusal.reason
    assert len(deepseek.requests) == 1


def test_usage_shows_spend_by_provider_savings_and_the_projection(deepseek, serper, searching, store):
    web = searching(deepseek, serper)
    for words in ("tides", "tides", "tides", "moorings", "too long for deepseek " * 9):
        web.search(words)
    report = web.usage()
    assert report["providers"] == [
        {"provider": "deepseek", "outbound": 2, "cost_usd": 0.0015},
        {"provider": "serper", "outbound": 1, "cost_usd": 0.001},
    ]
    assert (report["total"]["cost_usd"], report["total"]["saved_usd"]) == (0.0025, 0.0015)
    today = date.fromisoformat(report["days"][-1]["day"])
    days = calendar.monthrange(today.year, today.month)[1] - today.day + 1
    assert report["month"] == {"cost_usd": 0.0025, "projected_usd": pytest.approx(0.0025 * days)}
    shown = inline_command("usage", "--store", store).stdout
    assert ["deepseek", "2", "$0.0015"] in [line.split() for line in shown.splitlines()]
    assert "The cache saved $0.0015" in shown and "projected at" in shown


def test_a_key_is_in_no_log_reason_or_stored_row(deepseek, searching, store, caplog):
    caplog.set_level(logging.DEBUG)
    deepseek.results = [result(title=f"Echo {KEY}", snippet=f"You sent {KEY}")]
    web = searching(deepseek)
    results = [web.search("tides")]
    for status in (400, 500):
        deepseek.reply = error_reply("deepseek", status, f"Bad call by {KEY}")
        results.append(web.search(f"status {status}"))
        assert "Bad call by" in results[-1].reason
    results.append(web.search("tides"))
    assert results[-1].cached
    shown = json.dumps([[each.to_dict() for each in results], web.usage()])
    web.close()
    assert KEY not in shown + caplog.text
    stored = b"".join(path.read_bytes() for path in Path(store).parent.glob("store.db*"))
    assert b"Bad call by" in stored and KEY.encode() not in stored


def test_a_key_in_the_environment_spends_only_once_its_provider_is_named(
    api, site, deepseek, gateway, monkeypatch
):
    monkeypatch.setenv("DEEPSEEK_API_KEY", deepseek.options.pop("api_key"))
    wikipedia = FakeSearch(api, "wikipedia")
    wikipedia.reply = error("wikipedia", "outage")
    providers = deepseek.settings | wikipedia.settings
    web = gateway(providers=providers)
    assert web.search("tides").code == "provider_error"
    assert web.fetch(site.serve("/empty", "")).code == "no_content"
    assert not [request for request in api.requests if "deepseek" in request.path]
    assert gateway(providers=providers, search_providers=["deepseek"]).search("tides").cost_usd == 0.00075
    assert deepseek.requests[0].headers["Authorization"] == f"Bearer {KEY}"


class Notices:
    name, price = "notices", 2

    def __init__(self, url):
        self.url, self.queries = url, []

    def search(self, query, count):
        self.queries.append(query)
        if query == "broken":
            raise RuntimeError(KEY)
        return [{"url": self.url, "title": "Notice"}, {"url": "https://example.net/"}]


def test_your_own_provider_gets_the_cache_budget_and_rules(site, searching):
    notices = Notices(site.serve("/notice", article()))
    web = searching(notices, daily_usd=0.002, block_domains=["example.net"])
    results = web.search("sandbar", read=2)
    [hit] = results.hits
    assert (results.provider, results.cost_usd) == ("notices", 0.002) and "sandbar" in hit.text
    assert web.search("sandbar").cached
    assert web.search("moorings").code == "budget_exceeded"
    assert notices.queries == ["sandbar"]


def test_your_own_provider_fails_over_for_free(deepseek, searching):
    results = searching(Notices("https://example.org/"), deepseek).search("broken")
    assert (results.provider, results.cost_usd) == ("deepseek", 0.00075)
    assert results.notes == ("notices raised RuntimeError.",)
