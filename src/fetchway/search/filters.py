"""The filters that providers are not sent, and that are applied to their hits: paths and dates."""

from collections.abc import Iterable
from datetime import UTC, date, datetime
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from fetchway.results import Hit
from fetchway.rules import urls

# How many hits to ask for, so that some are left after such a filter.
COUNT_TO_FILTER = 20

# The fewest days that a provider may mean by each.
_RECENCY_DAYS = {"day": 1, "week": 7, "month": 28, "year": 365}


class DomainFilter(NamedTuple):
    """A search's `include_domains` and `exclude_domains`, where a domain may be followed by a path."""

    include: tuple[str, ...]
    exclude: tuple[str, ...]

    @property
    def has_paths(self) -> bool:
        return any("/" in entry for entry in self.include + self.exclude)

    @property
    def hosts_to_include(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(entry.partition("/")[0] for entry in self.include))

    @property
    def hosts_to_exclude(self) -> tuple[str, ...]:
        """A host with one path excluded is still searched for its others."""
        return tuple(entry for entry in self.exclude if "/" not in entry)

    def permits(self, url: str) -> bool:
        host, path = urls.parse(url).host, _folder(urlsplit(url).path)

        def is_under(entry: str) -> bool:
            domain, _, prefix = entry.partition("/")
            return urls.is_within(host, (domain,)) and path.startswith(_folder(f"/{prefix}"))

        return not any(map(is_under, self.exclude)) and (not self.include or any(map(is_under, self.include)))


def _folder(path: str) -> str:
    """Ends in a slash, so that /in does not cover /industry."""
    return unquote(path).casefold().rstrip("/") + "/"


def recency_since(start: date) -> str | None:
    """The shortest `recency` that reaches back to the start of a day."""
    days = (datetime.now(UTC).date() - start).days + 1
    return next((recency for recency, length in _RECENCY_DAYS.items() if days <= length), None)


def published_between(
    hits: Iterable[Hit], start: date | None, end: date | None, *, keep_undated: bool
) -> list[Hit]:
    """Both days count as inside."""
    first, last = (start or date.min).isoformat(), (end or date.max).isoformat()
    return [hit for hit in hits if (first <= hit.published[:10] <= last if hit.published else keep_undated)]
