"""The view of a page that the caller asked for."""

import json
from collections.abc import Iterator
from functools import lru_cache
from itertools import starmap
from typing import Any

from fetchway.fetch.job import RAW, Copy, Job
from fetchway.reading import passages, views
from fetchway.reading.tokens import estimate_tokens
from fetchway.reading.views import View
from fetchway.resources import Resources
from fetchway.results import OPENED_BY_LINK, OutlineEntry, Page
from fetchway.rules.days import iso
from fetchway.rules.money import to_usd
from fetchway.store.cache import SOURCE_ONLY, Rendition

# Past these lengths the work would hold up the loop for longer than a trip to a worker takes.
_LONGEST_QUERIED_INLINE = 20_000
_LONGEST_SEARCHED_INLINE = 100_000


async def view(resources: Resources, job: Job, copy: Copy, fragment: str) -> Page:
    call, entry, rendition = job.call, copy.entry, copy.rendition
    assert rendition
    shown = await _show(resources, job, rendition, fragment)
    if not job.arguments.start_index and job.form != RAW:
        call.tokens_saved = entry.tokens_saved
    if copy.cached and not call.outbound:
        call.saved_micro_usd = entry.micro_usd
    return Page(
        url=entry.url,
        title=rendition.title,
        author=rendition.author,
        published=rendition.published,
        text=shown.text,
        truncated=shown.truncated,
        next_index=shown.next_index,
        total_length=len(rendition.text),
        outline=shown.outline,
        content_type=rendition.content_type,
        cached=copy.cached,
        stale=copy.stale,
        fetched_at=iso(entry.fetched_at),
        source=entry.source,
        tokens=estimate_tokens(shown.text),
        cost_usd=to_usd(call.micro_usd),
        notes=tuple(_notes(job, copy, shown)),
    )


def _notes(job: Job, copy: Copy, shown: View) -> Iterator[str]:
    if copy.entry.kind == SOURCE_ONLY and job.form != RAW:
        yield "No main content was found. If scripts build this page, their text is missing."
    if shown.truncated or job.arguments.start_index:
        if copy.entry.opened_by:
            yield OPENED_BY_LINK
        if copy.not_stored:
            yield (
                f"This page was not stored, because {copy.not_stored}. Each further call downloads it again, "
                "so prefer a `query` or a larger `max_length` to many slices."
            )


async def _show(resources: Resources, job: Job, rendition: Rendition, fragment: str) -> View:
    wanted, text = job.arguments, rendition.text
    max_length = wanted.max_length or resources.settings.max_length
    if wanted.query or wanted.section or wanted.start_index or job.form == RAW:
        fragment = ""
    if not (wanted.query or wanted.section or fragment):
        is_whole = len(text) <= max_length and not wanted.start_index
        outline = () if is_whole else _stored_outline(rendition.outline)
        return views.read_on(text, outline, max_length=max_length, start_index=wanted.start_index)

    options: dict[str, Any] = {
        "max_length": max_length,
        "start_index": wanted.start_index,
        "section": wanted.section,
    }
    if wanted.query:
        options |= {"query": wanted.query, "title": rendition.title}
        if len(text) <= _LONGEST_QUERIED_INLINE:
            return passages.select(text, **options)
    else:
        if fragment:
            options |= {"fragment": fragment, "anchors": json.loads(rendition.anchors)}
        if len(text) <= _LONGEST_SEARCHED_INLINE:
            return views.read(text, **options)
    (shown, truncated, next_index, entries), _ = await resources.workers.run(
        job.call, "view", text.encode(), **options
    )
    return View(shown, truncated, next_index, _outline(entries))


def _outline(entries: list[list[Any]]) -> tuple[OutlineEntry, ...]:
    return tuple(starmap(OutlineEntry, entries))


@lru_cache(maxsize=256)
def _stored_outline(stored: str) -> tuple[OutlineEntry, ...]:
    """Making the entries anew would be a large part of a hit's work."""
    return _outline(json.loads(stored))
