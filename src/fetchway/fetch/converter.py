"""Turning a source into a variant of its text, in a worker."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from fetchway import extraction
from fetchway.calls.context import Call
from fetchway.extraction import media
from fetchway.extraction.unread import Reading, Scans
from fetchway.fetch.context import Variant
from fetchway.fetch.fetchers.base import Download, Hop
from fetchway.fetch.fetchers.replies import MissingPage
from fetchway.fetch.texts import PageText
from fetchway.results import Code, Image, Refused
from fetchway.rules import robots_tags, urls
from fetchway.runtime.spool import Spool
from fetchway.store import cache
from fetchway.store.cache import REDIRECT_KINDS, SOURCE_ONLY, UNREAD, Entry
from fetchway.store.variants import CHUNK_LENGTH, Chunk, VariantRow, VariantText
from fetchway.workers.cpu_limit import SELECTOR_SECONDS
from fetchway.workers.pool import Deferred, WorkerPool

UNREADABLE = (Code.NEEDS_JAVASCRIPT, Code.NO_CONTENT)
NO_TEXT = (Code.UNSUPPORTED_TYPE, Code.NO_CONTENT, Code.TOO_LARGE)


class Conversion(NamedTuple):
    """What is stored of a download. A redirect or a 304 has only its entry."""

    entry: Entry
    text: VariantText | None = None
    compressed_source: Chunk = b""


class Converter:
    def __init__(self, workers: WorkerPool, extractor: str, ocr: Sequence[str]) -> None:
        self._workers = workers
        self._extractor = extractor
        self._ocr = ocr
        self._suffix = f" {extractor} {extraction.VERSION}"
        self.warm_up = workers.warm_up
        self.room_for_result = workers.room_for_result

    def stored_name(self, variant: Variant) -> str:
        """A new extractor misses the old name, and so converts the stored source again."""
        return variant + self._suffix

    def recognized_name(self, variant: Variant) -> str:
        """Of the variant with all of its scanned pages read."""
        return f"{self.stored_name(variant)} ocr {'+'.join(self._ocr)}"

    async def convert(self, hop: Hop, download: Download) -> Conversion:
        """Makes the main text, whatever was asked for: that shows the page's kind, and if it is readable.

        A PDF that is only to be drawn is spared that, since its text takes far longer than a picture.
        """
        if download.not_modified or download.entry.kind in REDIRECT_KINDS:
            return Conversion(download.entry)
        entry = download.entry._replace(revision=cache.new_revision())
        if (
            hop.fetch.variant == Variant.INDEX
        ):  # It is no page, so it has no main text and no search lists it.
            _, text, source = await self._run(
                hop.fetch.call, "convert_download", download.body, entry, Variant.INDEX
            )
            return Conversion(entry._replace(kind=SOURCE_ONLY), text, source)
        if hop.target.via == urls.SCREENSHOT:
            return await self._only_to_draw(hop, download.body, entry)
        from fetchway.extraction import formats  # A stored page does not wait for this import.

        if hop.fetch.variant == Variant.IMAGE and formats.is_pdf(
            download.body[: media.HEAD_BYTES], entry.content_type
        ):
            return await self._only_to_draw(hop, download.body, entry, UNREAD)
        try:
            facts, text, source = await self._run(
                hop.fetch.call, "convert_download", download.body, entry, Variant.MAIN
            )
        except Refused as refused:
            if hop.fetch.variant == Variant.IMAGE and refused.code in NO_TEXT:
                drawable = await self._only_to_draw(hop, download.body, entry)
                if drawable.text and drawable.text.row.content_type != media.HTML:
                    return drawable
            if refused.code not in (*UNREADABLE, Code.LOGIN_REQUIRED):
                raise
            return await self._without_main_text(hop, download._replace(entry=entry), refused)
        if "not_found" in facts:
            missing = MissingPage(hop.target, facts["not_found"])
            return await self._without_main_text(hop, download._replace(entry=entry), missing)
        if facts["refresh_to"]:
            onward = urls.follow(urls.parse(entry.url), facts["refresh_to"])
            if onward.url != entry.url or hop.fetch.cookies:
                return Conversion(entry._replace(kind="detour", url=onward.written, revision=0))
            if not text.row.length:
                raise Refused(
                    Code.NO_CONTENT, "The page is empty, and only reloads itself. Use another source."
                )
        tags = robots_tags.joined((entry.robots_tags, facts["robots_tags"]))
        entry = entry._replace(kind=facts["kind"], tokens_saved=facts["tokens_saved"], robots_tags=tags)
        return Conversion(entry, text, source)

    async def convert_stored(
        self, call: Call, entry: Entry, variant: Variant, compressed_source: Deferred, digest: str = ""
    ) -> VariantText:
        """`digest` is the main text's, if that is known."""
        _, text, _ = await self._run(call, "convert_stored", compressed_source, entry, variant, digest)
        return text

    async def convert_part(
        self, call: Call, entry: Entry, source: Deferred, whole: VariantRow, selector: str, *, links: bool
    ) -> VariantText:
        """It keeps the title and the other facts of the whole."""
        too_slow = f"selector takes over {SELECTOR_SECONDS} seconds on this page. Use a simpler one."
        facts, payload = await self._workers.run(
            call,
            "convert_part",
            source,
            if_out_of_time=Refused(Code.INVALID_REQUEST, too_slow),
            selector=selector,
            url=entry.url,
            content_type=entry.content_type,
            links=links,
            chunk_length=CHUNK_LENGTH,
        )
        first_chunk, *later_chunks, _ = _split(payload, facts.pop("chunk_sizes"))
        row = whole._replace(**facts, omitted=0, omitted_prose=0, text=first_chunk)
        return VariantText(f"part {links} {selector}", row, later_chunks)

    async def describe_text(self, call: Call, text: PageText, url: str) -> tuple[dict[str, Any], list[str]]:
        payload = text.as_payload()._replace(text_id=None)
        (metadata, notes), _ = await self._workers.run(call, "describe_text", payload, url=url)
        return metadata, notes

    async def draw(self, call: Call, source: Deferred, fragment: str) -> tuple[Image, str]:
        """The picture, and what it shows."""
        (subject, *facts), data = await self._workers.run(call, "draw", source, fragment=fragment)
        return Image(bytes(data), *facts), subject

    async def read_scan(self, call: Call, source: Deferred, number: int) -> Reading:
        reading, _ = await self._workers.run(
            call, "read_scan", source, source_id=source.text_id, number=number, languages=self._ocr
        )
        return Reading(*reading)

    async def fill_scans(
        self, call: Call, marked: PageText, variant: Variant, scans: Scans, read: Mapping[int, Reading]
    ) -> VariantText:
        facts, payload = await self._workers.run(
            call,
            "fill_scans",
            marked.as_payload()._replace(text_id=None),
            structure=marked.row.anchors,
            scans=scans,
            read=list(read.items()),
            chunk_length=CHUNK_LENGTH,
        )
        first_chunk, *later_chunks, _ = _split(payload, facts.pop("chunk_sizes"))
        row = marked.row._replace(**facts, scans="", text=first_chunk)
        return VariantText(self.recognized_name(variant), row, later_chunks)

    async def _only_to_draw(
        self, hop: Hop, body: bytes | Spool, entry: Entry, kind: str = SOURCE_ONLY
    ) -> Conversion:
        _, text, source = await self._run(hop.fetch.call, "convert_download", body, entry, Variant.IMAGE)
        return Conversion(entry._replace(kind=kind), text, source)

    async def _without_main_text(self, hop: Hop, download: Download, refused: Refused) -> Conversion:
        """The source still serves `raw`, and `full` too when no other fetcher is left to do better."""
        fetch, entry = hop.fetch, download.entry
        if refused.code == Code.NEEDS_JAVASCRIPT:
            refused = download.if_still_a_shell or refused
        is_final = refused.code == Code.LOGIN_REQUIRED or (hop.is_last and refused.code in UNREADABLE)
        settles_for_full = fetch.arguments.full and is_final
        if not (download.body and (fetch.variant == Variant.RAW or settles_for_full)):
            raise refused
        try:
            _, text, source = await self._run(
                fetch.call, "convert_download", download.body, entry, fetch.variant
            )
        except Refused as second:
            raise (refused if second.code in UNREADABLE else second) from None
        return Conversion(entry._replace(kind=SOURCE_ONLY), text, source)

    async def _run(
        self,
        call: Call,
        job: str,
        source: bytes | Spool | Deferred,
        entry: Entry,
        variant: Variant,
        digest: str = "",
    ) -> tuple[dict[str, Any], VariantText, Chunk]:
        facts, payload = await self._workers.run(
            call,
            job,
            source,
            variant=variant,
            url=entry.url,
            content_type=entry.content_type,
            extractor=self._extractor,
            for_ocr=bool(self._ocr),
            needs_digest=variant.shares_digest and not digest,
            chunk_length=CHUNK_LENGTH,
        )
        first_chunk, *later_chunks, rest = _split(payload, facts["chunk_sizes"])
        row = VariantRow(
            title=entry.title or facts.get("title"),
            author=facts.get("author"),
            published=facts.get("published"),
            content_type=facts["content_type"],
            anchors=facts.get("anchors", "{}"),
            outline=facts["outline"],
            length=facts["length"],
            omitted=facts.get("omitted", 0),
            omitted_prose=facts.get("omitted_prose", 0),
            scans=facts.get("scans", ""),
            digest=digest or facts.get("digest", ""),
            text=first_chunk,
        )
        return facts, VariantText(self.stored_name(variant), row, later_chunks), rest


def _split(payload: bytes, sizes: Sequence[int]) -> list[memoryview]:
    """The parts of those sizes, and then the rest."""
    ends, whole = [0, *accumulate(sizes), len(payload)], memoryview(payload)
    return [whole[start:stop] for start, stop in pairwise(ends)]
