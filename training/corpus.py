"""Reads a folder of pages with reference text: `html/ID.html.gz` and `ground-truth/ID.json`."""

import gzip
import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

# Thai, kana and Han are written without spaces, so each character counts as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")


@dataclass(frozen=True)
class Sample:
    name: str
    url: str
    page_type: str
    reference: str
    title: str | None
    author: str | None
    published: str | None
    path: Path

    @property
    def domain(self) -> str:
        return (urlsplit(self.url).hostname or self.name).removeprefix("www.")

    def html(self) -> bytes:
        return gzip.decompress(self.path.read_bytes())


def read_corpus(folder: Path) -> list[Sample]:
    """Every page in the folder that has reference text, in order of name."""
    samples = []
    for path in sorted((folder / "ground-truth").glob("*.json")):
        record = json.loads(path.read_bytes())
        truth = record["ground_truth"]
        page_type = record.get("_internal", {}).get("page_type", {}).get("primary", "news")
        if truth.get("main_content"):
            samples.append(
                Sample(
                    name=path.stem,
                    url=record.get("url") or "",
                    page_type=page_type,
                    reference=truth["main_content"],
                    title=truth.get("title"),
                    author=truth.get("author"),
                    published=truth.get("publish_date"),
                    path=folder / "html" / f"{path.stem}.html.gz",
                )
            )
    if not samples:
        raise SystemExit(f"{folder} holds no pages: expected html/ID.html.gz and ground-truth/ID.json.")
    return samples


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def word_f1(output: str, reference: str) -> float:
    """F1 between two texts as bags of words."""
    found, wanted = Counter(words(output)), Counter(words(reference))
    total = found.total() + wanted.total()
    return 2 * (found & wanted).total() / total if total else 1.0


def word_recall(output: str, reference: str) -> float:
    """The share of the reference's words that the output holds."""
    found, wanted = Counter(words(output)), Counter(words(reference))
    return (found & wanted).total() / wanted.total() if wanted else 1.0
