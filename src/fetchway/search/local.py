"""The provider `local`: full-text search of the pages in the cache.

Pages are indexed when a search first needs them, so a gateway that never searches locally pays nothing.
"""

import asyncio
import math
import time
from collections import Counter

from fetchway import words
from fetchway.calls import Call
from fetchway.fetch.job import MAIN
from fetchway.fetch.pipeline import FetchPipeline
from fetchway.providers import dates, tidy
from fetchway.providers.base import SearchRequest
from fetchway.resources import Resources
from fetchway.results import Code, Hit, Refused
from fetchway.rules import urls
from fetchway.rules.days import iso
from fetchway.rules.domains import DomainLists
from fetchway.search.answers import Answer
from fetchway.store import cache
from fetchway.store import words as word_index
from fetchway.store.cache import Entry, Rendition

LOCAL = "local"

_INDEX_BATCH = 50
_CANDIDATES = 200
_MOST_CANDIDATES = 5000
_SNIPPET_LENGTH = 400


class LocalSearch:
    def __init__(self, resources: Resources, fetching: FetchPipeline) -> None:
        self._resources = resources
        self._fetching = fetching
        self._indexing = asyncio.Lock()

    async def search(self, call: Call, request: SearchRequest) -> Answer:
        notes = ["Only the pages in the cache were searched."]
        if request.language:
            notes.append("local cannot filter by language.")
        if request.recency:
            notes.append("A page with no date of its own counts as published when it was fetched.")
        async with call.until_deadline("searching the stored pages"):
            if not await self._index_new_pages(call):
                notes.append("Some older pages are not indexed yet; the next search goes on with them.")
            hits = await self._hits(call, request)
        return Answer(LOCAL, hits, notes)

    async def _index_new_pages(self, call: Call) -> bool:
        """Newest first, for up to half of the time that is left. True if none remains."""
        resources, stop_at = self._resources, time.monotonic() + call.time_left / 2
        async with self._indexing:
            while entries := await word_index.not_indexed(resources.store, _INDEX_BATCH):
                if time.monotonic() > stop_at:
                    return False
                texts = await asyncio.gather(*(self._text(call, entry) for entry in entries))
                pages = [
                    (text.title, text.text[: words.INDEXED_LENGTH]) if text else (None, "") for text in texts
                ]
                found, _ = await resources.workers.run(call, "index_words", pages=pages)
                indexed = list(zip(entries, found, strict=True))
                await resources.store.write(word_index.add(indexed, resources.settings.cache_size))
        return True

    async def _hits(self, call: Call, request: SearchRequest) -> list[Hit]:
        store, wanted = self._resources.store, words.of_query(request.query)
        asked = DomainLists(request.include_domains, request.exclude_domains)
        earliest = dates.earliest(request.recency).date().isoformat() if request.recency else ""
        hits: list[Hit] = []
        for offset in range(0, _MOST_CANDIDATES if wanted else 0, _CANDIDATES):
            candidates = await store.scan(word_index.search(store.dialect, wanted, _CANDIDATES, offset))
            for entry in await asyncio.to_thread(_ranked, candidates, request.query):
                # A provider follows redirects itself, so two entries may be one page.
                is_new = all(hit.url != entry.url for hit in hits)
                is_wanted = is_new and asked.permits(urls.parse(entry.url).host)
                if not (is_wanted and self._fetching.stored.may_list(call, entry)):
                    continue
                text = await self._text(call, entry)
                if text and (text.published or iso(entry.fetched_at)) >= earliest:
                    hits.append(await self._hit(call, entry, text, request.query))
                    if len(hits) == request.count:
                        return hits
            if len(candidates) < _CANDIDATES:
                break
        return hits

    async def _hit(self, call: Call, entry: Entry, text: Rendition, query: str) -> Hit:
        opening = text.text[: words.INDEXED_LENGTH].encode()
        snippet, _ = await self._resources.workers.run(
            call, "snippet", opening, query=query, length=_SNIPPET_LENGTH
        )
        return Hit(
            title=tidy.one_line(text.title or entry.url, tidy.TITLE_LENGTH),
            url=entry.url,
            snippet=tidy.one_line(snippet, _SNIPPET_LENGTH),
            published=text.published and text.published[:10],
        )

    async def _text(self, call: Call, entry: Entry) -> Rendition | None:
        renditions = self._fetching.renditions
        current, text = await cache.find(self._resources.store, entry.key, renditions.variant(MAIN))
        # Its replacement may have been fetched under another policy.
        if current is None or current.revision != entry.revision:
            return None
        try:
            return text or await renditions.render(call, entry, MAIN)
        except Refused as refused:
            if refused.code in (Code.TIMEOUT, Code.INTERNAL_ERROR):
                raise
            return None


def _ranked(candidates: list[tuple[Entry, str]], query: str) -> list[Entry]:
    """By BM25 within the candidates, so that both engines agree. A page needs half of the query's words."""
    wanted = words.of_query(query)
    # Most pairs of characters straddle two words, so they rank a page but are not required of it.
    needed = words.of_query(query, with_pairs=False)
    counts = [Counter(page_words.split()) for _, page_words in candidates]
    rarity = {
        word: math.log((len(counts) + 1) / (sum(word in page for page in counts) + 0.5)) for word in wanted
    }
    scored = [
        (sum(rarity[word] * page[word] / (page[word] + 1.2) for word in wanted), entry)
        for (entry, _), page in zip(candidates, counts, strict=True)
        if 2 * sum(word in page for word in needed) >= len(needed)
    ]
    return [entry for _, entry in sorted(scored, key=lambda pair: -pair[0])]
