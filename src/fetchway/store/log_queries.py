"""Listing and summing the rows of the call log that a search selects."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from fetchway.rules.money import to_usd
from fetchway.store import calls, log_text
from fetchway.store.calls import LAST_ID, SHOWN_COLUMNS, ids_between
from fetchway.store.engine import Transaction, execute

OUTCOMES = calls.OUTCOMES | {"outbound": "outbound > 0", "paid": "cost_usd > 0"}
# Past this many rows summing waits to be asked for, so that a page costs the same however long the log is.
SUMMED_AT_ONCE = 25_000

_SUMS = {
    "calls": "count(*)",
    "hits": f"count(*) FILTER (WHERE {OUTCOMES['hit']})",
    "refusals": "count(code)",
    "outbound": "CAST(sum(outbound) AS BIGINT)",
    "tokens": "CAST(sum(tokens) AS BIGINT)",
    "cost_usd": "sum(cost_usd)",
}
_SUMMED_COLUMNS = "cached, outbound, stale, code, tokens, cost_usd, charges"
_BUDGETS = [
    (whose, budget)
    for whose in ("This key", "The gateway")
    for budget in ("monthly_usd", "daily_usd", "daily_budget", "daily_tokens")
]


class Selection(NamedTuple):
    """`equal` holds columns, with "" for NULL. `containing` holds fields of `log_text.MARKS`.

    `containing` and `within`, which is a domain, are folded. `outcome` is one of OUTCOMES.
    `provider` was asked by the call, whether or not it answered.
    """

    equal: Mapping[str, str] = {}
    containing: Mapping[str, str] = {}
    within: str | None = None
    outcome: str | None = None
    since: str | None = None
    until: str | None = None
    provider: str | None = None


def listed(
    selection: Selection, limit: int, *, past: int | None = None, oldest_first: bool = False
) -> Transaction[list[dict[str, Any]]]:
    """The first rows in that order, or those that follow the row whose id is `past`."""
    condition, parameters = _condition(selection)
    first, last = yield from ids_between(selection.since, selection.until)
    if past is not None:
        first, last = (max(first, past + 1), last) if oldest_first else (first, min(last, past - 1))
    rows = yield from execute(
        f"""SELECT {", ".join(SHOWN_COLUMNS)} FROM calls WHERE {condition}
        ORDER BY id {"ASC" if oldest_first else "DESC"} LIMIT $3""",
        *(first, last, limit, *parameters),
    )
    return [dict(zip(SHOWN_COLUMNS, row, strict=True)) for row in rows]


def newest_first(
    selection: Selection, limit: int, past: int | None = None
) -> Transaction[list[dict[str, Any]]]:
    """As `listed`, but by the time at which the calls began.

    A row is written when its call ends. So the latest rows are read, and then any that were written before
    them and began after one of them, which is quicker than sorting all that match.
    """
    condition, parameters = _condition(selection)
    until = selection.until
    if past is not None:
        if not (found := (yield from execute("SELECT at FROM calls WHERE id = $1", past))):
            return []
        moment, number = f"${len(parameters) + 4}", f"${len(parameters) + 5}"
        condition += f" AND (at, id) < ({moment}, {number})"
        # With the 0 it sorts just after that row's time.
        parameters, until = [*parameters, found[0][0], past], min(f"{found[0][0]}0", until or "9999")
    first, last = yield from ids_between(selection.since, until)
    select = f"SELECT {', '.join(SHOWN_COLUMNS)} FROM calls WHERE {condition}"
    rows = [*(yield from execute(f"{select} ORDER BY id DESC LIMIT $3", first, last, limit, *parameters))]
    if len(rows) == limit:
        since = min(row[1] for row in rows)
        first, _ = yield from ids_between(since, until)
        began = f"at BETWEEN ${len(parameters) + 4} AND ${len(parameters) + 5}"
        rows += yield from execute(
            f"{select} AND {began} ORDER BY at DESC, id DESC LIMIT $3",
            *(first, rows[-1][0] - 1, limit, *parameters, since, until or "9999"),
        )
    rows.sort(key=lambda row: (row[1], row[0]), reverse=True)
    return [dict(zip(SHOWN_COLUMNS, row, strict=True)) for row in rows[:limit]]


def summed(
    selection: Selection, limit: int = LAST_ID, ids: Sequence[int] = ()
) -> Transaction[dict[str, Any]]:
    """Of the latest `limit` rows. With a provider, `outbound` and `cost_usd` are its part of them.

    A caller who has listed every row gives their `ids`, which spares a second search of the whole log.
    """
    condition, parameters = _condition(selection)
    first, last = (min(ids), max(ids)) if ids else (yield from ids_between(selection.since, selection.until))
    charges, grouped = ("charges", "GROUP BY charges") if selection.provider else ("NULL", "")
    rows = yield from execute(
        f"""SELECT {charges}, {", ".join(_SUMS.values())} FROM (
            SELECT {_SUMMED_COLUMNS} FROM calls WHERE {condition}
            ORDER BY id DESC LIMIT $3
        ) AS selected {grouped}""",
        *(first, last, limit, *parameters),
    )
    sums: dict[str, Any] = dict.fromkeys(_SUMS, 0)
    for charged, *figures in rows:
        group = dict(zip(_SUMS, figures, strict=True))
        if charged:
            outbound, micro_usd = json.loads(charged).get(selection.provider, (0, 0))
            group |= {"outbound": group["calls"] * outbound, "cost_usd": to_usd(group["calls"] * micro_usd)}
        sums = {name: figure + (group[name] or 0) for name, figure in sums.items()}
    return sums | {"cost_usd": round(sums["cost_usd"], 6)}


def budget_refusals(key: str | None, since: str) -> Transaction[list[dict[str, Any]]]:
    """How often each daily budget refused a call, and when last. `key` is None in those of the gateway's."""
    first, _ = yield from ids_between(since, None)
    which = " ".join(
        f"WHEN reason LIKE '%{whose}''s `{budget}`%' THEN {number}"
        for number, (whose, budget) in enumerate(_BUDGETS)
    )
    rows = yield from execute(
        f"""SELECT budget, CASE WHEN budget < {len(_BUDGETS) // 2} THEN key END, count(*), max(at) FROM (
            SELECT key, at, CASE {which} END AS budget FROM calls
            WHERE code = 'budget_exceeded' AND id >= $1 AND at >= $2 AND {"key = $3" if key else "$3 = ''"}
        ) AS refused WHERE budget IS NOT NULL GROUP BY 1, 2 ORDER BY 3 DESC, 2, 1""",
        *(first, since, key or ""),
    )
    return [
        {"key": owner, "budget": _BUDGETS[number][1], "calls": count, "last_at": last_at}
        for number, owner, count, last_at in rows
    ]


def _condition(selection: Selection) -> tuple[str, list[object]]:
    """$1 and $2 are the first and the last id, and $3 is left for a limit."""
    parameters: list[object] = []

    def given(value: object) -> str:
        parameters.append(value)
        return f"${len(parameters) + 3}"

    def like(field: str, plain: list[str], pattern: str, folded_pattern: str) -> str:
        start, end = log_text.MARKS[field]
        mark, folded_mark = given(pattern), given(f"%{start}{folded_pattern}{end}%")
        tests = " OR ".join(f"{column} ILIKE {mark} ESCAPE '!'" for column in plain)
        return f"CASE WHEN folded IS NULL THEN {tests} ELSE folded LIKE {folded_mark} ESCAPE '!' END"

    conditions = ["id BETWEEN $1 AND $2"]
    for column, value in selection.equal.items():
        # A run is the narrowest, which SQLite cannot know. `|| ''` keeps it from the other columns' indexes.
        term = f"{column} || ''" if column != "run" and selection.equal.get("run") else column
        conditions.append(f"{term} = {given(value)}" if value else f"{column} IS NULL")
    for field, text in selection.containing.items():
        pattern = f"%{_literal(text)}%"
        conditions.append(like(field, ["url", "query"] if field == "text" else [field], pattern, pattern))
    if selection.within:
        pattern = f"%.{_literal(selection.within)}"
        conditions.append(like("domain", ["'.' || domain"], pattern, f"{pattern} %"))
    if selection.provider:
        pattern = given(f"%{_literal(json.dumps(selection.provider))}:%")
        # A row of an older format names only the provider that answered.
        older = f"charges IS NULL AND outbound > 0 AND source = {given(selection.provider)}"
        conditions.append(f"(charges LIKE {pattern} ESCAPE '!' OR {older})")
    if selection.outcome:
        conditions.append(OUTCOMES[selection.outcome])
    if selection.since:
        conditions.append(f"at >= {given(selection.since)}")
    if selection.until:
        conditions.append(f"at < {given(selection.until)}")
    return " AND ".join(conditions), parameters


def _literal(text: str) -> str:
    return re.sub("[!%_]", r"!\g<0>", text)
