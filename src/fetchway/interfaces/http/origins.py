"""Telling the server's own pages, and programs on this machine, from pages elsewhere."""

import re
from collections.abc import Mapping

_LOOPBACK_HOST = re.compile(r"(localhost|127(\.[0-9]{1,3}){3}|\[::1\])(:[0-9]+)?", re.IGNORECASE)
_SET_BY_PROXIES = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def is_addressed_to_loopback(headers: Mapping[str, str]) -> bool:
    """False for a name that was rebound to this machine, and for what a proxy passes on from outside."""
    is_forwarded = any(name in headers for name in _SET_BY_PROXIES)
    return not is_forwarded and _LOOPBACK_HOST.fullmatch(headers.get("host", "")) is not None


def is_from_this_machine(client: str, headers: Mapping[str, str]) -> bool:
    """`client` is the connection's address. Any caller can write the headers alone."""
    return (client == "::1" or client.startswith("127.")) and is_addressed_to_loopback(headers)


def is_from_own_page(headers: Mapping[str, str]) -> bool:
    """Only a browser can set these headers. The first survives a proxy that rewrites Host."""
    if site := headers.get("sec-fetch-site"):
        return site in ("same-origin", "none")
    host = headers.get("host", "").lower()
    return headers.get("origin", "").lower() in (f"http://{host}", f"https://{host}")


def is_from_another_page(headers: Mapping[str, str]) -> bool:
    """A program sends neither header. An image or a link sends no Origin."""
    return ("sec-fetch-site" in headers or "origin" in headers) and not is_from_own_page(headers)
