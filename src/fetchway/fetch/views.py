"""The view of a page that the caller asked for."""

import json
from collections.abc import Iterable, Iterator

from fetchway.fetch.context import FetchContext, Variant
from fetchway.fetch.page_cache import Copy
from fetchway.fetch.texts import PageText
from fetchway.reading import views
from fetchway.reading.low_confidence import more_matched_note, weak_match_note
from fetchway.reading.tokens import estimate_tokens
from fetchway.reading.views import View
from fetchway.results import OPENED_BY_LINK, Page
from fetchway.rules.days import iso
from fetchway.rules.money import to_usd
from fetchway.store.cache import SOURCE_ONLY
from fetchway.workers.pool import WorkerPool

# A copyright line and a cookie notice are not worth a note.
_NOTABLE_OMISSION = 300


class PageViewer:
    def __init__(self, workers: WorkerPool, max_length: int) -> None:
        self._workers = workers
        self.max_length = max_length

    async def view(self, fetch: FetchContext, copy: Copy, fragment: str) -> Page:
        call, wanted, entry, text = fetch.call, fetch.arguments, copy.entry, copy.text
        assert text
        is_from_the_top = not wanted.start_index and fetch.variant != Variant.RAW
        max_length = wanted.max_length or self.max_length
        if wanted.question or wanted.section or wanted.outline:
            shown = await self._search(fetch, text, None, max_length)
        elif fragment and is_from_the_top:
            shown = await self._search(fetch, text, fragment, max_length)
        else:
            shown = await _slice(text, wanted.start_index, max_length)
        call.status = copy.origin_status
        if is_from_the_top:
            call.tokens_saved = entry.tokens_saved
        if copy.cached and not call.outbound:
            call.saved_micro_usd = entry.micro_usd
        return _page(fetch, copy, shown, max_length)

    async def _search(
        self, fetch: FetchContext, text: PageText, fragment: str | None, max_length: int
    ) -> View:
        from fetchway.fetch.whole_text import view_of  # A plain slice does not wait for the ranker's imports.

        return await view_of(fetch, text, fragment, self._workers, max_length)


def _page(fetch: FetchContext, copy: Copy, shown: View, max_length: int) -> Page:
    return page_of(fetch, copy, shown, _notes(fetch, copy, shown, max_length))


def page_of(fetch: FetchContext, copy: Copy, shown: View, notes: Iterable[str]) -> Page:
    assert copy.text
    entry, row = copy.entry, copy.text.row
    return Page(
        url=entry.url,
        title=row.title,
        author=row.author,
        published=row.published,
        text=shown.text,
        truncated=shown.truncated,
        next_index=shown.next_index,
        total_length=row.length if shown.total_length is None else shown.total_length,
        outline=shown.outline,
        content_type=row.content_type,
        cached=copy.cached,
        stale=copy.stale,
        fetched_at=iso(entry.fetched_at),
        source=entry.source,
        tokens=estimate_tokens(shown.text),
        cost_usd=to_usd(fetch.call.micro_usd),
        omitted=row.omitted,
        digest=row.digest,
        notes=tuple(notes),
        passages=views.passages_at(entry.url, shown.citations),
    )


async def _slice(text: PageText, start_index: int, max_length: int) -> View:
    span = views.rest_of(text.row.length, start_index)
    window = await text.read(views.window_for(span, max_length))
    if not start_index and len(span) <= max_length:
        return View(text=window, truncated=False, next_index=None, outline=())
    return views.read_on(window, span, views.outline_from_json(json.loads(text.row.outline)), max_length)


def _notes(fetch: FetchContext, copy: Copy, shown: View, max_length: int) -> Iterator[str]:
    wanted = fetch.arguments
    is_part = bool(wanted.section or wanted.start_index)
    yield from fetch.notes
    if shown.tally:
        from fetchway.ranking.query import Query

        yield views.tally_note(
            Query(wanted.question or "").phrases, shown.tally, shown.next_index, is_part=is_part
        )
    if shown.stopped_early:
        yield more_matched_note(max_length)
    if shown.total_length == 0:
        yield "There are no headings here. Use `query` or `start_index` instead."
    if shown.is_weak:
        yield weak_match_note(shown.missing, is_part=is_part, has_outline=bool(shown.outline))
    if shown.lacks_fragment:
        yield (
            "Nothing in the text goes by the URL's #fragment, so this is the start of the text. "
            "Use `query` or `section` to find the place."
        )
    if shown.is_unparsed:
        yield (
            "This data is malformed, or too large or deep to parse, so it was searched as plain text. "
            "A passage may run from one record into the next."
        )
    if copy.entry.kind == SOURCE_ONLY and fetch.variant != Variant.RAW:
        yield "No main content was found. This may be a sign-in page, or one that scripts build."
    # A query has searched what was left out.
    is_opening = not (is_part or wanted.question or wanted.outline)
    if copy.text and copy.text.row.omitted_prose >= _NOTABLE_OMISSION and is_opening:
        yield (
            f"{copy.text.row.omitted:,} characters were left out as not the main content, and not all are "
            "menus. `query` and `section` search them too, and `full` shows them."
        )
    if shown.truncated and copy.entry.opened_by:
        yield OPENED_BY_LINK
    if shown.truncated and copy.not_stored:
        yield (
            f"This page was not stored, because {copy.not_stored}. Each further call downloads it again, "
            "so prefer a `query` or a larger `max_length` to many slices."
        )
