"""Many processes on one store, some of which are killed."""

import json
import random
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from tests.providers.fakes import FakeSearch, result
from tests.site import text
from tests.support import LOCAL, outbound_calls, query, wait_until

pytestmark = pytest.mark.both_engines


def start(store, inputs, method="fetch", threads=32, **settings):
    job = {"settings": {"store": store, "workers": 1, "timeout": 120, **LOCAL, **settings}}
    job |= {"method": method, "inputs": inputs, "threads": threads}
    command = [sys.executable, Path(__file__).with_name("callers.py"), json.dumps(job)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def release(*processes):
    for process in processes:
        assert process.stdout.readline() == "ready\n"
    for process in processes:
        process.stdin.write("\n")
        process.stdin.flush()


def outcomes(processes):
    """Lets them all go at once, on a store that none of them has opened yet."""
    release(*processes)
    return Counter(code for process in processes for code in json.loads(process.communicate()[0]))


def kill(process):
    process.kill()
    process.communicate()


def test_128_callers_against_a_budget_of_10(site, store):
    lists = [[site.url(f"/{process}/{thread}") for thread in range(32)] for process in range(4)]
    assert outcomes([start(store, urls, daily_budget=10) for urls in lists]) == {
        "ok": 10,
        "budget_exceeded": 118,
    }
    assert (len(site.page_requests), outbound_calls(store), site.count("/robots.txt")) == (10, 10, 1)
    assert query(store, "SELECT count(*) FROM calls") == [(128,)]
    assert query(store, "SELECT count(*) FROM schema_version") == [(1,)]


def test_128_callers_fetch_each_url_once(site, store):
    urls = [site.url(f"/{number % 8}") for number in range(32)]
    assert outcomes([start(store, urls, daily_budget=8) for _ in range(4)]) == {"ok": 128}
    assert sorted(request.path for request in site.page_requests) == [f"/{number}" for number in range(8)]


def test_128_callers_against_a_budget_of_dollars(site, store):
    provider = FakeSearch(site, "deepseek", [result("https://example.com/tides")])
    settings = {"search_providers": ["deepseek"], "providers": provider.settings, "daily_usd": 0.008}
    lists = [[f"tides {process} {thread}" for thread in range(32)] for process in range(4)]
    assert outcomes([start(store, each, "search", **settings) for each in lists]) == {
        "ok": 10,
        "budget_exceeded": 118,
    }
    assert len(provider.requests) == 10
    assert query(store, "SELECT micro_usd FROM spending WHERE scope = 'all'") == [(7500,)]


@pytest.mark.timeout(900)
def test_fifty_kills_at_random_moments(site, store, gateway):
    chance = random.Random(7)

    def victim(number):
        return start(
            store, [site.url(f"/{number}/{page}") for page in range(1500)], threads=8, daily_budget=None
        )

    gateway().usage()
    upcoming = victim(0)
    for number in range(50):
        process, upcoming = upcoming, victim(number + 1)
        # Counted in requests, so that the kill lands in the thick of the work however slow the machine is.
        moment = len(site.requests) + chance.randint(1, 30)
        release(process)
        wait_until(lambda moment=moment: len(site.requests) >= moment, 60)
        time.sleep(chance.random() * 0.01)
        kill(process)
        assert len(site.page_requests) <= outbound_calls(store)
        assert "://" in store or query(store, "PRAGMA integrity_check") == [("ok",)]
    kill(upcoming)
    assert query(store, "SELECT size FROM cache_total") == query(store, "SELECT sum(size) FROM cache")
    last_seen = [site.url(request.path) for request in site.page_requests[-10:]]
    assert {page.text for page in gateway(daily_budget=None).fetch_many(last_seen)} == {
        "High water is at noon."
    }


def test_a_dead_holders_url_becomes_fetchable_and_its_workers_end(site, store, gateway):
    url = site.serve("/page", site.hang)
    holder = start(store, [url])
    release(holder)
    wait_until(lambda: site.count("/page"))
    [worker] = psutil.Process(holder.pid).children()
    kill(holder)
    site["/page"] = text("Back again.")
    assert gateway().fetch(url).text == "Back again."
    wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)


def test_a_live_holder_keeps_its_url_for_longer_than_one_lease(site, gateway, monkeypatch):
    monkeypatch.setattr("fetchway.gates.single_flight.LEASE_SECONDS", 2.0)

    def slow(_request):
        time.sleep(3.5)
        return text("Slow water.")

    url = site.serve("/page", slow)
    with ThreadPoolExecutor(2) as threads:
        assert all(page.ok for page in threads.map(lambda web: web.fetch(url), [gateway(), gateway()]))
    assert site.count("/page") == 1
