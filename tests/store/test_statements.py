"""How many statements a call costs, since on PostgreSQL each is a round trip."""

import sqlite3

import pytest

from fetchway import AsyncGateway
from fetchway.accounting import call_log
from tests.site import article
from tests.support import LOCAL


@pytest.fixture
def statements(monkeypatch):
    traced, connect = [], sqlite3.connect

    def trace(sql):
        if not sql.startswith(("BEGIN", "COMMIT", "PRAGMA")):
            traced.append(sql)

    def connect_traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(trace)
        return connection

    monkeypatch.setattr(sqlite3, "connect", connect_traced)
    monkeypatch.setattr(call_log, "_DELAY", 3600)
    monkeypatch.setattr("fetchway.gates.single_flight.LEASE_SECONDS", 3600)
    return traced


@pytest.mark.parametrize("run", [None, "a"])
async def test_a_miss_takes_twelve_statements_and_a_hit_one(statements, site, store, run):
    async with AsyncGateway(store=store, **LOCAL | {"host_rate": 1000}) as web:
        assert (await web.fetch(site.serve("/first", article()))).ok
        # A run adds the check for repeats.
        for most in (12, 1):
            statements.clear()
            assert (await web.fetch(site.serve("/second", article()), run=run)).ok
            assert 0 < len(statements) <= most + bool(run), "\n".join(sql[:150] for sql in statements)
