"""`close()` waits for every kind of call, and a child process needs no `close()` to keep its log."""

import asyncio
import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from fetchway import AsyncGateway
from fetchway.store.sqlite import SQLite
from tests.site import article
from tests.support import LOCAL, query, wait_until


@pytest.mark.both_engines
async def test_close_waits_for_usage_and_trust(store):
    web = AsyncGateway(store=store, known_urls_only=True, **LOCAL)
    usage = asyncio.create_task(web.usage())
    trust = asyncio.create_task(web.trust("See http://127.0.0.1/tides", run="chat"))
    await asyncio.sleep(0)
    await web.close()
    assert usage.done() and trust.done()
    assert usage.result()["total"]["calls"] == 0
    assert query(store, "SELECT DISTINCT run FROM known_urls") == [("chat",)]


async def test_a_second_close_waits_for_the_first(store, site):
    web = AsyncGateway(store=store, **LOCAL)
    page = asyncio.create_task(web.fetch(site.serve("/tides", article())))
    first = asyncio.create_task(web.close())
    await asyncio.sleep(0)
    await web.close()
    assert page.done() and page.result().ok
    assert query(store, "SELECT count(*) FROM calls") == [(1,)]
    await first


def test_the_synchronous_close_waits_for_usage(gateway, monkeypatch):
    scanning, scan = threading.Event(), SQLite.scan

    async def slow_scan(store, transaction):
        scanning.set()
        await asyncio.sleep(0.3)
        return await scan(store, transaction)

    monkeypatch.setattr(SQLite, "scan", slow_scan)
    before = set(threading.enumerate())
    web = gateway()
    with ThreadPoolExecutor(1) as thread:
        usage = thread.submit(web.usage)
        assert scanning.wait(30)
        web.close()
        assert usage.result()["total"]["calls"] == 0
    # A report that ran on after the store had closed would have started its threads again.
    wait_until(lambda: set(threading.enumerate()) <= before, seconds=5)


CHILDREN = """
import asyncio, multiprocessing, sys
from concurrent.futures import ProcessPoolExecutor
from fetchway import AsyncGateway, Gateway

method, store, url = sys.argv[1:]
settings = dict(store=store, contact="tests@example.com", allow_private=["127.0.0.1"], host_rate=0)
shared = Gateway(**settings)
left_open = []

def read(way):
    if way == "shared":
        return shared.fetch(url, run=way).ok
    if way == "closed":
        with Gateway(**settings) as web:
            return web.fetch(url, run=way).ok
    if way == "open":
        left_open.append(Gateway(**settings))
        return left_open[-1].fetch(url, run=way).ok
    left_open.append(asyncio.new_event_loop())
    return left_open[-1].run_until_complete(AsyncGateway(**settings).fetch(url, run=way)).ok

if __name__ == "__main__":
    assert shared.fetch(url, run="parent").ok
    context = multiprocessing.get_context(method)
    ways = ["closed", "async", "open", "shared"] * 2
    with context.Pool(2) as pool:
        assert all(pool.map(read, ways))
    with ProcessPoolExecutor(2, context) as pool:
        assert all(pool.map(read, ways))
"""


def run_script(folder, source, *arguments):
    script = folder / "script.py"
    script.write_text(source)
    done = subprocess.run([sys.executable, script, *arguments], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("method", "store"),
    [*((method, "sqlite") for method in multiprocessing.get_all_start_methods()), ("fork", "postgres")],
    indirect=["store"],
)
def test_a_pools_children_keep_their_log_rows(site, store, tmp_path, method):
    run_script(tmp_path, CHILDREN, method, store, site.serve("/tides", article()))
    by_run = dict(query(store, "SELECT run, count(*) FROM calls GROUP BY run"))
    assert by_run == {"parent": 1, "shared": 4, "closed": 4, "open": 4, "async": 4}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_plainly_forked_child_keeps_its_log_row(store, tmp_path):
    source = """
import os, sys
from fetchway import Gateway

web = Gateway(store=sys.argv[1])
if os.fork() == 0:
    web.fetch("ftp://127.0.0.1/tides")
    os._exit(0)
os.wait()
"""
    run_script(tmp_path, source, store)
    assert query(store, "SELECT code FROM calls") == [("invalid_request",)]
