"""The Refresh header, which is followed under the rules of the meta tag."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress

from fetchway.fetch.converter import UNREADABLE, Conversion
from fetchway.fetch.fetchers.base import Download, Hop
from fetchway.results import Code, Refused
from fetchway.rules import urls
from fetchway.rules.urls import Target
from fetchway.store.cache import SOURCE_ONLY, UNREAD

# A page with more text, or a longer delay, is meant to be read.
_LONGEST_TEXT, _LONGEST_DELAY = 250, 5
_REFRESH = re.compile(
    r"""\s*+(\d{1,9})(?:\.[\d.]*+)?[\s;,]++(?:url\s*+=\s*+)?+(?:'([^']++)|"([^"]++)|([^'"].*))""",
    re.IGNORECASE,
)


async def convert_or_follow(
    convert: Callable[[Hop, Download], Awaitable[Conversion]], hop: Hop, download: Download
) -> Conversion:
    if not (refresh := _refresh(hop.target, download.headers.get("refresh", ""))):
        return await convert(hop, download)
    delay, onward = refresh
    try:
        conversion = await convert(hop, download)
    except Refused as refused:
        if refused.code not in UNREADABLE:
            raise
        if delay > _LONGEST_DELAY:
            reason = (
                f"The page is empty, and leads to {onward.written} after {delay} seconds. Fetch that URL."
            )
            raise Refused(Code.NO_CONTENT, reason) from None
    else:
        text, has_no_content = conversion.text, conversion.entry.kind == SOURCE_ONLY
        is_short = text and (has_no_content or text.row.length + text.row.omitted <= _LONGEST_TEXT)
        if delay > _LONGEST_DELAY or not is_short or conversion.entry.kind == UNREAD:
            return conversion
    return Conversion(download.entry._replace(kind="detour", url=onward.written))


def _refresh(target: Target, header: str) -> tuple[int, Target] | None:
    """The delay and the destination, unless the page only reloads itself."""
    if found := _REFRESH.match(header):
        with suppress(Refused):  # Browsers pass over a destination that they cannot open.
            onward = urls.follow(target, found[2] or found[3] or found[4])
            return None if onward.url == target.url else (int(found[1]), onward)
    return None
