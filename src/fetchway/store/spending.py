"""The counters behind the budgets."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from fetchway.store.engine import Engine, Row, Transaction, execute

EVERYONE = ""
ALL = "all"
PROVIDER = "provider:"
RUN = "run:"


class Account(NamedTuple):
    """`owner` is a key's name or EVERYONE. A run's account has no day."""

    owner: str
    day: str
    scope: str


class Amount(NamedTuple):
    outbound: int = 0
    micro_usd: int = 0
    tokens: int = 0


async def balance(store: Engine, account: Account) -> Amount:
    rows = await store.read(
        "SELECT outbound, micro_usd, tokens FROM spending WHERE owner = $1 AND day = $2 AND scope = $3",
        *account,
    )
    return Amount(*rows[0]) if rows else Amount()


def add(
    amounts: Mapping[Account, Amount], now: float, check: Callable[[Account, Amount], None] | None = None
) -> Transaction[None]:
    """`check` sees each balance as it was before, with its row locked, and undoes everything by raising."""
    # One order for all transactions, so that none can deadlock.
    for account, amount in sorted(amounts.items()):
        [after] = yield from execute(
            """INSERT INTO spending VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (owner, day, scope)
            DO UPDATE SET outbound = spending.outbound + $4, micro_usd = spending.micro_usd + $5,
            tokens = spending.tokens + $6, changed_at = $7 RETURNING outbound, micro_usd, tokens""",
            *account,
            *amount,
            now,
        )
        if check:
            check(account, Amount(*(total - added for total, added in zip(after, amount, strict=True))))


def since(owner: str, first_day: str) -> Transaction[Sequence[Row]]:
    return (
        yield from execute(
            "SELECT day, scope, outbound, micro_usd, tokens FROM spending WHERE owner = $1 AND day >= $2",
            *(owner, first_day),
        )
    )
