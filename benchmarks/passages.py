"""How many answers `query` keeps, and what it costs.

    python -m benchmarks.passages QUESTIONS_FOLDER [--speed]

The folder holds `*.jsonl` files with one page a line: `{"html", "questions": [{"query", "answer"}]}`.
passage_terms.json has model-labelled `terms` under a hash of each question. They were written from the
questions and the pages' titles, without sight of pages or answers.
"""

import argparse
import hashlib
import json
import random
import re
import statistics
import time
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from fetchway.document.scanner import scan
from fetchway.document.structure import Structure
from fetchway.extraction.convert import convert
from fetchway.extraction.extracted import Extracted
from fetchway.ranking.query import Query
from fetchway.reading.prepared import PreparedText
from training.corpus import words

LENGTHS = (2000, 4000, 8000)
TERMS: dict[str, str] = json.loads(Path(__file__).with_name("passage_terms.json").read_bytes())
# Every second page of these sets was kept out of all tuning.
SPLIT_SETS = ("cuad", "qasper")
WRONG_DRAWS = 5
TIMED_LENGTH = 60_000
TIMED_QUERIES = 8
LONG_TEXT_BYTES = 15_000_000
GAP_MARK = re.compile(r"^\[… start_index=\d+\]$", re.MULTILINE)


@dataclass(frozen=True)
class Page:
    extract: Callable[[], Extracted]
    title: str | None
    text: str
    questions: list[dict[str, str]]


def load(path: Path, extractor: str) -> list[Page]:
    pages = []
    for line in path.read_bytes().splitlines():
        row = json.loads(line)
        extract = partial(
            convert,
            row["html"].encode(),
            url=None,
            content_type="text/html; charset=utf-8",
            full=False,
            extractor=extractor,
        )
        document = extract()
        pages.append(Page(extract, document.title, document.text, row["questions"]))
    return pages


def spaced_words(text: str) -> str:
    return f" {' '.join(words(unicodedata.normalize('NFC', text)))} "


def terms_for(query: str) -> str:
    return TERMS.get(hashlib.sha256(query.encode()).hexdigest()[:12], "")


class Case(NamedTuple):
    page: PreparedText
    query: str
    terms: str
    answer: str

    def is_kept_in(self, shown: str) -> bool:
        """Whether the answer's words stand together, in order. A gap mark's offset is no numeric answer."""
        return spaced_words(self.answer) in spaced_words(GAP_MARK.sub("gap", shown))

    def outcome(self, terms: str, max_length: int) -> tuple[bool, bool]:
        """Whether the answer is kept, and whether the match is called weak."""
        view = self.page.select(Query(self.query, terms), max_length=max_length)
        return self.is_kept_in(view.text), view.is_weak


def _prepared(text: str, title: str | None = None) -> PreparedText:
    return PreparedText(text, title, Structure(marks=scan(text)))


def cases_of(pages: list[Page]) -> list[Case]:
    return [
        Case(prepared, question["query"], terms_for(question["query"]), question["answer"])
        for page in pages
        for prepared in [_prepared(page.text, page.title)]
        for question in page.questions
    ]


def share(flags: Iterable[bool]) -> str:
    return f"{statistics.mean(listed):.2f}" if (listed := list(flags)) else ""


def kept_cells(cases: list[Case]) -> list[str]:
    labelled = [case for case in cases if case.terms]
    draw, every = random.Random(0), sorted(set(TERMS.values()))
    return [
        str(len(cases)),
        share(case.is_kept_in(case.page.text) for case in cases),
        share(case.is_kept_in(case.page.read(max_length=4000).text) for case in cases),
        *(share(case.outcome("", length)[0] for case in cases) for length in LENGTHS),
        *(share(case.outcome(case.terms, length)[0] for case in labelled) for length in LENGTHS[:2]),
        share(
            case.outcome(wrong, 2000)[0]
            for case in labelled
            for wrong in draw.sample([terms for terms in every if terms != case.terms], WRONG_DRAWS)
        ),
    ]


def notice_cells(cases: list[Case], strangers: list[Case]) -> list[str]:
    """How well the notice predicts a miss in 4,000 characters. `strangers` are about other pages."""
    outcomes = [case.outcome(case.terms, 4000) for case in cases]
    draw = random.Random(0)
    return [
        f"{sum(is_weak for _, is_weak in outcomes)} of {len(cases)}",
        share(not is_kept for is_kept, is_weak in outcomes if is_weak),
        share(not is_kept for is_kept, is_weak in outcomes if not is_weak),
        share(is_weak for is_kept, is_weak in outcomes if not is_kept),
        share(
            other._replace(page=case.page).outcome(other.terms, 4000)[1]
            for case in cases
            for other in draw.sample(strangers, min(len(strangers), 1))
        ),
    ]


def cpu_seconds(work: Callable[[], object]) -> float:
    """The best of three rounds, so that other programs on the machine matter least."""
    rounds = []
    for _ in range(3):
        started = time.process_time()
        work()
        rounds.append(time.process_time() - started)
    return min(rounds)


def query_seconds(page: Page, text: str) -> float:
    queries = [question["query"] for question in page.questions[:TIMED_QUERIES]]
    seconds = cpu_seconds(
        lambda: [_prepared(text, page.title).select(Query(q, terms_for(q)), max_length=8000) for q in queries]
    )
    return seconds / len(queries)


def speed_cells(pages: list[Page]) -> list[str]:
    """Medians over the pages, each cut to 60,000 characters."""
    timings = []
    for page in pages:
        text = page.text[:TIMED_LENGTH]
        # Extraction is charged only for the share of the page that the query reads.
        extraction = cpu_seconds(page.extract) * len(text) / len(page.text)
        query = query_seconds(page, text)
        tenfold = query_seconds(page, "\n\n".join([text] * 10))
        timings.append((query * 1000, query / extraction, tenfold / query))
    milliseconds, to_extraction, growth = map(statistics.median, zip(*timings, strict=True))
    return [f"{milliseconds:.1f}", f"{to_extraction:.2f}", f"{growth:.1f}"]


def long_text_cells(pages: list[Page]) -> list[str]:
    """The first query on the pages joined and repeated to 15 MB, and the further ones."""
    text = "\n\n".join(page.text for page in pages)
    prepared = _prepared("\n\n".join([text] * round(LONG_TEXT_BYTES / len(text.encode()))))
    timings = []
    for query in [question["query"] for page in pages for question in page.questions][:32]:
        started = time.process_time()
        prepared.select(Query(query), max_length=8000)
        timings.append(time.process_time() - started)
    first, *further = timings
    median = statistics.median(further)
    return [*(f"{seconds * 1000:.0f}" for seconds in (first, median, max(further))), f"{median / first:.2f}"]


def print_table(columns: list[str], rows: Iterable[list[str]]) -> None:
    for cells in chain([columns, ["---"] * len(columns)], rows):
        print(f"| {' | '.join(cells)} |", flush=True)
    print()


def print_quality(sets: dict[str, list[Page]]) -> None:
    groups = {}
    for name, pages in sets.items():
        if name in SPLIT_SETS:
            groups |= {f"{name}, tuning": cases_of(pages[::2]), f"{name}, held out": cases_of(pages[1::2])}
        else:
            groups[name] = cases_of(pages)
    if held_out := [case for name in groups if name.endswith("held out") for case in groups[name]]:
        groups["All held out"] = held_out
    columns = ["Set", "Questions", "Whole page", "First 4,000", "`query` in 2,000", "In 4,000", "In 8,000"]
    columns += ["With `terms` in 2,000", "In 4,000", "Wrong `terms` in 2,000"]
    print_table(columns, ([name, *kept_cells(cases)] for name, cases in groups.items()))
    strangers = groups.get("natural-questions", [])
    alone, strangers_alone = ([case._replace(terms="") for case in cases] for cases in (held_out, strangers))
    print_table(
        [
            "Held out",
            "Notices",
            "Missed, with one",
            "Missed, without",
            "Misses noticed",
            "Wrong page noticed",
        ],
        [
            ["`query`", *notice_cells(alone, strangers_alone)],
            ["With `terms`", *notice_cells(held_out, strangers)],
        ],
    )


def print_speed(sets: dict[str, list[Page]]) -> None:
    columns = ["Set", "Query, ms", "Query ÷ extraction", "Tenfold page ÷ page"]
    columns += ["15 MB: first query, ms", "Further, median", "Further, slowest", "Further ÷ first"]
    print_table(
        columns, ([name, *speed_cells(pages), *long_text_cells(pages)] for name, pages in sets.items())
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--extractor", choices=["builtin", "trafilatura"], default="builtin")
    parser.add_argument("--speed", action="store_true", help="measure CPU time instead")
    arguments = parser.parse_args()
    if not (paths := sorted(arguments.folder.glob("*.jsonl"))):
        parser.error(f"{arguments.folder} holds no .jsonl file")
    sets = {path.stem: load(path, arguments.extractor) for path in paths}
    (print_speed if arguments.speed else print_quality)(sets)


if __name__ == "__main__":
    main()
