"""The fetch pipeline. A redirect or meta refresh goes round the same loop, so each hop meets every gate."""

from contextlib import AbstractAsyncContextManager, suppress

from fetchway.arguments import FetchArguments
from fetchway.calls import Call
from fetchway.fetch import pages
from fetchway.fetch.fetchers import Fetchers
from fetchway.fetch.job import LINK_KEYS, MAX_REDIRECTS, Copy, Job
from fetchway.fetch.renditions import Renditions
from fetchway.fetch.setbacks import Setbacks, is_origin_failure
from fetchway.fetch.stored import Stored
from fetchway.resources import Resources
from fetchway.results import Code, Page, Refused
from fetchway.rules import urls
from fetchway.rules.urls import Target
from fetchway.store import cache

# An origin that hangs uses up the deadline, and a view of the old copy may still need a worker.
_TIME_FOR_STALE_COPY = 1.0


class FetchPipeline:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self.renditions = Renditions(resources)
        self.stored = Stored(resources, self.renditions)
        self._fetchers = Fetchers(resources, self.renditions, self.stored)
        self._setbacks = Setbacks(resources, self._fetchers)

    async def fetch(self, call: Call, arguments: FetchArguments, first: Target) -> Page:
        resources, job, target = self._resources, Job(call, arguments), first
        if resources.settings.known_urls_only:
            await resources.known_urls.check(call, first)
        for _ in range(MAX_REDIRECTS + 1):
            resources.check_host(call, target.host)
            if target.has_route and "browser" not in self._fetchers.names(target.host):
                target = target._replace(fragment="")  # Only a browser would build another page for it.
            copy = await self.stored.fresh(job, target) or await self._from_origin(job, target)
            if not copy.is_redirect:
                break
            target = job.follow(target, urls.parse(copy.entry.url))
        else:
            reason = f"The URL redirects more than {MAX_REDIRECTS} times. Use another source."
            refused = Refused(Code.TOO_MANY_REDIRECTS, reason)
            if call.outbound:
                await self._setbacks.remember(job, first, refused)
            raise refused
        if resources.settings.known_urls_only:
            await self._learn_links(call, copy)
        return await pages.view(resources, job, copy, target.fragment)

    async def _from_origin(self, job: Job, target: Target) -> Copy:
        resources, call = self._resources, job.call
        if resources.settings.offline:
            raise Refused(
                Code.NOT_CACHED, "`offline` is on, and this page is not stored. Use a page that is."
            )
        try:
            await self._setbacks.raise_if_recent(job, target)
            if not job.has_paid_for_direct and (shared := await self._check_headroom(job, target)):
                return shared
            await resources.pacing.check_hold(call, target)
            await self._check_address(call, target)
            resources.warn_if_anonymous()
            resources.workers.warm_up()
            permission = await resources.robots.check(call, target)
            async with self._alone(job, target) as copy:
                if copy:
                    return copy
                async with self._setbacks.remembering(job, target):
                    return await self._fetchers.fetch(job, target, permission)
        except Refused as refused:
            if is_origin_failure(refused):
                call.deadline += max(_TIME_FOR_STALE_COPY - call.time_left, 0.0)
                if copy := await self.stored.stale(job, target):
                    call.stale_reason = str(refused)
                    return copy
            raise

    def _alone(self, job: Job, target: Target) -> AbstractAsyncContextManager[Copy | None]:
        async def look() -> Copy | None:
            if not (copy := await self.stored.fresh(job, target)):
                await self._setbacks.raise_if_recent(job, target)
            return copy

        return self._resources.flights.alone(job.call, target.key, look)

    async def _check_headroom(self, job: Job, target: Target) -> Copy | None:
        """Refuses a caller with no budget, unless the last unit is fetching this very page for another."""
        try:
            await self._resources.budgets.check_headroom(job.call)
        except Refused as refused:
            if refused.code == Code.BUDGET_EXCEEDED:
                async with self._alone(job, target) as copy:
                    if copy:
                        return copy
            raise
        return None

    async def _check_address(self, call: Call, target: Target) -> None:
        try:
            async with call.until_deadline(f"looking up {target.host}"):
                await self._resources.network.check_address(target.host)
        except Refused as refused:
            # A name that does not resolve here is for robots.txt and each fetcher to meet in their own way.
            if refused.code != Code.NETWORK_ERROR:
                raise

    async def _learn_links(self, call: Call, copy: Copy) -> None:
        store, entry = self._resources.store, copy.entry
        _, links = await cache.find(store, entry.key, self.renditions.variant(LINK_KEYS))
        with suppress(Refused):  # The page can still be read, although its links cannot be followed.
            links = links or await self.renditions.render(call, entry, LINK_KEYS, copy.body)
        keys = {entry.key, urls.digest(entry.url), *(links.text.split() if links else ())}
        await self._resources.known_urls.add(call, list(keys))
