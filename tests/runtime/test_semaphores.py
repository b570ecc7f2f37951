import asyncio

import pytest

from fetchway.runtime.semaphores import FairSemaphore


async def queue_up(semaphore, served, *names):
    """Each name is an owner's letter, a group's letter and a number."""

    async def take_a_turn(name):
        await semaphore.acquire(name[0], name[1])
        served.append(name)
        semaphore.release()

    tasks = [asyncio.create_task(take_a_turn(name)) for name in names]
    await asyncio.sleep(0)
    return tasks


@pytest.mark.parametrize(
    ("arrivals", "order"),
    [
        ("ax1 ax2 ax3 bx1", "ax1 bx1 ax2 ax3"),
        ("ax1 ax2 ax3 ay1", "ax1 ay1 ax2 ax3"),
        ("ax1 ay1 az1 bx1 bx2", "ax1 bx1 ay1 bx2 az1"),
    ],
)
async def test_owners_take_turns_and_so_do_their_groups(arrivals, order):
    semaphore, served = FairSemaphore(1), []
    await semaphore.acquire("holder", "")
    tasks = await queue_up(semaphore, served, *arrivals.split())
    assert served == []
    semaphore.release()
    await asyncio.gather(*tasks)
    assert served == order.split()


@pytest.mark.parametrize("was_granted", [False, True])
async def test_a_cancelled_waiter_neither_loses_nor_adds_a_place(was_granted):
    semaphore, served = FairSemaphore(1), []
    await semaphore.acquire("holder", "")
    first, second = await queue_up(semaphore, served, "ax1", "bx1")
    for step in (semaphore.release, first.cancel) if was_granted else (first.cancel, semaphore.release):
        step()
    await asyncio.wait_for(second, 30)
    assert (first.cancelled(), served) == (True, ["bx1"])
    await asyncio.wait_for(semaphore.acquire("holder", ""), 30)
    [third] = await queue_up(semaphore, served, "cx1")
    assert served == ["bx1"]
    semaphore.release()
    await third
