"""The view of a document with scanned pages. Each call takes OCR as far as its deadline allows.

Pages are read in order, and the text stops at the first one that is not read yet. So the text only grows at
its end, and an offset that a caller was given stays true.

A reader only marks scanned pages, so that gateways with and without `ocr` share the stored text.
"""

import asyncio
import json
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import replace

from fetchway.calls.context import Call
from fetchway.extraction import limits, media, unread
from fetchway.extraction.unread import Reading, Scans, pages_in_words
from fetchway.fetch.context import FetchContext
from fetchway.fetch.converter import Converter
from fetchway.fetch.page_cache import Copy, PageCache
from fetchway.fetch.views import PageViewer
from fetchway.gates.single_flight import SingleFlight
from fetchway.results import Code, Page, Refused
from fetchway.rules import urls
from fetchway.rules.days import in_words
from fetchway.rules.wording import cause_and_advice
from fetchway.settings import Settings
from fetchway.store import cache, scans
from fetchway.store.engine import Engine, StoreFailed

# Of a call's time, what is kept back for putting the text together and cutting the view.
_KEPT_SHARE, _MOST_KEPT_SECONDS = 0.25, 3.0
# Fewer than the slow jobs that the pool sets aside, so that scans never fill the lane of ordinary pages.
_MOST_PAGES_AT_ONCE = 3


class ScanReader:
    def __init__(
        self,
        settings: Settings,
        store: Engine,
        pages: PageCache,
        converter: Converter,
        viewer: PageViewer,
        single_flight: SingleFlight,
    ) -> None:
        self._settings = settings
        self._languages = "+".join(settings.ocr)
        self._store = store
        self._pages = pages
        self._converter = converter
        self._viewer = viewer
        self._single_flight = single_flight
        self._places = asyncio.Semaphore(min(settings.workers, _MOST_PAGES_AT_ONCE))
        # The pages in hand, and how many calls wait for each.
        self._tasks: dict[str, asyncio.Task[Reading]] = {}
        self._waiting: Counter[str] = Counter()

    async def view(self, fetch: FetchContext, copy: Copy, fragment: str) -> tuple[Page, Copy]:
        assert copy.text
        row, call = copy.text.row, fetch.call
        found = Scans(*json.loads(row.scans))
        if not self._languages:
            if found.are_all:
                raise unread.needs_ocr(row.content_type)
            return await self._without_ocr(fetch, copy, fragment, found, media.HOW_TO_GET_OCR)
        if text := await self._pages.recognized(copy, fetch.variant):
            return await self._view(fetch, copy._replace(text=text), fragment, _ocr_note(found.numbers))
        read = await self._stored(copy, 1)
        try:
            await self._read_on(fetch, copy, found, read)
        except Refused as refused:
            if refused.code != Code.UNSUPPORTED_TYPE:
                raise
            if found.are_all:
                code = Code.NO_CONTENT if row.content_type == media.PDF else Code.UNSUPPORTED_TYPE
                raise Refused(code, f"This is a scan or an image. {refused}") from None
            return await self._without_ocr(fetch, copy, fragment, found, str(refused))
        left = [number for number in found.numbers if number not in read]
        if not left:
            unread.refuse_if_wordless(found, read)
        made = await self._pages.with_readings(call, copy, fetch.variant, found, read)
        copy = copy._replace(text=made)
        if not left:
            return await self._view(fetch, copy, fragment, _ocr_note(found.numbers))
        return await self._unfinished(fetch, copy, fragment, sorted(read), left)

    async def close(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _view(self, fetch: FetchContext, copy: Copy, fragment: str, *notes: str) -> tuple[Page, Copy]:
        page = await self._viewer.view(fetch, copy, fragment)
        return replace(page, notes=(*page.notes, *notes)), copy._replace(notes=notes)

    async def _without_ocr(
        self, fetch: FetchContext, copy: Copy, fragment: str, found: Scans, remedy: str
    ) -> tuple[Page, Copy]:
        note = f"The scanned {pages_in_words(found.numbers)} could not be read without OCR. {remedy}"
        return await self._view(fetch, copy, fragment, note)

    async def _unfinished(
        self, fetch: FetchContext, copy: Copy, fragment: str, done: list[int], left: list[int]
    ) -> tuple[Page, Copy]:
        assert copy.text
        length, wanted = copy.text.row.length, fetch.arguments
        state = f"OCR has not read {pages_in_words(left)} yet"
        if copy.not_stored:
            onward = (
                f"No call can go on from there, because {copy.not_stored}: an operator can raise `timeout`."
            )
        else:
            onward = "Call again: each call reads further."
        if wanted.start_index >= length:
            reason = (
                f"The deadline of {in_words(fetch.call.timeout)} (`timeout`) is near, and {state}. {onward}"
            )
            raise Refused(Code.TIMEOUT, reason, retry_after=None if copy.not_stored else 1.0)
        note = f"{state}, so the text and any search of it stop before page {left[0]}. {onward}"
        try:
            page, copy = await self._view(fetch, copy, fragment, *([_ocr_note(done)] if done else []), note)
        except Refused as refused:
            raise Refused(refused.code, f"{refused} {note}") from None
        is_slice = not (wanted.query or wanted.section or wanted.outline or fragment)
        if page.next_index is None and is_slice and not copy.not_stored:
            page = replace(page, next_index=length)
        return replace(page, truncated=True), copy

    async def _read_on(self, fetch: FetchContext, copy: Copy, found: Scans, read: dict[int, Reading]) -> None:
        """Adds to `read` until the time is up, or until a caller who is paging has a full slice."""
        call, wanted = fetch.call, fetch.arguments
        is_paging = wanted.start_index and not (wanted.query or wanted.section or wanted.outline)
        enough = wanted.start_index + (wanted.max_length or self._settings.max_length)
        for number, length_before in _unread(found, read):
            seconds = call.time_left - min(call.timeout * _KEPT_SHARE, _MOST_KEPT_SECONDS)
            if (is_paging and length_before > enough) or (seconds <= 0 and read):
                return
            if (reading := await self._wait_for(call, copy, number, seconds)) is None:
                return
            read[number] = reading

    async def _wait_for(self, call: Call, copy: Copy, number: int, seconds: float) -> Reading | None:
        """A page that outlasts the call is still finished, or one slower than `timeout` would never be."""
        key = urls.digest(f"{copy.entry.key} {copy.entry.revision} {self._languages} {number}")
        if key not in self._tasks:
            self._tasks[key] = asyncio.create_task(self._read_page(call, copy, number, key))
            self._tasks[key].add_done_callback(lambda task: self._forget(key, task))
        task, is_wanted_later = self._tasks[key], False
        self._waiting[key] += 1
        try:
            await asyncio.wait([task], timeout=max(seconds, 0))
            is_wanted_later = not copy.not_stored
        finally:
            self._waiting -= Counter([key])
            if not (is_wanted_later or self._waiting[key]):
                self._tasks.pop(key, task).cancel()
        return task.result() if task.done() and not task.cancelled() else None

    def _forget(self, key: str, task: asyncio.Task[Reading]) -> None:
        if self._tasks.get(key) is task:
            del self._tasks[key]
        if not task.cancelled():
            task.exception()  # Marks it as seen. With nobody waiting, the next call meets it again.

    async def _read_page(self, asking: Call, copy: Copy, number: int, key: str) -> Reading:
        # Tesseract is stopped well before this, which leaves time to wait for a worker and draw the page.
        seconds = 2.0 * limits.MAX_OCR_SECONDS
        async with AsyncExitStack() as held:
            await held.enter_async_context(self._places)
            call = replace(asking, timeout=seconds, deadline=time.monotonic() + seconds, queued=True)
            await held.enter_async_context(self._single_flight.lock(call, key))
            if stored := (await self._stored(copy, number)).get(number):
                return stored
            try:
                reading = await self._converter.read_scan(call, await self._pages.scan_source(copy), number)
            except Refused as refused:
                if refused.code not in (Code.TOO_LARGE, Code.TIMEOUT):
                    raise
                reading = Reading(fault=cause_and_advice(refused)[0] + ".")
            if not copy.not_stored:
                with suppress(StoreFailed):  # Safe to ignore: it can be read again.
                    size_cap = self._settings.cache_size
                    await self._store.write(
                        cache.add_scan(copy.entry, self._languages, number, reading, size_cap)
                    )
            return reading

    async def _stored(self, copy: Copy, first: int) -> dict[int, Reading]:
        rows = await scans.read(self._store, copy.entry.key, copy.entry.revision, self._languages, first)
        return {number: Reading(text, fault) for number, text, fault in rows}


def _unread(found: Scans, read: dict[int, Reading]) -> Iterator[tuple[int, int]]:
    """Each page that `read` lacks when its turn comes, and the length of the text before its mark."""
    growth = 0
    for number, start in zip(found.numbers, found.starts, strict=True):
        if number not in read:
            yield number, start + growth
        growth += len(read[number].shown) - len(unread.MARK)


def _ocr_note(numbers: Sequence[int]) -> str:
    return (
        f"The text of {pages_in_words(numbers)} came from OCR, "
        "which can misread letters and numbers, and mix up the cells of a table."
    )
