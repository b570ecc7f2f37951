"""Wires together the parts that find pages: web search, and a site's search, map, crawl and suggestions."""

from functools import partial

from fetchway.accounting.call_log import CallLog
from fetchway.fetch.pipeline import FetchPipeline
from fetchway.providers.registry import Providers
from fetchway.search.failover import ProviderFailover
from fetchway.search.index import SectionIndex
from fetchway.search.indexer import Indexer
from fetchway.search.local import LocalSearch
from fetchway.search.pipeline import SearchPipeline
from fetchway.search.reading import HitReader
from fetchway.settings import Settings
from fetchway.sites.crawl_state import Crawler
from fetchway.sites.crawling import Crawl
from fetchway.sites.discovery import Discovery
from fetchway.sites.mapping import Mapper
from fetchway.sites.neighbours import Neighbours
from fetchway.sites.reachability import Reachability
from fetchway.sites.repositories import Repositories
from fetchway.sites.searching import SiteSearch
from fetchway.sites.suggesting import Suggester
from fetchway.sites.visiting import Visitor
from fetchway.store.engine import Engine
from fetchway.workers.pool import WorkerPool


class Finding:
    mapping: Mapper

    def __init__(
        self,
        *,
        settings: Settings,
        store: Engine,
        providers: Providers,
        workers: WorkerPool,
        log: CallLog,
        fetching: FetchPipeline,
    ) -> None:
        gates, cache = fetching.gates, fetching.cache
        visitor, discovery = Visitor(fetching, log), Discovery(fetching, workers, log)
        repositories = Repositories(fetching, workers, settings.max_bytes)
        self.mapping = Mapper(visitor, discovery, gates.repeats, gates.known_urls, repositories)
        indexer = Indexer(store, cache, workers, settings.cache_size)
        crawler = Crawler(pages=fetching, visitor=visitor, discovery=discovery, indexer=indexer, log=log)
        self.crawl = partial(Crawl, crawler)
        index = SectionIndex(store, cache, workers, indexer)
        local = LocalSearch(indexer, index, log.finders)
        self.searching = SearchPipeline(
            gates=gates,
            providers=ProviderFailover(settings, store, providers, local, gates.single_flight, gates.permits),
            reader=HitReader(fetching, workers, log, settings.max_length),
        )
        reachability = Reachability(store, cache)
        neighbours = Neighbours(
            pipeline=fetching,
            visitor=visitor,
            discovery=discovery,
            reachability=reachability,
            finders=log.finders,
        )
        self.suggesting = Suggester(fetching, neighbours)
        self.site_search = SiteSearch(
            settings=settings,
            gates=gates,
            cache=cache,
            visitor=visitor,
            discovery=discovery,
            indexer=indexer,
            index=index,
            reachability=reachability,
            finders=log.finders,
            repositories=repositories,
        )
