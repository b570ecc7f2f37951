"""The fetch pipeline. A redirect or meta refresh goes round the same loop, so each hop meets every gate.

The numbered steps are those of "One hop of a fetch" in docs/architecture.md.
"""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from fetchway.calls.arguments import FetchArguments
from fetchway.calls.context import Call
from fetchway.fetch import pictures
from fetchway.fetch.catch_alls import CatchAlls
from fetchway.fetch.context import MAX_REDIRECTS, FetchContext, Variant, Walk
from fetchway.fetch.converter import UNREADABLE, Converter
from fetchway.fetch.fallback import Fallback
from fetchway.fetch.fetchers.base import Download, Fetcher, Hop
from fetchway.fetch.logins import forget_redirects, watching_for_login
from fetchway.fetch.negative_cache import NegativeCache, is_lasting, is_origin_failure
from fetchway.fetch.negotiation import Negotiator, with_shell
from fetchway.fetch.page_cache import Copy, PageCache
from fetchway.fetch.page_facts import with_metadata
from fetchway.fetch.refresh import convert_or_follow
from fetchway.fetch.routes.reader import GaveWay, RouteReader, unlisted
from fetchway.fetch.routes.router import Found, Router
from fetchway.fetch.scans import ScanReader
from fetchway.fetch.stray_redirects import check_redirect
from fetchway.fetch.texts import Evicted, PageText
from fetchway.fetch.views import PageViewer
from fetchway.gates.bundle import Gates
from fetchway.platforms import closed
from fetchway.platforms.base import Route
from fetchway.providers.base import ProviderFailure
from fetchway.results import Code, Page, Refused
from fetchway.rules import urls
from fetchway.rules.freshness import Changed
from fetchway.rules.urls import Target
from fetchway.rules.wording import with_advice
from fetchway.store.cache import SOURCE_ONLY
from fetchway.store.engine import Engine
from fetchway.store.lookups import read_together
from fetchway.web.sites import Sites

_SHUT_OUT = (
    *(Code.ROBOTS_DISALLOWED, Code.HTTP_ERROR, Code.BOT_CHALLENGE, Code.LOGIN_REQUIRED, Code.RATE_LIMITED),
    *UNREADABLE,
)


@dataclass(frozen=True, kw_only=True)
class FetchPipeline:
    store: Engine
    sites: Sites
    gates: Gates
    cache: PageCache
    failures: NegativeCache
    fetchers: Mapping[str, Fetcher]
    negotiator: Negotiator
    converter: Converter
    viewer: PageViewer
    scans: ScanReader
    router: Router
    routes: RouteReader
    catch_alls: CatchAlls

    async def fetch(self, call: Call, arguments: FetchArguments) -> Page:
        target = urls.parse_asked(arguments.url)
        call.url, call.domain = target.url, target.host
        if call.run:
            await self.gates.repeats.check(call, vars(arguments) | {"url": target.written})
        try:
            return (await self.read(call, arguments, target))[0]
        except Evicted:
            return (await self.read(call, arguments, target))[0]

    async def read(
        self, call: Call, arguments: FetchArguments, first: Target, walk: Walk | None = None
    ) -> tuple[Page, Copy]:
        """Follows redirects to the page. Its copy has the whole text."""
        fetch = FetchContext(call, arguments, Variant.wanted_by(arguments), walk)
        if self.gates.known_urls.is_on and not (walk and walk.is_known):
            await self.gates.known_urls.check(call, first)
        target = first = self.sites.view(call.caller, first)
        async with watching_for_login(fetch, self.sites, self.cache):
            for _ in range(MAX_REDIRECTS + 1):
                if target.has_route and "browser" not in self.sites.fetchers(target.host):
                    target = target._replace(fragment="")  # Only a browser would build another page for it.
                self.gates.hosts.check(call, target)  # 1
                copy = await (self._picture_hop if arguments.image else self._route_or_hop)(fetch, target)
                if not copy.is_redirect:
                    break
                target = self._follow(fetch, copy)
                call.final_url = target.url
        if not copy.is_redirect:
            # A walk that follows links finds its duplicates itself.
            if copy.entry.catch_all and not (
                arguments.raw or arguments.image or (walk and not walk.takes_routes)
            ):
                await self.catch_alls.check(fetch, target, copy, self._checked_hop)
            fetch.notes += filter(None, [closed.note_for(target)])
            page, copy = await self._view(
                fetch, copy, target.fragment if fetch.anchor is None else fetch.anchor
            )
            if fetch.notes:
                copy = copy._replace(notes=(*fetch.notes, *copy.notes))
            # A walk names each page by its final URL, and wants the front page too.
            return page if walk or page.url == first.url else check_redirect(first, arguments, page), copy
        reason = f"The URL redirects more than {MAX_REDIRECTS} times. Use another source."
        await self.failures.remember(fetch, first, refused := Refused(Code.TOO_MANY_REDIRECTS, reason))
        raise refused

    async def read_index(
        self, call: Call, first: Target, max_age: float | None, not_before: float | None = None
    ) -> PageText:
        """The stored form of an index file. A copy from before `not_before` has expired."""
        changed = None if not_before is None else Changed(min(not_before, call.began_at), math.inf)
        arguments = FetchArguments(url=first.url, max_age=max_age)
        fetch = FetchContext(call, arguments, Variant.INDEX, Walk(is_known=True, changed=changed))
        target = first = self.sites.view(call.caller, first)
        try:
            async with watching_for_login(fetch, self.sites, self.cache):
                for _ in range(MAX_REDIRECTS + 1):
                    fetch.hops.append(target := target._replace(fragment=""))
                    copy = await self._checked_hop(fetch, target)
                    if copy.text:
                        return copy.text
                    target = self._follow(fetch, copy)
            raise Refused(Code.TOO_MANY_REDIRECTS, f"The URL redirects more than {MAX_REDIRECTS} times.")
        except Refused as refused:
            # The redirects that led to a missing file may expire sooner, or may not be stored at all.
            if fetch.visited and is_lasting(refused.refusal):
                await self.failures.remember(fetch, first, refused)
            raise

    async def read_route(self, call: Call, found: Found, route: Route, max_age: float | None) -> Copy:
        """As `read_index`, for what a route gives. Raises `GaveWay` if pages should be read instead."""
        arguments = FetchArguments(url=found.address.target.url, max_age=max_age)
        fetch = FetchContext(call, arguments, Variant.INDEX)
        try:
            return await self.routes.read(fetch, found, route)
        except Refused as refused:
            if is_origin_failure(refused) and (copy := await self.routes.stale(fetch, found, route, refused)):
                return copy
            if self.routes.gives_way(fetch, found, refused):
                raise GaveWay(found, refused) from None
            raise

    async def _picture_hop(self, fetch: FetchContext, target: Target) -> Copy:
        fetchers = self.sites.fetchers(target.host)
        return await pictures.copy_to_draw(
            fetch, target, fetchers, self.cache, as_usual=self._route_or_hop, hop=self._hop
        )

    async def _route_or_hop(self, fetch: FetchContext, target: Target) -> Copy:
        fetch.hops.append(target)
        if routed := await self._route(fetch, target):
            return await self.routes.read_or_fall_back(fetch, *routed, partial(self._hop, fetch, target))
        outcome: Copy | Refused
        try:
            outcome = await self._hop(fetch, target)
        except Refused as refused:
            outcome = _with_advice(refused, target)

        async def read_page() -> Copy:
            if isinstance(outcome, Refused):
                raise outcome
            return outcome

        # This very reply may have shown what the host runs. If it is a sign-in page, an earlier URL counts.
        for asked in dict.fromkeys((fetch.hops[0], target)) if fetch.call.outbound else ():
            if asked not in fetch.routed and (routed := await self._route(fetch, asked)):
                return await self.routes.read_or_fall_back(fetch, *routed, read_page)
        return await read_page()

    async def _route(self, fetch: FetchContext, target: Target) -> tuple[Found, Route] | None:
        if fetch.arguments.selector or (fetch.walk and not fetch.walk.takes_routes):
            return None
        routed = await self.router.route(target)
        if not routed or (fetch.variant in (Variant.RAW, Variant.IMAGE) and not routed[1].is_file):
            return None
        fetch.routed.append(target)
        return routed

    async def _view(self, fetch: FetchContext, copy: Copy, fragment: str) -> tuple[Page, Copy]:
        if fetch.arguments.image:
            length = self.viewer.max_length
            return await pictures.view(fetch, copy, fragment, self.cache, self.converter, length), copy
        if copy.entry.kind == SOURCE_ONLY and fetch.call.outbound:  # As a sign-in page is, for `raw`.
            await forget_redirects(fetch, self.cache)
        if self.gates.known_urls.is_on:
            await self._learn_links(fetch.call, copy)
        if selector := fetch.arguments.selector:
            part = await self.cache.part_of(fetch.call, copy, selector, links=fetch.arguments.links)
            page = await self.viewer.view(fetch, copy._replace(text=part), fragment)
        elif copy.text and copy.text.row.scans:
            page, copy = await self.scans.view(fetch, copy, fragment)
        else:
            page = await self.viewer.view(fetch, copy, fragment)
        if fetch.arguments.metadata:
            page = await with_metadata(self.cache, self.converter, fetch.call, copy, page)
        return page, copy

    def _follow(self, fetch: FetchContext, redirect: Copy) -> Target:
        return self.sites.view(
            fetch.call.caller, fetch.follow(fetch.hops[-1], urls.parse(redirect.entry.url))
        )

    async def _checked_hop(self, fetch: FetchContext, target: Target) -> Copy:
        """For a request that no route or picture stands in for."""
        self.gates.hosts.check(fetch.call, target)  # 1
        return await self._hop(fetch, target)

    async def _hop(self, fetch: FetchContext, target: Target) -> Copy:
        call = fetch.call
        if copy := await self.cache.fresh(fetch, target):  # 2
            return copy
        if call.offline:
            reason = "This page is not stored, and `offline` or the request forbids a fetch. Use one that is."
            raise Refused(Code.NOT_CACHED, reason)
        try:
            return await self._miss(fetch, target)
        except Refused as refused:
            if is_origin_failure(refused) and (copy := await self.cache.stale(fetch, target, refused)):  # 14
                return copy
            raise

    async def _miss(self, fetch: FetchContext, target: Target) -> Copy:
        call, gates = fetch.call, self.gates
        failure, cooldown, robots_file, *balances = await read_together(
            self.store,
            self.failures.lookup(fetch, target),
            gates.rate_limiter.cooldown_lookup(target),
            gates.robots.file_lookup(call, target),
            *gates.budgets.balance_lookups(call),
        )
        self.failures.raise_if_found(failure)  # 3
        try:
            if not fetch.has_paid_for_direct:
                gates.budgets.check_headroom(call, balances)  # 4
        except Refused as out_of_budget:
            return await self._from_another_call(fetch, target, out_of_budget)
        call.requests.check()
        gates.rate_limiter.check_cooldown(call, target, cooldown)  # 5
        await gates.hosts.check_address(call, target.host)  # 6
        self.converter.warm_up()
        verdict = await gates.robots.check(call, target, robots_file)  # 7
        async with gates.single_flight.lock(call, target.key):  # 8
            is_stored, failure = await read_together(
                self.store, self.cache.presence_lookup(target), self.failures.lookup(fetch, target)
            )
            if is_stored and (copy := await self.cache.fresh(fetch, target)):  # 9
                return copy
            self.failures.raise_if_found(failure)
            expired = await self.cache.to_revalidate(fetch, target) if is_stored else None
            async with self.failures.remembering(fetch, target):
                return await self._try_fetchers(
                    Hop(fetch, target, verdict, expired and expired.entry), expired
                )

    async def _try_fetchers(self, hop: Hop, expired: Copy | None) -> Copy:
        call, names = hop.fetch.call, self.sites.fetchers(hop.target.host)
        if hop.fetch.variant == Variant.INDEX or (hop.fetch.walk and hop.fetch.walk.is_direct):
            # As for robots.txt: a browser or a provider would not return the file's bytes.
            names = ["direct"]
        elif hop.fetch.variant == Variant.IMAGE:
            names = ["browser" if hop.target.via else "direct"]
        elif self.sites.has_credentials(hop.target.host) and not hop.target.is_ungranted:
            # A provider gets no credentials, so what it saw would pass for the signed-in page.
            names = [name for name in names if name in ("direct", "browser")] or names
        fallback = Fallback(names)
        for name in fallback:
            try:
                copy = await self._download(name, hop._replace(is_last=name == names[-1]), expired)
                if copy.text or copy.is_redirect:
                    return copy
                # After the page is stored, so that a variant which cannot be had does not lose the download.
                return copy._replace(text=await self.cache.text_of(call, copy, hop.fetch.variant))
            except (Refused, ProviderFailure) as failure:
                fallback.record(name, failure)
        raise fallback.refusal()

    async def _download(self, name: str, hop: Hop, expired: Copy | None) -> Copy:
        request, keep = partial(self._request, self.fetchers[name]), partial(self._keep, expired)
        if name == "direct":
            return await self.negotiator.download(hop, request, keep)
        return await keep(hop, await request(hop))

    async def _request(self, fetcher: Fetcher, hop: Hop) -> Download:
        call, target, delay = hop.fetch.call, hop.target, hop.verdict.crawl_delay
        call.requests.check()
        call.requests.count()
        async with (
            fetcher.prepare(hop) as attempt,
            self.gates.permits.for_page(call, target, delay, attempt.price, attempt.confirm) as permit,  # 10
        ):
            return await attempt.download(permit)  # 11

    async def _keep(self, expired: Copy | None, hop: Hop, download: Download) -> Copy:
        async with self.converter.room_for_result(hop.fetch.call, len(download.body)):
            conversion = await convert_or_follow(self.converter.convert, hop, download)  # 12
            if download.shell and conversion.text:
                conversion = with_shell(conversion, download.shell)
            conversion = await self.catch_alls.marked(hop.target, conversion)
            if not self.router.may_index(hop.target.host):
                conversion = unlisted(conversion)
            copy = await self.cache.put(hop, download, conversion)  # 13
        return copy._replace(text=expired.text, cached=True) if expired and download.not_modified else copy

    async def _from_another_call(self, fetch: FetchContext, target: Target, out_of_budget: Refused) -> Copy:
        """The budget's last unit may be fetching this very page for someone else."""
        async with self.gates.single_flight.lock(fetch.call, target.key):
            if copy := await self.cache.fresh(fetch, target):
                return copy
            self.failures.raise_if_found(
                *await read_together(self.store, self.failures.lookup(fetch, target))
            )
        raise out_of_budget

    async def _learn_links(self, call: Call, copy: Copy) -> None:
        keys = {copy.entry.key.removesuffix(urls.UNGRANTED), urls.digest(copy.entry.url)}
        with suppress(Refused):  # The page can still be read, although its links cannot be followed.
            links = await self.cache.text_of(call, copy, Variant.LINK_KEYS)
            keys.update((await links.read(range(links.row.length))).split())
        await self.gates.known_urls.add(call, list(keys))


def _with_advice(refused: Refused, target: Target) -> Refused:
    if refused.code not in _SHUT_OUT or not (advice := closed.advice_for(target)):
        return refused
    return with_advice(refused, advice)
