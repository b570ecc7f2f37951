"""The commands `usage` and `log`."""

from argparse import Namespace
from typing import Any

from fetchway.accounting import history
from fetchway.accounting import usage as usage_report
from fetchway.calls.arguments import UsageArguments
from fetchway.calls.context import OPERATOR
from fetchway.interfaces.cli.inputs import arguments_of, settings_of, store_settings_of
from fetchway.interfaces.cli.output import (
    OK,
    REFUSED,
    UsageError,
    dollars,
    show,
    show_csv,
    show_json,
    show_refusal,
    show_table,
    suggestion_line,
    tell,
)
from fetchway.interfaces.cli.running import with_backend, with_store
from fetchway.results import Code, Refusal, Refused
from fetchway.rules.days import in_words
from fetchway.rules.text import json_line, one_line
from fetchway.store import log_queries
from fetchway.tools.table import USAGE

_FIGURES = ("Calls", "Hit rate", "Outbound", "Refused", "Mean ms", "Tokens", "Tokens saved", "Cost")


def usage(options: Namespace) -> int:
    settings, given = settings_of(options), arguments_of(options, UsageArguments)
    if options.csv and options.json:
        raise UsageError("choose one of --csv and --json")
    if settings.server:
        report = with_backend(settings, lambda backend: backend.call(USAGE, given))
        if isinstance(report, Refusal):
            show_refusal(report, options.json)
            return REFUSED
    else:
        asked = UsageArguments.checked(given)
        report = with_store(
            settings.store, lambda store: usage_report.as_asked(settings, store, OPERATOR, asked)
        )
    if options.json:
        show_json(report)
    elif options.csv:
        show_csv(report["csv"])
        for note in report["notes"]:
            tell(note)
    else:
        if options.by or options.month or options.key:
            _show_heading(report)
        if options.by:
            _show_every_row(report)
        else:
            _show_usage(report, options.month)
    return OK


def _show_heading(report: dict[str, Any]) -> None:
    whose, period = f" of the key {report['key']}" if report["key"] else "", report["period"]
    heading = f"Usage{whose} from {period['first_day']} to {period['last_day']} ({report['timezone']})"
    show("\n".join([heading, *report["notes"], ""]))


def _show_every_row(report: dict[str, Any]) -> None:
    by = report["by"]
    names = ["run", "key"] if by == "run" and any(row["key"] for row in report["rows"]) else [by]
    rows = [*report["rows"], report["total"] | dict.fromkeys([*names, "note"]) | {by: "Total"}]
    # As many places as any row needs, so that the column adds up.
    places = max(2, *(len(f"{row['cost_usd']:.6f}".rstrip("0").partition(".")[2]) for row in rows))

    def line(row: dict[str, Any]) -> tuple[object, ...]:
        label = " ".join(filter(None, [row[by], row["note"] and f"({row['note']})"]))
        counts = [row["outbound"]] if by == "provider" else _figures(row)[:-1]
        return (label, *(row[name] or "" for name in names[1:]), *counts, f"${row['cost_usd']:,.{places}f}")

    header = (*map(str.title, names), *(("Outbound", "Cost") if by == "provider" else _FIGURES))
    show_table(header, map(line, rows), text_columns=range(len(names)))


def _show_usage(report: dict[str, Any], month_name: str | None) -> None:
    total = report["total"]
    days = [day for day in report["days"] if day["calls"] or day["outbound"]]
    if days:
        rows = [(day["day"], *_figures(day)) for day in days] + [("Total", *_figures(total))] * (
            len(days) > 1
        )
        show_table(("Day", *_FIGURES), rows)
    else:
        show(f"No calls in {month_name}." if month_name else f"No calls since {report['days'][0]['day']}.")
    for dimension in ("domain", "key", "run"):
        if leaders := report[f"{dimension}s"]:
            show("")
            names = ["run", "key"] if dimension == "run" and report["keys"] else [dimension]
            rows = [(*(row[name] or "" for name in names), *_figures(row)) for row in leaders]
            show_table((*map(str.title, names), *_FIGURES), rows)
            if f"{dimension}s" in report.get("shortened", ()):
                show(f"These are the top {len(leaders)}. Add `--by {dimension}` for every row.")
    if total["refusals_by_code"]:
        show("")
        show_table(("Refusal", "Calls"), total["refusals_by_code"].items())
    if report["providers"]:
        show("")
        rows = [(row["provider"], row["outbound"], dollars(row["cost_usd"])) for row in report["providers"]]
        show_table(("Provider", "Outbound", "Cost"), rows)
    if report["month"]["projected_usd"] or total["saved_usd"]:
        month = report["month"]
        cost, projected = dollars(month["cost_usd"]), dollars(month["projected_usd"])
        is_over = month_name and month["projected_usd"] == month["cost_usd"]
        spent = (
            f"{month_name} cost {cost}"
            if is_over
            else f"This month has cost {cost}, and is projected at {projected}"
        )
        show(f"\nThe cache saved {dollars(total['saved_usd'])}. {spent}.")
    show("")
    budgets = [
        (
            name,
            *(
                dollars(value) if name.endswith("_usd") and value is not None else value
                for value in budget.values()
            ),
        )
        for name, budget in report["budgets"].items()
    ]
    show_table((f"Budget now ({report['timezone']})", "Limit", "Used", "Left"), budgets)


def _figures(row: dict[str, Any]) -> tuple[object, ...]:
    counts = (
        row["calls"],
        f"{row['hit_rate']:.0%}",
        row["outbound"],
        row["refusals"],
        row["mean_latency_ms"],
    )
    return (*counts, row["tokens"], row["tokens_saved"], dollars(row["cost_usd"]))


def log(options: Namespace) -> int:
    if options.id is not None:
        return _log_one(options)
    given = {name: getattr(options, name) for name in ("key", "run", "code", "domain")}
    wanted = log_queries.Selection({name: value for name, value in given.items() if value is not None})
    rows = with_store(
        store_settings_of(options).store, lambda store: store.scan(log_queries.listed(wanted, options.limit))
    )[::-1]
    if options.json:
        for row in rows:
            show_json(row | {"cached": bool(row["cached"]), "stale": bool(row["stale"])})
    elif rows:
        header = ("ID", "Time (UTC)", "Tool", "Outcome", "ms", "Tokens", "Cost", "Run", "URL or query")
        show_table(header, map(_log_line, rows), text_columns=(1, 2, 3, 7, 8))
    else:
        tell("No calls match.")
    return OK


def _log_line(row: dict[str, Any]) -> tuple[object, ...]:
    outcome = row["code"] or (
        "stale" if row["stale"] else "cached" if row["cached"] else row["source"] or "fetched"
    )
    figures = (round(row["latency_ms"]), row["tokens"], dollars(row["cost_usd"]))
    return (
        str(row["id"]),
        row["at"][:19].replace("T", " "),
        row["tool"],
        outcome,
        *figures,
        row["run"],
        row["url"] or row["query"],
    )


def _log_one(options: Namespace) -> int:
    call = with_store(
        store_settings_of(options).store, lambda store: history.call_in_full(store, OPERATOR, options.id)
    )
    if call is None:
        raise Refused(Code.INVALID_REQUEST, f"The log has no call {options.id}. `fetchway log` lists them.")
    if options.json:
        show_json(call)
        return OK
    exchange = call["exchange"]
    arguments = exchange["sent"] if exchange else call["arguments"]
    facts = {
        "Call": f"{call['id']}, {call['tool']}, at {call['at']}",
        "Route": call["route"],
        "Run": call["run"],
        "Key": call["key"],
        "URL": call["url"],
        "Query": call["query"],
        "Arguments": None if arguments is None else json_line(arguments),
        "Outcome": call["code"] or ("stale" if call["stale"] else "cached" if call["cached"] else "fetched"),
        "Reason": call["reason"],
        "Source": call["source"],
        "Status": call["status"],
        "Age": in_words(call["age"]) if call["age"] else None,
        "Replied": exchange and exchange["status"],
        "Took": f"{call['latency_ms']:,.0f} ms, {call['tokens']:,} tokens, {dollars(call['cost_usd'])}",
    }
    show("\n".join(f"{label + ':':<11}{value}" for label, value in facts.items() if value))
    show("")
    if not_kept := (exchange or call)["not_kept"]:
        show(f"The answer is not kept: {not_kept}.")
    else:
        show(json_line(exchange["reply"]) if exchange else call["text"] or _answer(call["result"]))
    return OK


def _answer(result: dict[str, Any]) -> str:
    if "hits" in result:
        hits = (
            f"{rank}. {hit['title']}\n{hit['url']}\n{hit['text'] or hit['snippet']}"
            + (f"\n[Not read: {hit['refusal']['reason']}]" if hit["refusal"] else "")
            for rank, hit in enumerate(result["hits"], 1)
        )
        shown = "\n\n".join(hits) or "No results."
    elif "links" in result:
        shown = "\n".join(
            f"{link['url']}  {one_line(link['title'] or '', 200)}".rstrip() for link in result["links"]
        )
    elif result["ok"]:
        shown = result["text"]
    else:
        shown = result["reason"] + (f"\nThe site said: {result['detail']}" if result["detail"] else "")
        shown = "\n".join([shown, *map(suggestion_line, Refusal.from_dict(result).suggestions)])
    return "\n\n".join([shown, *result.get("notes", ())])
