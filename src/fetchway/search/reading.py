"""`read=N`: the top hits' pages, fetched through every gate, sharing one length limit."""

import asyncio
import time
from dataclasses import replace
from itertools import starmap

from fetchway.accounting.call_log import CallLog
from fetchway.calls.arguments import FetchArguments, SearchArguments
from fetchway.calls.context import Call, refusal_for
from fetchway.fetch.pipeline import FetchPipeline
from fetchway.fetch.texts import PageText, openings_of
from fetchway.ranking.query import Query
from fetchway.reading.low_confidence import more_matched_note
from fetchway.reading.sharing import Share
from fetchway.reading.views import passages_at
from fetchway.results import Code, Hit, Page, Refusal, Refused
from fetchway.rules import urls
from fetchway.search.hits import without_excerpt
from fetchway.workers.frames import TEXT_SEPARATOR
from fetchway.workers.pool import WorkerPool

_LONGEST_READ = 1_000_000


def with_share(hit: Hit, share: Share) -> Hit:
    passages = passages_at(hit.url.partition("#")[0], share.citations)
    return replace(hit, text=share.text, passages=passages, excerpt_from=None)


def _refused(hit: Hit, refusal: Refusal) -> Hit:
    """The excerpt stays, unless it is the operator who keeps that page from the caller."""
    is_blocked = refusal.code in (Code.BLOCKED_DOMAIN, Code.BLOCKED_ADDRESS)
    return replace(without_excerpt(hit) if is_blocked else hit, refusal=refusal)


class HitReader:
    def __init__(self, pages: FetchPipeline, workers: WorkerPool, log: CallLog, max_length: int) -> None:
        self._pages = pages
        self._workers = workers
        self._log = log
        self._max_length = max_length

    async def with_passages(
        self, call: Call, arguments: SearchArguments, hits: list[Hit]
    ) -> tuple[list[Hit], int, list[str]]:
        """The hits with their passages or refusals, the micro-dollars that reading them cost, and notes."""
        top, max_length = hits[: arguments.read], arguments.max_length or self._max_length
        with_excerpts, suffices = await self._cut_excerpts(call, arguments, top, max_length)
        if suffices:
            note = f"An excerpt seems to answer, so no page was read. max_length={max_length} reads them."
            return with_excerpts + hits[len(top) :], 0, [note] * call.stops_early(arguments.max_length)
        # The pages stop a little early, so that one which hangs leaves time to choose from the others.
        deadline = call.deadline - min(call.timeout / 5, 2.0)
        reads = [call.subcall("read", deadline) for _ in top]
        outcomes = await asyncio.gather(
            *(self._read(read, hit.url, arguments.max_age) for read, hit in zip(reads, top, strict=True))
        )
        results = [result for result, _ in outcomes]
        texts = [result for result in results if isinstance(result, PageText)]
        kept = (
            hit for hit, result in zip(with_excerpts, results, strict=True) if isinstance(result, Refusal)
        )
        room = max_length - sum(len(hit.text or "") for hit in kept)
        shares: list[Share] = []
        try:
            shares = await self._shares(call, arguments, texts, room) if texts else []
        except Refused as refused:
            # The search is paid for, so its snippets are still served.
            results = [
                result if isinstance(result, Refusal) else replace(refused.refusal, url=hit.url)
                for hit, result in zip(top, results, strict=True)
            ]
        in_turn = iter(shares)
        read_hits = [
            _refused(hit, result) if isinstance(result, Refusal) else with_share(hit, next(in_turn))
            for hit, result in zip(with_excerpts, results, strict=True)
        ]
        notes = [f"{hit.url}: {note}" for hit, (_, own) in zip(top, outcomes, strict=True) for note in own]
        if any(share.stopped_early for share in shares):
            notes.append(more_matched_note(max_length))
        return read_hits + hits[arguments.read :], sum(read.micro_usd for read in reads), notes

    async def _cut_excerpts(
        self, call: Call, arguments: SearchArguments, hits: list[Hit], max_length: int
    ) -> tuple[list[Hit], bool]:
        """Each hit with its share of the provider's excerpt, and whether that spares the pages' requests."""
        excerpts = [hit.text or "" for hit in hits]
        if not any(excerpts):
            return hits, False
        try:
            (shown, is_answered), _ = await self._workers.run(
                call,
                "cut_excerpts",
                TEXT_SEPARATOR.join(map(str.encode, excerpts)),
                titles=[hit.title for hit in hits],
                query=Query(arguments.query, arguments.terms or ""),
                max_length=max_length // len(hits),
            )
        except Refused:
            return list(map(without_excerpt, hits)), False
        cut = [
            replace(hit, text=text) if text else without_excerpt(hit)
            for hit, text in zip(hits, shown, strict=True)
        ]
        is_enough = call.stops_early(arguments.max_length) or sum(map(len, excerpts)) >= max_length
        # An excerpt is as old as the provider's copy, which `max_age` cannot be held against.
        return cut, is_answered and is_enough and arguments.max_age is None

    async def _shares(
        self, call: Call, arguments: SearchArguments, texts: list[PageText], max_length: int
    ) -> list[Share]:
        shares, _ = await self._workers.run(
            call,
            "share",
            openings_of(texts, _LONGEST_READ),
            titles=[text.row.title for text in texts],
            structures=[text.row.anchors for text in texts],
            query=Query(arguments.query, arguments.terms or ""),
            max_length=max_length,
            stops_early=call.stops_early(arguments.max_length),
        )
        return list(starmap(Share, shares))

    async def _read(
        self, call: Call, url: str, max_age: float | None
    ) -> tuple[PageText | Refusal, list[str]]:
        began = time.monotonic()
        target = urls.parse(url)
        call.url, call.domain = target.url, target.host
        result: Page | Refusal | None = None
        try:
            result, copy = await self._pages.read(call, FetchArguments(url=url, max_age=max_age), target)
            assert copy.text
            return copy.text, list(copy.notes)
        except Exception as error:
            result = refusal_for(error, call)
            return result, []
        finally:
            self._log.add(call, result, time.monotonic() - began)
