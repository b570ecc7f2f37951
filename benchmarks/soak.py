"""Memory, the WAL file and the cache over many mixed calls, with two workers and a cache that must evict."""

import argparse
import asyncio
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from benchmarks.origin import SETTINGS, Origin, serve
from fetchway import AsyncGateway

CALLERS, REPORTS = 8, 10
MIX = {
    "repeat": 68,
    "slice": 8,
    "query": 8,
    "links": 2,
    "new": 10,
    "missing": 2,
    "invalid": 1.9,
    "search": 0.1,
}


class Agent:
    def __init__(self, gateway: AsyncGateway, origin: Origin) -> None:
        self._gateway = gateway
        self._origin = origin
        self._recent: list[str] = []
        self._calls = 0
        self.outcomes: Counter[str] = Counter()

    async def work(self, count: int) -> None:
        for kind in random.choices(list(MIX), list(MIX.values()), k=count):
            self._calls += 1
            run = f"run-{self._calls // 40}"
            if kind == "search":
                result = await self._gateway.search("price of delivery", read=2, run=run)
            else:
                views = {
                    "slice": {"start_index": 100},
                    "query": {"query": "how much"},
                    "links": {"links": True},
                }
                result = await self._gateway.fetch(self._url(kind), run=run, **views.get(kind, {}))
            self.outcomes[("hit" if result.cached else "fetched") if result.ok else result.code.value] += 1

    def _url(self, kind: str) -> str:
        if kind in ("missing", "invalid"):
            return f"{self._origin.address}/{self._calls}" if kind == "missing" else "not a url"
        if kind == "new" or not self._recent:
            page = random.randrange(self._origin.page_count)
            self._recent = [*self._recent[-300:], f"{self._origin.address}/{self._calls}/{page}"]
            return self._recent[-1]
        return random.choice(self._recent)


def megabytes_in_use(origin: Origin) -> tuple[float, float]:
    """The gateway's resident memory, and its workers'."""
    process = psutil.Process()
    workers = [child for child in process.children() if child.pid != origin.process_id]
    return process.memory_info().rss / 1e6, sum(worker.memory_info().rss for worker in workers) / 1e6


async def measure(origin: Origin, path: Path, calls: int) -> None:
    settings = SETTINGS | {"workers": 2, "cache_size": "100MB", "search_providers": ["local"]}
    async with AsyncGateway(store=path, **settings) as gateway:
        agent, began = Agent(gateway, origin), time.perf_counter()
        print("  calls  seconds  gateway MB  workers MB  WAL MB  cache MB  file MB")
        for report in range(1, REPORTS + 1):
            await asyncio.gather(*(agent.work(calls // REPORTS // CALLERS) for _ in range(CALLERS)))
            own, workers = megabytes_in_use(origin)
            [(cached,)] = await gateway._backend.components.store.read("SELECT size FROM cache_total")
            wal, file = (Path(f"{path}{suffix}").stat().st_size / 1e6 for suffix in ("-wal", ""))
            print(
                f"{report * calls // REPORTS:7}  {time.perf_counter() - began:7.0f}  {own:10.0f}"
                f"  {workers:10.0f}  {wal:6.1f}  {cached / 1e6:8.1f}  {file:7.0f}",
                flush=True,
            )
    print(dict(agent.outcomes.most_common()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, help="a folder with html/ID.html.gz")
    parser.add_argument("--calls", type=int, default=100_000)
    options = parser.parse_args()
    random.seed(1)
    with serve(options.pages) as origin, tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(origin, Path(folder, "store.db"), options.calls))


if __name__ == "__main__":
    main()
