"""CPU time and peak memory on large and awkward documents, each at one size and at ten times that size.

    python -m benchmarks.extraction_limits

The larger size is close to the limit for its kind. Each run has a process of its own. Linux only.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import fetchway
from tests.extraction import files

SENTENCE = "The pilots read the tide tables before the first ferry leaves the pier. "


def sections(count: int) -> str:
    return "".join(
        f'<section class="part-{n % 50}"><h2>Day {n}</h2><p>{SENTENCE * 4}<a href=/{n}>Chart</a></section>'
        for n in range(count)
    )


def workbook(rows: int) -> bytes:
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in range(rows):
        sheet.append([f"Day {row}", *range(9)])
    return files.saved(book)


# Each builds a document whose size is in proportion to its argument, which is 1 or 10.
DOCUMENTS: dict[str, Callable[[int], str | bytes]] = {
    "An article of 18,000 blocks": lambda scale: sections(900 * scale),
    "9.9 MB of prose": lambda scale: f"<p>{SENTENCE * 14}潮😀</p>" * 970 * scale,
    "One paragraph of 9.9 MB": lambda scale: "<p>" + "ab " * 330_000 * scale,
    "Tiny paragraphs": lambda scale: "<p>ab" * 19_900 * scale,
    "A list of links": lambda scale: (
        "<ul>" + "".join(f"<li><a href=/{n}>Day {n}" for n in range(9_900 * scale))
    ),
    "A table of 180,000 cells": lambda scale: "<table>" + ("<tr>" + "<td>4.1" * 10) * 1_800 * scale,
    "100,000 nested elements": lambda scale: "<div>" * 10_000 * scale + SENTENCE,
    "Nested tables": lambda scale: "<table><tr><td>a<td>" * 2_500 * scale,
    "Hidden elements": lambda scale: SENTENCE.join(["<p>", "</p>"]) * 3 + "<p hidden>ab" * 19_900 * scale,
    "Highlighted code": lambda scale: "<pre>" + '<span class="line"><i>a</i> = 1</span>\n' * 7_000 * scale,
    "25 MB of JSON": lambda scale: ('["潮 high water"],' * 130_000 * scale).encode(),
    "A PDF of 2,000 pages": lambda scale: files.pdf([files.column(72, *[SENTENCE] * 50)] * 200 * scale),
    "A DOCX": lambda scale: files.docx(f"<w:p><w:r><w:t>{SENTENCE}</w:t></w:r></w:p>" * 4_900 * scale),
    "An XLSX of 450,000 cells": lambda scale: workbook(4_500 * scale),
}


def convert_one(path: Path) -> None:
    fetchway.extract(sections(30))
    content = path.read_bytes()
    started = time.process_time()
    result = fetchway.extract(content)
    seconds = time.process_time() - started
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    print(seconds, int(peak) // 1024, "read" if result.ok else result.code)


def run(content: str | bytes) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "document")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        command = [sys.executable, "-m", "benchmarks.extraction_limits", "--convert", str(path)]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--convert", type=Path, help=argparse.SUPPRESS)
    if path := parser.parse_args().convert:
        convert_one(path)
        return
    print(
        "| Document | Result | CPU seconds | Against a tenth of the size | Peak MB |\n|---|---|---|---|---|"
    )
    for name, build in DOCUMENTS.items():
        small, _, _ = run(build(1))
        large, peak, result = run(build(10))
        print(
            f"| {name} | {result} | {float(large):.2f} | {float(large) / float(small):.1f} times | {peak} |"
        )


if __name__ == "__main__":
    main()
