"""A caller gives up while the store is writing for it. The store still agrees with what happened."""

import asyncio
import itertools

import pytest

from fetchway import AsyncGateway
from fetchway.store.postgres import Postgres
from fetchway.store.sqlite import SQLite
from tests.providers.fakes import FakeSearch
from tests.site import Reply
from tests.support import LOCAL, outbound_calls, query

pytestmark = pytest.mark.both_engines


@pytest.fixture(params=["once", "until it ends"])
def cancel_at_each_write(request, monkeypatch):
    """Repeats a call, cancelled during its first write, then its second, until one has no more writes.

    asyncio cancels once. AnyIO, which runs MCP's handlers, cancels again at every turn of the loop.
    """
    call, writes_left = None, 0

    def cancel(task):
        if task.cancel() and request.param == "until it ends":
            asyncio.get_running_loop().call_soon(cancel, task)

    def watched(write):
        async def watching(store, transaction):
            nonlocal writes_left
            if call and transaction.gi_frame.f_globals["__name__"] != "fetchway.accounting.call_log":
                writes_left -= 1
                if writes_left == 0:
                    asyncio.get_running_loop().call_soon(cancel, call)
            return await write(store, transaction)

        return watching

    for engine in (SQLite, Postgres):
        monkeypatch.setattr(engine, "write", watched(engine.write))

    async def rounds(start):
        nonlocal call, writes_left
        for number in itertools.count(1):
            call, writes_left = asyncio.create_task(start(number)), number
            await asyncio.wait([call])
            ended, call = call, None
            if writes_left > 0:
                assert number > 3
                return
            assert ended.cancelled()
            yield number

    return rounds


async def test_no_lease_is_left(store, site, cancel_at_each_write):
    async with AsyncGateway(store=store, **LOCAL) as web:
        async for number in cancel_at_each_write(lambda number: web.fetch(site.url(f"/{number}"))):
            assert query(store, "SELECT * FROM leases") == [], f"cancelled at write {number}"


async def test_the_log_explains_every_charge(store, site, cancel_at_each_write):
    serper = FakeSearch(site, "serper")
    settings = {"search_providers": ["serper"], "providers": {"serper": serper.options}}
    async with AsyncGateway(store=store, **LOCAL, **settings) as web:
        rounds = [_ async for _ in cancel_at_each_write(lambda number: web.search(f"tides {number}"))]
    [(logged, outbound, dollars)] = query(store, "SELECT count(*), sum(outbound), sum(cost_usd) FROM calls")
    assert logged == len(rounds) + 1
    assert outbound == outbound_calls(store)
    assert dollars == pytest.approx(0.001 * outbound_calls(store))


async def test_an_answer_that_was_free_is_credited_back(store, site, cancel_at_each_write):
    deepseek = FakeSearch(site, "deepseek", [])
    settings = {"search_providers": ["deepseek"], "providers": {"deepseek": deepseek.options}}
    async with AsyncGateway(store=store, **LOCAL, **settings) as web:
        async for _ in cancel_at_each_write(lambda number: web.search(f"tides {number}")):
            unanswered = outbound_calls(store) - len(deepseek.requests)
            usage = await web.usage()
            assert usage["budgets"]["daily_usd"]["used"] == usage["total"]["cost_usd"] == 0.00075 * unanswered


async def test_a_pause_that_the_site_asked_for_is_kept(store, site, cancel_at_each_write):
    site.fallback = Reply(status=429, headers={"Retry-After": "600"})
    async with AsyncGateway(store=store, **LOCAL) as web:
        await web.fetch(site.serve("/first", Reply(status=404)))
        async for _ in cancel_at_each_write(lambda number: web.fetch(site.url(f"/{number}"))):
            if site.page_requests[1:]:
                break
        assert (await web.fetch(site.url("/later"))).code == "rate_limited"
    assert len(site.page_requests) == 2
