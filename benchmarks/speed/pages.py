"""Many real pages: how many are read in a second, and what an MCP client waits."""

import logging
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks.origin import SETTINGS, Origin
from benchmarks.speed import peers
from benchmarks.speed.interfaces import FETCHWAY, environment_for, mcp_client
from fetchway import Gateway

_ROUNDS, _PAGES_IN_ROUND = 3, 300
_STARTS, _CALLS_AFTER_START = 9, 12


def measure_throughput(origin: Origin) -> None:
    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory() as folder, Gateway(store=Path(folder, "store.db"), **SETTINGS) as web:
        sides = {
            f"httpx and trafilatura on {peers.THREADS} threads": lambda urls: peers.trafilatura(*urls),
            "fetchway": lambda urls: [page.ok and not page.cached for page in web.fetch_many(urls)],
        }
        seconds, read = dict.fromkeys(sides, 0.0), dict.fromkeys(sides, 0)
        for fetch in sides.values():
            fetch(origin.urls("warm-up", 16))
        for round_number in range(_ROUNDS):
            for name, fetch in sides.items():
                began = time.perf_counter()
                read[name] += sum(map(bool, fetch(origin.urls(round_number, _PAGES_IN_ROUND))))
                seconds[name] += time.perf_counter() - began
    total = _ROUNDS * _PAGES_IN_ROUND
    for name in sides:
        print(f"{name}: {total / seconds[name]:.1f} pages a second; text from {read[name]} of {total}")
    script, ours = seconds.values()
    print(f"fetchway is {script / ours:.1f} times as fast")


def measure_mcp(origin: Origin, peer: Path) -> None:
    """Each start has a new store, and its first call follows the list of tools at once."""
    commands = {
        "mcp-server-fetch": [str(peer.absolute()), "--allow-private-ips"],
        "fetchway": [*FETCHWAY, "mcp"],
    }
    timings: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    lengths = defaultdict(list)
    urls = origin.urls("new", _STARTS * _CALLS_AFTER_START)
    for start in range(_STARTS):
        for name, command in commands.items():
            with environment_for(SETTINGS) as environment:
                began = time.perf_counter()
                # With no Node on PATH the peer extracts in Python, which is its faster mode.
                with mcp_client(command, environment | {"PATH": ""}) as call:
                    timings["From the start to the tool list"][name].append(time.perf_counter() - began)
                    for number, url in enumerate(urls[start::_STARTS]):
                        began = time.perf_counter()
                        lengths[name].append(len(call("fetch", {"url": url, "max_length": 8000})))
                        label = "A later new page" if number else "The first call"
                        timings[label][name].append(time.perf_counter() - began)
    print("Median characters in an answer:", {name: median(each) for name, each in lengths.items()})
    for label, sides in timings.items():
        theirs, ours = (median(seconds) * 1000 for seconds in sides.values())
        print(f"{label}: peer {theirs:.0f} ms, fetchway {ours:.0f} ms, {theirs / ours:.2f} times as fast")
