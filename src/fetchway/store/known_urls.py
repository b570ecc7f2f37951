"""The URLs that each run has met."""

from collections.abc import Sequence

from fetchway.store.engine import Engine, Many, Transaction, execute


async def has(store: Engine, owner: str, run: str, key: str) -> bool:
    return bool(
        await store.read(
            "SELECT 1 FROM known_urls WHERE owner = $1 AND run = $2 AND key = $3 AND until > $4",
            *(owner, run, key, store.now()),
        )
    )


def add(owner: str, run: str, keys: Sequence[str], until: float, limit: int) -> Transaction[None]:
    """Past `limit` URLs, the run forgets those that would expire first."""
    yield Many(
        """INSERT INTO known_urls VALUES ($1, $2, $3, $4) ON CONFLICT (owner, run, key)
        DO UPDATE SET until = $4 WHERE known_urls.until < $4""",
        # The row with no key comes first and locks the run, so that two of its calls cannot deadlock.
        [(owner, run, key, until) for key in ("", *sorted(keys))],
    )
    yield from execute(
        """DELETE FROM known_urls WHERE owner = $1 AND run = $2 AND until <= (
            SELECT until FROM known_urls WHERE owner = $1 AND run = $2 ORDER BY until DESC LIMIT 1 OFFSET $3
        )""",
        *(owner, run, limit),
    )
