"""Which URLs go through the proxy, and which bypass it."""

from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit

from fetchway.rules.urls import is_within
from fetchway.settings import Settings
from fetchway.settings.values import split_port


class ProxyRules:
    def __init__(self, settings: Settings) -> None:
        self._proxy = settings.proxy
        self._bypassed = [split_port(entry) for entry in settings.no_proxy]

    def for_url(self, url: str) -> str | None:
        """The proxy to use, or None to connect directly."""
        if not (self._proxy and self._bypassed):
            return self._proxy
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
        return self.for_host((parts.hostname or "").rstrip("."), port)

    def for_host(self, host: str, port: int | None = None) -> str | None:
        """Without a port, only the entries that hold for every port count."""
        is_bypassed = any(only in (None, port) and _covers(entry, host) for entry, only in self._bypassed)
        return None if is_bypassed else self._proxy


def _covers(entry: str, host: str) -> bool:
    """As in curl, a name is never resolved to see whether it lies in a range."""
    if entry == "*":
        return True
    try:
        address = ip_address(host)
    except ValueError:
        return is_within(host, (entry,))
    try:
        return address in ip_network(entry)
    except ValueError:
        return False
