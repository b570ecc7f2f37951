"""Recent failures, so that waiters and retry loops do not each go out again."""

import json

from fetchway.results import Refused
from fetchway.store.engine import Engine, Transaction, execute

MEMORY = 30.0


async def raise_if_recent(store: Engine, key: str, *, since: float) -> None:
    """Raises what `key` met, if that was after `since` and is still remembered."""
    now = store.now()
    for failed_at, stored in await store.read(
        "SELECT failed_at, refusal FROM failures WHERE key = $1 AND until > $2 AND failed_at >= $3",
        key,
        now,
        since,
    ):
        refusal = json.loads(stored)
        if refusal["retry_after"]:
            refusal["retry_after"] = round(max(refusal["retry_after"] - (now - failed_at), 0), 1)
        raise Refused.from_dict(refusal)


def remember(key: str, refused: Refused, now: float, longest: float = MEMORY) -> Transaction[None]:
    """For MEMORY seconds, or for its Retry-After up to `longest`."""
    retry_after = refused.refusal.retry_after
    yield from execute(
        """INSERT INTO failures VALUES ($1, $2, $3, $4) ON CONFLICT (key) DO UPDATE
        SET failed_at = excluded.failed_at, until = excluded.until, refusal = excluded.refusal""",
        key,
        now,
        now + (MEMORY if retry_after is None else min(retry_after, longest)),
        json.dumps(refused.refusal.to_dict()),
    )


def forget_all() -> Transaction[None]:
    yield from execute("DELETE FROM failures")
