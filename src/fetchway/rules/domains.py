"""Lists of allowed and blocked domains."""

from typing import NamedTuple

from fetchway.results import Code, Refused
from fetchway.rules.addresses import literal
from fetchway.rules.urls import is_within


class DomainLists(NamedTuple):
    """An empty `allow` allows all. `owner` says whose lists these are, for the refusal."""

    allow: tuple[str, ...] = ()
    block: tuple[str, ...] = ()
    owner: str = "the gateway's"

    def permits(self, host: str) -> bool:
        return not self._blocks(host) and (not self.allow or is_within(host, self.allow))

    def check(self, host: str) -> None:
        if (self.allow or self.block) and not self.permits(host):
            where = "in {} `block_domains`" if self._blocks(host) else "not in {} `allow_domains`"
            raise Refused(Code.BLOCKED_DOMAIN, f"{host} is {where.format(self.owner)}. Use another source.")

    def _blocks(self, host: str) -> bool:
        # A blocked IPv4 address stays blocked when it is written inside an IPv6 one.
        return is_within(host, self.block) or (":" in host and str(literal(host)) in self.block)
