"""Where a gateway's parts are made and wired together. Making them opens nothing."""

import secrets
from functools import cached_property
from typing import TYPE_CHECKING

from fetchway.accounting.call_log import CallLog
from fetchway.accounting.usage import UsageReporter
from fetchway.fetch.cache_policy import CachePolicy
from fetchway.fetch.catch_alls import CatchAlls
from fetchway.fetch.converter import Converter
from fetchway.fetch.fetchers.base import Fetcher
from fetchway.fetch.fetchers.browser import BrowserFetcher
from fetchway.fetch.fetchers.direct import DirectFetcher
from fetchway.fetch.fetchers.provider import ProviderFetcher
from fetchway.fetch.fetchers.replies import ReplyReader
from fetchway.fetch.negative_cache import NegativeCache
from fetchway.fetch.negotiation import Negotiator
from fetchway.fetch.page_cache import PageCache
from fetchway.fetch.pipeline import FetchPipeline
from fetchway.fetch.routes.api import ApiParts
from fetchway.fetch.routes.reader import RouteReader
from fetchway.fetch.routes.router import Router
from fetchway.fetch.scans import ScanReader
from fetchway.fetch.views import PageViewer
from fetchway.gates.bundle import Gates
from fetchway.providers.registry import Providers
from fetchway.runtime.extras import require
from fetchway.settings import Settings
from fetchway.store import connect
from fetchway.web.network import Network
from fetchway.workers.pool import WorkerPool

if TYPE_CHECKING:
    from fetchway.tools.finding import Finding

_SHORTEST_STORE_TIMEOUT, _LONGEST_STORE_TIMEOUT = 3.0, 10.0


class Components:
    """Only the backend and the table of tools see this whole. Each part takes what it uses."""

    gates: Gates
    usage: UsageReporter
    fetching: FetchPipeline

    def __init__(self, settings: Settings, providers: Providers | None = None) -> None:
        if settings.extractor == "trafilatura":
            require("trafilatura", "trafilatura", "extractor: trafilatura")
        self._settings = settings
        gateway_id = secrets.randbits(62)
        store_timeout = min(max(settings.timeout / 2, _SHORTEST_STORE_TIMEOUT), _LONGEST_STORE_TIMEOUT)
        self.store = store = connect(settings.store, store_timeout)
        self.network = network = Network(settings)
        self.providers = providers or Providers(settings)
        self.workers = workers = WorkerPool(settings.workers, settings.worker_memory)
        self.gates = gates = Gates(settings, store, network, gateway_id)
        self.log = CallLog(settings, store, gateway_id)
        self.finders = self.log.finders
        self.usage = UsageReporter(settings, store, self.log)

        converter = Converter(workers, settings.extractor, settings.ocr)
        cache_policy = CachePolicy(settings, network, gates.hosts, gates.robots)
        self.cache = cache = PageCache(store, cache_policy, converter, settings.cache_size)
        viewer = PageViewer(workers, settings.max_length)
        failures = NegativeCache(store, cache, network.sites, settings.outcome_digest)
        router = Router(settings, store, network.sites)
        replies = ReplyReader(store, network.sites, gates.rate_limiter, workers)
        api_parts = ApiParts(settings=settings, store=store, network=network, gates=gates, replies=replies)
        self.fetching = FetchPipeline(
            store=store,
            sites=network.sites,
            gates=gates,
            cache=cache,
            failures=failures,
            fetchers=self._fetchers(settings, replies, router),
            negotiator=Negotiator(network.sites, workers),
            converter=converter,
            viewer=viewer,
            scans=ScanReader(settings, store, cache, converter, viewer, gates.single_flight),
            catch_alls=CatchAlls(store, cache, failures),
            router=router,
            routes=RouteReader(parts=api_parts, cache=cache, failures=failures, converter=converter),
        )

    @cached_property
    def finding(self) -> "Finding":
        """Made on first use, so that a plain fetch does not wait for its imports."""
        from fetchway.tools.finding import Finding

        return Finding(
            settings=self._settings,
            store=self.store,
            providers=self.providers,
            workers=self.workers,
            log=self.log,
            fetching=self.fetching,
        )

    def _fetchers(self, settings: Settings, replies: ReplyReader, router: Router) -> dict[str, Fetcher]:
        network, gates = self.network, self.gates
        return {
            "direct": DirectFetcher(network, gates.hosts, replies, router.observe),
            "browser": BrowserFetcher(
                settings, network, gates.hosts, gates.robots, gates.rate_limiter, replies
            ),
            **{
                name: ProviderFetcher(provider, gates.hosts, gates.robots, network.guard)
                for name, provider in self.providers.fetchers.items()
            },
        }

    async def close(self) -> None:
        await self.fetching.scans.close()
        await self.log.close()
        await self.gates.alerts.close()
        await self.network.close()
        await self.providers.close()
        await self.workers.close()
        await self.store.close()
