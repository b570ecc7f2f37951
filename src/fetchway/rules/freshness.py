"""How long a stored copy may be used, and what a site says about when to come back."""

from datetime import UTC
from email.utils import parsedate_to_datetime

from fetchway.settings import Settings, Site

# A reader in the middle of a page keeps that copy, since offsets in a newer one would not match.
PAGING_GRACE = 3600.0
_LONGEST_RETRY_AFTER = 365 * 86400.0


def lifetime(kind: str, settings: Settings, site: Site | None) -> float:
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
