"""A cache hit through `server=`, beside a bare aiohttp POST to the same server.

python -m benchmarks.remote [--rounds 15] [--calls 100]
"""

import argparse
import asyncio
import threading
import time
from collections.abc import Awaitable, Callable
from http.server import ThreadingHTTPServer
from typing import NamedTuple

import aiohttp

from benchmarks.server import SECTIONS, Pages, Running, cached_request, server, show
from fetchway import AsyncGateway, Gateway, Page


class Cost(NamedTuple):
    """Microseconds for one call, on the clock and in the client's CPU time."""

    wall: float
    cpu: float


async def cost_of(call: Callable[[], Awaitable[None]], count: int) -> Cost:
    wall, cpu = time.perf_counter(), time.process_time()
    for _ in range(count):
        await call()
    return Cost((time.perf_counter() - wall) / count * 1e6, (time.process_time() - cpu) / count * 1e6)


async def measure(running: Running, label: str, url: str, rounds: int, count: int) -> None:
    cached_request(running, url)
    address, headers = f"http://127.0.0.1:{running.port}", {"Authorization": f"Bearer {running.key}"}
    async with (
        AsyncGateway(server=address, server_key=running.key) as web,
        aiohttp.ClientSession(headers=headers) as session,
    ):
        with Gateway(server=address, server_key=running.key) as blocking:

            async def bare() -> None:
                async with session.post(f"{address}/v1/fetch", json={"url": url}) as response:
                    assert (await response.json())["cached"]

            async def awaited() -> None:
                page = await web.fetch(url)
                assert isinstance(page, Page)

            async def blocked() -> None:
                assert isinstance(blocking.fetch(url), Page)

            sides = (bare, awaited, blocked)
            costs = [[await cost_of(side, count) for side in sides] for _ in range(rounds + 1)][1:]
    for place, name in ((1, "AsyncGateway"), (2, "Gateway")):
        show(f"`{name}`, {label}", [(each[place].wall, each[0].wall) for each in costs], "µs")
        show("The same, in the client's CPU time", [(each[place].cpu, each[0].cpu) for each in costs], "µs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--calls", type=int, default=100)
    options = parser.parse_args()
    with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as origin, server() as running:
        threading.Thread(target=origin.serve_forever, daemon=True).start()
        for label, sections in SECTIONS.items():
            url = f"http://127.0.0.1:{origin.server_port}/{sections}"
            asyncio.run(measure(running, label, url, options.rounds, options.calls))


if __name__ == "__main__":
    main()
