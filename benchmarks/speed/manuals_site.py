"""Serves a folder on loopback from a process of its own, with a SearXNG stand-in at /search.

`/ANYTHING/PATH` is the file PATH, so each page and each site can stand at as many new URLs as are needed.
"""

import io
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from aiohttp import web

SQLITE = "usr/share/doc/sqlite3"
_HITS = ("wal", "lockingv3", "atomiccommit", "isolation", "tempfiles")


@contextmanager
def serve(folder: Path) -> Iterator[int]:
    command = [sys.executable, "-P", __file__, folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield int(process.stdout.readline())
        finally:
            process.kill()


@cache
def _scan(pdf: Path) -> bytes:
    import pypdfium2

    picture = io.BytesIO()
    pypdfium2.PdfDocument(pdf)[9].render(scale=200 / 72, grayscale=True).to_pil().save(picture, "PNG")
    return picture.getvalue()


def main() -> None:
    folder = Path(sys.argv[1])

    async def file(request: web.Request) -> web.StreamResponse:
        path = folder / request.match_info["path"]
        if path.name.endswith(".pdf.png"):
            return web.Response(body=_scan(path.with_suffix("")), content_type="image/png")
        return web.FileResponse(path / "index.html" if path.is_dir() else path)

    async def search(request: web.Request) -> web.Response:
        """The query's last word is the hits' prefix."""
        site = f"{request.url.origin()}/{request.query['q'].split()[-1]}/{SQLITE}"
        hits = [{"title": name, "url": f"{site}/{name}.html", "content": name} for name in _HITS]
        return web.json_response({"results": hits})

    application = web.Application()
    application.router.add_get("/search", search)
    application.router.add_get("/{prefix}/{path:.*}", file)
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    web.run_app(application, sock=listener, print=None, access_log=None)


if __name__ == "__main__":
    main()
