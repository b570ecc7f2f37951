"""How often site search finds the right page and the answer, on a site never seen and after a crawl.

python -m benchmarks.sites --data DATA/sites       sites with their questions, as NAME.json.gz
python -m benchmarks.sites --manuals /usr/share/doc    Debian's manuals, with site_questions.json

`--keep FOLDER` keeps the crawled stores, and `--show` prints each miss.
"""

import argparse
import asyncio
import gzip
import json
import mimetypes
import re
import tempfile
import threading
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from benchmarks.origin import SETTINGS
from fetchway import Gateway, Refusal, Results
from fetchway.admin.cache import purge
from fetchway.store import connect

# A loaded machine would measure the deadline rather than the search.
_SETTINGS: dict[str, Any] = SETTINGS | {"timeout": 120, "ttl": "30d", "ttl_docs": "30d", "ttl_news": "30d"}


class Question(NamedTuple):
    query: str
    pages: list[str]
    answer: str


class Site(NamedTuple):
    name: str
    read: Callable[[str], bytes | None]
    questions: list[Question]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--manuals", type=Path)
    parser.add_argument("--only", choices=["unseen", "crawled"])
    parser.add_argument("--name", default="", help="only sites whose name has this")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    totals: dict[str, Counter[str]] = {mode: Counter() for mode in ("unseen", "crawled")}
    sites = [*_packed_sites(options.data), *_manuals(options.manuals)]
    with tempfile.TemporaryDirectory() as scratch:
        for site in (site for site in sites if options.name in site.name):
            with _served(site) as (origin, requests):
                for mode in [options.only] if options.only else totals:
                    store = Path((mode == "crawled" and options.keep) or scratch, f"{site.name}-{mode}.db")
                    score = _measure(site, origin, requests, store, mode == "crawled", options.show)
                    _report(f"{site.name}, {mode}", score)
                    most = max(totals[mode]["most requests"], score["most requests"])
                    totals[mode] += score
                    totals[mode]["most requests"] = most
    for mode, score in totals.items():
        if score:
            _report(f"All, {mode}", score)


def _measure(
    site: Site, origin: str, requests: list[str], store: Path, crawl: bool, show: bool
) -> Counter[str]:
    score: Counter[str] = Counter()
    for question, results in _searched(site, origin, requests, store, crawl):
        if isinstance(results, Refusal):
            raise SystemExit(results.reason)
        paths = [urlsplit(hit.url).path for hit in results.hits]
        wanted = _words(question.answer)
        has_answer = 5 * len(wanted & _words(" ".join(hit.text or "" for hit in results.hits))) >= 4 * len(
            wanted
        )
        has_page = not set(paths).isdisjoint(question.pages)
        score.update(questions=1, answer=has_answer, page=has_page)
        score["most requests"] = max(score["most requests"], len(requests))
        if show and not (has_answer and has_page):
            was_read = not set(requests).isdisjoint(question.pages)
            print(f"  {question.query!r}: page {has_page}, answer {has_answer}, read {was_read}\n    {paths}")
    return score


def _searched(
    site: Site, origin: str, requests: list[str], store: Path, crawl: bool
) -> Iterator[tuple[Question, Results | Refusal]]:
    must_crawl = crawl and not store.exists()
    with Gateway(store=str(store), **_SETTINGS) as web:
        for _ in web.crawl(origin, limit=10_000, max_length=1) if must_crawl else ():
            pass
        for question in site.questions:
            if not crawl:
                asyncio.run(_forget(store))
            requests.clear()
            yield question, web.search(question.query, site=origin, read=5, max_length=4000)


async def _forget(path: Path) -> None:
    store = connect(str(path))
    await purge(store, None)
    await store.close()


def _report(name: str, score: Counter[str]) -> None:
    count = score["questions"]
    print(
        f"{name}: {count} questions, answer in the text {score['answer'] / count:.2f}, "
        f"right page in the top 5 {score['page'] / count:.2f}, at most {score['most requests']} requests",
        flush=True,
    )


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.replace("\\_", "_").lower()))


def _packed_sites(folder: Path | None) -> Iterator[Site]:
    for file in sorted(folder.glob("*.json.gz")) if folder else ():
        packed = json.loads(gzip.decompress(file.read_bytes()))
        files = {path: html.encode() for path, html in packed["files"].items()}
        yield Site(packed["name"], files.get, [Question(**question) for question in packed["questions"]])


def _manuals(folder: Path | None) -> Iterator[Site]:
    listed = json.loads(Path(__file__).with_name("site_questions.json").read_text()) if folder else {}
    for name, questions in listed.items():

        def read(path: str, root: str = f"{folder}/{name}") -> bytes | None:
            file = Path(root + path)
            return file.read_bytes() if ".." not in file.parts and file.is_file() else None

        asked = [
            Question(query, [f"/{page}" for page in pages], answer) for query, pages, answer in questions
        ]
        yield Site(name.partition("/")[0], read, asked)


@contextmanager
def _served(site: Site) -> Iterator[tuple[str, list[str]]]:
    requests: list[str] = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            path = re.sub(r"/$", "/index.html", unquote(urlsplit(self.path).path))
            requests.append(path)
            body = site.read(path)
            self.send_response(404 if body is None else 200)
            self.send_header("Content-Type", mimetypes.guess_type(path)[0] or "application/octet-stream")
            self.send_header("Content-Length", str(len(body or b"")))
            self.end_headers()
            self.wfile.write(body or b"")

        def log_message(self, *_: Any) -> None:
            pass

    # The same port on each run, so that a kept store still knows the site.
    with ThreadingHTTPServer(
        ("127.0.0.1", 20_000 + zlib.crc32(site.name.encode()) % 10_000), Handler
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", requests
        server.shutdown()


if __name__ == "__main__":
    main()
