"""Fairness and memory under heavy pages: what a small page waits, and how far the gateway's memory grows."""

import argparse
import asyncio
import json
import multiprocessing
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any

from aiohttp import web

from benchmarks.origin import SETTINGS
from fetchway import AsyncGateway, Page, Refusal

CALLERS = 32
WORDS = [f"{head}{tail}" for head in ("tide", "quay", "keel", "buoy", "mast") for tail in range(2000)]


def json_of(megabytes: int) -> bytes:
    def record(number: int) -> dict[str, Any]:
        return {"id": number, "name": random.choice(WORDS), "notes": " ".join(random.choices(WORDS, k=12))}

    return json.dumps([record(number) for number in range(megabytes * 10**6 // 155)]).encode()


def text_of(megabytes: int) -> bytes:
    paragraphs = [" ".join(random.choices(WORDS, k=60)) + ".\n\n" for _ in range(5000)]
    return "".join(random.choices(paragraphs, k=megabytes * 2000)).encode()[: megabytes * 10**6]


def serve(listener: socket.socket) -> None:
    random.seed(1)
    bodies = {
        "small": (b"<h1>Tides</h1><p>High water is at noon, and low water at six.</p>", "text/html"),
        "json": (json_of(15), "application/json"),
        "2": (text_of(2), "text/plain"),
        "20": (text_of(20), "text/plain"),
    }

    async def answer(request: web.Request) -> web.Response:
        body, content_type = bodies[request.match_info["name"]]
        return web.Response(body=body, content_type=content_type)

    application = web.Application()
    application.router.add_get("/{name}/{copy}", answer)
    web.run_app(application, sock=listener, print=None, access_log=None)


def megabytes(field: str) -> float:
    return int(Path("/proc/self/status").read_text().partition(f"{field}:")[2].split()[0]) * 1024 / 1e6


def tally(results: Sequence[Page | Refusal]) -> str:
    counts = Counter("answered" if isinstance(result, Page) else result.code.value for result in results)
    return ", ".join(f"{count} {outcome}" for outcome, count in counts.items())


async def queries(gateway: AsyncGateway, origin: str) -> str:
    url = f"{origin}/json/0"
    pages = await asyncio.gather(*(gateway.fetch(url, query=word) for word in WORDS[:CALLERS]))
    assert all(word in page.text for word, page in zip(WORDS, pages, strict=False) if page.ok)
    return tally(pages)


async def many(gateway: AsyncGateway, origin: str) -> str:
    return tally(await gateway.fetch_many(f"{origin}/20/{copy}" for copy in range(CALLERS)))


async def search(gateway: AsyncGateway, _origin: str, read: int = 0) -> str:
    results = await gateway.search("keel7 buoy12", count=20, read=read)
    if isinstance(results, Refusal):
        return results.code.value
    return f"{len(results.hits)} hits, {sum(bool(hit.text) for hit in results.hits)} with passages"


async def search_and_read(gateway: AsyncGateway, origin: str) -> str:
    return await search(gateway, origin, read=20)


async def slices(gateway: AsyncGateway, origin: str) -> str:
    seconds: dict[int, list[float]] = {2: [], 20: []}
    for _ in range(300):
        for size, timings in seconds.items():
            start_index, began = random.randrange(size * 990_000), time.perf_counter()
            assert (await gateway.fetch(f"{origin}/{size}/0", start_index=start_index)).ok
            timings.append(time.perf_counter() - began)
    short, long = (statistics.median(timings) * 1e6 for timings in seconds.values())
    return f"{short:.0f} µs and {long:.0f} µs, a ratio of {long / short:.2f}"


# In this order and on one store, since the later cases read what the earlier ones stored.
CASES: dict[str, Callable[[AsyncGateway, str], Awaitable[str]]] = {
    "32 queries at once on a new 15 MB JSON page": queries,
    "The same on the stored page": queries,
    "fetch_many of 32 pages of 20 MB": many,
    "The first local search over them": search,
    "A search with read=20": search_and_read,
    "A slice of a 2 MB and of a 20 MB text": slices,
}


async def measure(name: str, origin: str, store: str) -> None:
    async with AsyncGateway(store=store, search_providers=["local"], cache_size="5GB", **SETTINGS) as gateway:

        async def small_page() -> float:
            began = time.perf_counter()
            assert (await gateway.fetch(f"{origin}/small/{time.time_ns()}")).ok
            return time.perf_counter() - began

        alone = [await small_page() for _ in range(3)][-1]
        before, began = megabytes("VmRSS"), time.perf_counter()
        heavy, waits = asyncio.ensure_future(CASES[name](gateway, origin)), [alone]
        while not (await asyncio.wait([heavy], timeout=0.2))[0]:
            waits.append(await small_page())
        print(
            f"{name}: {heavy.result()}\n  in {time.perf_counter() - began:.1f} s; "
            f"the gateway grew by {megabytes('VmHWM') - before:.0f} MB; "
            f"the slowest small new page took {max(waits):.2f} s (alone {alone:.3f} s)",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", nargs=3, help=argparse.SUPPRESS)
    if case := parser.parse_args().case:
        asyncio.run(measure(*case))
        return
    listener = socket.create_server(("127.0.0.1", 0))
    origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
    server = multiprocessing.Process(target=serve, args=(listener,), daemon=True)
    server.start()
    with tempfile.TemporaryDirectory() as folder:
        for name in CASES:
            # A process for each, since a peak never falls. In a multiprocessing child the log is not batched.
            case = ("--case", name, origin, f"{folder}/s.db")
            subprocess.run([sys.executable, "-m", "benchmarks.heavy_pages", *case], check=True)
    server.kill()


if __name__ == "__main__":
    main()
