"""What each key has used: today against its own limits, and over a period."""

from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from fetchway.accounting import usage
from fetchway.rules.days import day_of
from fetchway.rules.periods import Period
from fetchway.settings import Settings
from fetchway.store import keys, totals
from fetchway.store.engine import Transaction
from fetchway.store.spending import EVERYONE, Amount
from fetchway.store.totals import Sums


class KeyUse(NamedTuple):
    today: Amount
    month: Amount
    period: Sums
    # The commonest code first.
    refusals: list[tuple[str, int]]


def against_limits(settings: Settings, now: float) -> Transaction[dict[str, usage.BudgetUse]]:
    """The report's `budgets` for each key in use. More keys take no more statements."""
    today = date.fromisoformat(day_of(now, settings.timezone).name)
    of_day = yield from totals.charged_to_keys(Period(today, today))
    of_month = yield from totals.charged_to_keys(Period.month_of(today))
    return {
        key.name: usage.budgets(
            key, of_day.get(key.name, Amount()), of_month.get(key.name, Amount()).micro_usd
        )
        for key in (yield from keys.listed())
        if not key.revoked_at
    }


def of_keys(names: Iterable[str], period: Period, today: date) -> Transaction[dict[str, KeyUse]]:
    """By name, so a key that took a revoked one's name shares its figures, as it does its budget."""
    of_day = yield from totals.charged_to_keys(Period(today, today))
    of_month = yield from totals.charged_to_keys(Period.month_of(today))
    logged = yield from totals.by_name(EVERYONE, "key", period)
    codes = yield from totals.of_keys("code", period)

    def refusals(name: str) -> list[tuple[str, int]]:
        counts = [(code, by_key[name].calls) for code, by_key in codes.items() if name in by_key]
        return sorted(counts, key=lambda count: (-count[1], count[0]))

    return {
        name: KeyUse(
            of_day.get(name, Amount()), of_month.get(name, Amount()), logged.get(name, Sums()), refusals(name)
        )
        for name in names
    }
