"""Reading the cache. It holds facts, and this gateway's policy is applied to them on every read."""

import math

from fetchway.calls import Call
from fetchway.fetch.job import RAW, Copy, Job
from fetchway.fetch.renditions import Renditions
from fetchway.resources import Resources
from fetchway.results import Code, Refused
from fetchway.rules import freshness, urls
from fetchway.rules.urls import Target
from fetchway.settings.model import name_of
from fetchway.store import cache
from fetchway.store.cache import REDIRECT_KINDS, SOURCE_ONLY, Entry


class Stored:
    def __init__(self, resources: Resources, renditions: Renditions) -> None:
        self._resources = resources
        self._settings = resources.settings
        self._renditions = renditions

    async def fresh(self, job: Job, target: Target) -> Copy | None:
        """The stored copy, if it is young enough to serve without asking the origin."""
        return await self._find(job, target, math.inf if self._settings.offline else job.arguments.max_age)

    async def stale(self, job: Job, target: Target) -> Copy | None:
        """The stored copy past its TTL, unless it is older than the caller said it would accept."""
        if job.arguments.max_age is not None:
            return None
        copy = await self._find(job, target, math.inf)
        if copy is None:
            return None
        # The site may have forbidden the page since the copy was cleared.
        await self._resources.robots.check_last_known(target)
        return copy._replace(stale=True)

    async def to_revalidate(self, job: Job, target: Target) -> Copy | None:
        entry, _ = await cache.find(self._resources.store, target.key)
        if entry is None or not (entry.etag or entry.last_modified):
            return None
        try:
            return await self._find(job, target, math.inf)
        except Refused:
            return None

    def may_list(self, call: Call, entry: Entry) -> bool:
        """Whether a search may show the entry. It asks nothing of the network, so in doubt it says no."""
        try:
            for host in (entry.host, urls.parse(entry.url).host):
                self._resources.check_host(call, host)
        except Refused:
            return False
        is_cleared = self._resources.robots.accepts(entry.robots_clearance) and not self._is_forbidden(entry)
        return is_cleared and self._could_reach(entry) and not (entry.opened_by or self._must_not_keep(entry))

    async def _find(self, job: Job, target: Target, max_age: float | None) -> Copy | None:
        form = job.form
        entry, rendition = await cache.find(self._resources.store, target.key, self._renditions.variant(form))
        if entry is None or not self._could_reach(entry) or not self._suits(job, entry):
            return None
        is_redirect = entry.kind in REDIRECT_KINDS
        # A chain that returns to a URL has picked up a cookie on the way, and gets another answer now.
        if is_redirect and target.url in job.visited:
            return None
        age = job.call.began_at - entry.fetched_at
        lifetime = freshness.lifetime(
            entry.kind, entry.max_age, self._settings, self._resources.network.sites.of(target.host)
        )
        if max_age is None:
            max_age = lifetime + (freshness.PAGING_GRACE if job.arguments.start_index else 0)
        if age >= max_age:
            return None
        await self._check_policy(job.call, target, entry)
        if not (is_redirect or rendition):
            rendition = await self._renditions.render(job.call, entry, form)
            if rendition is None:
                return None
        is_stale = self._settings.offline and age >= lifetime
        if is_stale:
            job.call.stale_reason = "`offline` is on."
        return Copy(entry, rendition, cached=True, stale=is_stale)

    def _suits(self, job: Job, entry: Entry) -> bool:
        # Earlier releases stored these replies as pages.
        if entry.status in (202, 206) or self._must_not_keep(entry):
            return False
        if entry.kind != SOURCE_ONLY or job.form == RAW:
            return True
        return job.arguments.full and entry.source == fetcher_names(self._resources, entry.host)[-1]

    def _must_not_keep(self, entry: Entry) -> bool:
        return bool(entry.no_store) and self._settings.cache_control == "obey"

    async def _check_policy(self, call: Call, target: Target, entry: Entry) -> None:
        places = [target]
        if entry.url != target.url and entry.kind not in REDIRECT_KINDS:
            # A browser or a provider followed the redirects itself.
            places.append(urls.parse(entry.url))
            self._resources.check_host(call, places[-1].host)
        if not self._resources.robots.accepts(entry.robots_clearance):
            for place in places:
                await self._resources.robots.check(call, place)
        if self._is_forbidden(entry):
            raise forbidden_by_signal(target)

    def _is_forbidden(self, entry: Entry) -> bool:
        return bool(entry.forbids_ai_input) and self._settings.robots == "obey"

    def _could_reach(self, entry: Entry) -> bool:
        """Whether this gateway has the credentials and the private reach that the fetch had."""
        network = self._resources.network
        return entry.credentials == network.sites.credentials(entry.host) and all(
            network.guard.rules.permits(*pair.split("=")) for pair in entry.private_addresses.split()
        )


def fetcher_names(resources: Resources, host: str) -> list[str]:
    site = resources.network.sites.of(host)
    return [name_of(entry) for entry in (site and site.fetchers) or resources.settings.fetchers]


def forbidden_by_signal(target: Target) -> Refused:
    return Refused(
        Code.ROBOTS_DISALLOWED,
        f"{target.authority} sends this page with Content-Signal: ai-input=no, so it may not go to a model. "
        "Use another source.",
    )
