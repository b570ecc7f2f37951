"""Recent failures, so that waiters and retry loops do not each go out again."""

import json

from fetchway.results import Refused
from fetchway.store.engine import Engine, Row, Transaction, execute
from fetchway.store.lookups import Lookup, read_together

MEMORY = 30.0


def lookup(key: str, *, since: float, now: float) -> Lookup:
    """Finds what `key` met, if that was after `since` and is still remembered."""
    source = "failures WHERE key = $1 AND until > $2 AND failed_at >= $3"
    return Lookup(("failed_at", "refusal"), source, (key, now, since))


def raise_if_found(row: Row | None, now: float) -> None:
    if row:
        failed_at, refusal = row[0], json.loads(row[1])
        if refusal["retry_after"]:
            refusal["retry_after"] = round(max(refusal["retry_after"] - (now - failed_at), 0), 1)
        raise Refused.from_dict(refusal)


async def raise_if_recent(store: Engine, key: str, *, since: float) -> None:
    [row] = await read_together(store, lookup(key, since=since, now=store.now()))
    raise_if_found(row, store.now())


def remember(
    key: str, refused: Refused, now: float, longest: float = MEMORY, *, usual: float = MEMORY
) -> Transaction[None]:
    """For `usual` seconds, or for its Retry-After up to `longest`."""
    retry_after = refused.refusal.retry_after
    yield from execute(
        """INSERT INTO failures VALUES ($1, $2, $3, $4) ON CONFLICT (key) DO UPDATE
        SET failed_at = excluded.failed_at, until = excluded.until, refusal = excluded.refusal""",
        key,
        now,
        now + (usual if retry_after is None else min(retry_after, longest)),
        json.dumps(refused.refusal.to_dict()),
    )


def forget_all() -> Transaction[None]:
    yield from execute("DELETE FROM failures")
