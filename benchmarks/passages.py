"""How many answers `query` keeps, and what it costs.

    python benchmarks/passages.py QUESTIONS_FOLDER

The folder holds `*.jsonl` files with one page a line: `{"html", "questions": [{"query", "answer"}]}`.
The output is the tables in docs/reading.md.
"""

import argparse
import json
import re
import statistics
import time
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from corpus import words

from fetchway.extraction.convert import convert
from fetchway.extraction.extracted import Extracted
from fetchway.reading.prepared import PreparedText

LENGTHS = (2000, 4000, 8000)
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


def load(path: Path, extractor: str, *, full: bool) -> list[Page]:
    pages = []
    for line in path.read_bytes().splitlines():
        row = json.loads(line)
        extract = partial(
            convert,
            row["html"].encode(),
            url=None,
            content_type="text/html; charset=utf-8",
            full=full,
            extractor=extractor,
        )
        document = extract()
        pages.append(Page(extract, document.title, document.text, row["questions"]))
    return pages


def spaced_words(text: str) -> str:
    return f" {' '.join(words(unicodedata.normalize('NFC', text)))} "


def share_kept(pages: list[Page], show: Callable[[Page, str], str]) -> float:
    """The share of questions whose answer's words stand together, in order, in the text shown."""
    return statistics.mean(
        # An offset in a gap mark must not pass for a numeric answer.
        spaced_words(question["answer"]) in spaced_words(GAP_MARK.sub("gap", show(page, question["query"])))
        for page in pages
        for question in page.questions
    )


def selected(page: Page, query: str, *, max_length: int) -> str:
    return PreparedText(page.text, page.title).select(query, max_length=max_length).text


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
        lambda: [PreparedText(text, page.title).select(q, max_length=8000) for q in queries]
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


def row_cells(pages: list[Page]) -> list[str]:
    shares = [
        share_kept(pages, lambda page, _: PreparedText(page.text).read(max_length=8000).text),
        *(share_kept(pages, partial(selected, max_length=length)) for length in LENGTHS),
        share_kept(pages, lambda page, _: page.text),
    ]
    count = sum(len(page.questions) for page in pages)
    return [str(count), *(f"{share:.2f}" for share in shares), *speed_cells(pages)]


def long_text_cells(pages: list[Page]) -> list[str]:
    """The first query on the pages joined and repeated to 15 MB, and the further ones."""
    text = "\n\n".join(page.text for page in pages)
    prepared = PreparedText("\n\n".join([text] * round(LONG_TEXT_BYTES / len(text.encode()))))
    timings = []
    for query in [question["query"] for page in pages for question in page.questions][:32]:
        started = time.process_time()
        prepared.select(query, max_length=8000)
        timings.append(time.process_time() - started)
    first, *further = timings
    median = statistics.median(further)
    return [*(f"{seconds * 1000:.0f}" for seconds in (first, median, max(further))), f"{median / first:.2f}"]


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--extractor", choices=["builtin", "trafilatura"], default="builtin")
    arguments = parser.parse_args()
    if not (paths := sorted(arguments.folder.glob("*.jsonl"))):
        parser.error(f"{arguments.folder} holds no .jsonl file")
    columns = ["Set", "Questions", "First 8,000", *(f"`query` in {length:,}" for length in LENGTHS)]
    columns += ["Whole page", "Query, ms", "Query ÷ extraction", "Tenfold page ÷ page"]
    print_row(*columns)
    print_row(*["---"] * len(columns))
    long_text_rows = []
    for path in paths:
        content, whole = (load(path, arguments.extractor, full=full) for full in (False, True))
        print_row(path.stem, *row_cells(content))
        long_text_rows.append([path.stem, *long_text_cells(content)])
        # Pages with nothing around their content would give the same row again.
        if sum(len(page.text) for page in whole) > 1.01 * sum(len(page.text) for page in content):
            print_row(f"{path.stem}, `full`", *row_cells(whole))
    print()
    print_row("Set, as 15 MB", "First query, ms", "Further, median", "Further, slowest", "Further ÷ first")
    print_row(*["---"] * 5)
    for row in long_text_rows:
        print_row(*row)


if __name__ == "__main__":
    main()
