"""Trying the fetchers in order, and storing what one of them brings."""

import logging

from fetchway.fetch import by_browser, by_provider
from fetchway.fetch.direct import Direct
from fetchway.fetch.job import Copy, Download, Job
from fetchway.fetch.renditions import UNREADABLE, Renditions
from fetchway.fetch.stored import Stored, fetcher_names
from fetchway.gates.provider_calls import all_failed
from fetchway.gates.robots import Permission
from fetchway.providers.base import ProviderFailure
from fetchway.resources import Resources
from fetchway.results import Code, Refused
from fetchway.rules.urls import Target
from fetchway.store import cache
from fetchway.store.cache import REDIRECT_KINDS, Rendition
from fetchway.store.engine import StoreFailed

logger = logging.getLogger("fetchway")


class Fetchers:
    def __init__(self, resources: Resources, renditions: Renditions, stored: Stored) -> None:
        self._resources = resources
        self._renditions = renditions
        self._stored = stored
        self._direct = Direct(resources)

    def names(self, host: str) -> list[str]:
        return fetcher_names(self._resources, host)

    async def fetch(self, job: Job, target: Target, permission: Permission) -> Copy:
        names = self.names(target.host)
        setbacks: list[Refused | ProviderFailure] = []
        for name in names:
            of_page = [setback for setback in setbacks if isinstance(setback, Refused)]
            if name == "browser" and of_page and of_page[-1].code != Code.NEEDS_JAVASCRIPT:
                continue
            try:
                return await self._attempt(job, target, permission, name, is_last=name == names[-1])
            except ProviderFailure as failure:
                setbacks.append(failure.target or failure)
            except Refused as refused:
                # What the browser made of a shell outranks a later fetcher's advice to use one.
                is_old_news = of_page and of_page[-1].code == refused.code == Code.NEEDS_JAVASCRIPT
                setbacks.append(of_page[-1] if is_old_news and name != "browser" else refused)
            if isinstance(setbacks[-1], Refused) and not _another_may_succeed(setbacks[-1]):
                break
        if isinstance(setbacks[-1], Refused):
            raise setbacks[-1]
        rests = [setback.rest for setback in setbacks if isinstance(setback, ProviderFailure)]
        raise all_failed([_cause(setback) for setback in setbacks], rests)

    async def _attempt(
        self, job: Job, target: Target, permission: Permission, name: str, *, is_last: bool
    ) -> Copy:
        old = None
        if name == "direct":
            old = await self._stored.to_revalidate(job, target)
            download = await self._direct.download(job, target, permission, old and old.entry)
        elif name == "browser":
            download = await by_browser.download(self._resources, self._direct, job, target, permission)
        else:
            download = await by_provider.download(
                self._resources, job, target, permission, name, is_last=is_last
            )
        download = self._with_facts(download, target, permission)
        renditions: dict[str, Rendition] = {}
        if old and download.not_modified:
            copy = old._replace(entry=download.entry)
        elif download.entry.kind in REDIRECT_KINDS:
            copy = Copy(download.entry)
        else:
            copy, renditions = await self._renditions.ingest(job, download, is_last=is_last)
        copy = copy._replace(entry=copy.entry._replace(fetched_at=self._resources.store.now()))
        copy = copy._replace(not_stored=await self._keep(job, download, copy, renditions))
        if copy.rendition or copy.is_redirect:
            return copy
        # Made after the page is stored, so that a form which cannot be had does not lose the download.
        return copy._replace(
            rendition=await self._renditions.render(job.call, copy.entry, job.form, copy.body)
        )

    def _with_facts(self, download: Download, target: Target, permission: Permission) -> Download:
        """Adds what a gateway with another policy needs in order to decide whether it may serve the page."""
        network = self._resources.network
        private = {*download.entry.private_addresses.split(), *network.guard.private_addresses(target.host)}
        entry = download.entry._replace(
            private_addresses=" ".join(sorted(private)),
            robots_clearance=permission.clearance if download.shares_clearance else "",
            credentials=network.sites.credentials(target.host),
        )
        return download._replace(entry=entry, may_store=download.may_store and not permission.forbids_storing)

    async def _keep(
        self, job: Job, download: Download, copy: Copy, renditions: dict[str, Rendition]
    ) -> str | None:
        """Why the copy was not stored, if it was not."""
        settings, store, entry = self._resources.settings, self._resources.store, copy.entry
        is_marked = entry.no_store and (copy.is_redirect or settings.cache_control == "obey")
        try:
            # Where a cookie was set or sent, a redirect is true for this call alone.
            if not download.may_store or is_marked or (copy.is_redirect and job.cookies):
                await store.write(cache.forget(entry.key))
                return "it may not be kept"
            if download.not_modified:
                await store.write(cache.renew(entry))
            elif not await store.write(cache.save(entry, copy.body or b"", renditions, settings.cache_size)):
                logger.warning("A page of %s was not cached: it is larger than `cache_size`.", entry.host)
                return "it is larger than `cache_size`"
        except StoreFailed as failure:
            # The request was counted, so the caller may as well have the page.
            logger.warning("A page was not cached. %s", failure)
            return "the store failed"
        return None


def _cause(setback: Refused | ProviderFailure) -> str:
    """A refusal's advice is left out, since it is no longer the last word."""
    return str(setback).partition(". ")[0] if isinstance(setback, Refused) else setback.reason


def _another_may_succeed(refused: Refused) -> bool:
    """Never true of a refusal by policy or by the site. A 5xx with Retry-After asks us to stay away."""
    refusal = refused.refusal
    # Some sites turn robots away with a status of their own, such as 999.
    is_5xx = refusal.status in range(500, 600)
    is_outage = refused.code == Code.HTTP_ERROR and is_5xx and not refusal.retry_after
    return is_outage or refused.code in (Code.NETWORK_ERROR, *UNREADABLE)
