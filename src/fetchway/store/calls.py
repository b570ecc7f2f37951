"""The call log: one row for each call."""

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import Any, NamedTuple

from fetchway.store import log_text
from fetchway.store.engine import Engine, Many, Transaction, execute, insert_into

# Searches that no index serves look this far back, so that their cost does not grow with the log.
RECENT_ROWS = 10_000
# The code of a call that its caller gave up on.
CANCELLED = "cancelled"


class LogRow(NamedTuple):
    at: str
    tool: str
    url: str | None
    query: str | None
    domain: str | None
    title: str | None
    code: str | None
    reason: str | None
    cached: int
    outbound: int
    source: str | None
    latency_ms: float
    tokens: int
    tokens_saved: int
    cost_usd: float
    saved_usd: float
    run: str | None
    key: str | None
    # An old copy stood in for the origin. `reason` then says why.
    stale: int = 0
    # Where redirects led, if there were any.
    final_url: str | None = None
    # The method and path of the request in another service's format that the call was made for.
    route: str | None = None
    # The same for identical calls of one run. With `gateway`, it lets other processes count repeats.
    fingerprint: int | None = None
    gateway: int | None = None
    # The id of the request that `route` names.
    exchange: str | None = None
    # JSON: each provider that was asked, with its outbound calls and its millionths of a dollar.
    charges: str | None = None

    @property
    def outcome(self) -> str:
        """A refusal's code, or else stale, hit or miss."""
        return self.code or (
            "stale" if self.stale else "hit" if self.cached and not self.outbound else "miss"
        )


OUTCOMES = {
    "hit": "cached = 1 AND outbound = 0 AND stale = 0",
    "stale": "stale = 1",
    "miss": "code IS NULL AND stale = 0 AND (cached = 0 OR outbound > 0)",
    "refused": "code IS NOT NULL",
}
SHOWN_COLUMNS = ("id", *LogRow._fields[: LogRow._fields.index("fingerprint")])
LAST_ID = 2**63 - 1
# As `calls_by_hour` has it.
_HOUR, _HOUR_LENGTH = "substr(at, 1, 13)", 13
_GROUP = 32
_insert = lru_cache(maxsize=64)(partial(insert_into, "calls"))


def append(logged: Sequence[LogRow], kept: Sequence[bytes | None] = ()) -> Transaction[None]:
    """Many to a statement: SQLite's thread must win the interpreter back from a busy loop after each one."""
    if not logged:
        return
    columns = dict(zip(LogRow._fields, zip(*logged, strict=True), strict=True), kept=tuple(kept))
    columns["folded"] = tuple(map(log_text.folded_row, *(columns[name] for name in log_text.COLUMNS)))
    # Python's sqlite3 takes several times longer to bind None than a value, and most columns hold only that.
    filled = {name: values for name, values in columns.items() if values.count(None) < len(values)}
    rows = list(zip(*filled.values(), strict=True))
    grouped = len(rows) - len(rows) % _GROUP
    groups = [tuple(chain.from_iterable(rows[start : start + _GROUP])) for start in range(0, grouped, _GROUP)]
    yield Many(_insert(tuple(filled), _GROUP), groups)
    yield Many(_insert(tuple(filled), 1), rows[grouped:])


async def repeats_elsewhere(store: Engine, fingerprint: int, since: str, gateway: int) -> int:
    [(count,)] = await store.read(
        "SELECT count(*) FROM calls WHERE fingerprint = $1 AND at > $2 AND gateway <> $3",
        fingerprint,
        since,
        gateway,
    )
    return int(count)


def find(call_id: int) -> Transaction[dict[str, Any] | None]:
    columns = (*SHOWN_COLUMNS, "kept", "exchange")
    if not 0 < call_id < 2**63:
        return None
    rows = yield from execute(f"SELECT {', '.join(columns)} FROM calls WHERE id = $1", call_id)
    return dict(zip(columns, rows[0], strict=True)) if rows else None


def ids_between(since: str | None, until: str | None) -> Transaction[tuple[int, int]]:
    """The first and the last id of the hours that a period touches, so that a search scans little else.

    A row is written when its call ends, so the ids are not quite in the order of the times. Each hour that
    has calls is looked up in the index, at a cost that does not depend on how many it has.
    """
    if not (since or until):
        return 0, LAST_ID
    earliest = f"FROM calls WHERE {_HOUR} {{}} ORDER BY {_HOUR}, id LIMIT 1".format
    latest = f"FROM calls WHERE {_HOUR} <= began ORDER BY {_HOUR} DESC, id DESC LIMIT 1"
    [(first, last)] = yield from execute(
        f"""WITH RECURSIVE hours (began) AS (
            SELECT (SELECT {_HOUR} {earliest(">= $1")}) UNION ALL
            SELECT (SELECT {_HOUR} {earliest("> began")}) FROM hours WHERE began < $2
        )
        SELECT min((SELECT id {earliest(">= began")})), max((SELECT id {latest}))
        FROM hours WHERE began <= $2""",
        *((since or "0")[:_HOUR_LENGTH], (until or "9999")[:_HOUR_LENGTH]),
    )
    return (1, 0) if first is None else (first, last)


def most_repeated(key: str, since: str, until: str, limit: int) -> Transaction[list[dict[str, Any]]]:
    """Among the latest RECENT_ROWS calls before `until`, of one key or of all."""
    first, last = yield from ids_between(since, until)
    rows = yield from execute(
        f"""SELECT url, count(*), sum(cached), sum(outbound) FROM (
            SELECT at, url, cached, outbound FROM calls
            WHERE {"key = $1" if key else "$1 = ''"} AND at < $4 AND id BETWEEN $5 AND $6
            ORDER BY id DESC LIMIT {RECENT_ROWS}
        ) AS recent WHERE url IS NOT NULL AND at >= $2 GROUP BY url HAVING count(*) > 1
        ORDER BY count(*) DESC, url LIMIT $3""",
        *(key, since, limit, until, first, last),
    )
    return [dict(zip(("url", "calls", "hits", "outbound"), row, strict=True)) for row in rows]
