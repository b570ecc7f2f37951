"""What a site answered."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import NamedTuple

REDIRECTS = (301, 302, 303, 307, 308)


class Reply(NamedTuple):
    """Header names are in lower case, and repeated headers are joined with commas."""

    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def location(self) -> str | None:
        return self.headers.get("location") if self.status in REDIRECTS else None


def status_in_words(status: int) -> str:
    try:
        return f"{status} {HTTPStatus(status).phrase}"
    except ValueError:
        return str(status)
