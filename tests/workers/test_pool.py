import asyncio
import subprocess
import sys
import time

import pytest

from fetchway.calls.context import OPERATOR, Call
from fetchway.results import Refused
from fetchway.runtime.threads import Threads
from fetchway.workers import roster
from fetchway.workers.pool import Deferred, WorkerPool
from tests.site import text
from tests.support import until, workers

pytestmark = pytest.mark.own_workers

LARGE = 3 * 2**20


@pytest.fixture
async def pool():
    made = WorkerPool(1, 10**9)
    yield made
    await made.close()


def new_call():
    return Call(tool="fetch", caller=OPERATOR, began_at=0, timeout=60, deadline=time.monotonic() + 60)


class Text:
    """Counts how often it is sent to a worker. The size that it claims chooses the lane."""

    def __init__(self, words, size=100):
        self.id, self.content, self.size, self.loads = words, words.encode(), size, 0

    async def load(self):
        self.loads += 1
        return self.content

    async def view(self, pool, **options):
        call, payload = new_call(), Deferred(self.size, self.load, self.id)
        options |= {"text_id": self.id, "title": None, "query": None, "structure": "", "max_length": 99}
        view, _ = await pool.run(call, "view", payload, **options)
        return view[0]


@pytest.mark.parametrize("size", [100, LARGE])
async def test_a_kept_text_is_sent_once_and_serves_no_other_page(pool, size):
    tides, fees = Text("tides", size), Text("fees", size)
    for _ in range(2):
        at_once = 3 if size == LARGE else 1
        assert await asyncio.gather(*(tides.view(pool) for _ in range(at_once))) == ["tides"] * at_once
    assert tides.loads == 1
    for each in (fees, tides, fees, fees):
        assert await each.view(pool) == each.id


@pytest.mark.parametrize("size", [100, LARGE])
@pytest.mark.parametrize("fault", ["refusal", "bug", "load"])
async def test_the_right_text_is_served_after_a_job_that_went_wrong(pool, size, fault):
    tides, fees = Text("tides"), Text("fees", size)
    assert await tides.view(pool) == "tides"

    async def fail():
        raise Refused("internal_error", "The text is gone.")

    broken = Text("fees", size)
    if fault == "bug":
        broken.content = b"\xff"
    elif fault == "load":
        broken.load = fail
    with pytest.raises(Refused):
        await broken.view(pool, start_index=1000)
    assert [await each.view(pool) for each in (fees, tides, fees)] == ["fees", "tides", "fees"]


async def test_a_small_job_is_served_while_large_ones_hang(pool):
    large = [Text(f"large {number}", LARGE) for number in range(3)]
    await large[0].view(pool)
    [worker] = workers()
    worker.suspend()
    for each in large[1:]:
        each.load = asyncio.Event().wait
    jobs = [asyncio.create_task(each.view(pool)) for each in large]
    await asyncio.sleep(0)
    assert await Text("small").view(pool) == "small"
    assert not any(job.done() for job in jobs)
    for job in jobs:
        job.cancel()
    await asyncio.wait(jobs)
    assert await large[0].view(pool) == "large 0"


async def test_large_results_wait_for_room_and_small_ones_do_not(pool):
    inside, leave = [], asyncio.Event()

    async def hold(size):
        async with pool.room_for_result(new_call(), size):
            inside.append(size)
            await leave.wait()

    holders = asyncio.gather(*map(hold, [LARGE] * 4 + [100]))
    await until(lambda: 100 in inside)
    assert inside == [LARGE, LARGE, 100]
    leave.set()
    await holders


async def test_a_very_large_job_leaves_the_loaded_worker_to_small_ones(pool):
    small = Text("small")
    for each in (small, Text("very large", 2 * LARGE), small):
        assert await each.view(pool) == each.id
    assert small.loads == 1


async def test_a_spare_worker_serves_the_next_burst_and_then_goes(pool, monkeypatch):
    async def burst():
        both = [pool.run(new_call(), "read_error", Deferred(size, Text("x").load), **asked) for size in sizes]
        await asyncio.gather(*both)
        return {worker.pid for worker in workers()}

    sizes, asked = (100, LARGE), {"content_type": "text/plain", "may_be_challenge": False}
    monkeypatch.setattr(roster, "_SPARE_SECONDS", 3)
    first = await burst()
    assert (len(first), await burst()) == (2, first)
    await until(lambda: len(workers()) == 1)


async def test_few_workers_are_reserved_and_closing_leaves_none(pool):
    for number in range(3):
        await Text(f"large {number}", LARGE).view(pool)
    await until(lambda: len(workers()) == 2)
    await pool.close()
    assert workers() == []


async def test_a_reserved_worker_is_retired_when_nobody_asks(pool, monkeypatch):
    monkeypatch.setattr(roster, "_RESERVED_SECONDS", 0.01)
    large = Text("large", LARGE)
    await large.view(pool)
    await until(lambda: not workers())
    assert (await large.view(pool), large.loads) == ("large", 2)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells a worker's memory")
def test_a_page_past_worker_memory_is_refused_and_the_next_is_read(gateway, site):
    web = gateway(workers=1, worker_memory="150MB", timeout=120)
    refusal = web.fetch(site.serve("/heavy", text("🌊" + "High water at noon.\n" * 1_200_000)))
    assert (refusal.code, "`worker_memory`" in refusal.reason) == ("too_large", True)
    assert web.fetch(site.serve("/light", text("High water is at noon."))).ok


def test_a_worker_starts_without_the_gateways_libraries():
    script = "import sys, fetchway.workers.jobs, fetchway.extraction.html.pipeline; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"pydantic", "aiohttp", "trafilatura", "PIL", "liteparse"} & set(loaded.stdout.split())


async def test_only_one_spare_worker_stays_after_a_burst():
    threads = Threads("test", 4)
    crew = roster.Roster(1, threads)
    taken = [crew.take(None, leave_idle=0) for _ in range(4)]
    for worker in taken:
        crew.give_back(worker)
    assert crew.idle == taken[2:]
    await until(lambda: all(worker.process.poll() is not None for worker in taken[:2]))
    await crew.close()
    threads.close()
