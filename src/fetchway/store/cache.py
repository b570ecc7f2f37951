"""Stored pages, redirects, searches and robots.txt files, under one size cap.

Eviction goes by age and not by use, so that a hit need write nothing here.
"""

import secrets
from collections.abc import Sequence
from typing import NamedTuple

from fetchway.store import finders, scans, variants
from fetchway.store.engine import Engine, Many, Row, Transaction, execute, insert_into
from fetchway.store.lookups import Lookup
from fetchway.store.variants import Chunk, VariantRow, VariantText

PAGE_KINDS = ("page", "news", "docs")
REDIRECT_KINDS = ("moved", "detour")
# A source with no readable text, kept only because a caller asked for it `raw` or `full`.
SOURCE_ONLY = "source"
# A PDF that was fetched for a picture. It gets its kind once a caller asks for its text.
UNREAD = "unread"
# A page that is served at its URL, but never indexed or listed.
UNLISTED = "unlisted"
# What an origin was seen to run: `source` names it, and `url` is where it is installed.
PLATFORM = "platform"
# A platform's list of files or tags, for suggestions.
LISTING = "listing"

WITHIN_DOMAIN = "(host = $1 OR substr('.' || host, length(host) + 1 - length($1)) = '.' || $1)"

_ROW_OVERHEAD = 600
_EVICTION_BATCH = 64


class Entry(NamedTuple):
    """The facts of one fetch. Policy is applied to them on every read, since gateways' policies differ."""

    key: str
    kind: str
    # Where the page was found, or where the redirect leads.
    url: str
    host: str
    fetched_at: float
    # Changes with the body, so that what was derived from one is never kept beside another. 0 is no body.
    revision: int = 0
    source: str = "direct"
    micro_usd: int = 0
    status: int = 200
    content_type: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    # A provider's, for when the text itself names none.
    title: str | None = None
    tokens_saved: int = 0
    # "host=address" for each non-public address that the fetch reached, with spaces between.
    private_addresses: str = ""
    # The robots.txt token and policies under which the fetch was found to be allowed, if it was checked.
    robots_clearance: str = ""
    # A digest of the site headers that were sent, if any.
    credentials: str = ""
    forbids_ai_input: int = 0
    # What Cache-Control said: for how many seconds a shared cache may use the reply, or that it may not.
    max_age: float | None = None
    no_store: int = 0
    # The key of the link that led here, if the page may show only to those who have that link.
    opened_by: str = ""
    # `noindex` and `nofollow`, as `rules.robots_tags` writes them.
    robots_tags: str = ""
    # Each URL that a route or a render asked for, without its query and with spaces between.
    made_from: str = ""
    # A redirect's own URL, by which an operator finds it.
    redirected_from: str = ""
    # For what looks like a front page at a deeper URL: the folder that may answer every URL with it.
    catch_all: str = ""


ENTRY_COLUMNS = ", ".join(f"cache.{name}" for name in Entry._fields)
_FIND_WITH_ANCHORS = f"""
    SELECT {ENTRY_COLUMNS}, {", ".join(f"renditions.{name}" for name in VariantRow._fields)}
    FROM cache LEFT JOIN renditions ON renditions.key = cache.key AND variant = $2 WHERE cache.key = $1
"""
_FIND = _FIND_WITH_ANCHORS.replace("renditions.anchors", "''")
_FIND_ENTRY = f"SELECT {ENTRY_COLUMNS} FROM cache WHERE key = $1"
_INSERT_ENTRY = insert_into("cache", (*Entry._fields, "size", "indexed"))
_WIDTH = len(Entry._fields)


def new_revision() -> int:
    return secrets.randbits(62) + 1


async def find_entry(store: Engine, key: str) -> Entry | None:
    rows = await store.read(_FIND_ENTRY, key)
    return Entry._make(rows[0]) if rows else None


async def find(
    store: Engine, key: str, variant: str, *, with_anchors: bool = False
) -> tuple[Entry | None, VariantRow | None]:
    for row in await store.read(_FIND_WITH_ANCHORS if with_anchors else _FIND, key, variant):
        return Entry._make(row[:_WIDTH]), None if row[-1] is None else VariantRow._make(row[_WIDTH:])
    return None, None


async def digests(store: Engine, keys: Sequence[str]) -> dict[str, str]:
    """The main text's digest, for each of a few keys that has one."""
    places = ", ".join(f"${number}" for number in range(1, len(keys) + 1))
    rows = await store.read(
        f"SELECT key, digest FROM renditions WHERE key IN ({places}) AND digest != ''", *keys
    )
    return {row[0]: row[1] for row in rows}


def presence_lookup(key: str) -> Lookup:
    return Lookup(("revision",), "cache WHERE key = $1", (key,))


def file_lookup(key: str) -> Lookup:
    """For a small file that has no variants: when it was fetched, its status and its compressed body."""
    return Lookup(
        ("fetched_at", "status", "zstd"), "cache LEFT JOIN bodies USING (key) WHERE key = $1", (key,)
    )


async def body_size(store: Engine, entry: Entry) -> int:
    rows = await store.read("SELECT length(zstd) FROM bodies WHERE key = $1", entry.key)
    return rows[0][0] if rows else 0


async def body_of(store: Engine, entry: Entry) -> bytes | None:
    """The compressed source, unless the entry has since been replaced or evicted."""
    rows = await store.read(
        "SELECT zstd FROM cache JOIN bodies USING (key) WHERE key = $1 AND revision = $2",
        entry.key,
        entry.revision,
    )
    return rows[0][0] if rows else None


def save(entry: Entry, body: Chunk, variant: VariantText | None, cap: int) -> Transaction[bool]:
    """False if the entry alone is larger than the cap."""
    size = (
        _ROW_OVERHEAD + len(entry.url + entry.redirected_from) + len(body) + (variant.size if variant else 0)
    )
    if size > cap:
        yield from forget(entry.key)
        return False
    total = yield from _add_to_total(size)
    row = (*entry, size, int(entry.kind not in PAGE_KINDS))
    if not (yield from execute(f"{_INSERT_ENTRY} ON CONFLICT DO NOTHING RETURNING 1", *row)):
        recognized = yield from scans.of_same_source(entry.key, body)
        found_by = yield from finders.of_page(entry.key)
        [(freed,)] = yield from execute("DELETE FROM cache WHERE key = $1 RETURNING size", entry.key)
        total = yield from _add_to_total(-freed)
        yield from execute(_INSERT_ENTRY, *row)
        if found_by:
            yield from finders.add([(finder, entry.key, entry.url) for (finder,) in found_by])
        if recognized:
            total = yield from _add_to_total((yield from scans.restore(entry.key, recognized)))
    if body:
        yield from execute("INSERT INTO bodies VALUES ($1, $2)", entry.key, body)
    if variant:
        yield from variants.insert(entry.key, variant)
    yield from _evict(total, cap)
    return True


def add_variant(entry: Entry, variant: VariantText, cap: int) -> Transaction[None]:
    yield from _add_part(entry, variants.insert(entry.key, variant), variant.size, cap)


def add_scan(
    entry: Entry, languages: str, number: int, reading: tuple[str, str], cap: int
) -> Transaction[None]:
    insert = scans.insert(entry.key, languages, number, *reading)
    yield from _add_part(entry, insert, sum(map(len, reading)), cap)


def _add_part(entry: Entry, insert: Transaction[bool], size: int, cap: int) -> Transaction[None]:
    yield from lock()
    # One that took its own entry past the cap would evict the page.
    has_room = yield from execute(
        "SELECT 1 FROM cache WHERE key = $1 AND revision = $2 AND size <= $3",
        entry.key,
        entry.revision,
        cap - size,
    )
    if has_room and (yield from insert):
        yield from execute("UPDATE cache SET size = size + $2 WHERE key = $1", entry.key, size)
        yield from grow(size, cap)


def settle(entry: Entry) -> Transaction[None]:
    """Records the kind that an `UNREAD` entry has turned out to be."""
    yield from execute(
        f"UPDATE cache SET kind = $3, indexed = $4 WHERE key = $1 AND revision = $2 AND kind = '{UNREAD}'",
        *(entry.key, entry.revision, entry.kind, int(entry.kind not in PAGE_KINDS)),
    )


def renew(entry: Entry) -> Transaction[None]:
    """Records that the origin has confirmed the stored copy."""
    yield from execute(
        """UPDATE cache SET fetched_at = $3, etag = $4, last_modified = $5, robots_clearance = $6,
        forbids_ai_input = $7, max_age = $8, no_store = $9 WHERE key = $1 AND revision = $2""",
        entry.key,
        entry.revision,
        entry.fetched_at,
        entry.etag,
        entry.last_modified,
        entry.robots_clearance,
        entry.forbids_ai_input,
        entry.max_age,
        entry.no_store,
    )


def forget(key: str) -> Transaction[int]:
    return (yield from _remove("key = $1", key))


def forget_opened(key: str, url: str) -> Transaction[int]:
    """The pages that are kept for one link alone, by that link's key or by their own URL."""
    return (yield from _remove("opened_by = $1 OR (opened_by <> '' AND url = $2)", key, url))


def forget_routed(prefix: str) -> Transaction[int]:
    """All that routes gave for one URL, whatever the credentials."""
    return (yield from _remove("substr(key, 1, $2) = $1", prefix, len(prefix)))


def forget_above(url: str, content_type: str) -> Transaction[int]:
    """The entries of one type whose own URL is this one, or a folder that it is in."""
    condition = "content_type = $1 AND substr($2, 1, length(url) + 1) = url || '/'"
    return (yield from _remove(condition, content_type, f"{url}/"))


def forget_domain(domain: str) -> Transaction[int]:
    return (yield from _remove(WITHIN_DOMAIN, domain))


def forget_some() -> Transaction[int]:
    """A batch, so that emptying a large cache never holds the store for long."""
    return (yield from _remove("key IN (SELECT key FROM cache LIMIT 500)"))


def count_by_kind() -> Transaction[Sequence[Row]]:
    return (
        yield from execute(
            "SELECT kind, count(*), CAST(sum(size) AS BIGINT), min(fetched_at), max(fetched_at) "
            "FROM cache GROUP BY kind"
        )
    )


def lock() -> Transaction[None]:
    """Every change of size starts by locking the total, so that no two of them can deadlock."""
    yield from execute("UPDATE cache_total SET size = size")


def grow(size: int, cap: int) -> Transaction[None]:
    """Adds to the total, and evicts the oldest entries while it is over the cap."""
    yield from _evict((yield from _add_to_total(size)), cap)


def _add_to_total(size: int) -> Transaction[int]:
    [(total,)] = yield from execute("UPDATE cache_total SET size = size + $1 RETURNING size", size)
    return int(total)


def _evict(total: int, cap: int) -> Transaction[None]:
    while total > cap:
        oldest = yield from execute(
            "SELECT key, size FROM cache ORDER BY fetched_at LIMIT $1", _EVICTION_BATCH
        )
        evicted = []
        for key, entry_size in oldest:
            if total > cap:
                evicted.append((key,))
                total -= entry_size
        total = total if evicted else 0
        yield Many("DELETE FROM cache WHERE key = $1", evicted)
        yield from execute("UPDATE cache_total SET size = $1", total)


def _remove(condition: str, *parameters: object) -> Transaction[int]:
    yield from lock()
    sizes = yield from execute(f"DELETE FROM cache WHERE {condition} RETURNING size", *parameters)
    yield from execute("UPDATE cache_total SET size = size - $1", sum(size for (size,) in sizes))
    return len(sizes)
