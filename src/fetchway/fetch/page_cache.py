"""The owner of stored pages and redirects."""

import logging
import math
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import NamedTuple

from fetchway.calls.context import Call
from fetchway.extraction.extracted import kind_of_address
from fetchway.extraction.unread import Reading, Scans
from fetchway.fetch.alternatives import form_for
from fetchway.fetch.cache_policy import CachePolicy
from fetchway.fetch.context import FetchContext, Variant
from fetchway.fetch.converter import NO_TEXT, Conversion, Converter
from fetchway.fetch.fetchers.base import Download, Hop
from fetchway.fetch.texts import Evicted, PageText
from fetchway.results import Refused
from fetchway.rules import freshness
from fetchway.rules.urls import Target
from fetchway.runtime.semaphores import KeyedSemaphore
from fetchway.runtime.spool import Spool
from fetchway.store import cache, variants, words
from fetchway.store.cache import REDIRECT_KINDS, Entry
from fetchway.store.engine import Engine, StoreFailed
from fetchway.store.lookups import Lookup
from fetchway.store.variants import VariantRow
from fetchway.workers.pool import Deferred

logger = logging.getLogger("fetchway")

MAY_NOT_BE_KEPT = "it may not be kept"

# An origin that hangs uses up the deadline, and a view of the old copy may still need a worker.
_TIME_FOR_STALE_COPY = 1.0
# To judge the size of a job from its compressed source.
_USUAL_COMPRESSION = 6


class Copy(NamedTuple):
    """A page or a redirect, ready to serve."""

    entry: Entry
    text: PageText | None = None
    cached: bool = False
    stale: bool = False
    # Of a page that was just downloaded: its compressed source, and why it was not stored.
    source: Spool | None = None
    not_stored: str | None = None
    # Of that download's main text, which the copy does not hold if another variant was asked for.
    digest: str = ""
    # Those of a page's notes that are about its whole text, and so hold for any view of it.
    notes: tuple[str, ...] = ()

    @property
    def is_redirect(self) -> bool:
        return self.entry.kind in REDIRECT_KINDS

    @property
    def origin_status(self) -> int | None:
        return self.entry.status if self.entry.source in ("direct", "browser") else None


class PageCache:
    def __init__(self, store: Engine, policy: CachePolicy, converter: Converter, cache_size: int) -> None:
        self._store = store
        self._policy = policy
        self._converter = converter
        self._cache_size = cache_size
        self._converting = KeyedSemaphore(1)
        self.may_list = policy.may_list
        self.stored_name = converter.stored_name
        self.lifetime = policy.lifetime
        self.lifetime_at = policy.lifetime_at

    def presence_lookup(self, target: Target) -> Lookup:
        return cache.presence_lookup(target.key)

    async def has(self, target: Target) -> bool:
        return await cache.find_entry(self._store, target.key) is not None

    async def fresh(self, fetch: FetchContext, target: Target) -> Copy | None:
        """The stored copy, if it is young enough to serve without asking the origin."""
        return await self._find(fetch, target, math.inf if fetch.call.offline else fetch.arguments.max_age)

    async def stale(self, fetch: FetchContext, target: Target, failure: Refused) -> Copy | None:
        """The stored copy past its TTL, unless it is older than the caller said it would accept."""
        call = fetch.call
        call.deadline += max(_TIME_FOR_STALE_COPY - call.time_left, 0.0)
        if fetch.arguments.max_age is not None or not (copy := await self._find(fetch, target, math.inf)):
            return None
        await self._policy.check_stale(call, target)
        call.stale_reason = str(failure)
        return copy._replace(stale=True)

    async def to_revalidate(self, fetch: FetchContext, target: Target) -> Copy | None:
        """The expired copy, if a 304 would let it be served."""
        entry = await cache.find_entry(self._store, target.key)
        if entry and (entry.etag or entry.last_modified):
            with suppress(Refused):
                return await self._find(fetch, target, math.inf)
        return None

    async def put(self, hop: Hop, download: Download, conversion: Conversion) -> Copy:
        """Stores what may be stored. The copy has a text only if that is the variant which was asked for."""
        entry = self._policy.with_facts(hop, download, conversion.entry)._replace(
            fetched_at=self._store.now()
        )
        not_stored = await self._write(hop, download, conversion._replace(entry=entry))
        if not (made := conversion.text):
            return Copy(entry, not_stored=not_stored)
        is_wanted = made.name == self._converter.stored_name(hop.fetch.variant)
        text = PageText.spooled(_text_id(entry, made.name), made) if is_wanted else None
        source = Spool(conversion.compressed_source)
        return Copy(entry, text, source=source, not_stored=not_stored, digest=made.row.digest)

    async def text_of(self, call: Call, copy: Copy, variant: Variant) -> PageText:
        """A variant that is not stored yet is made from the source, once for all who ask."""
        entry, name = copy.entry, self._converter.stored_name(variant)
        async with AsyncExitStack() as held:
            async with call.waiting("waiting for another call to read the same page"):
                await held.enter_async_context(self._converting.hold(_text_id(entry, name)))
            if not copy.not_stored:
                current, row = await cache.find(self._store, entry.key, name, with_anchors=True)
                if row and current and current.revision == entry.revision:
                    return self._stored_text(entry, name, row)
            digest = await self._main_digest(call, copy) if variant.shares_digest else ""
            source = await self.source_of(copy)
            await held.enter_async_context(self._converter.room_for_result(call, source.size))
            typed, form = form_for(variant, entry, source)
            made = await self._converter.convert_stored(call, typed, variant, form, digest)
            with suppress(StoreFailed):  # Safe to ignore: it can be made again.
                await self._store.write(cache.add_variant(entry, made, self._cache_size))
            return PageText.spooled(_text_id(entry, name), made)

    async def part_of(self, call: Call, copy: Copy, selector: str, *, links: bool) -> PageText:
        """It is not stored, since there is no end to the selectors that callers may send."""
        assert copy.text
        entry, source = form_for(Variant.MAIN, copy.entry, await self.source_of(copy))
        async with self._converter.room_for_result(call, source.size):
            made = await self._converter.convert_part(
                call, entry, source, copy.text.row, selector, links=links
            )
            return PageText.spooled(_text_id(entry, made.name), made)

    async def recognized(self, copy: Copy, variant: Variant) -> PageText | None:
        """The variant with all of its scanned pages read, if that is stored."""
        name = self._converter.recognized_name(variant)
        current, row = await cache.find(self._store, copy.entry.key, name, with_anchors=True)
        is_current = current and current.revision == copy.entry.revision
        return self._stored_text(copy.entry, name, row) if row and is_current else None

    async def with_readings(
        self, call: Call, copy: Copy, variant: Variant, scans: Scans, read: Mapping[int, Reading]
    ) -> PageText:
        """The variant as far as OCR has come. Only a whole one is stored."""
        assert copy.text
        # A plain hit leaves the anchors in the store.
        marked = copy.text if copy.text.row.anchors else await self.text_of(call, copy, variant)
        made = await self._converter.fill_scans(call, marked, variant, scans, read)
        if read.keys() >= set(scans.numbers):
            with suppress(StoreFailed):  # Safe to ignore: it can be made again.
                await self._store.write(cache.add_variant(copy.entry, made, self._cache_size))
                await self._store.write(words.remove(copy.entry))
        return PageText.spooled(_text_id(copy.entry, f"{made.name} {made.row.length}"), made)

    async def picture_source(self, copy: Copy) -> Deferred:
        """Pictures and PDFs hardly compress."""
        source = await self.source_of(copy)
        return source._replace(size=source.size // _USUAL_COMPRESSION)

    async def scan_source(self, copy: Copy) -> Deferred:
        """A worker keeps it from one page to the next."""
        return (await self.picture_source(copy))._replace(text_id=_text_id(copy.entry, "source"))

    async def forget(self, target: Target) -> None:
        await self._store.write(cache.forget(target.key))

    async def _main_digest(self, call: Call, copy: Copy) -> str:
        """Empty if there is no main text at hand, which leaves the digest to the worker."""
        if not copy.digest and copy.entry.kind != cache.SOURCE_ONLY:
            with suppress(Refused):
                return (await self.text_of(call, copy, Variant.MAIN)).row.digest
        return copy.digest

    async def _find(self, fetch: FetchContext, target: Target, max_age: float | None) -> Copy | None:
        call, name = fetch.call, self._converter.stored_name(fetch.variant)
        wanted = fetch.arguments
        is_searched = wanted.section or wanted.question or wanted.outline or call.tool == "read"
        with_anchors = bool(target.fragment or is_searched)
        entry, row = await cache.find(self._store, target.key, name, with_anchors=with_anchors)
        if entry is None or not self._policy.suits(fetch, target, entry):
            return None
        age, lifetime = call.began_at - entry.fetched_at, self._policy.lifetime(entry)
        if fetch.walk and fetch.walk.changed:
            lifetime = fetch.walk.changed.lifetime(lifetime, call.began_at)
        if max_age is None:
            max_age = lifetime + (freshness.PAGING_GRACE if fetch.arguments.start_index else 0)
        if age >= max_age:
            return None
        await self._policy.check(call, target, entry)
        is_stale = call.offline and age >= lifetime
        if is_stale:
            call.stale_reason = "Only stored pages were allowed."
        text = self._stored_text(entry, name, row) if row else None
        copy = Copy(entry, text, cached=True, stale=is_stale)
        try:
            if entry.kind == cache.UNREAD and fetch.variant not in (Variant.IMAGE, Variant.INDEX):
                copy = await self._settle(fetch, copy)
                if copy.entry.kind == cache.SOURCE_ONLY:
                    return None  # Another fetcher may read it.
            if copy.text or copy.is_redirect:
                return copy
            return copy._replace(text=await self.text_of(call, copy, fetch.variant))
        except Evicted:
            return None

    async def _settle(self, fetch: FetchContext, copy: Copy) -> Copy:
        """Makes the main text of a PDF that has only been drawn, which shows if it is a page."""
        kind: str = kind_of_address(copy.entry.url)
        try:
            main = await self.text_of(fetch.call, copy, Variant.MAIN)
            copy = copy._replace(text=main if fetch.variant == Variant.MAIN else None, digest=main.row.digest)
        except Refused as refused:
            if refused.code not in NO_TEXT:
                raise
            kind = cache.SOURCE_ONLY
        entry = copy.entry._replace(kind=kind)
        with suppress(StoreFailed):  # Safe to ignore: the next call does it again.
            await self._store.write(cache.settle(entry))
        return copy._replace(entry=entry)

    def _stored_text(self, entry: Entry, name: str, row: VariantRow) -> PageText:
        read_chunks = partial(variants.read_chunks, self._store, entry.key, entry.revision, name)
        return PageText(_text_id(entry, name), row, read_chunks)

    async def source_of(self, copy: Copy) -> Deferred:
        async def load() -> bytes:
            source = bytes(copy.source) if copy.source else await cache.body_of(self._store, copy.entry)
            if source is None:
                raise Evicted
            return source

        size = len(copy.source) if copy.source else await cache.body_size(self._store, copy.entry)
        return Deferred(size * _USUAL_COMPRESSION, load)

    async def _write(self, hop: Hop, download: Download, conversion: Conversion) -> str | None:
        """Why the page was not stored, if it was not."""
        entry, text, source = conversion
        try:
            if not self._policy.may_store(hop, download, entry):
                if entry.kind not in REDIRECT_KINDS:
                    hop.fetch.call.forbid_keeping(
                        f"a page from {entry.host} (by {entry.source}) may not be stored"
                    )
                await self.forget(hop.target)
                return MAY_NOT_BE_KEPT
            if download.not_modified:
                await self._store.write(cache.renew(entry))
            elif not await self._store.write(cache.save(entry, source, text, self._cache_size)):
                logger.warning("A page of %s was not cached: it is larger than `cache_size`.", entry.host)
                return "it is larger than `cache_size`"
        except StoreFailed as failure:
            # The request was counted, so the caller may as well have the page.
            logger.warning("A page was not cached. %s", failure)
            return "the store failed"
        return None


def _text_id(entry: Entry, name: str) -> str:
    return f"{entry.key} {entry.revision} {name}"
