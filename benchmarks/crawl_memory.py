"""Peak memory of a crawl as the site grows, beside `fetch_many` of the same pages, and its read-ahead."""

import argparse
import multiprocessing
import random
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

from benchmarks.origin import SETTINGS
from fetchway import Gateway

WORDS = ["tide", "harbour", "channel", "buoy", "keel", "quay", "storm", "pontoon", "the", "a", "of", "is"]
LINKS_PER_PAGE = 30
requested: list[str] = []


class EndlessSite(BaseHTTPRequestHandler):
    """/site/N has 20,000 characters of text, and links to 30 pages that no other page links to."""

    def do_GET(self) -> None:
        if not (name := self.path.removeprefix("/site/")).isdecimal():
            self.send_error(404)
            return
        requested.append(name)
        words = random.Random(name)
        text = "".join(f"<p>{' '.join(words.choices(WORDS, k=400))}.</p>" for _ in range(10))
        first = int(name) * LINKS_PER_PAGE + 1
        links = "".join(f'<a href="{number}">More</a>' for number in range(first, first + LINKS_PER_PAGE))
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(f"<title>{name}</title><main>{text}</main><nav>{links}</nav>".encode())

    def log_message(self, format: str, *arguments: object) -> None:
        pass


def peak_megabytes(way: str, folder_url: str, count: int) -> float:
    """Of the calling process, without the workers, which hold one page each."""
    process, peak = psutil.Process(), 0
    with tempfile.TemporaryDirectory() as folder, Gateway(store=Path(folder, "s.db"), **SETTINGS) as gateway:
        results = (
            gateway.crawl(f"{folder_url}0", limit=count)
            if way == "crawl"
            else gateway.fetch_many([f"{folder_url}{number}" for number in range(count)], max_length=10**6)
        )
        pages = 0
        for result in results:
            pages += result.ok
            peak = max(peak, process.memory_info().rss)
    assert pages == count
    return peak / 1e6


def most_read_ahead(folder_url: str) -> int:
    requested.clear()
    ahead = 0
    with tempfile.TemporaryDirectory() as folder, Gateway(store=Path(folder, "s.db"), **SETTINGS) as gateway:
        for taken, _ in enumerate(gateway.crawl(f"{folder_url}0", limit=40), 1):
            time.sleep(0.2)
            ahead = max(ahead, len(requested) - taken)
    return ahead


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", type=int, nargs="+", default=[300, 3000], help="pages in each run")
    options = parser.parse_args()
    with ThreadingHTTPServer(("127.0.0.1", 0), EndlessSite) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        folder_url = f"http://127.0.0.1:{server.server_address[1]}/site/"
        print(f"Most pages read ahead of a slow caller: {most_read_ahead(folder_url)}", flush=True)
        for way in ("crawl", "fetch_many"):
            peaks = []
            for count in options.counts:
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                    peaks.append(fresh.submit(peak_megabytes, way, folder_url, count).result())
                print(f"{way}, {count:,} pages: {peaks[-1]:.0f} MB, {peaks[-1] / peaks[0]:.2f}x", flush=True)
        server.shutdown()


if __name__ == "__main__":
    main()
