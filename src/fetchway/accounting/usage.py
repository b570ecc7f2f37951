"""The usage report: where the calls, tokens and money went."""

import calendar
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any

from fetchway.accounting.call_log import CallLog
from fetchway.calls.arguments import UsageArguments
from fetchway.calls.context import Call, Caller
from fetchway.rules.days import day_of, days_until, iso
from fetchway.rules.money import to_micro, to_usd
from fetchway.rules.periods import Period
from fetchway.settings import Settings
from fetchway.store import calls, spending, totals
from fetchway.store.engine import Engine, Row, Transaction
from fetchway.store.spending import ALL, EVERYONE, PROVIDER, Account, Amount
from fetchway.store.totals import Sums

_LEADERS = 10


class UsageReporter:
    def __init__(self, settings: Settings, store: Engine, log: CallLog) -> None:
        self._settings = settings
        self._store = store
        self._log = log

    async def report(self, call: Call, arguments: UsageArguments) -> dict[str, Any]:
        await self._log.flush()
        return await self._store.scan(report(self._settings, call.caller, arguments.days, self._store.now()))


def report(
    settings: Settings, caller: Caller, day_count: int, now: float, last_day: str | None = None
) -> Transaction[dict[str, Any]]:
    """Everyone's for an admin, and otherwise the caller's own. The days end today, or with `last_day`."""
    owner = EVERYONE if caller.admin else caller.name
    today = day_of(now, settings.timezone)
    days = days_until(last_day or today.name, day_count)
    spent = yield from spending.since(
        owner, min(days[0], f"{today.name[:8]}01", days_until(today.name, 7)[0])
    )
    # Calls and dollars come from the budgets' counters, which even a crash cannot leave behind the truth.
    charged = {day: Amount(*amount) for day, scope, *amount in spent if scope == ALL}
    logged = {day: sums for day, _, sums in (yield from totals.by_day(owner, "all", days[0]))}
    daily = {day: logged.get(day, Sums())._replace(**charged.get(day, Amount())._asdict()) for day in days}
    codes: dict[str, Counter[str]] = defaultdict(Counter)
    for day, code, sums in (yield from totals.by_day(owner, "code", days[0])):
        if day in daily:
            codes[day][code] = sums.calls
    leaders = {}
    for dimension in ("domain", "key"):
        found = yield from totals.leaders(owner, dimension, days, _LEADERS)
        leaders[f"{dimension}s"] = [{dimension: name, **_figures(sums)} for name, sums in found]
    runs = yield from totals.leading_runs(owner, days, _LEADERS)
    leaders["runs"] = [{"run": run, "key": key or None, **_figures(sums)} for run, key, sums in runs]
    since, until = Period.ending(date.fromisoformat(days[-1]), day_count).moments(settings.timezone)
    return {
        "ok": True,
        "timezone": settings.timezone,
        "budgets": _budgets(settings if caller.admin else caller, charged.get(today.name, Amount())),
        "resets_at": iso(today.ends_at),
        "total": _figures(totals.combined(daily.values()), sum(codes.values(), Counter())),
        "days": [{"day": day, **_figures(daily[day], codes[day])} for day in days],
        **leaders,
        "providers": _providers(spent, days),
        "repeated_urls": (yield from calls.most_repeated(owner, since, until, _LEADERS)),
        "month": _month(charged, today.name),
    }


async def budgets_today(
    settings: Settings, store: Engine, caller: Caller
) -> dict[str, dict[str, float | None]]:
    """The report's `budgets` alone, in one quick read."""
    today = day_of(store.now(), settings.timezone).name
    used = await spending.balance(store, Account(EVERYONE if caller.admin else caller.name, today, ALL))
    return _budgets(settings if caller.admin else caller, used)


def _figures(sums: Sums, codes: Counter[str] | None = None) -> dict[str, Any]:
    by_code = {} if codes is None else {"refusals_by_code": dict(codes.most_common())}
    return {
        "calls": sums.calls,
        "hits": sums.hits,
        "hit_rate": round(sums.hits / sums.calls, 3) if sums.calls else 0.0,
        "outbound": sums.outbound,
        "refusals": sums.refusals,
        **by_code,
        "mean_latency_ms": round(sums.latency_us / sums.calls / 1000, 1) if sums.calls else 0.0,
        "tokens": sums.tokens,
        "tokens_saved": sums.tokens_saved,
        "cost_usd": to_usd(sums.micro_usd),
        "saved_usd": to_usd(sums.saved_micro_usd),
    }


def _budgets(limits: Settings | Caller, used: Amount) -> dict[str, dict[str, float | None]]:
    usd_left = (
        None if limits.daily_usd is None else to_usd(max(to_micro(limits.daily_usd) - used.micro_usd, 0))
    )
    budgets: dict[str, dict[str, float | None]] = {
        name: {"limit": limit, "used": count, "left": None if limit is None else max(limit - count, 0)}
        for name, limit, count in (
            ("daily_budget", limits.daily_budget, used.outbound),
            ("daily_tokens", limits.daily_tokens, used.tokens),
        )
    }
    return budgets | {
        "daily_usd": {"limit": limits.daily_usd, "used": to_usd(used.micro_usd), "left": usd_left}
    }


def _providers(spent: Sequence[Row], days: Sequence[str]) -> list[dict[str, Any]]:
    outbound: Counter[str] = Counter()
    cost: Counter[str] = Counter()
    for day, scope, count, micro_usd, _ in spent:
        if days[0] <= day <= days[-1] and scope.startswith(PROVIDER):
            outbound[scope] += count
            cost[scope] += micro_usd
    return [
        {"provider": scope.removeprefix(PROVIDER), "outbound": outbound[scope], "cost_usd": to_usd(micro_usd)}
        for scope, micro_usd in cost.most_common()
    ]


def _month(charged: dict[str, Amount], today: str) -> dict[str, float]:
    """The rest of the month is projected at the mean of the last seven days, or of those since first use."""
    now = date.fromisoformat(today)
    so_far = sum(amount.micro_usd for day, amount in charged.items() if day.startswith(today[:8]))
    recent = [day for day in days_until(today, 7) if day >= min(charged, default=today)] or [today]
    daily_mean = sum(charged.get(day, Amount()).micro_usd for day in recent) / len(recent)
    days_left = calendar.monthrange(now.year, now.month)[1] - now.day
    return {"cost_usd": to_usd(so_far), "projected_usd": to_usd(round(so_far + daily_mean * days_left))}
