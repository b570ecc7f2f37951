"""Runs, as the call log has them. A run is a key's name, or "" for no key, and a run's name."""

from typing import Any

from fetchway.rules.money import to_micro, to_usd
from fetchway.store.calls import LAST_ID, OUTCOMES, RECENT_ROWS, SHOWN_COLUMNS
from fetchway.store.engine import Transaction, execute

_OF_RUN = "run = $1 AND coalesce(key, '') = $2"
_TOTALS = {
    "first_at": "min(at)",
    "last_at": "max(at)",
    "calls": "count(*)",
    "hits": f"count(*) FILTER (WHERE {OUTCOMES['hit']})",
    "refusals": "count(code)",
    "outbound": "CAST(sum(outbound) AS BIGINT)",
    "tokens": "CAST(sum(tokens) AS BIGINT)",
    "cost_usd": "sum(cost_usd)",
}


def latest(key: str | None, limit: int) -> Transaction[list[dict[str, Any]]]:
    """Of one key or, with None, of all. It reads back through the log only until it has enough."""
    found: dict[tuple[str, str], None] = {}
    whose = "$2 = ''" if key is None else "key = $2" if key else "key IS NULL AND $2 = ''"
    before = LAST_ID
    while len(found) < limit:
        rows = yield from execute(
            f"""SELECT run, key, min(id) FROM (
                SELECT id, run, key FROM calls WHERE id < $1 AND {whose} ORDER BY id DESC LIMIT {RECENT_ROWS}
            ) AS recent GROUP BY run, key ORDER BY max(id) DESC""",
            before,
            key or "",
        )
        if not rows:
            break
        found |= {(run, owner or ""): None for run, owner, _ in rows if run}
        before = min(first for _, _, first in rows)
    listed = []
    for run, owner in list(found)[:limit]:
        listed.append((yield from totals(run, owner)))
    return listed


def totals(run: str, key: str) -> Transaction[dict[str, Any]]:
    [row] = yield from execute(f"SELECT {', '.join(_TOTALS.values())} FROM calls WHERE {_OF_RUN}", run, key)
    figures = dict(zip(_TOTALS, row, strict=True))
    return {"run": run, "key": key or None, **figures, "cost_usd": to_usd(to_micro(figures["cost_usd"] or 0))}


def keys_of(run: str) -> Transaction[list[str]]:
    rows = yield from execute("SELECT DISTINCT coalesce(key, '') FROM calls WHERE run = $1", run)
    return sorted(key for (key,) in rows)


def calls_after(run: str, key: str, after: int, limit: int) -> Transaction[list[dict[str, Any]]]:
    """The calls that the agent made, without the reads inside them."""
    columns = (*SHOWN_COLUMNS, "kept")
    rows = yield from execute(
        f"""SELECT {", ".join(columns)} FROM calls
        WHERE {_OF_RUN} AND id > $3 AND tool <> 'read' ORDER BY id LIMIT $4""",
        run,
        key,
        after,
        limit,
    )
    return [dict(zip(columns, row, strict=True)) for row in rows]
