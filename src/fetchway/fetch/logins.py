"""What follows when a site wants a login: the advice to give, and the redirects to forget."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from fetchway.fetch.context import FetchContext
from fetchway.fetch.page_cache import PageCache
from fetchway.results import Code, Refused
from fetchway.rules.wording import with_advice
from fetchway.store.engine import StoreFailed
from fetchway.web.sites import Sites


@asynccontextmanager
async def watching_for_login(fetch: FetchContext, sites: Sites, pages: PageCache) -> AsyncIterator[None]:
    """Goes around all the hops of a fetch, since a sign-in page is often at the end of redirects."""
    try:
        yield
    except Refused as refused:
        refusal = refused.refusal
        wants_login = refusal.code == Code.LOGIN_REQUIRED
        # A sign-in page that robots.txt, a domain list or a crawl's scope rules out is never seen.
        is_unseen = refusal.status is None and any(sites.has_credentials(hop.host) for hop in fetch.hops)
        if wants_login or is_unseen:
            await forget_redirects(fetch, pages)
        is_denied = wants_login or (refusal.status in (401, 403) and refusal.code != Code.BOT_CHALLENGE)
        if not (is_denied and (advice := _advice(fetch, sites, wants_login=wants_login))):
            raise
        raise with_advice(refused, advice) from None


async def forget_redirects(fetch: FetchContext, pages: PageCache) -> None:
    """Stored, a redirect to a sign-in page would still lead there once the login is renewed."""
    if fetch.call.offline:
        return
    with suppress(StoreFailed):  # The caller is better served by the site's news than by the store's.
        for hop in fetch.hops:
            if hop.url in fetch.visited:
                await pages.forget(hop)


def _advice(fetch: FetchContext, sites: Sites, *, wants_login: bool) -> str | None:
    caller, advice = fetch.call.caller, None
    for hop in fetch.hops:
        if hop.is_ungranted:
            return (
                f"The gateway has credentials for {hop.host}, which this key may not use. "
                "An admin can grant them with `fetchway keys update --sites`."
            )
        if sites.headers(caller, hop) != sites.granted(caller, hop.host):
            return (
                f"The credentials for {hop.host} were not sent over plain http. "
                "Use https, or have an operator add the host to `allow_private`."
            )
        if wants_login and sites.has_credentials(hop.host):
            setting = "client_cert" if sites.granted(caller, hop.host).client_cert else "headers"
            advice = (
                f"The credentials for {hop.host} were sent, so they may have expired. "
                f"An operator can renew that site's `{setting}`."
            )
    return advice
