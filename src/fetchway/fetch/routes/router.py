"""Which platform a URL belongs to: by its host, by the settings, or by what its pages showed."""

import time
from contextlib import suppress
from typing import NamedTuple

from fetchway.extraction import media
from fetchway.platforms import registry, rewrite
from fetchway.platforms.base import Address, Answer, Platform, Route
from fetchway.rules import urls
from fetchway.rules.urls import Target
from fetchway.runtime.lru import SizedLRU
from fetchway.settings import Settings
from fetchway.store import cache
from fetchway.store.cache import Entry
from fetchway.store.engine import Engine, StoreFailed
from fetchway.web.replies import Reply
from fetchway.web.sites import Sites

_SIGNS_WITHIN = 64 * 1024
# The store remembers for a week which platform a host runs, since finding out costs a request.
_LIFETIME = 7 * 86400.0
# How long this process goes without asking the store what another may have learnt.
_MEMORY = 60.0
_ORIGINS_REMEMBERED = 10_000


class Found(NamedTuple):
    platform: Platform
    address: Address


class _Installation(NamedTuple):
    name: str
    base: str


class Router:
    def __init__(self, settings: Settings, store: Engine, sites: Sites) -> None:
        self._settings = settings
        self._store = store
        self._sites = sites
        self._recent: SizedLRU[tuple[float, _Installation | None]] = SizedLRU(_ORIGINS_REMEMBERED)

    async def route(self, target: Target) -> tuple[Found, Route] | None:
        site = self._sites.of(target.host)
        if site and (route := rewrite.route_for(target, site.rewrite)):
            return Found(rewrite.PLATFORM, Address.of(target, target.origin, is_self_hosted=True)), route
        found = await self.find(target)
        return (found, route) if found and (route := found.platform.route(found.address)) else None

    def may_index(self, host: str) -> bool:
        """A platform's policy holds for its pages as it does for its route."""
        site = self._sites.of(host)
        platform = self._of_vendor(host) or self._named(site.platform if site else None)
        return not platform or platform.may_index

    def uses(self, name: str) -> bool:
        return name in self._settings.platforms

    async def find(self, target: Target) -> Found | None:
        """It asks no site."""
        if not self._settings.platforms:
            return None
        if vendors := self._of_vendor(target.host):
            return Found(vendors, Address.of(target, target.origin, is_self_hosted=False))
        seen, site = await self._installation(target), self._sites.of(target.host)
        if site and site.platform and not (seen and seen.name == site.platform):
            seen = _Installation(site.platform, target.origin)
        if not (seen and self.uses(seen.name) and _is_under(target, seen.base)):
            return None
        return Found(registry.platform(seen.name), Address.of(target, seen.base, is_self_hosted=True))

    async def observe(self, target: Target, reply: Reply) -> None:
        """Learns what a host runs from any reply of its own."""
        if not self._settings.platforms or self._of_vendor(target.host):
            return
        is_html = media.declared_type(reply.headers.get("content-type")) == media.HTML
        start = reply.body[:_SIGNS_WITHIN] if is_html else b""
        answer = Answer(target.url, reply.status, reply.headers, start)
        for platform in map(registry.platform, self._settings.platforms):
            folder = platform.recognise(answer) if platform.recognise else None
            # A page speaks only for a folder that it is in.
            if folder is not None and _is_under(target, base := target.origin + folder):
                await self._learn(target, _Installation(platform.name, base))
                return

    def _named(self, name: str | None) -> Platform | None:
        return registry.platform(name) if name and self.uses(name) else None

    def _of_vendor(self, host: str) -> Platform | None:
        return self._named(registry.name_at(host))

    async def _installation(self, target: Target) -> _Installation | None:
        recent = self._recent.get(target.origin)
        if recent and time.monotonic() < recent[0]:
            return recent[1]
        entry, found = await cache.find_entry(self._store, _key(target)), None
        if entry and self._store.now() - entry.fetched_at < _LIFETIME:
            found = _Installation(entry.source, entry.url)
        self._remember(target, found)
        return found

    async def _learn(self, target: Target, installation: _Installation) -> None:
        if await self._installation(target) == installation:
            return
        self._remember(target, installation)
        name, base = installation
        entry = Entry(_key(target), cache.PLATFORM, base, target.host, self._store.now(), source=name)
        with suppress(StoreFailed):  # Safe to ignore: the next page shows it again.
            await self._store.write(cache.save(entry, b"", None, self._settings.cache_size))

    def _remember(self, target: Target, installation: _Installation | None) -> None:
        self._recent.put(target.origin, (time.monotonic() + _MEMORY, installation), 1)


def _key(target: Target) -> str:
    return urls.digest(f"platform {target.origin}")


def _is_under(target: Target, base: str) -> bool:
    page, folder = target.url.partition("?")[0] + "/", f"{base}/"
    return page.startswith(folder) and folder.startswith(f"{target.origin}/")
