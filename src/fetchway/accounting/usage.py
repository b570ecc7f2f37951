"""The usage report: where the calls, tokens and money went."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import date
from typing import Any

from fetchway.accounting import breakdown
from fetchway.accounting.call_log import CallLog
from fetchway.calls.arguments import UsageArguments
from fetchway.calls.context import Call, Caller
from fetchway.results import Code, Refused
from fetchway.rules.days import day_of, days_until, iso
from fetchway.rules.money import to_micro, to_usd
from fetchway.rules.periods import Period
from fetchway.settings import Settings
from fetchway.store import calls, keys, spending, totals
from fetchway.store.engine import Engine, Transaction
from fetchway.store.keys import KeyRow
from fetchway.store.spending import ALL, EVERYONE, Account, Amount
from fetchway.store.totals import Sums

_LEADERS = 10

Limits = Settings | Caller | KeyRow
BudgetUse = dict[str, dict[str, float | None]]


class UsageReporter:
    def __init__(self, settings: Settings, store: Engine, log: CallLog) -> None:
        self._settings = settings
        self._store = store
        self._log = log

    async def report(self, call: Call, arguments: UsageArguments) -> dict[str, Any]:
        await self._log.flush()
        return await as_asked(self._settings, self._store, call.caller, arguments)


async def as_asked(
    settings: Settings, store: Engine, caller: Caller, asked: UsageArguments
) -> dict[str, Any]:
    """The summary, or with `by` one table in full. Raises `Refused` for a key or month that has no report."""
    now = store.now()
    today = _today(settings, now)
    period = Period.ending(today, asked.days)
    if asked.month:
        period = Period.month_of(date.fromisoformat(f"{asked.month}-01"))
        if period.first > today:
            reason = f"The month {asked.month} has not begun: it is {today} in {settings.timezone}."
            raise Refused(Code.INVALID_REQUEST, reason)
        period = period._replace(last=min(period.last, today))
    owner, limits = await _account(settings, store, caller, asked.key)
    found = await store.scan(
        _table(settings, owner, period, now, asked.table)
        if asked.table
        else _summary(settings, owner, limits, period, now, period.last)
    )
    found["notes"] = _notes(asked.month, found["period"], today) if asked.month else []
    return found | {"csv": breakdown.as_csv(found)} if asked.csv else found


def report(
    settings: Settings, caller: Caller, day_count: int, now: float, last_day: str | None = None
) -> Transaction[dict[str, Any]]:
    """Everyone's for an admin, and otherwise the caller's own. The days end today, or with `last_day`."""
    today = _today(settings, now)
    period = Period.ending(date.fromisoformat(last_day) if last_day else today, day_count)
    return _summary(settings, *_own_account(settings, caller), period, now, today)


def _own_account(settings: Settings, caller: Caller) -> tuple[str, Limits]:
    return (EVERYONE, settings) if caller.admin else (caller.name, caller)


async def _account(settings: Settings, store: Engine, caller: Caller, key: str | None) -> tuple[str, Limits]:
    if key is None:
        return _own_account(settings, caller)
    if key == caller.name:
        return key, caller
    if not caller.is_operator:
        reason = f"Only an admin key may see another key's usage. This key is {caller.name!r}."
        raise Refused(Code.UNAUTHORIZED, reason)
    if row := {row.name: row for row in await keys.every(store)}.get(key):
        return key, row
    raise Refused(
        Code.INVALID_REQUEST, f"No key was ever named {key!r}. `fetchway keys list` shows the names."
    )


def _today(settings: Settings, now: float) -> date:
    return date.fromisoformat(day_of(now, settings.timezone).name)


def _heading(settings: Settings, owner: str, period: Period, now: float) -> Transaction[dict[str, Any]]:
    first_use = yield from totals.first_use()
    is_recorded = first_use is not None and first_use <= str(period.first)
    return {
        "ok": True,
        "timezone": settings.timezone,
        "key": owner or None,
        "period": {
            "first_day": str(period.first),
            "last_day": str(period.last),
            "complete": is_recorded and period.last < _today(settings, now),
            "records_begin": first_use,
        },
    }


def _notes(month: str, period: Mapping[str, Any], today: date) -> list[str]:
    """Why a month's figures are not those of a whole month."""
    notes, begin = [], period["records_begin"]
    if begin is None:
        notes.append("This store has no record of any call.")
    elif begin > period["first_day"]:
        covered = "none" if begin > period["last_day"] else "only part"
        notes.append(f"This store's records begin on {begin}, so they cover {covered} of {month}.")
    if period["last_day"] == str(today):
        notes.append(f"{month} is not over. These are its figures so far, on {today}.")
    return notes


def _table(
    settings: Settings, owner: str, period: Period, now: float, by: str
) -> Transaction[dict[str, Any]]:
    daily = yield from breakdown.daily(owner, period)
    return (yield from _heading(settings, owner, period, now)) | {
        "by": by,
        "rows": (yield from breakdown.rows(by, owner, period, daily, settings.timezone)),
        "total": breakdown.figures(totals.combined(daily.values())),
    }


def _summary(
    settings: Settings, owner: str, limits: Limits, period: Period, now: float, in_month: date
) -> Transaction[dict[str, Any]]:
    today, days = _today(settings, now), period.days
    daily = yield from breakdown.daily(owner, period)
    total = totals.combined(daily.values())
    codes: dict[str, Counter[str]] = defaultdict(Counter)
    for day, code, sums in (yield from totals.by_day(owner, "code", days[0])):
        if day in daily:
            codes[day][code] = sums.calls
    spent = yield from spending.since(
        owner, str(min(period.first, in_month.replace(day=1), Period.ending(today, 7).first))
    )
    charged = {day: Amount(*amount) for day, scope, *amount in spent if scope == ALL}
    this_month = yield from spending.month_so_far(owner, str(today))
    leaders = yield from _leaders(settings, owner, period, daily)
    providers = yield from _named_rows(settings, "provider", owner, period, daily)
    return (yield from _heading(settings, owner, period, now)) | {
        "budgets": budgets(limits, charged.get(str(today), Amount()), this_month),
        "resets_at": iso(day_of(now, settings.timezone).ends_at),
        "total": _with_codes(total, sum(codes.values(), Counter())),
        "days": [{"day": day, **_with_codes(daily[day], codes[day])} for day in days],
        **{table: rows[:_LEADERS] for table, rows in leaders.items()},
        "providers": providers,
        "month": _month(charged, in_month, today),
        "shortened": _shortened(settings, leaders, daily, now),
    }


def _leaders(
    settings: Settings, owner: str, period: Period, daily: Mapping[str, Sums]
) -> Transaction[dict[str, list[dict[str, Any]]]]:
    """At least one row more than is shown, if there is one."""
    domains = yield from totals.leaders(owner, "domain", period, _LEADERS + 1)
    runs = yield from totals.leading_runs(owner, period, _LEADERS + 1)
    since, until = period.moments(settings.timezone)
    return {
        "domains": [{"domain": name, **breakdown.figures(sums)} for name, _, sums in domains],
        "keys": (yield from _named_rows(settings, "key", owner, period, daily)),
        "runs": [{"run": run, "key": key or None, **breakdown.figures(sums)} for run, key, sums in runs],
        "repeated_urls": (yield from calls.most_repeated(owner, since, until, _LEADERS + 1)),
    }


def _named_rows(
    settings: Settings, by: str, owner: str, period: Period, daily: Mapping[str, Sums]
) -> Transaction[list[dict[str, Any]]]:
    rows = yield from breakdown.rows(by, owner, period, daily, settings.timezone)
    return [
        {name: value for name, value in row.items() if name != "note"}
        for row in rows
        if row[by] and (row["outbound"] or row.get("calls"))
    ]


def _shortened(
    settings: Settings, leaders: Mapping[str, list[Any]], daily: Mapping[str, Sums], now: float
) -> dict[str, str]:
    """How to get the rest of each table that leaves rows out."""
    found = {
        f"{by}s": f"Only the top {_LEADERS} {by}s are listed. Ask for `by={by}` to get every row."
        for by in ("domain", "key", "run")
        if len(leaders[f"{by}s"]) > _LEADERS
    }
    logged = {day: sums.calls for day, sums in daily.items() if sums.calls}
    trimmed_until = day_of(max(now - settings.log_retention, 0), settings.timezone).name
    if (
        len(leaders["repeated_urls"]) > _LEADERS
        or sum(logged.values()) > calls.RECENT_ROWS
        or any(day <= trimmed_until for day in logged)
    ):
        found["repeated_urls"] = (
            f"Only the top {_LEADERS} URLs are listed, of the period's latest {calls.RECENT_ROWS:,} calls "
            "that `log_retention` has kept. `fetchway log` lists the calls."
        )
    return found


async def budgets_today(settings: Settings, store: Engine, caller: Caller) -> BudgetUse:
    """The report's `budgets` alone."""
    owner, limits = _own_account(settings, caller)
    today = day_of(store.now(), settings.timezone).name
    used = await spending.balance(store, Account(owner, today, ALL))
    return budgets(limits, used, await store.scan(spending.month_so_far(owner, today)))


def _with_codes(sums: Sums, codes: Counter[str]) -> dict[str, Any]:
    return breakdown.figures(sums) | {"refusals_by_code": dict(codes.most_common())}


def budgets(limits: Limits, used: Amount, month_micro_usd: int) -> BudgetUse:
    return {
        "daily_budget": _in_units(limits.daily_budget, used.outbound),
        "daily_tokens": _in_units(limits.daily_tokens, used.tokens),
        "daily_usd": _in_dollars(limits.daily_usd, used.micro_usd),
        "monthly_usd": _in_dollars(limits.monthly_usd, month_micro_usd),
    }


def _in_units(limit: int | None, used: int) -> dict[str, float | None]:
    return {"limit": limit, "used": used, "left": None if limit is None else max(limit - used, 0)}


def _in_dollars(limit: float | None, micro_usd: int) -> dict[str, float | None]:
    left = None if limit is None else to_usd(max(to_micro(limit) - micro_usd, 0))
    return {"limit": limit, "used": to_usd(micro_usd), "left": left}


def _month(charged: Mapping[str, Amount], in_month: date, today: date) -> dict[str, float]:
    """The rest of the month is projected at the mean of the last seven days, or of those since first use."""
    month, name = Period.month_of(in_month), str(today)
    so_far = sum(charged.get(day, Amount()).micro_usd for day in month.days)
    recent = [day for day in days_until(name, 7) if day >= min(charged, default=name)] or [name]
    daily_mean = sum(charged.get(day, Amount()).micro_usd for day in recent) / len(recent)
    days_left = max((month.last - today).days, 0)
    return {"cost_usd": to_usd(so_far), "projected_usd": to_usd(round(so_far + daily_mean * days_left))}
