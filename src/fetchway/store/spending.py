"""The counters behind the budgets."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from fetchway.store.engine import Engine, Row, Transaction, execute, insert_into
from fetchway.store.lookups import Lookup, read_together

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


def balance_lookup(account: Account) -> Lookup:
    return Lookup(Amount._fields, "spending WHERE owner = $1 AND day = $2 AND scope = $3", account)


async def balance(store: Engine, account: Account) -> Amount:
    [row] = await read_together(store, balance_lookup(account))
    return Amount(*row or ())


def add(
    amounts: Mapping[Account, Amount], now: float, check: Callable[[Account, Amount], None] | None = None
) -> Transaction[None]:
    """`check` sees each balance as it was before, with its row locked, and undoes everything by raising."""
    if not amounts:
        return
    columns = (*Account._fields, *Amount._fields)
    increments = ", ".join(f"{name} = spending.{name} + excluded.{name}" for name in Amount._fields)
    rows = yield from execute(
        f"""{insert_into("spending", (*columns, "changed_at"), len(amounts))} ON CONFLICT (owner, day, scope)
        DO UPDATE SET {increments}, changed_at = excluded.changed_at RETURNING {", ".join(columns)}""",
        # One order for all transactions, so that none can deadlock.
        *(value for account, amount in sorted(amounts.items()) for value in (*account, *amount, now)),
    )
    if check:
        for account, after in sorted((Account(*row[:3]), row[3:]) for row in rows):
            check(
                account,
                Amount(*(total - added for total, added in zip(after, amounts[account], strict=True))),
            )


def since(owner: str, first_day: str) -> Transaction[Sequence[Row]]:
    return (
        yield from execute(
            "SELECT day, scope, outbound, micro_usd, tokens FROM spending WHERE owner = $1 AND day >= $2",
            *(owner, first_day),
        )
    )
