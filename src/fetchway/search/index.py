"""Searching the stored pages: the full-text index proposes pages, and their sections decide the order."""

from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

from fetchway.calls.context import Call
from fetchway.extraction import media
from fetchway.fetch.page_cache import Copy, PageCache
from fetchway.fetch.page_facts import fingerprint_of, is_copy_of_canonical, link_facts_of
from fetchway.fetch.texts import PageText, openings_of
from fetchway.providers import tidy
from fetchway.ranking import bm25
from fetchway.ranking.page_words import INDEXED_LENGTH, PageWords
from fetchway.ranking.pages import TIERS, Question, tiered_tokens, whole_of
from fetchway.ranking.query import Query
from fetchway.reading.low_confidence import more_matched_note
from fetchway.reading.sharing import Share
from fetchway.reading.views import passages_at
from fetchway.results import Code, Hit, Refused
from fetchway.runtime.threads import in_thread
from fetchway.runtime.zstd import zstd
from fetchway.search.indexer import Indexer, StoredText
from fetchway.search.phrases import PhraseCount, PhraseFinder
from fetchway.store import indexed_pages, words
from fetchway.store.cache import Entry
from fetchway.store.engine import Engine
from fetchway.store.words import IndexedPage, Postings
from fetchway.workers.pool import WorkerPool

# For each word, the pages where it weighs most. This is what keeps a search's cost apart from the store's.
_MOST_POSTINGS = 1000
_CANDIDATES = 60
_MOST_CANDIDATES = 3000
_SNIPPET_LENGTH = 400
_OUT_OF_TIME = "The time ran out, so some snippets are only the opening of their page."


async def _any_page(_entry: Entry, _text: PageText) -> bool:
    return True


@dataclass(frozen=True, kw_only=True)
class IndexQuery:
    query: Query
    count: int
    # Tokens of domains or folders. Two places may share one, so `is_wanted` has the last word.
    places: Sequence[str] = ()
    # The index's ids of the only pages that take part. No other page changes a hit, a score or a count.
    among: Set[int] | None = None
    is_wanted: Callable[[Entry], bool]
    # Asked only of pages that would be hits.
    suits: Callable[[Entry, PageText], Awaitable[bool]] = _any_page
    # Two pages with the same identity are one hit.
    identity: Callable[[str], str] = str
    # The share of the query's words that a page must hold.
    needed_share: float = 0.0
    # Given a page's URL and its score for each unit of the query's weight, returns the score to rank by.
    rescore: Callable[[str, float], float] = lambda _url, score: score
    # Pages that are not in the store, and take part all the same.
    unstored: Sequence[tuple[IndexedPage, PageText]] = field(default_factory=tuple)
    # Whether the hits must have the query's quoted phrases, if any page does.
    is_exact: bool = True


class Found(NamedTuple):
    pages: list[StoredText]
    question: Question
    # How many pages were searched, and the words of the query that none of them holds.
    page_count: int
    missing: list[str]
    # The words of the first hit.
    best_words: PageWords | None = None
    # For an exact find.
    phrases: PhraseCount | None = None


class _Match(NamedTuple):
    page: StoredText
    # Its `PageWords`, compressed.
    sections: bytes


class SectionIndex:
    def __init__(self, store: Engine, cache: PageCache, workers: WorkerPool, indexer: Indexer) -> None:
        self._store = store
        self._cache = cache
        self._workers = workers
        self._indexer = indexer

    async def search(self, call: Call, wanted: IndexQuery) -> Found:
        store, shares = self._store, wanted.query.stem_weights
        tokens = list(map(tiered_tokens, shares))
        page_count, postings = await store.scan(
            words.postings(store.dialect, tokens, wanted.places, wanted.among, _MOST_POSTINGS)
        )
        unstored = [set(page.tokens.split()) for page, _ in wanted.unstored]
        page_count += len(unstored)
        holders = {
            word: found.total + sum(not page.isdisjoint(tiered) for page in unstored)
            for word, tiered, found in zip(shares, tokens, postings, strict=True)
        }
        rarity = {word: bm25.idf(count, page_count) for word, count in holders.items()}
        question = Question.weighed(wanted.query, rarity)
        proposed = _likeliest(postings, [share * rarity[word] for word, share in shares.items()])
        best: list[_Match] = []
        phrases = None
        if wanted.is_exact and wanted.query.phrases:
            by_word = dict(zip(shares, postings, strict=True))
            best, phrases = await self._find_exactly(call, wanted, question, proposed, by_word)
        best = best or await self._best(call, wanted, question, proposed)
        return Found(
            pages=[match.page for match in best],
            question=question,
            page_count=page_count,
            missing=[word for word, count in holders.items() if not count],
            best_words=await in_thread(_words_of, best[0].sections) if best else None,
            phrases=phrases,
        )

    async def hits(
        self,
        call: Call,
        found: Found,
        *,
        read: int = 0,
        max_length: int = 0,
        stops_early: bool = False,
        with_fragments: bool = False,
    ) -> tuple[list[Hit], list[str]]:
        """The hits, and notes about them."""
        hits: list[Hit] = []
        notes: list[str] = []
        part = call.subcall(call.tool, call.deadline - min(call.timeout / 10, 1.0))
        # The pages to read share one limit. The others go one by one, so that memory holds one long text.
        for number, pages in enumerate([found.pages[:read], *([page] for page in found.pages[read:])]):
            refusal = None
            try:
                shown = await self._shown(
                    part, pages, found.question, 0 if number else read, max_length, stops_early
                )
            except Refused as refused:
                if refused.code != Code.TIMEOUT:
                    raise
                notes, refusal = [*notes, _OUT_OF_TIME], None if number else refused.refusal
                shown = [("", await text.read(range(_SNIPPET_LENGTH)), None) for _, text in pages]
            hits += [
                Hit(
                    title=tidy.one_line(text.row.title or entry.url, tidy.TITLE_LENGTH),
                    url=entry.url + (fragment if with_fragments and "#" not in entry.url else ""),
                    snippet=tidy.one_line(snippet, _SNIPPET_LENGTH),
                    published=text.row.published and text.row.published[:10],
                    text=share and share.text,
                    passages=passages_at(entry.url, share.citations) if share else (),
                    refusal=refusal and replace(refusal, url=entry.url),
                )
                for (entry, text), (fragment, snippet, share) in zip(pages, shown, strict=True)
            ]
            if any(share and share.stopped_early for _, _, share in shown):
                notes.append(more_matched_note(max_length))
        return hits, list(dict.fromkeys(notes))

    async def _shown(
        self,
        call: Call,
        pages: list[StoredText],
        question: Question,
        read: int,
        max_length: int,
        stops_early: bool,
    ) -> list[tuple[str, str, Share | None]]:
        """Each page's fragment, snippet and passages."""
        if not pages:
            return []
        shown, _ = await self._workers.run(
            call,
            "present_hits",
            openings_of([text for _, text in pages], INDEXED_LENGTH),
            pages=[(text.row.title, entry.url, text.row.anchors) for entry, text in pages],
            question=question,
            read=read,
            max_length=max_length,
            stops_early=stops_early,
        )
        return [(fragment, snippet, share and Share(*share)) for fragment, snippet, share in shown]

    async def _find_exactly(
        self,
        call: Call,
        wanted: IndexQuery,
        question: Question,
        proposed: list[int],
        postings: Mapping[str, Postings],
    ) -> tuple[list[_Match], PhraseCount]:
        """Checks first the pages that have most of the phrases' words, and then the others."""
        stems = postings.keys() & Query(" ".join(wanted.query.phrases)).stems()
        held = Counter(id for stem in stems for tier in postings[stem].pages for id in tier)
        others, are_all = await self._all_ids(wanted)
        ids = list(dict.fromkeys(chain(sorted(proposed, key=lambda id: -held[id]), others)))
        finder = PhraseFinder(wanted.query, call.time_left / 3)
        matches = await self._best(call, wanted, question, ids, finder)
        finder.is_cut |= not are_all
        return matches[: wanted.count], finder.count(match.page[1] for match in matches)

    async def _all_ids(self, wanted: IndexQuery) -> tuple[list[int], bool]:
        """The pages that take part, and whether those are all of them."""
        store = self._store
        if wanted.among is not None:
            return sorted(wanted.among), True
        if wanted.places:
            lookup = words.postings(store.dialect, [wanted.places], (), None, _MOST_CANDIDATES)
            _, [found] = await store.scan(lookup)
            ids = list(chain.from_iterable(found.pages))
        else:
            ids = await indexed_pages.newest(store, _MOST_CANDIDATES)
        return ids, len(ids) < _MOST_CANDIDATES

    async def _best(
        self,
        call: Call,
        wanted: IndexQuery,
        question: Question,
        proposed: list[int],
        finder: PhraseFinder | None = None,
    ) -> list[_Match]:
        """The first `wanted.count`, or with a finder all that have its phrases."""
        texts = {page.entry.key: text for page, text in wanted.unstored}
        best: dict[str, _Match] = {}
        by_url: dict[str, Entry] = {}
        sections: dict[str, bytes] = {}
        for start in range(0, len(proposed) or 1, _CANDIDATES):
            candidates = [] if start else [(page.entry, page.sections) for page, _ in wanted.unstored]
            if ids := proposed[start : start + _CANDIDATES]:
                stored = await self._store.scan(words.sections_of(ids))
                candidates += [pair for pair in stored if self._cache.may_list(call, pair[0])]
            candidates = [pair for pair in candidates if wanted.is_wanted(pair[0])]
            if finder:
                candidates = [pair for pair in candidates if await self._has(call, finder, pair[0], texts)]
            by_url |= {entry.url: entry for entry, _ in candidates}
            sections |= {entry.key: packed for entry, packed in candidates}
            for entry in await in_thread(_ranked, candidates, question, wanted, bool(finder)):
                # A provider follows redirects itself, so two entries may be one page.
                if wanted.identity(entry.url) in best:
                    continue
                if not (text := texts.get(entry.key) or await self._indexer.text_of(call, entry)):
                    continue
                page = await self._canonical_of(call, entry, text, by_url) or (entry, text)
                if (identity := wanted.identity(page[0].url)) not in best and await wanted.suits(*page):
                    page = (page[0], texts.get(page[0].key, page[1]))
                    best[identity] = _Match(page, sections[page[0].key])
                    if len(best) == wanted.count and not finder:
                        return list(best.values())
            if finder and finder.is_cut:
                break
        return list(best.values())

    async def _has(self, call: Call, finder: PhraseFinder, entry: Entry, texts: dict[str, PageText]) -> bool:
        """Whether the page has the phrases. If so, the text that was checked is kept in `texts`."""
        if not finder.may_go_on():
            return False
        text = texts.get(entry.key) or await self._indexer.text_of(call, entry)
        if not (text and await finder.has_phrases(text)):
            return False
        texts[entry.key] = text
        return True

    async def _canonical_of(
        self, call: Call, entry: Entry, text: PageText, candidates: Mapping[str, Entry]
    ) -> StoredText | None:
        """The candidate that the page names as canonical, if it is a copy of that."""
        if text.row.content_type != media.HTML or len(candidates) == 1:
            return None
        with suppress(Refused):  # Its source is gone or cannot be parsed, and its text is a hit all the same.
            url = (await link_facts_of(self._cache, call, Copy(entry))).canonical
            named = candidates.get(url) if url != entry.url else None
            if named and (named_text := await self._indexer.text_of(call, named)):
                own, other = await fingerprint_of(text, entry.url), await fingerprint_of(named_text, url)
                return (named, named_text) if is_copy_of_canonical(entry.url, own, url, other) else None
        return None


def _likeliest(postings: list[Postings], weights: list[float]) -> list[int]:
    scores: dict[int, float] = {}
    for found, weight in zip(postings, weights, strict=True):
        for ids, in_tier in zip(found.pages, TIERS, strict=False):
            gain = weight * in_tier
            for id in ids:
                scores[id] = scores.get(id, 0.0) + gain
    return sorted(scores, key=scores.__getitem__, reverse=True)[:_MOST_CANDIDATES]


def _words_of(sections: bytes) -> PageWords:
    return PageWords.from_bytes(zstd.decompress(sections))


def _ranked(
    candidates: list[tuple[Entry, bytes]], question: Question, wanted: IndexQuery, keeps_all: bool
) -> list[Entry]:
    # Most pairs of characters straddle two words, so they rank a page but are not required of it.
    needed = [f" {word} " for word in question.query.stems(with_pairs=False)]
    whole_weight = sum(weight for words, weight in question.weights.items() if " " not in words.strip())
    scored = []
    # Copies of one text gain alike, so that a link to one of them does not put it before the original.
    gains: dict[int, float] = {}
    for entry, sections in candidates:
        page = _words_of(sections)
        whole = whole_of(page)
        is_match = sum(word in whole for word in needed) >= wanted.needed_share * len(needed)
        score = question.page_score(page) if is_match or keeps_all else 0.0
        if score or keeps_all:
            score /= whole_weight or 1.0
            gain, text = wanted.rescore(entry.url, score) - score, hash(whole)
            gains[text] = max(gain, gains.get(text, gain))
            scored.append((score, text, entry))
    scored.sort(key=lambda row: (-row[0] - gains[row[1]], len(row[2].url), row[2].url))
    return [entry for *_, entry in scored]
