import asyncio
import time
from datetime import datetime

import pytest

from fetchway import AsyncGateway
from fetchway.gates.rate_limits import CONNECTIONS_PER_HOST
from fetchway.store.postgres import Postgres
from fetchway.store.sqlite import SQLite
from tests.support import LOCAL, outbound_calls, query, until


@pytest.mark.both_engines
async def test_200_calls_to_a_host_that_hangs_hold_up_no_other(store, site, other_site):
    other_site["/robots.txt"], other_site.fallback = site.routes["/robots.txt"], other_site.hang
    async with AsyncGateway(
        **LOCAL | {"store": store, "allow_private": ["127.0.0.0/30"], "timeout": 200}
    ) as web:
        stuck = [asyncio.create_task(web.fetch(other_site.url(f"/{number}"))) for number in range(200)]
        await until(lambda: len(other_site.page_requests) == CONNECTIONS_PER_HOST)
        assert all(page.ok for page in await web.fetch_many([site.url(f"/{number}") for number in range(20)]))
        assert not any(call.done() for call in stuck)
        # Those that are still queueing have not been charged.
        assert outbound_calls(store) == 20 + CONNECTIONS_PER_HOST
        for call in stuck:
            call.cancel()
        await asyncio.wait(stuck)
    assert query(store, "SELECT * FROM leases") == []


@pytest.mark.both_engines
def test_budgets_reset_once_on_the_night_that_midnight_comes_twice(gateway, site, store, monkeypatch):
    # Havana's clocks go back from 01:00 to 00:00 on this day.
    now = 0.0
    for engine in (SQLite, Postgres):
        monkeypatch.setattr(engine, "now", lambda _: now)
    web = gateway(daily_budget=1, timezone="America/Havana")
    served = []
    for number, moment in enumerate(["01T03:50", "01T03:59", "01T04:00", "01T05:00", "02T04:30", "02T05:00"]):
        now = datetime.fromisoformat(f"2026-11-{moment}Z").timestamp()
        served.append(web.fetch(site.url(f"/{number}")).ok)
    assert served == [True, False, True, False, False, True]
    assert query(store, "SELECT day, n FROM usage ORDER BY day") == [
        ("2026-10-31", 1),
        ("2026-11-01", 1),
        ("2026-11-02", 1),
    ]


def test_on_postgresql_a_machines_wrong_clock_does_not_matter(postgres, gateway, site, monkeypatch):
    store, real_time = postgres.new_database(), time.time
    first = gateway(store=store, daily_budget=1).fetch(site.url("/page"))
    monkeypatch.setattr(time, "time", lambda: real_time() + 3 * 86400)
    with gateway(store=store, daily_budget=1) as ahead:
        assert ahead.fetch(site.url("/page")).fetched_at == first.fetched_at
        assert ahead.fetch(site.url("/other")).code == "budget_exceeded"
        assert ahead.fetch("not a url").code == "invalid_request"
    assert query(store, "SELECT count(*) FROM calls WHERE at::timestamptz > now()") == [(0,)]


async def test_on_postgresql_a_call_cancelled_while_its_lease_commits_leaves_none(postgres, site):
    store = postgres.new_database()
    sleeping = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
    async with AsyncGateway(**LOCAL | {"store": store}) as web:
        await web.fetch(site.url("/first"))
        query(
            store,
            """CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN PERFORM pg_sleep(1); RETURN NULL; END'""",
        )
        query(
            store,
            """CREATE CONSTRAINT TRIGGER slow_commit AFTER INSERT ON leases INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION dawdle()""",
        )
        call = asyncio.create_task(web.fetch(site.url("/second")))
        await until(lambda: query(store, sleeping))
        call.cancel()
        await asyncio.wait([call])
    await until(lambda: not query(store, sleeping))
    assert query(store, "SELECT * FROM leases") == []
