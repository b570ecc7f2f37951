"""The time of a search over 10,000 stored pages, against one over 1,000.

python -m benchmarks.site_index [SMALL_STORE LARGE_STORE]

The stores must be empty, and are SQLite files by default. Pages of 600 words drawn by Zipf's law are written
straight to them. Searches of the two take turns, so that both meet the same load.
"""

import asyncio
import random
import statistics
import sys
import tempfile
import time
from itertools import accumulate, product

from benchmarks.origin import SETTINGS
from fetchway import AsyncGateway, Results, extraction
from fetchway.reading.index import indexing, scoring
from fetchway.reading.structure import PLAIN_MARKDOWN
from fetchway.runtime.zstd import zstd
from fetchway.search.indexer import folder_token
from fetchway.settings import Settings
from fetchway.store import cache, connect, words
from fetchway.store.engine import Transaction
from fetchway.store.variants import VariantRow, VariantText

SITE = "http://127.0.0.1/docs/"
# Each text is stored under many URLs, since making the words of all would take longer than the rest.
_TEXTS = 500
_CAP = 10**10
_WORDS = ["".join(letters) + "k" for letters in product("bdfglmnprt", "aeiou", repeat=2)]
_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))
_RANDOM = random.Random(0)

Page = tuple[str, str, bytes]


def _phrase(length: int) -> str:
    return " ".join(_RANDOM.choices(_WORDS, cum_weights=_WEIGHTS, k=length))


def _page() -> Page:
    text = "".join(f"## {_phrase(3)}\n\n{_phrase(100)}.\n\n" for _ in range(6))
    found = indexing.words_of(text, None, SITE, PLAIN_MARKDOWN)
    return text, " ".join([*scoring.tokens_of(found), folder_token(SITE)]), zstd.compress(found.to_bytes())


def _save(pages: list[Page], numbers: range) -> Transaction[None]:
    name, indexed = f"main {Settings().extractor} {extraction.VERSION}", []
    for number in numbers:
        text, tokens, sections = pages[number % len(pages)]
        text += str(number)
        entry = cache.Entry(str(number), "page", f"{SITE}{number}", "127.0.0.1", time.time(), revision=1)
        row = VariantRow(None, None, None, "text/markdown", "{}", "[]", len(text), 0, 0, "", text.encode())
        yield from cache.save(entry, b"", VariantText(name, row, ()), _CAP)
        indexed.append(words.IndexedPage(entry, tokens, sections))
    yield from words.add(indexed, _CAP)


async def _filled(location: str, pages: list[Page], count: int) -> AsyncGateway:
    store = connect(location, 120)
    await store.open()
    for start in range(0, count, 200):
        await store.write(_save(pages, range(start, start + 200)))
    await store.close()
    return AsyncGateway(store=location, search_providers=["local"], robots="ignore", offline=True, **SETTINGS)


async def main(small_store: str, large_store: str) -> None:
    pages, queries = [_page() for _ in range(_TEXTS)], [_phrase(5) for _ in range(20)]
    async with (
        await _filled(small_store, pages, 1000) as small,
        await _filled(large_store, pages, 10_000) as large,
    ):
        for label, site in (("local", None), ("site", SITE)):
            times: tuple[list[float], list[float]] = [], []
            for query, (web, taken) in product(queries, zip((small, large), times, strict=True)):
                began = time.perf_counter()
                results = await web.search(query, site=site)
                taken.append(1000 * (time.perf_counter() - began))
                assert isinstance(results, Results), results
                assert len(results.hits) == 5
            few, many = map(statistics.median, times)
            print(f"{label}: {few:.0f} ms over 1,000, {many:.0f} ms over 10,000, {many / few:.1f} times")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(*(sys.argv[1:] or [f"{folder}/small.db", f"{folder}/large.db"])))
