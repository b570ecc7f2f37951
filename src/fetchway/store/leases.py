"""Which process is fetching a URL. A lease lapses unless its holder renews it."""

from collections.abc import Mapping

from fetchway.store.engine import Engine, Many, Transaction, execute


async def is_held(store: Engine, key: str) -> bool:
    return bool(await store.read("SELECT 1 FROM leases WHERE key = $1 AND until > $2", key, store.now()))


def take(key: str, holder: int, now: float, until: float) -> Transaction[bool]:
    taken = yield from execute(
        """INSERT INTO leases VALUES ($1, $2, $4) ON CONFLICT (key) DO UPDATE SET holder = $2, until = $4
        WHERE leases.until <= $3 RETURNING 1""",
        *(key, holder, now, until),
    )
    return bool(taken)


def renew(holders: Mapping[str, int], until: float) -> Transaction[None]:
    rows = [(key, holder, until) for key, holder in sorted(holders.items())]
    yield Many("UPDATE leases SET until = $3 WHERE key = $1 AND holder = $2", rows)


def release(key: str, holder: int) -> Transaction[None]:
    yield from execute("DELETE FROM leases WHERE key = $1 AND holder = $2", key, holder)
