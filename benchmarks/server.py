"""The server's speed, as ratios whose two sides take turns in short rounds. Needs wrk on PATH.

python -m benchmarks.server [--rounds 5]
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from typing import NamedTuple, TypeVar

from fetchway.admin import keys
from fetchway.interfaces.cli.running import with_store

T = TypeVar("T")

SECTIONS = {"whole page": 6, "first slice of a long page": 50}
_SENTENCE = "At low water the channel by buoy {} is shallow, so boats with a long keel wait for the flood. "


class Pages(BaseHTTPRequestHandler):
    """`/N` is an article of N sections."""

    def do_GET(self) -> None:
        if not self.path[1:].isdecimal():
            self.send_error(404)
            return
        sections = (
            f"<h2>Reach {n}</h2>" + "".join(f"<p>{_SENTENCE.format(f'{n}.{m}') * 3}</p>" for m in range(4))
            for n in range(int(self.path[1:]))
        )
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(f"<title>Tides</title><article>{''.join(sections)}</article>".encode())

    def log_message(self, *_: object) -> None:
        pass


class Load(NamedTuple):
    """Requests a second, and the server's CPU time for each."""

    rate: float
    cpu_us: float


class Running(NamedTuple):
    port: int
    key: str
    folder: Path

    def ask(self, method: str, path: str, body: bytes | None = None) -> bytes:
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, path, body, {"Authorization": f"Bearer {self.key}"})
            response = connection.getresponse()
            assert response.status == 200, (path, response.status)
            return response.read()

    def milliseconds(self, method: str, path: str, body: bytes | None = None) -> float:
        began = time.perf_counter()
        self.ask(method, path, body)
        return (time.perf_counter() - began) * 1000

    def load(self, path: str, body: bytes) -> Load:
        """For one second, over 16 connections."""
        script = self.folder / "post.lua"
        script.write_text(f'wrk.method = "POST"\nwrk.body = [[{body.decode()}]]\n')
        options = ["-t1", "-c16", "-d1s", "-s", str(script), "-H", f"Authorization: Bearer {self.key}"]
        before = float(self.ask("GET", "/cpu"))
        report = subprocess.check_output(["wrk", *options, f"http://127.0.0.1:{self.port}{path}"], text=True)
        time.sleep(0.15)  # The last batch of log rows is part of the cost.
        cpu = float(self.ask("GET", "/cpu")) - before
        assert "Non-2xx" not in report, report
        [(count, rate)] = re.findall(r"(\d+) requests in.*Requests/sec:\s*([\d.]+)", report, re.DOTALL)
        return Load(float(rate), cpu / int(count) * 1e6)


@contextmanager
def server(store: str = "") -> Iterator[Running]:
    with tempfile.TemporaryDirectory() as folder:
        store = store or str(Path(folder, "store.db"))
        key = with_store(store, lambda engine: keys.create(engine, {"name": "benchmark", "admin": True}))
        command = [sys.executable, str(Path(__file__).with_name("server_process.py")), store]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            try:
                assert process.stdout
                yield Running(int(process.stdout.readline()), key, Path(folder))
            finally:
                process.terminate()


def in_turns(rounds: int, *sides: Callable[[], T]) -> list[tuple[T, ...]]:
    return [tuple(side() for side in sides) for _ in range(rounds)]


def show(label: str, pairs: list[tuple[float, ...]], unit: str) -> None:
    ours, peer = (median(side) for side in zip(*pairs, strict=True))
    places = 1 if unit == "ms" else 0
    ratio = median(one / other for one, other in pairs)
    print(f"| {label} | {ours:,.{places}f} {unit} | {peer:,.{places}f} {unit} | {ratio:.2f} |", flush=True)


def cached_request(running: Running, url: str) -> tuple[bytes, bytes]:
    """The body of a request that is a hit, and its answer."""
    body = json.dumps({"url": url}).encode()
    running.ask("POST", "/v1/fetch", body)
    answer = running.ask("POST", "/v1/fetch", body)
    assert json.loads(answer).get("cached"), answer
    return body, answer


def measure_fetches(origin: str, rounds: int) -> None:
    with server() as running:
        for label, sections in SECTIONS.items():
            body, answer = cached_request(running, f"{origin}/{sections}")
            running.ask("PUT", "/constant", answer)
            paths = ("/v1/fetch", "/constant")
            loads = in_turns(rounds, *(partial(running.load, path, body) for path in paths))
            label = f"Cached fetch, {label} ({len(answer) / 1000:.1f} kB), against a constant"
            show(label, [(ours.rate, peer.rate) for ours, peer in loads], "/s")
            show("The same, in CPU time", [(ours.cpu_us, peer.cpu_us) for ours, peer in loads], "µs")
        assert json.loads(running.ask("GET", "/v1/usage"))["total"]["refusals"] == 0


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the server.")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        origin = f"http://127.0.0.1:{site.server_port}"
        print("| Measure | This | Against | Ratio |\n|---|--:|--:|--:|")
        measure_fetches(origin, options.rounds)
        site.shutdown()


if __name__ == "__main__":
    main()
