"""What a call costs a PostgreSQL server on this machine, beside the same calls on SQLite."""

import argparse
import asyncio
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.origin import SETTINGS, Origin, serve
from benchmarks.stored_pages import read_stored
from fetchway import AsyncGateway
from fetchway.store import cache, spending

PAGES, HITS, CALLERS, WRITES = 600, 12_000, 16, 1000


def database_seconds() -> float:
    total = 0.0
    for process in psutil.process_iter(["name"]):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4]) if process.info["name"] == "postgres" else 0
    return total


async def report(label: str, count: int, call: Callable[[int], Awaitable[object]]) -> None:
    numbers = iter(range(count))

    async def caller() -> None:
        for number in numbers:
            # A few real pages have nothing to read, but none may fail for the store's sake.
            assert getattr(await call(number), "code", None) not in ("internal_error", "timeout")

    began, own, database = time.perf_counter(), time.process_time(), database_seconds()
    await asyncio.gather(*(caller() for _ in range(CALLERS)))
    rate = count / (time.perf_counter() - began)
    own, database = (
        1000 / count * spent for spent in (time.process_time() - own, database_seconds() - database)
    )
    print(f"  {label}: {rate:,.0f} a second; CPU a call: gateway {own:.2f} ms, database {database:.2f} ms")


async def measure(origin: Origin, location: str) -> None:
    # A high rate rather than none, so that each new page books its turn as it would in use.
    async with AsyncGateway(store=location, **SETTINGS | {"host_rate": 10**6}) as gateway:
        await gateway.fetch_many(origin.urls("warm-up", 32))
        urls, store = origin.urls("new", PAGES), gateway._backend.components.store
        await report("new pages", PAGES, lambda number: gateway.fetch(urls[number]))
        stored = [page.url for page in await gateway.fetch_many(urls) if page.ok]
        await report("hits", HITS, lambda number: gateway.fetch(stored[number % len(stored)]))

        # Every gateway takes its turn at these two rows, so their rates are ceilings for the whole database.
        charge = {spending.Account("", "benchmark", spending.ALL): spending.Amount(outbound=1)}
        await report("charges alone", WRITES, lambda _: store.write(spending.add(charge, store.now())))
        saves = [
            cache.save(entry, await cache.body_of(store, entry) or b"", variant, 10**9)
            for entry, variant in await read_stored(store)
        ]
        await report("saves alone", len(saves), lambda number: store.write(saves[number]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, help="a folder with html/ID.html.gz")
    parser.add_argument("database", help="the postgresql:// URL of an empty database on this machine")
    options = parser.parse_args()
    with serve(options.pages) as origin, tempfile.TemporaryDirectory() as folder:
        for name, location in (("SQLite", f"{folder}/store.db"), ("PostgreSQL", options.database)):
            print(name)
            asyncio.run(measure(origin, location))


if __name__ == "__main__":
    main()
