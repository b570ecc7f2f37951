"""Which URL a crawl reads next: breadth first, with addresses that may be endless left until last.

The order depends only on what was added and in what order, so a crawl that is repeated reads the same pages.
"""

import re
from collections import deque
from typing import NamedTuple

from fetchway.sites.scope import canonical

# For what is most likely a page that the crawl has under another address.
LAST = 1_000_000

_MOST_PUT_OFF = 20_000
_NUMBER = re.compile(r"\d+")
_DATE = re.compile(r"(?<!\d)(?:19|2\d)\d\d[-/](?:0?[1-9]|1[0-2])(?!\d)|(?<![a-z])(?:year|month|day|date)=")
_VALUE = re.compile(r"=[^&]*")


class Stop(NamedTuple):
    """A URL to read. `doubt` grows along a chain of links that a program may be making up."""

    url: str
    depth: int = 0
    doubt: int = 0
    # Found on a page that repeats another's text.
    via_duplicate: bool = False
    # The page's own addresses, if this is its Markdown twin.
    originals: tuple[str, ...] = ()

    def onward(self, url: str, *, is_duplicate: bool) -> "Stop":
        doubt = max(self.doubt + _doubt(self.url, url), LAST if is_duplicate else 0)
        return Stop(url, self.depth + 1, doubt, is_duplicate)


class Frontier:
    """Hands out at most `room` URLs in all, so its size does not depend on the site's."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._ready: deque[Stop] = deque()
        self._put_off: dict[str, Stop] = {}
        self._tolerated = 0
        self._taken: set[str] = set()
        self._taken_pages: set[str] = set()
        self.has_overflowed = False

    def __len__(self) -> int:
        return len(self._ready) + len(self._put_off)

    def has_taken(self, url: str) -> bool:
        return url in self._taken

    def mark_taken(self, url: str) -> None:
        self._taken.add(url)
        self._taken_pages.add(canonical(url))
        self._put_off.pop(url, None)

    def add(self, stop: Stop) -> None:
        if stop.url in self._taken:
            return
        if canonical(stop.url) in self._taken_pages:
            # /a/ and /a/index.html are nearly always one page, but only their texts can show it.
            stop = stop._replace(doubt=max(stop.doubt, LAST))
        if earlier := self._put_off.get(stop.url):
            likelier = stop if stop.doubt < earlier.doubt else earlier
            stop = likelier._replace(depth=min(stop.depth, earlier.depth))
        if stop.doubt <= self._tolerated:
            self._make_ready(stop)
        elif earlier or len(self._put_off) < _MOST_PUT_OFF:
            self._put_off[stop.url] = stop
        else:
            self.has_overflowed = True

    def pop(self) -> Stop | None:
        return self._ready.popleft() if self._ready else None

    def widen(self) -> bool:
        """Readies the least doubtful of what was put off, if anything was. For when all else is read."""
        if not self._put_off:
            return False
        self._tolerated = min(stop.doubt for stop in self._put_off.values())
        for stop in [stop for stop in self._put_off.values() if stop.doubt == self._tolerated]:
            del self._put_off[stop.url]
            if self._taken_pages.isdisjoint(stop.originals):
                self._make_ready(stop)
        return True

    def _make_ready(self, stop: Stop) -> None:
        if not self._room:
            self.has_overflowed = True
            return
        self._room -= 1
        self.mark_taken(stop.url)
        self._ready.append(stop)


def _doubt(source: str, link: str) -> int:
    """How much a link looks like one step of an endless walk. Numbered chapters look a little like one."""
    path, _, query = link.split("/", 3)[3].partition("?")
    folders = [name for name in path.split("/") if name and not name.isdecimal()]
    repeats = len(folders) - len(set(folders))
    is_dated = bool(_DATE.search(f"{path}?{query}".lower()))
    is_next_in_series = _shape(source) == _shape(link)
    if is_next_in_series and not (is_dated or query):
        return 1 + 1000 * repeats
    return 1000 * (repeats + is_next_in_series) + 10 * (bool(query) + is_dated)


def _shape(url: str) -> str:
    return _NUMBER.sub("0", _VALUE.sub("", url))
