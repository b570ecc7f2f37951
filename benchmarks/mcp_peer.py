"""fetchway's MCP server against mcp-server-fetch: the time to the tool list, and a call for a new page."""

import argparse
import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

from mcp import Client, StdioServerParameters

from benchmarks.origin import serve

STARTS = 9


async def time_to_tool_list(server: StdioServerParameters) -> float:
    began = time.perf_counter()
    async with Client(server) as client:
        await client.list_tools()
        return time.perf_counter() - began


async def measure(options: argparse.Namespace, folder: str) -> None:
    flags = ["--store", f"{folder}/store.db", "--contact", "benchmarks@example.com"]
    flags += ["--allow-private", "127.0.0.1", "--host-rate", "0"]
    # With no Node on PATH the peer extracts in Python, which is its faster mode.
    environment = {"PATH": folder}
    servers = {
        "mcp-server-fetch": StdioServerParameters(
            command=str(options.peer.absolute()), args=["--allow-private-ips"], env=environment
        ),
        "fetchway": StdioServerParameters(
            command=sys.executable, args=["-m", "fetchway", "mcp", *flags], env=environment
        ),
    }
    starts: dict[str, list[float]] = {name: [] for name in servers}
    for _ in range(STARTS):
        for name, server in servers.items():
            starts[name].append(await time_to_tool_list(server))

    calls: dict[str, list[float]] = {name: [] for name in servers}
    failures = dict.fromkeys(servers, 0)
    with serve(options.pages) as origin:
        async with Client(servers["mcp-server-fetch"]) as peer, Client(servers["fetchway"]) as ours:
            for url in origin.urls("new", options.count):
                for name, client in zip(servers, (peer, ours), strict=True):
                    began = time.perf_counter()
                    answer = await client.call_tool("fetch", {"url": url, "max_length": 8000})
                    calls[name].append(time.perf_counter() - began)
                    failures[name] += answer.is_error

    print("errors:", failures)
    for label, summarise, timings in (
        ("start to tool list, median", statistics.median, starts),
        ("new page, median", statistics.median, calls),
        ("new page, mean with the first call", statistics.mean, calls),
        ("first call", lambda seconds: seconds[0], calls),
    ):
        theirs, our = (summarise(timings[name]) * 1000 for name in servers)
        print(f"{label}: peer {theirs:.1f} ms, fetchway {our:.1f} ms, {theirs / our:.2f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, help="a folder with html/ID.html.gz")
    parser.add_argument("peer", type=Path, help="the mcp-server-fetch command, in an environment of its own")
    parser.add_argument("--count", type=int, default=150)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(parser.parse_args(), folder))


if __name__ == "__main__":
    main()
