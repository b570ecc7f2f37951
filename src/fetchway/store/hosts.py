"""Each host's next free turn and its cooldown, shared by all gateways on the store."""

from collections.abc import Callable

from fetchway.store.engine import Transaction, execute
from fetchway.store.lookups import Lookup


def cooldown_lookup(host: str) -> Lookup:
    return Lookup(("held_until",), "hosts WHERE host = $1", (host,))


def book_turn(
    host: str, clock: Callable[[], float], interval: float, burst: int, longest_wait: float
) -> Transaction[tuple[float, float]]:
    """The waits until the next turn and until the cooldown ends. A turn past `longest_wait` is not booked."""
    now, slack = clock(), (burst - 1) * interval
    rows = yield from execute(
        """INSERT INTO hosts VALUES ($1, $2, 0) ON CONFLICT (host) DO UPDATE
        SET next_turn = greatest(greatest(hosts.next_turn, hosts.held_until) + $3, $2)
        WHERE greatest(hosts.next_turn - $4, hosts.held_until) <= $5 RETURNING next_turn - $3, held_until""",
        host,
        now + interval,
        interval,
        slack,
        now + longest_wait,
    )
    [(turn, cooldown_end)] = rows or (
        yield from execute("SELECT next_turn, held_until FROM hosts WHERE host = $1", host)
    )
    return max(now, cooldown_end, turn - slack) - now, cooldown_end - now


def start_cooldown(host: str, until: float) -> Transaction[None]:
    yield from execute(
        """INSERT INTO hosts VALUES ($1, 0, $2) ON CONFLICT (host) DO UPDATE SET held_until = $2
        WHERE hosts.held_until < $2""",
        host,
        until,
    )


def forget_all() -> Transaction[None]:
    yield from execute("DELETE FROM hosts")
