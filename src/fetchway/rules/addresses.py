"""Which addresses may be dialled.

`ipaddress.is_global` will not do: it is true for multicast and for NAT64 around a private address, and it
differs between Python versions. The ranges come from IANA's special-purpose address registries.
"""

from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from fetchway.results import Code, Refused

Address = IPv4Address | IPv6Address

_FAKE_IP = "a benchmarking address (198.18.0.0/15), which fake-IP VPNs and proxies give to every name"
_RANGES = [
    (ip_network(network), name)
    for name, networks in {
        "an unspecified address": "0.0.0.0/8 ::/128",
        "a loopback address": "127.0.0.0/8 ::1/128",
        "a cloud metadata address": "169.254.169.254/32 168.63.129.16/32 fd00:ec2::254/128",
        "a private address": "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 fc00::/7 fec0::/10",
        "a carrier-grade NAT address": "100.64.0.0/10",
        "a link-local address": "169.254.0.0/16 fe80::/10",
        "a documentation address": "192.0.2.0/24 198.51.100.0/24 203.0.113.0/24 2001:db8::/32 3fff::/20",
        _FAKE_IP: "198.18.0.0/15",
        "a multicast address": "224.0.0.0/4 ff00::/8",
        # The last three are all of IPv6 outside global unicast, 2000::/3.
        "a reserved address": "192.0.0.0/24 192.88.99.0/24 240.0.0.0/4 2001::/23 ::/3 4000::/2 8000::/1",
    }.items()
    for network in networks.split()
]
_NAT64 = ip_network("64:ff9b::/96")
# RFC 6761, RFC 6762, RFC 8375 and ICANN reserve these for local use.
_LOCAL_SUFFIXES = (".localhost", ".local", ".home.arpa", ".internal")


def literal(host: str) -> Address | None:
    """The address, if the host is written as one."""
    return _unwrapped(host) if ":" in host or host.rpartition(".")[2].isdigit() else None


@lru_cache(maxsize=4096)
def _unwrapped(text: str) -> Address:
    address = ip_address(text.partition("%")[0])
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.ipv4_mapped or address.sixtofour or address


@lru_cache(maxsize=4096)
def why_not_public(address: str) -> str | None:
    """What kind of non-public address this is, or None for a public one."""
    unwrapped = _unwrapped(address)
    return next((name for network, name in _RANGES if unwrapped in network), None)


def is_local_name(host: str) -> bool:
    return "." not in host or host.endswith(_LOCAL_SUFFIXES)


class AddressRules:
    """Public addresses, plus what `allow_private` names."""

    def __init__(self, allow_private: Iterable[str]) -> None:
        self._hosts = {entry for entry in allow_private if "/" not in entry}
        self._networks: list[IPv4Network | IPv6Network] = [
            ip_network(entry) for entry in allow_private if "/" in entry
        ]

    def permits(self, host: str, address: str) -> bool:
        return (
            not why_not_public(address)
            or host in self._hosts
            or any(_unwrapped(address) in network for network in self._networks)
        )

    def lists(self, host: str, addresses: Iterable[str]) -> bool:
        """Whether `allow_private` has the host, by its name or by each of its addresses."""
        found = [host] if literal(host) else list(addresses)
        return host in self._hosts or (bool(found) and all(map(self._lists_address, found)))

    def _lists_address(self, address: str) -> bool:
        # A fake IP stands for a host anywhere on the internet.
        is_listed = any(_unwrapped(address) in network for network in self._networks)
        return is_listed and why_not_public(address) != _FAKE_IP

    def check(self, host: str, address: str) -> None:
        if not self.permits(host, address):
            verb = "is" if literal(host) else f"resolves to {address},"
            raise _blocked(f"{host} {verb} {why_not_public(address)}")

    def check_literal(self, host: str) -> None:
        if literal(host):
            self.check(host, host)

    def check_unresolved(self, host: str) -> None:
        """For a name that only a proxy or a provider can resolve."""
        if host not in self._hosts and is_local_name(host):
            raise _blocked(f"{host} is a local name")


def _blocked(what: str) -> Refused:
    return Refused(
        Code.BLOCKED_ADDRESS, f"{what}, so it is not fetched. An operator can permit it with `allow_private`."
    )
