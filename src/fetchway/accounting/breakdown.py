"""A period's usage in full, by key, run, domain, day or provider. The rows add up to the total.

Outbound calls, dollars and tokens come from the budgets' counters, which even a crash cannot leave behind the
truth. The other figures come from the log's daily totals. Both outlive the log's rows.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from fetchway.rules import spreadsheet
from fetchway.rules.money import to_usd
from fetchway.rules.periods import Period
from fetchway.store import keys, spending, totals
from fetchway.store.engine import Transaction
from fetchway.store.spending import ALL, EVERYONE, PROVIDER, Amount
from fetchway.store.totals import Sums

Line = dict[str, Any]

_OF_PROVIDER = ("outbound", "cost_usd")


def figures(sums: Sums) -> Line:
    return {
        "calls": sums.calls,
        "hits": sums.hits,
        "hit_rate": round(sums.hits / sums.calls, 3) if sums.calls else 0.0,
        "outbound": sums.outbound,
        "refusals": sums.refusals,
        "mean_latency_ms": round(sums.latency_us / sums.calls / 1000, 1) if sums.calls else 0.0,
        "tokens": sums.tokens,
        "tokens_saved": sums.tokens_saved,
        "cost_usd": to_usd(sums.micro_usd),
        "saved_usd": to_usd(sums.saved_micro_usd),
    }


def columns(by: str) -> tuple[str, ...]:
    names = ("run", "key") if by == "run" else (by,)
    return (*names, *(_OF_PROVIDER if by == "provider" else figures(Sums())), "note")


def daily(owner: str, period: Period) -> Transaction[dict[str, Sums]]:
    """Every day of the period, in order."""
    first = str(period.first)
    spent = yield from spending.since(owner, first)
    charged = {day: Amount(*amount) for day, scope, *amount in spent if scope == ALL}
    logged = {day: sums for day, _, sums in (yield from totals.by_day(owner, "all", first))}
    return {day: _as_charged(logged.get(day, Sums()), charged.get(day, Amount())) for day in period.days}


def rows(
    by: str, owner: str, period: Period, days: Mapping[str, Sums], timezone: str
) -> Transaction[list[Line]]:
    """`days` is from `daily`. The dearest come first, and last what has no name, with a `note`."""
    total = totals.combined(days.values())
    if by == "day":
        found = [_line(sums, day=day) for day, sums in days.items()]
    elif by == "key":
        found = yield from _by_key(owner, period, total, timezone)
    elif by == "provider":
        found = yield from _by_provider(owner, period, total)
    else:
        found = yield from _by_run_or_domain(by, owner, period, total)
    wanted = columns(by)
    return [{column: line.get(column) for column in wanted} for line in found]


def as_csv(report: Mapping[str, Any]) -> str:
    """It has no row for the total, so that a column's sum is right. Each row says which days it covers."""
    wanted, period = columns(report["by"]), report["period"]
    covered = {"first_day": period["first_day"], "last_day": period["last_day"]}
    covered["complete"] = str(period["complete"]).lower()
    # A float would be written as 7.5e-05.
    cells = (
        [Decimal(f"{row[name]:.6f}") if name.endswith("_usd") else row[name] for name in wanted]
        for row in report["rows"]
    )
    return spreadsheet.header([*wanted, *covered]) + spreadsheet.lines(
        [*row, *covered.values()] for row in cells
    )


def _by_key(owner: str, period: Period, total: Sums, timezone: str) -> Transaction[list[Line]]:
    """A key that existed and made no call has a row of zeros."""
    made = yield from keys.listed()
    used = {owner: total}
    if owner == EVERYONE:
        since, until = period.moments(timezone)
        logged = yield from totals.by_name(EVERYONE, "key", period)
        charged = yield from totals.charged_to_keys(period)
        existed = {key.name for key in made if key.created_at < until and (key.revoked_at or until) >= since}
        used = {
            name: _as_charged(logged.get(name, Sums()), charged.get(name, Amount()))
            for name in {*existed, *logged, *charged}
        }
    revoked = {key.name for key in made} - {key.name for key in made if not key.revoked_at}
    named = [
        _line(sums, key=name, note="revoked" if name in revoked else None) for name, sums in used.items()
    ]
    return _ranked(named, "key") + _rest(total, used.values(), "no key")


def _by_provider(owner: str, period: Period, total: Sums) -> Transaction[list[Line]]:
    parts: dict[str, list[Sums]] = defaultdict(list)
    for day, scope, *amount in (yield from spending.since(owner, str(period.first))):
        if day <= str(period.last) and scope.startswith(PROVIDER):
            parts[scope.removeprefix(PROVIDER)].append(_as_charged(Sums(), Amount(*amount)))
    used = {name: totals.combined(each) for name, each in parts.items()}
    named = [_line(sums, provider=name) for name, sums in used.items()]
    spent = Sums(outbound=total.outbound, micro_usd=total.micro_usd)
    return _ranked(named, "provider") + _rest(spent, used.values(), "no provider")


def _by_run_or_domain(by: str, owner: str, period: Period, total: Sums) -> Transaction[list[Line]]:
    used = yield from totals.by_name(owner, by, period)
    if by == "domain":
        named = [_line(sums, domain=name) for name, sums in used.items()]
    else:
        named = yield from _runs(owner, period, used)
    logged = (yield from totals.by_name(owner, "all", period)).get("all", Sums())
    # No counter is kept for a domain or a run's day, so what a killed process never logged stands apart.
    return (
        _ranked(named, by) + _rest(logged, used.values(), f"no {by}") + _rest(total, [logged], "not logged")
    )


def _runs(owner: str, period: Period, used: Mapping[str, Sums]) -> Transaction[list[Line]]:
    """Two keys that use one name have two runs."""
    if owner != EVERYONE:
        return [_line(sums, run=run, key=owner) for run, sums in used.items()]
    of_keys = yield from totals.of_keys("run", period)
    found = []
    for run, whole in used.items():
        by_key = of_keys.get(run, {})
        found += [_line(sums, run=run, key=key) for key, sums in sorted(by_key.items())]
        if whole.calls > sum(sums.calls for sums in by_key.values()):
            found.append(_line(totals.without(whole, by_key.values()), run=run))
    return found


def _as_charged(logged: Sums, charged: Amount) -> Sums:
    return logged._replace(**charged._asdict())


def _line(sums: Sums, **labels: str | None) -> Line:
    return figures(sums) | labels


def _rest(whole: Sums, parts: Iterable[Sums], note: str) -> list[Line]:
    rest = totals.without(whole, parts)
    return [_line(rest, note=note)] if any(rest) else []


def _ranked(lines: list[Line], by: str) -> list[Line]:
    return sorted(lines, key=lambda line: (-line["cost_usd"], -line["calls"], -line["outbound"], line[by]))
