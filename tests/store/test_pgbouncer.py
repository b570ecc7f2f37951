"""The store behind a real PgBouncer."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack

import pytest

from fetchway.store import connect, schema
from fetchway.store.engine import execute
from tests.postgres import PgBouncer, find_pgbouncer
from tests.site import article
from tests.support import inline_command, missing, outbound_calls, query

both_modes = pytest.mark.parametrize("mode", ["session", "transaction"])


@pytest.fixture
def direct(postgres):
    if not find_pgbouncer():
        missing("PgBouncer")
    return postgres.new_database()


@both_modes
def test_gateways_that_start_together_share_one_store(postgres, direct, mode, gateway, site):
    site.fallback = article()
    urls = [site.url(f"/{number}") for number in range(12)]
    with PgBouncer(postgres, mode) as pooler, ThreadPoolExecutor(24) as threads:
        gateways = [gateway(store=pooler.url_of(direct), search_providers=["local"]) for _ in range(4)]
        calls = [threads.submit(web.fetch, url) for url in urls for web in gateways]
        assert [call.result() for call in calls if not call.result().ok] == []
        assert gateways[0].search("mooring").hits
        assert "code" not in gateways[1].usage()
        for web in gateways:
            web.close()
    assert outbound_calls(direct) == 12
    assert query(direct, "SELECT count(*) FROM calls WHERE tool = 'fetch'") == [(48,)]
    assert query(direct, "SELECT version FROM schema_version") == [(len(schema.MIGRATIONS),)]


@both_modes
def test_a_store_is_copied_in(postgres, direct, mode, gateway, site, store):
    with gateway() as web:
        web.fetch(site.serve("/tides", article()))
    with PgBouncer(postgres, mode) as pooler:
        finished = inline_command("store", "copy", store, pooler.url_of(direct))
        assert finished.returncode == 0, finished.stderr
        with gateway(store=pooler.url_of(direct)) as web:
            assert web.fetch(site.url("/tides")).cached


@pytest.mark.parametrize("is_busy", [False, True], ids=["idle", "busy"])
def test_a_gateway_gives_others_a_turn_in_session_mode(postgres, direct, is_busy):
    async def keep_busy(engine):
        while is_busy:
            await engine.read("SELECT 1")

    async def run(url):
        first, second = connect(url), connect(url)
        async with AsyncExitStack() as stack:
            stack.push_async_callback(first.close)
            stack.push_async_callback(second.close)
            await first.open()
            stack.callback(asyncio.create_task(keep_busy(first)).cancel)
            return await second.read("SELECT 2")

    with PgBouncer(postgres, "session", default_pool_size=1) as pooler:
        assert asyncio.run(run(pooler.url_of(direct))) == [(2,)]


async def session_state(url):
    """The idle limit inside a transaction and after it, and whether statements stay prepared."""
    engine = connect(url)
    try:
        [(inside,)] = await engine.write(execute("SHOW idle_in_transaction_session_timeout"))
        [(after,)] = await engine.read("SHOW idle_in_transaction_session_timeout")
        return inside, after, bool(await engine.read("SELECT 1 FROM pg_prepared_statements"))
    finally:
        await engine.close()


def test_nothing_is_left_in_a_shared_session(postgres, direct):
    with PgBouncer(postgres, "transaction", default_pool_size=1) as pooler:
        assert asyncio.run(session_state(pooler.url_of(direct))) == ("30s", "0", False)


def test_a_direct_connection_keeps_its_prepared_statements(postgres):
    assert asyncio.run(session_state(postgres.new_database())) == ("30s", "0", True)
