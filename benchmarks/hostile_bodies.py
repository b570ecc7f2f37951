"""Time and peak memory, of the gateway and its worker together, on bodies that are made to exhaust them."""

import asyncio
import gzip
import multiprocessing
import socket
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import brotli
import psutil
from aiohttp import web

from benchmarks.origin import SETTINGS
from fetchway import AsyncGateway
from fetchway.runtime.zstd import zstd

MEGABYTE = b" " * 10**6
CASES = (
    "an ordinary page",
    "200 MB",
    "gzip of 1 GB",
    "br of 1 GB",
    "zstd of 1 GB",
    "100,000 nested elements",
)


def serve(listener: socket.socket) -> None:
    gigabyte = MEGABYTE * 1000
    bodies = [
        (b"<p>High water is at noon.</p>", "identity"),
        (MEGABYTE * 200, "identity"),
        (gzip.compress(gigabyte, 6), "gzip"),
        (brotli.compress(gigabyte, quality=3), "br"),
        (zstd.compress(gigabyte), "zstd"),
        (b"<div>" * 100_000 + b"High water is at noon.", "identity"),
    ]

    async def answer(request: web.Request) -> web.StreamResponse:
        body, coding = bodies[int(request.match_info["case"])]
        # Streamed, so that no Content-Length gives the size away.
        response = web.StreamResponse(headers={"Content-Type": "text/html", "Content-Encoding": coding})
        await response.prepare(request)
        with suppress(ConnectionError):
            await response.write(body)
        return response

    application = web.Application()
    application.router.add_get(r"/{case:\d}", answer)
    web.run_app(application, sock=listener, print=None)


def peak_megabytes(process_id: int) -> float:
    status = Path(f"/proc/{process_id}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


async def measure(port: int, case: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        async with AsyncGateway(store=Path(folder, "store.db"), timeout=300, **SETTINGS) as gateway:
            await gateway.fetch(f"http://127.0.0.1:{port}/0")
            began = time.perf_counter()
            result = await gateway.fetch(f"http://127.0.0.1:{port}/{case}", max_age=0)
            seconds = time.perf_counter() - began
            processes = [psutil.Process(), *psutil.Process().children()]
            peak = sum(peak_megabytes(process.pid) for process in processes)
    print(f"{CASES[case]}: {'read' if result.ok else result.code} in {seconds:.2f} s, peak {peak:.0f} MB")


def main() -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    server = multiprocessing.Process(target=serve, args=(listener,), daemon=True)
    server.start()
    for case in range(len(CASES)):
        # A process for each, since a peak never falls.
        process = multiprocessing.Process(target=measure_alone, args=(listener.getsockname()[1], case))
        process.start()
        process.join()
    server.kill()


def measure_alone(port: int, case: int) -> None:
    asyncio.run(measure(port, case))


if __name__ == "__main__":
    main()
