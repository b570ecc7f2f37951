"""Turning a source into the text that a caller asked for, in a worker."""

from contextlib import suppress
from typing import Any

from fetchway import extraction
from fetchway.calls import Call
from fetchway.fetch.job import MAIN, RAW, Copy, Download, Job
from fetchway.resources import Resources
from fetchway.results import Code, Refused
from fetchway.rules import urls
from fetchway.store import cache
from fetchway.store.cache import SOURCE_ONLY, Entry, Rendition
from fetchway.store.engine import StoreFailed

UNREADABLE = (Code.NEEDS_JAVASCRIPT, Code.NO_CONTENT)


class Renditions:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._suffix = f" {resources.settings.extractor} {extraction.VERSION}"

    def variant(self, form: str) -> str:
        """The name under which a rendition is stored. A new extractor misses it, and extracts again."""
        return form + self._suffix

    async def ingest(
        self, job: Job, download: Download, *, is_last: bool
    ) -> tuple[Copy, dict[str, Rendition]]:
        """The copy, with this caller's rendition if that was made, and the renditions to store."""
        entry = download.entry._replace(revision=cache.new_revision())
        try:
            main, body = await self._convert(job.call, "ingest", download.body, entry, MAIN)
        except Refused as refused:
            is_unreadable = refused.code in UNREADABLE
            if refused.code == Code.NEEDS_JAVASCRIPT and download.if_still_a_shell:
                refused = download.if_still_a_shell
            # The whole page may have text where it has no main content, and no other fetcher is left.
            is_enough = job.form == RAW or (job.arguments.full and is_last and refused.code in UNREADABLE)
            if not (is_enough and is_unreadable and download.body):
                raise refused from None
            try:
                source, body = await self._convert(job.call, "ingest", download.body, entry, job.form)
            except Refused as second:
                raise (refused if second.code in UNREADABLE else second) from None
            made = _rendition(source, entry)
            return Copy(entry._replace(kind=SOURCE_ONLY), made, body=body), {self.variant(job.form): made}
        if main["refresh_to"]:
            onward = urls.follow(urls.parse(entry.url), main["refresh_to"])
            if onward.url != entry.url or job.cookies:
                return Copy(entry._replace(kind="detour", url=onward.written, revision=0)), {}
            if not main["text"]:
                raise Refused(
                    Code.NO_CONTENT, "The page is empty, and only reloads itself. Use another source."
                )
        entry = entry._replace(kind=main["kind"], tokens_saved=main["tokens_saved"])
        made = _rendition(main, entry)
        return Copy(entry, made if job.form == MAIN else None, body=body), {self.variant(MAIN): made}

    async def render(
        self, call: Call, entry: Entry, form: str, body: bytes | None = None
    ) -> Rendition | None:
        """A rendition that is not stored yet, from the stored source. None if that has just been evicted."""
        store = self._resources.store
        body = body or await cache.body_of(store, entry)
        if body is None:
            return None
        converted, _ = await self._convert(call, "render", body, entry, form)
        rendition = _rendition(converted, entry)
        with suppress(StoreFailed):  # It can be made again.
            cap = self._resources.settings.cache_size
            await store.write(cache.add_rendition(entry, self.variant(form), rendition, cap))
        return rendition

    async def _convert(self, call: Call, job: str, body: bytes, entry: Entry, form: str) -> tuple[Any, bytes]:
        return await self._resources.workers.run(
            call,
            job,
            body,
            form=form,
            url=entry.url,
            content_type=entry.content_type,
            extractor=self._resources.settings.extractor,
        )


def _rendition(converted: dict[str, Any], entry: Entry) -> Rendition:
    return Rendition(
        entry.title or converted.get("title"),
        converted.get("author"),
        converted.get("published"),
        converted["content_type"],
        converted["text"],
        converted.get("anchors", "{}"),
        converted["outline"],
    )
