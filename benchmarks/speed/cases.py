"""The features to time, each on a small and a large real input."""

import sqlite3
import sysconfig
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.speed import peers
from benchmarks.speed.manuals_site import SQLITE
from fetchway import extract
from tests.gitea import GiteaServer

# In any text of a case, this stands for a word that differs in each call, and so makes its URL new.
NEW = "@new@"
# The same server. Its pages are read through the browser.
BROWSER_HOST = "localhost"

_POLICY = "usr/share/doc/debian-policy"
_R = "usr/share/R/doc/manual"
_R_LIBRARY = "usr/lib/R/site-library"


class Case(NamedTuple):
    feature: str
    input: str
    tool: str
    # The first is the command's positional one.
    arguments: dict[str, Any]
    # The answer must hold this, so that a quick refusal is never timed as a success.
    expected: str
    # A function of `peers`, and its arguments.
    peer: tuple[str, ...]

    @property
    def is_for_models(self) -> bool:
        return self.tool in ("fetch", "search") and not self.arguments.keys() & {"selector", "metadata"}


def of_pages(origin: str, debian: Path, database: Path) -> Iterator[Case]:
    for size, name, query, section, word in (
        ("19 kB", "withoutrowid", "when to use without rowid", "Benefits Of WITHOUT ROWID Tables", "ROWID"),
        ("1.6 MB", "lang_select", "negative offset clause", "The LIMIT clause", "SELECT"),
    ):
        path = f"{SQLITE}/{name}.html"
        _store(database, name, extract((debian / path).read_bytes()).text)
        new, old = f"{origin}/{NEW}/{path}", f"{origin}/stored/{path}"
        in_browser = new.replace("127.0.0.1", BROWSER_HOST)
        stored = ("stored", str(database), name)
        for feature, arguments, peer in (
            ("New page", {"url": new}, ("trafilatura", new)),
            ("New page, `query`", {"url": new, "query": query}, ("trafilatura", new)),
            ("New page, `metadata`", {"url": new, "metadata": True}, ("metadata", new)),
            ("New page, `selector`", {"url": new, "selector": "p"}, ("trafilatura", new)),
            ("New page, in the browser", {"url": in_browser}, ("playwright", in_browser)),
            ("Stored page", {"url": old}, stored),
            ("Stored page, `section`", {"url": old, "section": section}, stored),
            ("Stored page, `query`", {"url": old, "query": query}, ("fts5", *stored[1:], query)),
        ):
            yield Case(feature, size, "fetch", arguments, word, peer)


def _store(database: Path, name: str, text: str) -> None:
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("CREATE TABLE IF NOT EXISTS pages (name TEXT PRIMARY KEY, text TEXT)")
        connection.execute("INSERT INTO pages VALUES (?, ?)", (name, text))


def of_documents(origin: str) -> Iterator[Case]:
    iso = "usr/share/iso-codes/json"
    for feature, size, path, query, word, peer in (
        ("New PDF", "41 pages", f"{_R}/R-data.pdf", "read fixed-width files", "read.fwf", "pypdfium2"),
        ("New PDF", "236 pages", f"{_R}/R-exts.pdf", "register native routines", "R_register", "pypdfium2"),
        ("New PDF", "2,415 pages", f"{_R}/refman.pdf", "Shapiro-Wilk test", "shapiro.test", "pypdfium2"),
        ("New DOCX", "79 kB", f"{_R_LIBRARY}/officer/doc_examples/example.docx", "lorem", "ipsum", "anydoc"),
        ("New PPTX", "83 kB", f"{_R_LIBRARY}/officer/doc_examples/example.pptx", "table", "Header", "anydoc"),
        ("New XLSX", "54 kB", f"{_R_LIBRARY}/readxl/extdata/datasets.xlsx", "virginica", "Sepal", "anydoc"),
        ("New XLSX", "587 kB", f"{_R_LIBRARY}/openxlsx/extdata/readTest.xlsx", "Var1", "Var2", "anydoc"),
        ("New EPUB", "397 kB", f"{_POLICY}/policy.epub", "maintainer scripts", "postinst", "anydoc"),
        ("New JSON", "17 kB", f"{iso}/iso_4217.json", "Swiss franc", "CHF", "json"),
        ("New JSON", "875 kB", f"{iso}/iso_639-3.json", "Vietnamese", "vie", "json"),
        ("New scan, by OCR", "1 page", f"{_R}/R-data.pdf.png", "data", "file", "tesseract"),
    ):
        url = f"{origin}/{NEW}/{path}"
        yield Case(f"{feature}, `query`", size, "fetch", {"url": url, "query": query}, word, (peer, url))
    for size, name in (("41 pages", "R-data"), ("2,415 pages", "refman")):
        url = f"{origin}/{NEW}/{_R}/{name}.pdf#page=10"
        yield Case(
            "New PDF, `image`", size, "fetch", {"url": url, "image": True}, "age 10", ("pdf_picture", url)
        )


def of_sites(origin: str) -> Iterator[Case]:
    # `map_reads` is how many pages our map opens: one site has an index, and the other has only links.
    for size, path, map_reads, guess, meant, query, word in (
        ("26 pages", f"{_POLICY}/policy.html", "1", "ch-sharedlib", "libs.html", "symbols file", "libs.html"),
        (
            "766 pages",
            SQLITE,
            "221",
            "lang_datefunk",
            "datefunc.html",
            "write-ahead log checkpoint",
            "wal.html",
        ),
    ):
        new, old = f"{origin}/{NEW}/{path}/", f"{origin}/stored/{path}/"
        missing = {"url": f"{new}{guess}.html", "suggest": True}
        yield Case("Wrong guess", size, "fetch", missing, meant, ("lxml", new))
        yield Case("Map", size, "map", {"url": new}, word, ("follow_links", new, map_reads))
        yield Case("Crawl of up to 100 pages", size, "crawl", {"url": new}, ".html", ("crawl", new, "100"))
        for feature, site in (("First site search", new), ("Later site search", old)):
            arguments = {"query": query, "site": site, "read": 3}
            yield Case(feature, size, "search", arguments, word, ("crawl", new, "12"))
    query = f"checkpoint starvation {NEW}"
    url = f"{origin}/search?q={query}"
    yield Case("Web search", "5 hits", "search", {"query": query}, "wal.html", ("download", url))
    arguments = {"query": query, "read": 3}
    yield Case("Web search, `read`", "3 pages", "search", arguments, "starvation", ("search_and_read", url))


def of_repositories(gitea: GiteaServer) -> Iterator[Case]:
    """Parts of Python's own library."""
    library = Path(sysconfig.get_path("stdlib"))
    for pattern in ("json/*.py", "**/*.py"):
        paths = [path for path in library.glob(pattern) if not {"test", "site-packages"} & {*path.parts}]
        url = gitea.new_repository({str(path.relative_to(library)): path.read_bytes() for path in paths}).url
        size, file, query = f"{len(paths):,} files", "branch/main/json/decoder.py", "unterminated JSON string"
        archive = ("archive_fts5", f"{url}/archive/main.tar.gz", query)
        peers.download(archive[1])  # Gitea builds it when it is first asked for.
        arguments = {"url": f"{url}/src/{file}", "max_age": 0}
        yield Case("A repository's file", size, "fetch", arguments, "def ", ("download", f"{url}/raw/{file}"))
        for feature, age in (("First repository search", {"max_age": 0}), ("Later repository search", {})):
            yield Case(
                feature, size, "search", {"query": query, "site": url, "read": 3} | age, "def ", archive
            )
