import asyncio
import threading

import pytest

from fetchway import AsyncGateway
from fetchway.runtime.semaphores import KeyedSemaphore
from fetchway.store import leases
from tests.site import text
from tests.support import LOCAL, until


def record_names(monkeypatch, owner, function, position):
    names, real = [], getattr(owner, function)
    monkeypatch.setattr(owner, function, lambda *given: names.append(given[position]) or real(*given))
    return names


@pytest.mark.both_engines
@pytest.mark.parametrize("status", [200, 404])
async def test_callers_that_waited_for_a_request_take_no_lease(store, site, monkeypatch, status):
    gate = threading.Event()
    site["/page"] = lambda _request: gate.wait(60) and text("High water.", status=status)
    async with AsyncGateway(store=store, **LOCAL) as web:
        await web.fetch(site.url("/first"))
        leased = record_names(monkeypatch, leases, "take", 0)
        queued = record_names(monkeypatch, KeyedSemaphore, "hold", 1)
        crowd = asyncio.gather(*(web.fetch(site.url("/page")) for _ in range(30)))
        await until(lambda: leased and queued.count(leased[0]) == 30)
        gate.set()
        assert [page.ok for page in await crowd] == [status == 200] * 30
    assert site.count("/page") == len(leased) == 1
