"""How long a stored copy may be used, and what a site says about when to come back."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from fetchway.settings import Settings, Site

# A reader in the middle of a page keeps that copy, since offsets in a newer one would not match.
PAGING_GRACE = 3600.0
# Some sitemaps are never updated, so their word is not taken for ever.
_LONGEST_UNCHANGED = 30 * 86400.0
_LONGEST_RETRY_AFTER = 365 * 86400.0
_DIRECTIVE = re.compile(r'([\w-]+)\s*(?:=\s*("[^"]*"|[^,;\s]*))?')


class CacheControl(NamedTuple):
    no_store: bool
    max_age: float | None


class Changed(NamedTuple):
    """The span of time in which a page last changed, by a sitemap's `lastmod`."""

    earliest: float
    latest: float

    def lifetime(self, usual: float, now: float) -> float:
        """A copy from after the change outlasts its TTL, and one from before it has expired."""
        if self.earliest > now:
            return usual
        return min(max(usual, min(now - self.latest, _LONGEST_UNCHANGED)), now - self.earliest)


def changed_at(modified: str | None) -> Changed | None:
    """From ISO 8601. A day may be one of any time zone."""
    try:
        moment = datetime.fromisoformat(modified or "")
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
    return (
        Changed(seconds, seconds + 1) if moment.tzinfo else Changed(seconds - 14 * 3600, seconds + 36 * 3600)
    )


def cache_control(headers: Mapping[str, str]) -> CacheControl:
    """What a reply allows a shared cache, by RFC 9111."""
    directives = dict(_DIRECTIVE.findall(headers.get("cache-control", "").lower()))
    # With a list of header names, `private` and `no-cache` cover only those headers.
    unqualified = {name for name, value in directives.items() if not value}
    varies_by_anything = "*" in map(str.strip, headers.get("vary", "").split(","))
    given = directives.get("s-maxage", directives.get("max-age"))
    max_age = None if given is None else max(_seconds(given) - _seconds(headers.get("age", "")), 0.0)
    return CacheControl(
        no_store=bool(unqualified & {"no-store", "private"}) or varies_by_anything,
        max_age=0.0 if "no-cache" in unqualified else max_age,
    )


def _seconds(value: str) -> float:
    digits = value.strip('" ')
    return float(digits[:12]) if digits.isdecimal() else 0.0


def lifetime(kind: str, max_age: float | None, settings: Settings, site: Site | None) -> float:
    """`max_age` is the origin's. It always binds a temporary redirect, whose target may soon expire."""
    ttl = _ttl(kind, settings, site)
    if max_age is not None and (settings.cache_control == "obey" or kind == "detour"):
        return min(ttl, max_age)
    return ttl


def _ttl(kind: str, settings: Settings, site: Site | None) -> float:
    if site and site.ttl is not None:
        return site.ttl
    if kind == "detour":
        # A temporary redirect often leads to a signed URL, so it must not outlive the page stored there.
        return min(settings.ttl, settings.ttl_news, settings.ttl_docs)
    return {"news": settings.ttl_news, "docs": settings.ttl_docs}.get(kind, settings.ttl)


def retry_after(header: str | None, now: float) -> float | None:
    """The seconds that a Retry-After header asks for, whether it gives a number or a date."""
    if not header:
        return None
    try:
        if header.strip().replace(".", "", 1).isdecimal():
            wait = float(header)
        else:
            moment = parsedate_to_datetime(header)
            wait = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - now
    except (ValueError, OverflowError):
        return None
    return min(max(wait, 0.0), _LONGEST_RETRY_AFTER)
