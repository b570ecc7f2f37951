"""The script that a user would write in fetchway's place, or else the least that the job takes.

Each imports only what it needs, because it is also run as a command: `python peers.py NAME ARGUMENT ...`.
"""

import asyncio  # noqa: F401 (with sqlite3, the least that a command like ours can import)
import sqlite3
import sys
from contextlib import closing
from functools import cache

THREADS = 8


@cache
def _client():
    import httpx

    return httpx.Client(trust_env=False, timeout=60, follow_redirects=True, verify=False)


def download(url):
    return _client().get(url).content


def _at_once(work, urls):
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(THREADS) as threads:
        return list(threads.map(work, urls))


def _markdown(html):
    import trafilatura

    return trafilatura.extract(html, output_format="markdown")


def trafilatura(*urls):
    return _at_once(lambda url: _markdown(_client().get(url).text), urls)


def metadata(url):
    import trafilatura

    return trafilatura.extract(download(url), output_format="json", with_metadata=True)


def _links(html, url):
    import lxml.html

    tree = lxml.html.fromstring(html)
    tree.make_links_absolute(url, handle_failures="discard")
    found = (str(link).partition("#")[0] for link in tree.xpath("//a/@href"))
    folder = url.rpartition("/")[0]
    return [link for link in dict.fromkeys(found) if link.startswith(folder) and link.endswith(".html")]


def lxml(url):
    return _links(download(url), url)


def _breadth_first(url, limit, convert):
    def read(page):
        html = download(page)
        return convert(html), _links(html, page) if html else []

    known, results = {url: None}, []
    while batch := list(known)[len(results) : int(limit)]:
        for result, links in _at_once(read, batch):
            results.append(result)
            known |= dict.fromkeys(links)
    return results


def crawl(url, limit):
    return _breadth_first(url, limit, _markdown)


def follow_links(url, limit):
    return _breadth_first(url, limit, len)


def search_and_read(url):
    import json

    return trafilatura(*(hit["url"] for hit in json.loads(download(url))["results"][:3]))


def stored(database, name):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute("SELECT text FROM pages WHERE name = ?", (name,)).fetchone()[0]


def _best(texts, query):
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE texts USING fts5(text, tokenize=porter)")
        index.executemany("INSERT INTO texts VALUES (?)", ((text,) for text in texts))
        words = " OR ".join(query.split())
        return index.execute("SELECT text FROM texts(?) ORDER BY rank LIMIT 5", (words,)).fetchall()


def fts5(database, name, query):
    return _best(stored(database, name).split("\n\n"), query)


def archive_fts5(url, query):
    import io
    import tarfile

    with tarfile.open(fileobj=io.BytesIO(download(url))) as tar:
        return _best([tar.extractfile(each).read().decode("latin-1") for each in tar if each.isreg()], query)


def pypdfium2(url):
    import pypdfium2

    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(download(url))]


def pdf_picture(url):
    import io

    import pypdfium2

    picture = io.BytesIO()
    pypdfium2.PdfDocument(download(url))[9].render(scale=2).to_pil().save(picture, "PNG")
    return picture.getvalue()


def anydoc(url):
    import anydoc

    return anydoc.to_markdown_bytes(download(url))


def json(url):
    import json

    return json.loads(download(url))


def tesseract(url):
    import subprocess

    options = {"input": download(url), "stderr": subprocess.DEVNULL}
    return subprocess.check_output(["env", "OMP_THREAD_LIMIT=1", "tesseract", "-", "-"], **options)


@cache
def _chromium():
    import shutil

    from playwright.sync_api import sync_playwright

    return sync_playwright().start().chromium.launch(executable_path=shutil.which("chromium"))


def playwright(url):
    with closing(_chromium().new_context()) as context:
        page = context.new_page()
        page.goto(url)
        return _markdown(page.content())


if __name__ == "__main__":
    sys.exit(not globals()[sys.argv[1]](*sys.argv[2:]))
