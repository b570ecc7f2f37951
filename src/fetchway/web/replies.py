"""What a site answered."""

import re
from collections.abc import Mapping
from http import HTTPStatus
from typing import NamedTuple

from fetchway.runtime.spool import Spool

REDIRECTS = (301, 302, 303, 307, 308)
_RANGE_FROM_START = re.compile(r"bytes[ =]+0-(\d{1,15})/(\d{1,15})", re.IGNORECASE)


class Reply(NamedTuple):
    """Header names are in lower case, and repeated headers are joined with commas."""

    status: int
    headers: Mapping[str, str]
    body: bytes | Spool

    @property
    def location(self) -> str | None:
        return self.headers.get("location") if self.status in REDIRECTS else None

    @property
    def is_whole_page(self) -> bool:
        """A 202 only promises the page, and a 206 is a part of it unless its range says otherwise."""
        if self.status != 206:
            return 200 <= self.status < 300 and self.status != 202
        span = _RANGE_FROM_START.fullmatch(self.headers.get("content-range", "").strip())
        if not span or int(span[1]) + 1 != int(span[2]):
            return False
        # The range counts bytes as they were sent, and the body is already decoded.
        return "content-encoding" in self.headers or len(self.body) >= int(span[2])


def status_in_words(status: int) -> str:
    try:
        return f"{status} {HTTPStatus(status).phrase}"
    except ValueError:
        return str(status)
