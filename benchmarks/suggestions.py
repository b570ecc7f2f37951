"""How often the page that was meant is among the suggestions for a missing one.

    python -m benchmarks.suggestions MOVES MANUALS [--misses]

MOVES is a JSON list of sites, each with a `name`, its `pages` (path to title) and its `moves` (`asked` and
`page`). One whose pages have titles is served on loopback with only a sitemap, which gives no titles. Any
other is a repository, whose paths go straight to the ranker.

MANUALS is the `usr/share/doc` of Debian's unpacked manuals, which the model-labelled `guessed_paths.json`
names. Each guess is fetched from a new port, so nothing is stored for it. "Unrelated" asks each manual for
the other manuals' paths.

All the cases were used in development.
"""

import argparse
import json
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from html import escape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlsplit

from benchmarks.origin import SETTINGS
from fetchway import Gateway, Refusal
from fetchway.ranking.paths import likeliest_paths

GUESSES = Path(__file__).with_name("guessed_paths.json")
_UNRELATED_PER_MANUAL = 5


class Case(NamedTuple):
    asked: str
    page: str
    query: str | None = None


class Outcome(NamedTuple):
    case: Case
    paths: list[str]


class _Files(SimpleHTTPRequestHandler):
    def list_directory(self, path: object) -> None:
        """A listing would give every answer away, and few real sites have one."""
        self.send_error(404)

    def log_message(self, *_: object) -> None:
        pass


@dataclass(frozen=True)
class Trial:
    web: Gateway
    # A server keeps its port to the end, so that no later one is taken for the same site.
    stack: ExitStack

    def serve(self, folder: Path) -> str:
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Files, directory=str(folder)))
        self.stack.enter_context(server)
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        self.stack.callback(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    def fetch(self, origin: str, case: Case) -> Outcome:
        refusal = self.web.fetch(origin + quote(case.asked), query=case.query, suggest=True)
        assert isinstance(refusal, Refusal), f"{case.asked} exists"
        paths = (unquote(urlsplit(link.url).path) for link in refusal.suggestions)
        return Outcome(case, list(paths))

    def moves(self, pages: dict[str, str | None], cases: list[Case]) -> list[Outcome]:
        if not any(pages.values()):
            return [Outcome(case, likeliest_paths(case.asked, pages.items())) for case in cases]
        folder = Path(self.stack.enter_context(TemporaryDirectory()))
        origin = self.serve(folder)
        entries = "".join(f"<url><loc>{escape(origin + quote(path))}</loc></url>" for path in pages)
        (folder / "sitemap.xml").write_text(f"<urlset>{entries}</urlset>")
        return [self.fetch(origin, case) for case in cases]

    def guesses(self, guesses: Iterable[tuple[Path, Case]]) -> list[Outcome]:
        return [self.fetch(self.serve(manual), case) for manual, case in guesses]


def report(label: str, outcomes: list[Outcome], *, misses: bool) -> None:
    def share(matches: Iterable[Any]) -> str:
        return f"{sum(map(bool, matches)) / len(outcomes):.2f}"

    ranks = []
    for case, paths in outcomes:
        meant = (case.page, case.page.removesuffix("index.html"))
        ranks.append(next((rank for rank, path in enumerate(paths, 1) if path in meant), 0))
        if misses and not ranks[-1]:
            print(f"    {case.asked} is {case.page}, not {paths}")
    print(
        f"{label:28} {len(outcomes):4} cases  among five {share(ranks)}  "
        f"first {share(rank == 1 for rank in ranks)}  any suggestion {share(o.paths for o in outcomes)}",
        flush=True,
    )


def _unrelated(manuals: dict[Path, list[Case]]) -> Iterator[tuple[Path, Case]]:
    for manual in manuals:
        others = (cases[:_UNRELATED_PER_MANUAL] for other, cases in manuals.items() if other != manual)
        yield from ((manual, Case(case.asked, "")) for cases in others for case in cases)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("moves", type=Path)
    parser.add_argument("manuals", type=Path)
    parser.add_argument("--misses", action="store_true")
    given = parser.parse_args()
    show = partial(report, misses=given.misses)
    manuals = {
        given.manuals / name: [Case(f"/{g['asked']}", f"/{g['page']}", g["query"]) for g in guesses]
        for name, guesses in json.loads(GUESSES.read_text()).items()
    }
    guesses = [(manual, case) for manual, cases in manuals.items() for case in cases]
    with ExitStack() as stack:
        store = Path(stack.enter_context(TemporaryDirectory()), "store.db")
        trial = Trial(stack.enter_context(Gateway(store=str(store), **SETTINGS)), stack)
        for site in json.loads(given.moves.read_text()):
            show(site["name"], trial.moves(site["pages"], [Case(**move) for move in site["moves"]]))
        show("Guesses", trial.guesses((manual, case._replace(query=None)) for manual, case in guesses))
        show("Guesses with a query", trial.guesses(guesses))
        show("Unrelated", trial.guesses(_unrelated(manuals)))


if __name__ == "__main__":
    main()
