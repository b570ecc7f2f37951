"""Which hosts a call may reach: the domain lists, and the SSRF guard."""

from fetchway.calls.context import Call
from fetchway.results import Code, Refused
from fetchway.rules.domains import DomainLists
from fetchway.settings import Settings
from fetchway.web.network import Network


class HostPolicy:
    def __init__(self, settings: Settings, network: Network) -> None:
        self.domains = DomainLists(settings.allow_domains, settings.block_domains)
        self._network = network

    def check(self, call: Call, host: str) -> None:
        """What needs no look-up: the gateway's lists, the key's, and the address rules for a literal."""
        self.domains.check(host)
        call.caller.domains.check(host)
        self._network.guard.rules.check_literal(host)

    def is_listed(self, call: Call, host: str) -> bool:
        """Whether both domain lists let the host through."""
        return self.domains.permits(host) and call.caller.domains.permits(host)

    async def check_address(self, call: Call, host: str) -> None:
        """Lets a name pass that does not resolve here, since a provider may still reach it."""
        try:
            await self.check_reachable(call, host)
        except Refused as refused:
            if refused.code != Code.NETWORK_ERROR:
                raise

    async def check_reachable(self, call: Call, host: str) -> None:
        async with call.until_deadline(f"looking up {host}"):
            await self._network.check_address(host)

    async def check_address_for_provider(self, call: Call, host: str) -> None:
        async with call.until_deadline(f"looking up {host}"):
            await self._network.guard.check_for_other_dialler(host)
