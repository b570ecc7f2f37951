"""A cache hit through AsyncGateway, log row included, against a bare keyed SQLite read of the same text."""

import argparse
import asyncio
import io
import os
import random
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, closing
from functools import partial
from pathlib import Path

from benchmarks.origin import SETTINGS, serve
from benchmarks.stored_pages import Stored, read_stored
from fetchway import AsyncGateway, store
from fetchway.rules.urls import digest
from fetchway.store import cache
from fetchway.store.engine import Transaction
from fetchway.store.variants import VariantText

ROUNDS, CALLS = 9, 4000
SMALL, LARGE = 1000, 100_000
CACHE_SIZE = 10**11


def url_of(number: int) -> str:
    return f"https://site-{number % 100}.example.com/articles/{number}"


async def real_pages(pages: Path, path: Path) -> list[Stored]:
    """What the gateway itself stores for the folder's pages."""
    with serve(pages) as origin:
        async with AsyncGateway(store=path, **SETTINGS) as gateway:
            await gateway.fetch_many(origin.urls("real", SMALL))
    engine = store.connect(str(path))
    stored = await read_stored(engine)
    await engine.close()
    return stored


async def fill(location: str, pages: list[Stored], count: int) -> None:
    """Stores the texts again and again under new URLs. Sources are left out: no hit reads them."""

    def save(numbers: range) -> Transaction[None]:
        for number in numbers:
            entry, variant = pages[number % len(pages)]
            url = url_of(number)
            entry = entry._replace(key=digest(url), url=url, host=url.split("/")[2], private_addresses="")
            yield from cache.save(entry, b"", variant, CACHE_SIZE)

    engine = store.connect(location, timeout=600)
    for start in range(0, count, SMALL):
        await engine.write(save(range(start, start + SMALL)))
    await engine.close()


def hits(gateway: AsyncGateway, count: int) -> Callable[[], Awaitable[None]]:
    urls = [url_of(number) for number in range(count)]

    async def make() -> None:
        for url in random.choices(urls, k=CALLS):
            page = await gateway.fetch(url)
            assert page.ok
            assert page.cached
        await gateway._backend.components.log.flush()

    return make


def whole_text(variant: VariantText) -> str:
    return b"".join((variant.row.text, *variant.later_chunks)).decode()


def bare_reads(connection: sqlite3.Connection, pages: list[Stored]) -> Callable[[], Awaitable[None]]:
    keys = [digest(url_of(number)) for number in range(SMALL)]
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("CREATE TABLE pages (key TEXT PRIMARY KEY, text TEXT)")
    with connection:
        rows = [(key, whole_text(pages[number % len(pages)][1])) for number, key in enumerate(keys)]
        connection.executemany("INSERT INTO pages VALUES (?, ?)", rows)
    connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    async def make() -> None:
        for key in random.choices(keys, k=CALLS):
            assert connection.execute("SELECT text FROM pages WHERE key = ?", (key,)).fetchone()

    return make


def load_into_page_cache(file: io.FileIO) -> None:
    file.seek(0)
    while file.read(2**20):
        pass


def drop_from_page_cache(file: io.FileIO) -> None:
    os.fsync(file.fileno())
    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


async def compare(sides: dict[str, Callable[[], Awaitable[None]]], before_round: Callable[[], None]) -> None:
    timings: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(ROUNDS):
        before_round()
        for name, make in sides.items():
            began = time.perf_counter()
            await make()
            timings[name].append((time.perf_counter() - began) / CALLS * 1e6)
    medians = {name: statistics.median(microseconds) for name, microseconds in timings.items()}
    for name, median in medians.items():
        print(f"{name}: {median:.1f} µs")
    bare, small, small_unkept, large, large_unkept = medians.values()
    print(
        f"keeping answers takes {small / small_unkept:.2f} times as long, "
        f"and {large / large_unkept:.2f} in the large store"
    )
    print(f"a hit is {small / bare:.1f} bare reads, and {large / small:.2f} times as long in the large store")


async def measure(options: argparse.Namespace, folder: Path) -> None:
    pages = await real_pages(options.pages, folder / "real.db")
    async with AsyncExitStack() as stack:
        sides = {
            "bare read": bare_reads(stack.enter_context(closing(sqlite3.connect(folder / "bare.db"))), pages)
        }
        for count in (SMALL, options.large):
            await fill(path := str(folder / f"{count}.db"), pages, count)
            # It outlives the gateway, because closing any handle on a file drops SQLite's locks on it.
            file = stack.enter_context(io.FileIO(path))
            gateway = await stack.enter_async_context(AsyncGateway(store=path, cache_size=CACHE_SIZE))
            sides[f"hit, {count:,} pages stored"] = hits(gateway, count)
            unkept = AsyncGateway(store=path, cache_size=CACHE_SIZE, keep_results=0)
            sides[f"hit, {count:,} pages stored, keep_results=0"] = hits(
                await stack.enter_async_context(unkept), count
            )
        for place, put in (("in the page cache", load_into_page_cache), ("on disk", drop_from_page_cache)):
            print(f"Each round starts with the large store {place}.")
            await compare(sides, partial(put, file))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, help="a folder with html/ID.html.gz")
    parser.add_argument(
        "--large", type=int, default=LARGE, help="pages in the large store (about 15 KB each)"
    )
    random.seed(1)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(parser.parse_args(), Path(folder)))


if __name__ == "__main__":
    main()
