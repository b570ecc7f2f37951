"""What all of a gateway's calls share. Making it opens nothing."""

import logging
import secrets

from fetchway import store
from fetchway.call_log import CallLog
from fetchway.calls import Call
from fetchway.gates.budgets import Budgets
from fetchway.gates.flights import Flights
from fetchway.gates.known_urls import KnownUrls
from fetchway.gates.pacing import Pacing
from fetchway.gates.provider_calls import ProviderCalls
from fetchway.gates.repeats import Repeats
from fetchway.gates.robots import Robots
from fetchway.providers.registry import Providers
from fetchway.rules.domains import DomainLists
from fetchway.settings import Settings
from fetchway.web.network import Network
from fetchway.workers.pool import WorkerPool

_SHORTEST_STORE_WAIT, _LONGEST_STORE_WAIT = 3.0, 10.0


class Resources:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.gateway_id = secrets.randbits(62)
        self.domains = DomainLists(settings.allow_domains, settings.block_domains)
        patience = min(max(settings.timeout / 2, _SHORTEST_STORE_WAIT), _LONGEST_STORE_WAIT)
        self.store = store.connect(settings.store, patience)
        self.network = Network(settings)
        self.providers = Providers(settings)
        self.workers = WorkerPool(settings.workers)
        self.log = CallLog(settings, self.store, self.gateway_id)
        self.budgets = Budgets(settings, self.store)
        self.flights = Flights(self.store)
        self.pacing = Pacing(settings, self.store, self.network.sites)
        self.robots = Robots(settings, self.store, self.network, self.flights)
        self.repeats = Repeats(self.store, self.gateway_id)
        self.known_urls = KnownUrls(self.store)
        self.provider_calls = ProviderCalls(self.budgets)
        self._is_anonymous = not (settings.contact or settings.user_agent)

    def check_host(self, call: Call, host: str) -> None:
        """The policy that needs no look-up: both domain lists, and the address rules for a literal."""
        self.domains.check(host)
        call.caller.domains.check(host)
        self.network.guard.rules.check_literal(host)

    def warn_if_anonymous(self) -> None:
        """Once, when something is about to go out."""
        if self._is_anonymous:
            self._is_anonymous = False
            logging.getLogger("fetchway").warning(
                "No `contact` is set, so sites cannot tell whom to write to about these requests. "
                "Set it to an email address or a URL."
            )

    async def close(self) -> None:
        await self.log.close()
        await self.network.close()
        await self.providers.close()
        await self.workers.close()
        await self.store.close()
