"""One route from the cache or the platform, and when its failure gives way to the page."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from fetchway.fetch.context import FetchContext
from fetchway.fetch.converter import Conversion, Converter
from fetchway.fetch.fetchers.base import Download, Hop
from fetchway.fetch.negative_cache import NegativeCache, is_origin_failure
from fetchway.fetch.page_cache import Copy, PageCache
from fetchway.fetch.routes.api import ApiParts, GatedApi
from fetchway.fetch.routes.router import Found
from fetchway.platforms.base import Missing, Route, Unavailable
from fetchway.platforms.content import Article
from fetchway.results import Code, Refused
from fetchway.rules import urls
from fetchway.rules.urls import Target
from fetchway.rules.wording import cause_and_advice
from fetchway.store.cache import PAGE_KINDS, UNLISTED, UNREAD
from fetchway.store.lookups import read_together

# The page could do no better.
_FINAL = (Code.BUDGET_EXCEEDED, Code.TOO_LARGE, Code.UNSUPPORTED_TYPE, Code.NO_CONTENT, Code.INTERNAL_ERROR)
_PAGE_INSTEAD = "This is the page instead, which may lack parts or alter code."
_NO_CAUSE = "The route does not serve this."


class GaveWay(Exception):
    """A route failed where pages may do better. The text is for a note, and is empty if that is no news."""

    def __init__(self, found: Found, failure: Refused) -> None:
        super().__init__(cause_of(found, failure) or "")
        self.failure = failure


@dataclass(frozen=True, kw_only=True)
class RouteReader:
    parts: ApiParts
    cache: PageCache
    failures: NegativeCache
    converter: Converter

    async def read_or_fall_back(
        self, fetch: FetchContext, found: Found, route: Route, read_page: Callable[[], Awaitable[Copy]]
    ) -> Copy:
        try:
            return _opened(fetch, route, await self.read(fetch, found, route))
        except Refused as refused:
            if not self.gives_way(fetch, found, refused):
                raise
            failure = refused
        try:
            page = await read_page()
        except Refused as refused:
            is_outage = is_origin_failure(refused) or (
                refused.code == Code.ROBOTS_DISALLOWED and failure.code != Code.ROBOTS_DISALLOWED
            )
            if is_outage and (copy := await self.stale(fetch, found, route, failure)):
                return _opened(fetch, route, copy)
            raise _with_cause(refused, found, failure) from None
        if cause := cause_of(found, failure):
            fetch.notes.append(f"{cause} {_PAGE_INSTEAD}")
        return page

    async def read(self, fetch: FetchContext, found: Found, route: Route) -> Copy:
        call = fetch.call
        api = GatedApi(self.parts, fetch, found, route)
        target = self._target(api, found, route)
        self.parts.gates.hosts.check(call, target)
        if copy := await self.cache.fresh(fetch, target):
            return copy
        if call.offline:
            raise Refused(Code.NOT_CACHED, _NO_CAUSE)
        self.converter.warm_up()
        async with self.parts.gates.single_flight.lock(call, target.key):
            if copy := await self.cache.fresh(fetch, target):
                return copy
            self.failures.raise_if_found(
                *await read_together(self.parts.store, self.failures.lookup(fetch, target))
            )
            async with self.failures.remembering(fetch, target):
                download = await _download(api, Hop(fetch, target, api.verdict), found, route)
                return await self._keep(Hop(fetch, target, api.verdict), download, found)

    async def stale(self, fetch: FetchContext, found: Found, route: Route, failure: Refused) -> Copy | None:
        target = self._target(GatedApi(self.parts, fetch, found, route), found, route)
        return await self.cache.stale(fetch, target, failure)

    def gives_way(self, fetch: FetchContext, found: Found, refused: Refused) -> bool:
        refusal = refused.refusal
        if refusal.status == 404:
            # A site's own cookies may open what its API denies, and a page may be wrong about its host.
            is_in_doubt = found.address.is_self_hosted or self.parts.network.sites.has_credentials(
                found.address.target.host
            )
            return is_in_doubt and not refusal.suggestions
        is_private = refusal.code == Code.LOGIN_REQUIRED and refusal.status is None
        return not (refusal.code in _FINAL or is_private or fetch.call.time_left <= 0)

    def _target(self, api: GatedApi, found: Found, route: Route) -> Target:
        pasted = found.address.target
        # The cache reads a text's anchors only for a target with a fragment.
        fragment = route.anchor or ("" if pasted.has_route else pasted.fragment)
        return pasted._replace(
            fragment=fragment, via=urls.route_suffix(f"{route.variant}{api.circumstances}")
        )

    async def _keep(self, hop: Hop, download: Download, found: Found) -> Copy:
        call = hop.fetch.call
        async with self.converter.room_for_result(call, len(download.body)):
            conversion = await self.converter.convert(hop, download)
            is_for_all = hop.target.key == urls.route_key(hop.target.url) and found.platform.may_index
            copy = await self.cache.put(hop, download, conversion if is_for_all else unlisted(conversion))
        if copy.text or copy.is_redirect:
            return copy
        return copy._replace(text=await self.cache.text_of(call, copy, hop.fetch.variant))


def unlisted(conversion: Conversion) -> Conversion:
    is_page = conversion.entry.kind in (*PAGE_KINDS, UNREAD)
    return conversion._replace(entry=conversion.entry._replace(kind=UNLISTED)) if is_page else conversion


def _opened(fetch: FetchContext, route: Route, copy: Copy) -> Copy:
    # A fragment that chose the variant names no place in it.
    if route.anchor or (route.variant and not route.is_file):
        fetch.anchor = route.anchor
    fetch.notes += filter(None, [route.note])
    return copy


def cause_of(found: Found, failure: Refused) -> str | None:
    """Why the route was not used, in a sentence. None if that is no news."""
    if failure.refusal.status == 404 or str(failure) == _NO_CAUSE:
        return None
    cause, _ = cause_and_advice(failure)
    return f"The {found.platform.name} route could not be used: {cause}."


async def _download(api: GatedApi, hop: Hop, found: Found, route: Route) -> Download:
    try:
        content = await route.read(api)
    except Missing as missing:
        usual = f"{hop.target.authority} has no such page, or it is private. Check the URL, or search for it."
        reason = str(missing) or usual
        raise Refused(Code.HTTP_ERROR, reason, status=404, suggestions=missing.suggestions) from None
    except Unavailable as unavailable:
        raise Refused(Code.PROVIDER_ERROR, str(unavailable) or _NO_CAUSE) from None
    source = content.as_source() if isinstance(content, Article) else content
    entry = hop.new_entry(hop.target)._replace(
        source=found.platform.name, content_type=source.content_type, title=source.title
    )
    return Download(api.with_facts(entry), source.body, may_store=api.may_store)


def _with_cause(of_page: Refused, found: Found, of_route: Refused) -> Refused:
    """When neither worked. A missing page is news enough, but a spent quota says when to come back."""
    cause, refusal = cause_of(found, of_route), of_page.refusal
    if not cause or refusal.status in (404, 410):
        return of_page
    if of_route.code == Code.RATE_LIMITED and refusal.code in (Code.ROBOTS_DISALLOWED, Code.BOT_CHALLENGE):
        return of_route
    return Refused.from_dict(replace(refusal, reason=f"{refusal.reason} {cause}").to_dict())
