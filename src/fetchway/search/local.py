"""The provider `local`: full-text search of the pages in the cache.

Pages are indexed when a search first needs them, so a gateway that never searches locally pays nothing.
"""

import asyncio
import time
from collections import Counter

from fetchway.calls.context import Call
from fetchway.fetch.context import Variant
from fetchway.fetch.page_cache import Copy, PageCache
from fetchway.fetch.texts import Evicted, PageText, openings_of
from fetchway.providers import dates, tidy
from fetchway.providers.base import SearchRequest
from fetchway.reading import bm25
from fetchway.reading import index_words as words
from fetchway.results import Code, Hit, Refused
from fetchway.rules import urls
from fetchway.rules.days import iso
from fetchway.rules.domains import DomainLists
from fetchway.runtime.threads import in_thread
from fetchway.search.answers import SearchAnswer
from fetchway.store import words as word_index
from fetchway.store.cache import Entry
from fetchway.store.engine import Engine
from fetchway.workers.pool import WorkerPool

LOCAL = "local"

_INDEX_BATCH = 50
_CANDIDATES = 200
_MOST_CANDIDATES = 5000
_SNIPPET_LENGTH = 400


class LocalSearch:
    def __init__(self, store: Engine, cache: PageCache, workers: WorkerPool, cache_size: int) -> None:
        self._store = store
        self._cache = cache
        self._workers = workers
        self._cache_size = cache_size
        self._indexing = asyncio.Lock()

    async def search(self, call: Call, request: SearchRequest) -> SearchAnswer:
        notes = ["Only the pages in the cache were searched."]
        if request.language:
            notes.append("local cannot filter by language.")
        if request.recency:
            notes.append("A page with no date of its own counts as published when it was fetched.")
        async with call.until_deadline("searching the stored pages"):
            if not await self._index_new_pages(call):
                notes.append("Some older pages are not indexed yet; the next search goes on with them.")
            hits = await self._hits(call, request)
        return SearchAnswer(LOCAL, hits, notes)

    async def _index_new_pages(self, call: Call) -> bool:
        """Newest first, for up to half of the time that is left. True if none remains."""
        stop_at = time.monotonic() + call.time_left / 2
        async with self._indexing:
            while entries := await word_index.not_indexed(self._store, _INDEX_BATCH):
                if time.monotonic() > stop_at:
                    return False
                texts = await asyncio.gather(*(self._text(call, entry) for entry in entries))
                found, _ = await self._workers.run(
                    call,
                    "words_to_index",
                    openings_of(texts, words.INDEXED_LENGTH),
                    titles=[text and text.row.title for text in texts],
                )
                await self._store.write(
                    word_index.add(list(zip(entries, found, strict=True)), self._cache_size)
                )
        return True

    async def _hits(self, call: Call, request: SearchRequest) -> list[Hit]:
        store, wanted = self._store, words.of_query(request.query)
        asked = DomainLists(request.include_domains, request.exclude_domains)
        earliest = dates.earliest(request.recency).date().isoformat() if request.recency else ""
        hits: list[Hit] = []
        for offset in range(0, _MOST_CANDIDATES if wanted else 0, _CANDIDATES):
            candidates = await store.scan(word_index.search(store.dialect, wanted, _CANDIDATES, offset))
            for entry in await in_thread(_ranked, candidates, request.query):
                # A provider follows redirects itself, so two entries may be one page.
                is_new = all(hit.url != entry.url for hit in hits)
                is_wanted = is_new and asked.permits(urls.parse(entry.url).host)
                if not (is_wanted and self._cache.may_list(call, entry)):
                    continue
                text = await self._text(call, entry)
                if text and (text.row.published or iso(entry.fetched_at)) >= earliest:
                    hits.append(await self._hit(call, entry, text, request.query))
                    if len(hits) == request.count:
                        return hits
            if len(candidates) < _CANDIDATES:
                break
        return hits

    async def _hit(self, call: Call, entry: Entry, text: PageText, query: str) -> Hit:
        opening = openings_of([text], words.INDEXED_LENGTH)
        snippet, _ = await self._workers.run(
            call, "snippet", opening, query=query, length=_SNIPPET_LENGTH, structure=text.row.anchors
        )
        return Hit(
            title=tidy.one_line(text.row.title or entry.url, tidy.TITLE_LENGTH),
            url=entry.url,
            snippet=tidy.one_line(snippet, _SNIPPET_LENGTH),
            published=text.row.published and text.row.published[:10],
        )

    async def _text(self, call: Call, entry: Entry) -> PageText | None:
        try:
            text = await self._cache.text_of(call, Copy(entry), Variant.MAIN)
            return (
                (await self._cache.recognized(Copy(entry), Variant.MAIN) or text) if text.row.scans else text
            )
        except Refused as refused:
            if refused.code in (Code.TIMEOUT, Code.INTERNAL_ERROR) and not isinstance(refused, Evicted):
                raise
            return None


def _ranked(candidates: list[tuple[Entry, str]], query: str) -> list[Entry]:
    """By BM25 within the candidates, so that both engines agree. A page needs half of the query's words."""
    wanted = words.of_query(query)
    # Most pairs of characters straddle two words, so they rank a page but are not required of it.
    needed = words.of_query(query, with_pairs=False)
    counts = [Counter(filter(set(wanted).__contains__, page_words.split())) for _, page_words in candidates]
    rarity = {word: bm25.idf(sum(word in page for page in counts), len(counts)) for word in wanted}
    scored = [
        (sum(rarity[word] * bm25.term_weight(page[word]) for word in wanted), entry)
        for (entry, _), page in zip(candidates, counts, strict=True)
        if 2 * sum(word in page for word in needed) >= len(needed)
    ]
    return [entry for _, entry in sorted(scored, key=lambda pair: -pair[0])]
