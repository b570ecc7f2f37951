"""Which failures are facts about a URL, to be remembered for every caller, and which excuse a stale copy."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from fetchway.fetch.fetchers import Fetchers
from fetchway.fetch.job import Job
from fetchway.gates.pacing import HostPaused
from fetchway.resources import Resources
from fetchway.results import Code, Refused
from fetchway.rules import urls
from fetchway.rules.urls import Target
from fetchway.store import cache, failures
from fetchway.store.engine import StoreFailed

_ABOUT_ONE_CALLER = (Code.BUDGET_EXCEEDED, Code.BLOCKED_DOMAIN, Code.INTERNAL_ERROR)


class Setbacks:
    def __init__(self, resources: Resources, fetchers: Fetchers) -> None:
        self._resources = resources
        self._fetchers = fetchers

    async def raise_if_recent(self, job: Job, target: Target) -> None:
        max_age = job.arguments.max_age
        since = 0 if max_age is None else job.call.began_at - max_age
        await failures.raise_if_recent(self._resources.store, self._key(job, target), since=since)

    @asynccontextmanager
    async def remembering(self, job: Job, target: Target) -> AsyncIterator[None]:
        call = job.call
        had_fair_time = call.time_left >= call.timeout / 2
        try:
            yield
        except Refused as refused:
            is_our_pacing = refused.code == Code.RATE_LIMITED and refused.refusal.status is None
            was_hurried = refused.code == Code.TIMEOUT and not had_fair_time
            # A caller who is told that the page is not ready will ask again, and must reach the site.
            is_pending = refused.code == Code.HTTP_ERROR and refused.refusal.status == 202
            is_lasting = not (is_our_pacing or was_hurried or is_pending)
            if call.outbound and is_lasting and refused.code not in _ABOUT_ONE_CALLER:
                await self.remember(job, target, refused)
            raise

    async def remember(self, job: Job, target: Target, refused: Refused) -> None:
        store = self._resources.store
        with suppress(StoreFailed):  # The caller is better served by the origin's news than by the store's.
            await store.write(failures.remember(self._key(job, target), refused, store.now()))
            if refused.refusal.status in (404, 410) or refused.code == Code.ROBOTS_DISALLOWED:
                await store.write(cache.forget(target.key))

    def _key(self, job: Job, target: Target) -> str:
        """Only a call that would meet the same failure gets the same key."""
        circumstances = (
            self._resources.settings.outcome_digest,
            self._resources.network.sites.credentials(target.host),
            self._fetchers.names(target.host),
            job.arguments.raw,
            job.arguments.full,
        )
        return urls.digest(f"{target.key} {circumstances}")


def is_origin_failure(refused: Refused) -> bool:
    status = refused.refusal.status or 0
    if refused.code in (Code.HTTP_ERROR, Code.RATE_LIMITED):
        return status >= 500 or status == 429 or isinstance(refused, HostPaused)
    return refused.code in (Code.NETWORK_ERROR, Code.TIMEOUT, Code.PROVIDER_ERROR)
