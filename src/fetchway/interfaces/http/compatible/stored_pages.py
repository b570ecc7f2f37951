"""Fetches for a client that forbids a live request."""

import asyncio
from collections.abc import Iterable

from fetchway.arguments import FetchArguments
from fetchway.calls import Call
from fetchway.fetch.job import Copy, Job
from fetchway.fetch.pipeline import FetchPipeline
from fetchway.interfaces.http.guard import Visit
from fetchway.results import Code, Page, Refusal, Refused
from fetchway.rules import urls
from fetchway.service import Given, Service

_ANY_AGE = "36500d"


class _StoredOnly(FetchPipeline):
    async def _from_origin(self, job: Job, target: urls.Target) -> Copy:
        raise Refused(Code.NOT_CACHED, "This page is not stored, and the request forbids fetching it live.")


async def fetch_all(
    service: Service, visit: Visit, listed: Iterable[str], given: Given
) -> list[Page | Refusal]:
    """Each stored page, however old, under the same rules, budgets and log as any other."""
    pipeline = _StoredOnly(service.resources)

    async def read(call: Call, wanted: Given) -> Page:
        arguments = FetchArguments.checked(wanted)
        target = urls.parse(arguments.url)
        call.url, call.domain = target.url, target.host
        return await pipeline.fetch(call, arguments, target._replace(fragment=""))

    shared = {**given, "max_age": _ANY_AGE, "run": visit.run}
    return await asyncio.gather(
        *(service._serve("fetch", shared | {"url": url}, visit.caller, read) for url in listed)
    )
