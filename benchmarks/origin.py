"""Serves a folder's pages on loopback, gzipped as real sites send them, from a process of its own.

`/ANYTHING/N` is page N, so one page can stand at as many new URLs as a benchmark needs.
"""

import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aiohttp import web

# Pacing and the budget would measure the settings rather than the code.
SETTINGS: dict[str, Any] = {
    "contact": "benchmarks@example.com",
    "allow_private": ["127.0.0.1"],
    "host_rate": 0,
    "daily_budget": None,
}


@dataclass(frozen=True)
class Origin:
    address: str
    page_count: int
    process_id: int

    def urls(self, prefix: object, count: int) -> list[str]:
        """`count` pages, spread evenly over the folder."""
        return [f"{self.address}/{prefix}-{n}/{n * self.page_count // count}" for n in range(count)]


@contextmanager
def serve(folder: Path) -> Iterator[Origin]:
    with subprocess.Popen([sys.executable, __file__, folder], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            port, page_count = map(int, process.stdout.readline().split())
            yield Origin(f"http://127.0.0.1:{port}", page_count, process.pid)
        finally:
            process.kill()


def main() -> None:
    pages = [path.read_bytes() for path in sorted(Path(sys.argv[1], "html").glob("*.html.gz"))]
    if not pages:
        sys.exit(f"{sys.argv[1]} holds no html/ID.html.gz.")

    async def answer(request: web.Request) -> web.Response:
        headers = {"Content-Type": "text/html; charset=utf-8", "Content-Encoding": "gzip"}
        return web.Response(body=pages[int(request.match_info["number"]) % len(pages)], headers=headers)

    application = web.Application()
    application.router.add_get(r"/{prefix}/{number:\d+}", answer)
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], len(pages), flush=True)
    web.run_app(application, sock=listener, print=None, access_log=None)


if __name__ == "__main__":
    main()
