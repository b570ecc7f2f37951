"""Which budgets have refused a key's calls. The log's reasons name them."""

from typing import NamedTuple

from fetchway.results import Code
from fetchway.store.calls import ids_between
from fetchway.store.engine import Transaction, execute


class Budget(NamedTuple):
    # "key", "gateway" or "run".
    owner: str
    setting: str


_SETTINGS = ("daily_budget", "daily_usd", "daily_tokens", "monthly_usd")
_PHRASES = {
    **{Budget("key", name): f"key's `{name}`" for name in _SETTINGS},
    **{Budget("gateway", name): f"gateway's `{name}`" for name in _SETTINGS},
    Budget("run", "run_budget"): "`run_budget`",
}


def by_key(since: str) -> Transaction[dict[str, dict[Budget, int]]]:
    """How many calls each budget has refused from that time on, under the keys' names."""
    counts = ", ".join(f"count(*) FILTER (WHERE reason LIKE ${4 + place})" for place in range(len(_PHRASES)))
    first, _ = yield from ids_between(since, None)
    rows = yield from execute(
        f"""SELECT key, {counts} FROM calls
        WHERE code = $1 AND id >= $2 AND at >= $3 AND key IS NOT NULL GROUP BY key""",
        *(Code.BUDGET_EXCEEDED.value, first, since, *(f"%{phrase}%" for phrase in _PHRASES.values())),
    )
    return {
        key: {budget: calls for budget, calls in zip(_PHRASES, refused, strict=True) if calls}
        for key, *refused in rows
    }
