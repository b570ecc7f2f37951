"""The log's searches and rankings, against the same worked out from every row."""

import random
import sqlite3
from collections import Counter
from contextlib import closing
from datetime import date

import pytest

from fetchway.interfaces.cli.running import with_store
from fetchway.rules.days import iso
from fetchway.rules.money import to_micro
from fetchway.rules.periods import Period
from fetchway.store import calls, log_queries, sqlite, totals
from fetchway.store.calls import LogRow
from fetchway.store.log_queries import Selection

START = 1_709_251_200  # 2024-03-01
DAY = 86400


def row(seconds, run, key=None, cost_usd=0.0):
    filled = {"at": iso(START + seconds), "tool": "fetch", "run": run, "key": key, "cost_usd": cost_usd}
    zeros = dict.fromkeys(("cached", "outbound", "latency_ms", "tokens", "tokens_saved", "saved_usd"), 0)
    return LogRow(**dict.fromkeys(LogRow._fields) | zeros | filled | {"stale": 0, "domain": run})


def write(store, rows):
    def transaction():
        yield from calls.append(rows)
        yield from totals.add((each.at[:10], each) for each in rows)

    with_store(store, lambda engine: engine.write(transaction()))


def scan(store, transaction):
    return with_store(store, lambda engine: engine.scan(transaction))


@pytest.mark.both_engines
def test_any_period_has_exactly_its_rows_however_late_they_were_written(store):
    chance = random.Random(1)
    delays = chance.choices([0, 60, 5000, 2 * DAY], [20, 5, 2, 1], k=300)
    rows = [row(n * 900 - delay, chance.choice("ab"), chance.choice("xy")) for n, delay in enumerate(delays)]
    write(store, rows)

    def check():
        for _ in range(40):
            moments = sorted(iso(START + chance.randrange(-3 * DAY, 4 * DAY, 900)) for _ in range(2))
            since, until = (chance.choice([moment, moment, None]) for moment in moments)
            equal = chance.choice([{}, {"key": "x"}, {"run": "a", "key": "y"}])
            wanted = [
                (each.at, number)
                for number, each in enumerate(rows, 1)
                if (since or "0") <= each.at < (until or "9") and equal.items() <= each._asdict().items()
            ]
            selection, found = Selection(equal, since=since, until=until), []
            while page := (
                yield from log_queries.newest_first(selection, 30, found[-1][1] if found else None)
            ):
                found += [(each["at"], each["id"]) for each in page]
            assert found == sorted(wanted, reverse=True)
            assert (yield from log_queries.summed(selection))["calls"] == len(wanted)

    scan(store, check())


@pytest.mark.both_engines
@pytest.mark.parametrize("steady_key", [None, "x"])
def test_a_name_that_leads_on_no_day_can_lead_the_period(store, steady_key):
    chance, rows = random.Random(1), []
    for day in range(5):
        for number in range(40):
            for key in chance.sample([None, "x", "y"], chance.randint(1, 3)):
                rows.append(row(day * DAY, f"d{day}n{number}", key, chance.randint(10, 12) / 1000))
        rows.append(row(day * DAY, "steady", steady_key, 0.0099))
    write(store, rows)
    period, costs = Period(date(2024, 3, 1), date(2024, 3, 4)), Counter()
    for each in rows:
        costs[each.run, each.key or ""] += to_micro(each.cost_usd) * (each.at < "2024-03-05")
    runs = scan(store, totals.leading_runs("", period, 11))
    assert runs[0][:2] == ("steady", steady_key or "")
    assert [(run[:2], run.sums.micro_usd) for run in runs] == sorted(
        costs.items(), key=lambda item: (-item[1], item[0])
    )[:11]
    [domain] = scan(store, totals.leaders("", "domain", period, 1))
    assert (domain.name, domain.sums.calls, domain.sums.micro_usd) == ("steady", 4, 39_600)


def test_a_run_s_page_takes_no_more_steps_in_a_longer_log(store):
    selection = Selection({"run": "mine", "key": "x"}, since=iso(START), until=iso(START + DAY))

    def steps():
        taken = []
        with closing(sqlite3.connect(store, isolation_level=None)) as connection:
            connection.set_progress_handler(lambda: taken.append(1), 10)
            assert len(sqlite.run(connection, log_queries.listed(selection, 50), "BEGIN")) == 1
            assert sqlite.run(connection, log_queries.summed(selection), "BEGIN")["calls"] == 1
        return len(taken)

    write(store, [row(0, "mine", "x"), row(1, "other", "x")])
    few = steps()
    write(store, [row(seconds, "other", "x") for seconds in range(2000)])
    assert steps() <= few + 2
