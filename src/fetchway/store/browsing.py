"""Finding cache entries by their URL, for an operator. These read the whole table, whose size is capped."""

import re
from typing import NamedTuple

from fetchway.store.cache import ENTRY_COLUMNS, WITHIN_DOMAIN, Entry
from fetchway.store.engine import Transaction, execute


class Listed(NamedTuple):
    entry: Entry
    size: int
    title: str | None


class Matches(NamedTuple):
    total: int
    size: int
    listed: list[Listed]


_SELECT = f"""SELECT {ENTRY_COLUMNS}, size,
    (SELECT max(renditions.title) FROM renditions WHERE renditions.key = cache.key) FROM cache"""


def matching(text: str, key: str, start: int, limit: int) -> Transaction[Matches]:
    """The entry under `key`, and then the newest whose URL or host contains `text`. Searches have neither."""
    where = """kind <> 'search' AND
        (key = $1 OR lower(url) LIKE lower($2) ESCAPE '!' OR host LIKE lower($2) ESCAPE '!')"""
    given = (key, "%" + re.sub("[!%_]", r"!\g<0>", text) + "%")
    [(total, size)] = yield from execute(
        f"SELECT count(*), CAST(coalesce(sum(size), 0) AS BIGINT) FROM cache WHERE {where}", *given
    )
    order = "ORDER BY key <> $1, fetched_at DESC, key"
    rows = yield from execute(
        f"{_SELECT} WHERE key IN (SELECT key FROM cache WHERE {where} {order} LIMIT $3 OFFSET $4) {order}",
        *given,
        limit,
        start,
    )
    return Matches(total, size, [Listed(Entry._make(row[:-2]), *row[-2:]) for row in rows])


def one(key: str) -> Transaction[Listed | None]:
    rows = yield from execute(f"{_SELECT} WHERE key = $1", key)
    return Listed(Entry._make(rows[0][:-2]), *rows[0][-2:]) if rows else None


def variant_lengths(key: str) -> Transaction[dict[str, int]]:
    rows = yield from execute("SELECT variant, length FROM renditions WHERE key = $1", key)
    return {row[0]: row[1] for row in rows}


def count_in_domain(domain: str | None) -> Transaction[int]:
    """With no domain, every entry."""
    where, given = ("TRUE", ()) if domain is None else (WITHIN_DOMAIN, (domain,))
    [(count,)] = yield from execute(f"SELECT count(*) FROM cache WHERE {where}", *given)
    return int(count)
