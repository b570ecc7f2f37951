"""New pages a second: fetchway against a script of httpx and trafilatura on 8 threads."""

import argparse
import logging
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import trafilatura

from benchmarks.origin import SETTINGS, serve
from fetchway import Gateway

ROUNDS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, help="a folder with html/ID.html.gz")
    parser.add_argument("--count", type=int, default=300, help="pages in each round")
    options = parser.parse_args()
    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)
    with (
        serve(options.pages) as origin,
        tempfile.TemporaryDirectory() as folder,
        Gateway(store=Path(folder, "store.db"), **SETTINGS) as gateway,
        httpx.Client(trust_env=False, timeout=60) as client,
        ThreadPoolExecutor(8) as threads,
    ):

        def by_script(urls: list[str]) -> int:
            texts = threads.map(
                lambda url: trafilatura.extract(client.get(url).text, output_format="markdown"), urls
            )
            return sum(map(bool, texts))

        def by_gateway(urls: list[str]) -> int:
            return sum(page.ok and not page.cached for page in gateway.fetch_many(urls))

        sides = {"httpx + trafilatura, 8 threads": by_script, "fetchway": by_gateway}
        seconds, read = dict.fromkeys(sides, 0.0), dict.fromkeys(sides, 0)
        for fetch in sides.values():
            fetch(origin.urls("warm-up", 16))
        for round_number in range(ROUNDS):
            for name, fetch in sides.items():
                began = time.perf_counter()
                read[name] += fetch(origin.urls(round_number, options.count))
                seconds[name] += time.perf_counter() - began
    total = ROUNDS * options.count
    for name in sides:
        print(f"{name}: {total / seconds[name]:.1f} pages a second; text from {read[name]} of {total}")
    script, ours = seconds.values()
    print(f"fetchway is {script / ours:.1f} times as fast")


if __name__ == "__main__":
    main()
