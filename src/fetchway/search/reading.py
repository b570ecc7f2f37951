"""`read=N`: the top hits' pages, fetched through every gate, sharing one length limit."""

import asyncio
import time
from dataclasses import replace

from fetchway.arguments import FetchArguments, SearchArguments
from fetchway.calls import Call, refusal_for
from fetchway.fetch.pipeline import FetchPipeline
from fetchway.resources import Resources
from fetchway.results import Hit, Page, Refusal, Refused
from fetchway.rules import urls

_LONGEST_READ = 1_000_000


async def with_passages(
    resources: Resources, fetching: FetchPipeline, call: Call, arguments: SearchArguments, hits: list[Hit]
) -> tuple[list[Hit], int]:
    """The hits with their passages or refusals, and the micro-dollars that reading them cost."""
    top = hits[: arguments.read]
    # The pages stop a little early, so that one which hangs leaves time to choose from the others.
    deadline = call.deadline - min(call.timeout / 5, 2.0)
    reads = [
        Call("read", call.caller, call.began_at, call.timeout, deadline, run=call.run, query=call.query)
        for _ in top
    ]
    results = await asyncio.gather(
        *(
            _read(resources, fetching, read, hit.url, arguments.max_age)
            for read, hit in zip(reads, top, strict=True)
        )
    )
    pages = [result for result in results if result.ok]
    try:
        shares = iter(await _shares(resources, call, arguments, pages) if pages else ())
    except Refused as refused:
        # The search is paid for, so its snippets are still served.
        results = [replace(refused.refusal, url=result.url) if result.ok else result for result in results]
    read_hits = [
        replace(hit, refusal=result) if isinstance(result, Refusal) else replace(hit, text=next(shares))
        for hit, result in zip(top, results, strict=True)
    ]
    return read_hits + hits[arguments.read :], sum(read.micro_usd for read in reads)


async def _shares(
    resources: Resources, call: Call, arguments: SearchArguments, pages: list[Page]
) -> list[str]:

    texts, _ = await resources.workers.run(
        call,
        "share",
        pages=[(page.title, page.text) for page in pages],
        query=arguments.query,
        max_length=arguments.max_length or resources.settings.max_length,
    )
    return list(texts)


async def _read(
    resources: Resources, fetching: FetchPipeline, call: Call, url: str, max_age: float | None
) -> Page | Refusal:
    began = time.monotonic()
    target = urls.parse(url)
    call.url, call.domain = target.url, target.host
    result: Page | Refusal | None = None
    try:
        result = await fetching.fetch(
            call, FetchArguments(url=url, max_length=_LONGEST_READ, max_age=max_age), target
        )
    except Exception as error:
        result = refusal_for(error, call)
    finally:
        resources.log.add(call, result, time.monotonic() - began)
    return result
