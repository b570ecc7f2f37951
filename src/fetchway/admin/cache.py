"""Looking into the cache, and purging it."""

from typing import Any

from fetchway.admin import browsing
from fetchway.extraction.indexes import repository_form
from fetchway.results import Code, Refused
from fetchway.rules import urls
from fetchway.rules.days import iso
from fetchway.settings import Settings
from fetchway.settings.model import mask_password
from fetchway.settings.values import domain
from fetchway.store import cache, failures, hosts, jobs, kept
from fetchway.store.engine import Engine

_GROUPS = {
    "pages": (*cache.PAGE_KINDS, cache.SOURCE_ONLY, cache.UNREAD, cache.UNLISTED),
    "redirects": cache.REDIRECT_KINDS,
    "searches": ("search",),
    "robots_files": ("robots",),
}


async def stats(settings: Settings, store: Engine) -> dict[str, Any]:
    rows = await store.scan(cache.count_by_kind())
    return {
        "store": mask_password(settings.store),
        **{group: sum(row[1] for row in rows if row[0] in kinds) for group, kinds in _GROUPS.items()},
        "bytes": sum(row[2] for row in rows),
        "cache_size": int(settings.cache_size),
        "oldest": iso(min(row[3] for row in rows)) if rows else None,
        "newest": iso(max(row[4] for row in rows)) if rows else None,
    }


async def purge(store: Engine, what: str | None) -> int:
    """Removes a URL, a domain with its subdomains, or everything, from jobs and kept answers too."""
    removed = 0
    if what is None:
        while batch := await store.write(cache.forget_some()):
            removed += batch
        while await store.write(jobs.purge_some()):
            pass
        await store.write(hosts.forget_all())
        await _purge_kept(store, "")
    elif "/" in what:
        for target in browsing.targets_of(what):
            removed += await _purge_url(store, target)
    else:
        try:
            removed = await store.write(cache.forget_domain(domain(what)))
            await store.write(jobs.purge_domain(domain(what)))
            await _purge_kept(store, kept.domain_mark(domain(what)))
        except ValueError as error:
            raise Refused(Code.INVALID_REQUEST, f"{error}.") from None
    await store.write(failures.forget_all())
    return removed


async def purge_matches(store: Engine, text: str) -> int:
    """Removes the entries that `browsing.find` lists for `text`."""
    removed = 0
    for entry in await browsing.matches_to_purge(store, text):
        removed += await store.write(cache.forget(entry.key))
        if entry.kind in _GROUPS["pages"]:
            removed += await _purge_url(store, urls.parse(entry.url))
    await store.write(failures.forget_all())
    return removed


async def _purge_url(store: Engine, target: urls.Target) -> int:
    """Follows redirects, since the page at their end is what the URL gave."""
    found, keys = await browsing.entries_from(store, target), {target.key}
    removed = 0
    for entry in found:
        removed += await store.write(cache.forget(entry.key))
        keys.add(urls.parse(entry.url).key)
    for end in [target, *(urls.parse(entry.url) for entry in found if entry.kind in cache.REDIRECT_KINDS)]:
        await store.write(jobs.purge_pages(keys, end.url))
        removed += await store.write(cache.forget_routed(end.key + urls.ROUTED))
        for key in (end.key, urls.ungranted_key(end.key)):
            removed += await store.write(cache.forget_opened(key, end.url))
    # A repository's archive holds a copy of each of its files.
    inside = target.url.partition("?")[0].removesuffix(".git")
    removed += await store.write(cache.forget_above(inside, repository_form.CONTENT_TYPE))
    for key in keys:
        await _purge_kept(store, kept.page_mark(key))
    return removed


async def _purge_kept(store: Engine, mark: str) -> None:
    while await store.write(kept.forget_marked(mark)):
        pass
