"""Daily sums of the call log. Reports read these, so they cost nothing for the calls themselves."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import sub
from typing import NamedTuple

from fetchway.rules.money import to_micro
from fetchway.rules.periods import Period
from fetchway.store.calls import LogRow
from fetchway.store.engine import Many, Transaction, execute, insert_into
from fetchway.store.spending import EVERYONE, Amount


class Sums(NamedTuple):
    calls: int = 0
    hits: int = 0
    refusals: int = 0
    outbound: int = 0
    tokens: int = 0
    tokens_saved: int = 0
    micro_usd: int = 0
    saved_micro_usd: int = 0
    latency_us: int = 0


class Leader(NamedTuple):
    name: str
    owner: str
    sums: Sums


_COLUMNS = ", ".join(Sums._fields)
_SUMMED = ", ".join(f"CAST(sum({name}) AS BIGINT)" for name in Sums._fields)
# For statements in which $1 and $2 are a period's first and last day.
_KEYS_OF_PERIOD = "SELECT name FROM totals WHERE owner = '' AND dimension = 'key' AND day BETWEEN $1 AND $2"
_OF_KEYS = f"owner IN ({_KEYS_OF_PERIOD}) AND day BETWEEN $1 AND $2"
_DAYS_WITH_KEYLESS_CALLS = """SELECT day FROM totals
    WHERE owner = '' AND dimension IN ('all', 'key') AND day BETWEEN $1 AND $2
    GROUP BY day HAVING sum(CASE WHEN dimension = 'all' THEN calls ELSE -calls END) > 0"""
_ADD = (
    insert_into("totals", ("owner", "dimension", "day", "name", *Sums._fields))
    + " ON CONFLICT (owner, dimension, day, name) DO UPDATE SET "
    + ", ".join(f"{name} = totals.{name} + excluded.{name}" for name in Sums._fields)
)


def combined(parts: Iterable[Sequence[int]]) -> Sums:
    return Sums(*map(sum, zip(*parts, strict=True)))


def without(whole: Sums, parts: Iterable[Sums]) -> Sums:
    return Sums(*map(sub, whole, combined(parts)))


def add(rows_by_day: Iterable[tuple[str, LogRow]]) -> Transaction[None]:
    # Rows that fall under all the same names are summed first, which in a burst of hits is most of the work.
    alike: dict[tuple[str, str | None, str | None, str | None, str | None], list[LogRow]] = defaultdict(list)
    for day, row in rows_by_day:
        alike[day, row.key, row.domain, row.code, row.run].append(row)
    groups: dict[tuple[str, str, str, str], list[Sums]] = defaultdict(list)
    for (day, key, domain, code, run), rows in alike.items():
        sums = _sums_of(rows)
        for dimension, name in (
            ("all", "all"),
            ("key", key),
            ("domain", domain),
            ("code", code),
            ("run", run),
        ):
            if name:
                groups[EVERYONE, dimension, day, name].append(sums)
                if key:
                    groups[key, dimension, day, name].append(sums)
    yield Many(_ADD, [(*group, *combined(groups[group])) for group in sorted(groups)])


def _sums_of(rows: list[LogRow]) -> Sums:
    column = dict(zip(LogRow._fields, zip(*rows, strict=True), strict=True))
    return Sums(
        calls=len(rows),
        hits=[row.outcome for row in rows].count("hit"),
        refusals=len(rows) - column["code"].count(None),
        outbound=sum(column["outbound"]),
        tokens=sum(column["tokens"]),
        tokens_saved=sum(column["tokens_saved"]),
        micro_usd=to_micro(sum(column["cost_usd"])),
        saved_micro_usd=to_micro(sum(column["saved_usd"])),
        latency_us=round(sum(column["latency_ms"]) * 1000),
    )


def by_day(owner: str, dimension: str, first_day: str) -> Transaction[list[tuple[str, str, Sums]]]:
    """Every day and name of a dimension that has few names."""
    rows = yield from execute(
        f"SELECT day, name, {_COLUMNS} FROM totals WHERE owner = $1 AND dimension = $2 AND day >= $3",
        *(owner, dimension, first_day),
    )
    return [(day, name, Sums(*figures)) for day, name, *figures in rows]


def by_name(owner: str, dimension: str, period: Period) -> Transaction[dict[str, Sums]]:
    rows = yield from execute(
        f"""SELECT name, {_SUMMED} FROM totals
        WHERE owner = $1 AND dimension = $2 AND day BETWEEN $3 AND $4 GROUP BY name""",
        *(owner, dimension, *map(str, period)),
    )
    return {name: Sums(*figures) for name, *figures in rows}


def of_keys(dimension: str, period: Period) -> Transaction[dict[str, dict[str, Sums]]]:
    """By name, and then by key."""
    rows = yield from execute(
        f"SELECT name, owner, {_SUMMED} FROM totals WHERE {_OF_KEYS} AND dimension = $3 GROUP BY name, owner",
        *(*map(str, period), dimension),
    )
    found: dict[str, dict[str, Sums]] = defaultdict(dict)
    for name, key, *figures in rows:
        found[name][key] = Sums(*figures)
    return found


def charged_to_keys(period: Period) -> Transaction[dict[str, Amount]]:
    """From the budgets' counters. Naming the owners lets the index skip all other days."""
    rows = yield from execute(
        f"""SELECT owner, {", ".join(f"CAST(sum({name}) AS BIGINT)" for name in Amount._fields)} FROM spending
        WHERE owner IN (SELECT name FROM api_keys) AND day BETWEEN $1 AND $2 AND scope = 'all'
        GROUP BY owner""",
        *map(str, period),
    )
    return {key: Amount(*amount) for key, *amount in rows}


def first_use() -> Transaction[str | None]:
    """The first day on which the store logged or charged anything."""
    [days] = yield from execute(
        """SELECT (SELECT min(day) FROM totals WHERE owner = '' AND dimension = 'all'),
        (SELECT min(day) FROM spending WHERE owner = '' AND day > '')"""
    )
    return min(filter(None, days), default=None)


def leaders(owner: str, dimension: str, period: Period, limit: int) -> Transaction[list[Leader]]:
    """The names that spent the most, and then those with the most calls."""
    rows = f"""SELECT name, owner, {_COLUMNS} FROM totals
        WHERE day BETWEEN $1 AND $2 AND owner = $3 AND dimension = $4"""
    return (yield from _leading(rows, limit, *map(str, period), owner, dimension))


def leading_runs(owner: str, period: Period, limit: int) -> Transaction[list[Leader]]:
    """As `leaders`, with each run's key or "". Two keys that use one name have two runs."""
    if owner != EVERYONE:
        return (yield from leaders(owner, "run", period, limit))
    with_key = f"SELECT name, owner, {_COLUMNS} FROM totals WHERE {_OF_KEYS} AND dimension = 'run'"
    # What a run did with no key is everyone's figure less those of the keys.
    signed = ", ".join(
        f"CASE WHEN owner = '' THEN {name} ELSE -{name} END AS {name}" for name in Sums._fields
    )
    keyless = f"""SELECT name, '' AS owner, {signed} FROM totals WHERE dimension = 'run'
        AND totals.owner IN ({_KEYS_OF_PERIOD} UNION SELECT '') AND day IN ({_DAYS_WITH_KEYLESS_CALLS})"""
    found = []
    for rows in (with_key, keyless):
        found += yield from _leading(rows, limit, *map(str, period))
    return sorted(found, key=_rank)[:limit]


def _leading(rows: str, limit: int, *parameters: str) -> Transaction[list[Leader]]:
    """Every name of the period is ranked, since one that leads on no day may lead in their sum.

    The ranking needs only `totals_by_rank`. The other figures are summed for the leaders alone.
    """
    grouped = "GROUP BY name, owner HAVING sum(calls) > 0"
    found = yield from execute(
        f"""SELECT name, owner, {_SUMMED} FROM ({rows}) AS daily WHERE name || '' IN (
            SELECT name FROM ({rows}) AS daily {grouped}
            ORDER BY sum(micro_usd) DESC, sum(calls) DESC, name, owner LIMIT {limit}
        ) {grouped}""",
        *parameters,
    )
    return sorted((Leader(name, owner, Sums(*figures)) for name, owner, *figures in found), key=_rank)[:limit]


def _rank(leader: Leader) -> tuple[int, int, str, str]:
    return -leader.sums.micro_usd, -leader.sums.calls, leader.name, leader.owner
