"""The cache holds facts. This applies one gateway's policy to them, since gateways on a store may differ."""

from fetchway.calls.context import Call
from fetchway.extraction.extracted import kind_of_address
from fetchway.fetch.context import FetchContext, Variant
from fetchway.fetch.fetchers.base import Download, Hop
from fetchway.gates.hosts import HostPolicy
from fetchway.gates.robots import RobotsGate, forbidden_by_signal
from fetchway.results import Refused
from fetchway.rules import freshness, urls
from fetchway.rules.urls import Target
from fetchway.settings import Settings
from fetchway.store.cache import REDIRECT_KINDS, SOURCE_ONLY, UNREAD, Entry
from fetchway.web.network import Network


class CachePolicy:
    def __init__(self, settings: Settings, network: Network, hosts: HostPolicy, robots: RobotsGate) -> None:
        self._settings = settings
        self._sites = network.sites
        self._guard = network.guard
        self._hosts = hosts
        self._robots = robots

    def with_facts(self, hop: Hop, download: Download, entry: Entry) -> Entry:
        """Adds what a gateway with another policy needs in order to decide whether it may serve the page."""
        private = {*entry.private_addresses.split(), *self._guard.private_addresses(entry.host)}
        return entry._replace(
            private_addresses=" ".join(sorted(private)),
            robots_clearance=hop.verdict.clearance if download.shares_clearance else "",
            credentials=self._sites.headers(hop.fetch.call.caller, hop.target).digest,
        )

    def may_store(self, hop: Hop, download: Download, entry: Entry) -> bool:
        if not download.may_store or hop.verdict.forbids_storing:
            return False
        if entry.kind in REDIRECT_KINDS:
            # Where a cookie was set or sent, a redirect is true for this call alone.
            return not (entry.no_store or hop.fetch.cookies)
        return not self._must_not_keep(entry)

    def lifetime(self, entry: Entry) -> float:
        kind = kind_of_address(entry.url) if entry.kind == UNREAD else entry.kind
        return freshness.lifetime(kind, entry.max_age, self._settings, self._sites.of(entry.host))

    def lifetime_at(self, target: Target) -> float:
        """Of an ordinary page there."""
        return freshness.lifetime("page", None, self._settings, self._sites.of(target.host))

    def suits(self, fetch: FetchContext, target: Target, entry: Entry) -> bool:
        """Whether the entry is what this fetch would get from the origin. If not, it is a miss."""
        if self._must_not_keep(entry) or not self._could_reach(fetch.call, target, entry):
            return False
        if target.via and not self._robots.accepts(entry):
            return False  # Only the route knows which URLs robots.txt must allow.
        if entry.kind in REDIRECT_KINDS:
            # A chain that returns to a URL has picked up a cookie on the way, and gets another answer now.
            return target.url not in fetch.visited
        if fetch.variant == Variant.IMAGE:  # A provider's copy is not the file itself.
            return bool(target.via) or entry.source in ("direct", "browser")
        if entry.kind == SOURCE_ONLY and fetch.variant not in (Variant.RAW, Variant.INDEX):
            return fetch.arguments.full and entry.source == self._sites.fetchers(entry.host)[-1]
        return True

    async def check(self, call: Call, target: Target, entry: Entry) -> None:
        """Refuses an entry that the gates would have refused to fetch."""
        places = [target]
        if entry.url != target.url and entry.kind not in REDIRECT_KINDS:
            # A browser or a provider followed the redirects itself.
            places.append(urls.parse(entry.url))
            self._hosts.check(call, places[-1])
        if not self._robots.accepts(entry):
            for place in places:
                await self._robots.check(call, place)
        if self._robots.obeys_signal(entry):
            raise forbidden_by_signal(target)

    async def check_stale(self, call: Call, target: Target) -> None:
        """The site may have forbidden the page since the copy was cleared."""
        if target.via in ("", urls.SCREENSHOT):
            await self._robots.check_last_known(call, target)

    def may_list(self, call: Call, entry: Entry, *, noindex_too: bool = False) -> bool:
        """Whether a search may show the entry. It asks nothing of the network, so in doubt it says no.

        `noindex_too` disregards that tag, for a count of what it withheld.
        """
        try:
            self._hosts.check(call, final := urls.parse(entry.url))
            self._hosts.check_host(call, entry.host)
        except Refused:
            return False
        if entry.opened_by or self._must_not_keep(entry) or self._robots.obeys_signal(entry):
            return False
        if not noindex_too and self._robots.obeys_tag(entry, "noindex"):
            return False
        if entry.key.endswith(urls.UNGRANTED) != self._sites.is_ungranted(call.caller, entry.host):
            return False
        asked = final._replace(host=entry.host)
        return self._robots.accepts(entry) and self._could_reach(call, asked, entry)

    def _must_not_keep(self, entry: Entry) -> bool:
        return bool(entry.no_store) and self._settings.cache_control == "obey"

    def _could_reach(self, call: Call, target: Target, entry: Entry) -> bool:
        """Whether this call has the credentials and the reach that the fetch had."""
        lists = self._hosts.lists_for(call)
        if not all(map(lists.permits, entry.made_from.split())):
            return False
        if entry.source == "browser" and not entry.made_from and lists.has_paths:
            return False  # An older release did not note what a render asked for.
        reached = [pair.split("=") for pair in entry.private_addresses.split()]
        own = (address for host, address in reached if host == entry.host)
        return self._sites.would_send(call.caller, target, entry.credentials, own) and all(
            self._guard.rules.permits(*pair) for pair in reached
        )
