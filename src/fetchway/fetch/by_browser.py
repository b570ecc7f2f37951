"""The browser fetcher: Chromium builds the page, and everything that it asks for meets the gates."""

from typing import TYPE_CHECKING

from fetchway.calls import Call
from fetchway.fetch.direct import Direct
from fetchway.fetch.job import MAX_REDIRECTS, Download, Job, opener
from fetchway.gates.robots import Permission
from fetchway.resources import Resources
from fetchway.results import Code, Refused
from fetchway.rules.text import one_line
from fetchway.rules.urls import Target
from fetchway.store.cache import Entry
from fetchway.web.browser.ledger import MAX_REQUESTS, Ledger

if TYPE_CHECKING:
    from fetchway.web.browser.render import Rendered


async def download(
    resources: Resources, direct: Direct, job: Job, target: Target, permission: Permission
) -> Download:
    from fetchway.web.browser.proxy import Proxy
    from fetchway.web.browser.render import Render

    call, network, settings = job.call, resources.network, resources.settings
    gates, ledger = _Gates(resources, call, target, permission), Ledger(settings.max_bytes)
    # The browser has none of the call's cookies, so it goes to get its own.
    start = job.cookie_source if target.opened_by and job.cookie_source else target
    async with call.until_deadline(f"looking up {target.host}"):
        await network.check_address(target.host)
    async with (
        Proxy(settings, network.guard, gates.check_host, ledger) as proxy,
        network.browser.tab(call, proxy.url) as tab,
    ):
        async with resources.pacing.turn(call, target, permission.crawl_delay):
            await resources.budgets.charge(call)
        rendered = await Render(tab, gates, ledger, proxy.password).run(call, start)

    final, reply = rendered.final, rendered.reply
    await direct.raise_for_status(call, final, reply)
    private = (pair for host in ledger.hosts_reached for pair in network.guard.private_addresses(host))
    entry = Entry(
        *(target.key, "page", final.with_route, target.host, 0),
        source="browser",
        opened_by=opener(target, final),
        content_type=one_line(reply.headers.get("content-type", ""), 200) or None,
        private_addresses=" ".join(private),
    )
    page = direct.page(final, reply, entry)
    return page._replace(
        # The same source can build another page tomorrow, so a render is never revalidated.
        entry=page.entry._replace(etag=None, last_modified=None),
        may_store=page.may_store and gates.may_store and not rendered.is_cut_short,
        if_still_a_shell=_why_still_a_shell(rendered, ledger),
    )


class _Gates:
    """The policy for one render. `may_store` turns false once the result is not true for every caller."""

    def __init__(self, resources: Resources, call: Call, first: Target, permission: Permission) -> None:
        self._resources = resources
        self._sites = resources.network.sites
        self._call = call
        self._first = first
        self._permission = permission
        self._navigations = 0
        self.may_store = True

    def check_host(self, host: str) -> None:
        if self._resources.domains.permits(host) and not self._call.caller.domains.permits(host):
            self.may_store = False
        self._resources.check_host(self._call, host)

    async def check_navigation(self, target: Target) -> None:
        resources, call = self._resources, self._call
        self._navigations += 1
        if self._navigations == 1 and target.url == self._first.url:
            return
        if self._navigations > MAX_REDIRECTS + 1:
            reason = f"The page redirects more than {MAX_REDIRECTS} times. Use another source."
            raise Refused(Code.TOO_MANY_REDIRECTS, reason)
        self.check_host(target.host)
        await resources.network.check_address(target.host)
        permission = await resources.robots.check(call, target)
        if permission.forbids_storing or permission.clearance != self._permission.clearance:
            self.may_store = False
        async with resources.pacing.turn(call, target, permission.crawl_delay):
            pass

    def headers_for(self, target: Target, asked_by: Target | None) -> dict[str, str]:
        """A site's headers serve its own pages. Another site's scripts must not act with them."""
        credentials = self._sites.credentials(target.host)
        if not credentials or (asked_by and self._sites.credentials(asked_by.host) != credentials):
            return {}
        if credentials != self._sites.credentials(self._first.host):
            self.may_store = False
        return self._sites.headers(target.host)


def _why_still_a_shell(rendered: "Rendered", ledger: Ledger) -> Refused:
    opening = "The page is still empty in the browser"
    for code in (Code.BLOCKED_DOMAIN, Code.BLOCKED_ADDRESS):
        for setback in ledger.setbacks.values():
            if setback.code == code:
                return Refused(code, f"{opening}, and a host that it asked for was refused: {setback}")
    if rendered.is_cut_short:
        reason = f"{opening} at the deadline (`timeout`). Try again later, or use another source."
        return Refused(Code.TIMEOUT, reason)
    if rendered.ran_out_of_requests:
        return Refused(Code.TOO_LARGE, f"{opening} after {MAX_REQUESTS} requests. Use another source.")
    return Refused(
        Code.NEEDS_JAVASCRIPT, f"{opening}, so it may need a login or a click. Use another source."
    )
