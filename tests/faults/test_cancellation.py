"""A caller gives up in each phase. The others are served, and nothing is left behind."""

import asyncio
import threading

import psutil
import pytest

from fetchway import AsyncGateway
from tests.site import Reply, text
from tests.support import LOCAL, outbound_calls, query, until, workers

pytestmark = [pytest.mark.both_engines, pytest.mark.own_workers]


@pytest.fixture
async def web(store, site):
    sockets_before = open_sockets(site)
    async with AsyncGateway(store=store, workers=1, **LOCAL) as gateway:
        yield gateway
    assert asyncio.all_tasks() == {asyncio.current_task()}
    assert query(store, "SELECT * FROM leases") == []
    assert len(site.page_requests) <= outbound_calls(store)
    assert workers() == []
    await until(lambda: open_sockets(site) == sockets_before)


def open_sockets(site):
    return sum(
        bool(each.raddr) and each.raddr.port == site.port for each in psutil.Process().net_connections()
    )


def held_back(reply, gate):
    return lambda _request: gate.wait(60) and reply


async def cancel(task):
    task.cancel()
    await asyncio.wait([task])


@pytest.mark.parametrize("path", ["/robots.txt", "/page"])
@pytest.mark.parametrize("who", ["holder", "waiter"])
async def test_while_a_request_is_out(web, site, store, path, who):
    gate = threading.Event()
    site[path] = held_back(text("High water."), gate)
    holder = asyncio.create_task(web.fetch(site.url("/page")))
    await until(lambda: site.count(path))
    waiter, other = (asyncio.create_task(web.fetch(site.url("/page"))) for _ in range(2))
    await asyncio.sleep(0.1)
    await cancel(holder if who == "holder" else waiter)
    gate.set()
    assert (await other).ok
    assert (await (waiter if who == "holder" else holder)).ok
    assert (await web.usage())["total"]["refusals_by_code"] == {"cancelled": 1}


async def test_in_the_middle_of_a_body(web, site):
    def first_half():
        yield b"High water"
        site.closing.wait()

    first = asyncio.create_task(web.fetch(site.serve("/page", Reply(first_half()))))
    await until(lambda: site.count("/page"))
    await asyncio.sleep(0.1)
    await cancel(first)
    site["/page"] = text("The whole page.")
    assert (await web.fetch(site.url("/page"))).text == "The whole page."


async def test_while_waiting_for_the_host(web, site, store):
    site["/robots.txt"] = text("User-agent: *\nCrawl-delay: 15")
    await web.fetch(site.url("/first"))
    waiting = asyncio.create_task(web.fetch(site.url("/second")))
    await until(lambda: query(store, "SELECT 1 FROM leases"))
    await asyncio.sleep(0.1)
    await cancel(waiting)
    assert outbound_calls(store) == 1
    query(store, "DELETE FROM hosts")
    assert (await web.fetch(site.url("/second"))).ok


async def test_during_extraction(web, site):
    await web.fetch(site.url("/first"))
    workers()[0].suspend()
    stuck = asyncio.create_task(web.fetch(site.url("/page")))
    await until(lambda: site.count("/page"))
    await asyncio.sleep(0.2)
    await cancel(stuck)
    assert (await web.fetch(site.url("/page"))).ok


async def test_a_list(web, site):
    site.fallback = site.hang
    fetching = asyncio.create_task(web.fetch_many([site.url(f"/{number}") for number in range(30)]))
    await until(lambda: len(site.page_requests) >= 8)
    await cancel(fetching)
    assert (await web.fetch(site.serve("/0", text("High water.")))).ok


async def test_at_every_moment_of_a_call(web, site):
    """Each round cancels a little later, until a call gets to its end first."""
    await web.fetch(site.url("/warm"))
    for round_number in range(1000):
        url = site.url(f"/{round_number}")
        first, second = asyncio.create_task(web.fetch(url)), asyncio.create_task(web.fetch(url))
        await asyncio.sleep(0.0002 * 1.25**round_number)
        await cancel(first)
        assert (await second).ok
        if not first.cancelled():
            break
    assert round_number > 0
