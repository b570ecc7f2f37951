"""Each host's next free turn, shared by all gateways on the store."""

from collections.abc import Callable

from fetchway.store.engine import Engine, Transaction, execute


async def held_until(store: Engine, host: str) -> float:
    rows = await store.read("SELECT held_until FROM hosts WHERE host = $1", host)
    return rows[0][0] if rows else 0.0


def book_turn(
    host: str, clock: Callable[[], float], interval: float, burst: int, longest_wait: float
) -> Transaction[float]:
    """The wait until the next turn, which is booked unless that is longer than `longest_wait`."""
    [(next_turn, held)] = yield from execute(
        """INSERT INTO hosts VALUES ($1, 0, 0) ON CONFLICT (host) DO UPDATE SET next_turn = hosts.next_turn
        RETURNING next_turn, held_until""",
        host,
    )
    now = clock()
    start: float = max(now, held, next_turn - (burst - 1) * interval)
    if start - now <= longest_wait:
        yield from execute(
            "UPDATE hosts SET next_turn = $2 WHERE host = $1", host, max(next_turn, start) + interval
        )
    return start - now


def hold(host: str, until: float) -> Transaction[None]:
    yield from execute(
        """INSERT INTO hosts VALUES ($1, 0, $2) ON CONFLICT (host) DO UPDATE SET held_until = $2
        WHERE hosts.held_until < $2""",
        *(host, until),
    )


def forget_all() -> Transaction[None]:
    yield from execute("DELETE FROM hosts")
