"""The commands `usage` and `log`."""

from argparse import Namespace
from typing import Any

from fetchway.accounting import usage as usage_report
from fetchway.calls.arguments import UsageArguments
from fetchway.calls.context import OPERATOR
from fetchway.interfaces.cli.inputs import arguments_of, settings_of
from fetchway.interfaces.cli.output import OK, dollars, show, show_json, show_table, tell
from fetchway.interfaces.cli.running import with_store
from fetchway.store import calls

_FIGURES = ("Calls", "Hit rate", "Outbound", "Refused", "Mean ms", "Tokens", "Tokens saved", "Cost")


def usage(options: Namespace) -> int:
    settings, days = settings_of(options), arguments_of(options, UsageArguments)["days"]
    report = with_store(
        settings.store, lambda store: store.scan(usage_report.report(settings, OPERATOR, days, store.now()))
    )
    if options.json:
        show_json(report)
    else:
        _show_usage(report)
    return OK


def _show_usage(report: dict[str, Any]) -> None:
    total = report["total"]
    days = [day for day in report["days"] if day["calls"] or day["outbound"]]
    if days:
        rows = [(day["day"], *_figures(day)) for day in days] + [("Total", *_figures(total))] * (
            len(days) > 1
        )
        show_table(("Day", *_FIGURES), rows)
    else:
        show(f"No calls since {report['days'][0]['day']}.")
    for dimension in ("domain", "key", "run"):
        if leaders := report[f"{dimension}s"]:
            show("")
            show_table((dimension.title(), *_FIGURES), [(row[dimension], *_figures(row)) for row in leaders])
    if total["refusals_by_code"]:
        show("")
        show_table(("Refusal", "Calls"), total["refusals_by_code"].items())
    if report["providers"]:
        show("")
        rows = [(row["provider"], row["outbound"], dollars(row["cost_usd"])) for row in report["providers"]]
        show_table(("Provider", "Outbound", "Cost"), rows)
    if report["month"]["projected_usd"] or total["saved_usd"]:
        month = report["month"]
        show(
            f"\nThe cache saved {dollars(total['saved_usd'])}. "
            f"This month has cost {dollars(month['cost_usd'])}, "
            f"and is projected at {dollars(month['projected_usd'])}."
        )
    show("")
    budgets = [
        (
            name,
            *(
                dollars(value) if name == "daily_usd" and value is not None else value
                for value in budget.values()
            ),
        )
        for name, budget in report["budgets"].items()
    ]
    show_table((f"Budget today ({report['timezone']})", "Limit", "Used", "Left"), budgets)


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
    wanted = calls.Filter(key=options.key, run=options.run, code=options.code, domain=options.domain)
    rows = with_store(
        settings_of(options).store, lambda store: store.scan(calls.newest(wanted, options.limit))
    )[::-1]
    if options.json:
        for row in rows:
            show_json(row | {"cached": bool(row["cached"]), "stale": bool(row["stale"])})
    elif rows:
        header = ("Time (UTC)", "Tool", "Outcome", "ms", "Tokens", "Cost", "Run", "URL or query")
        show_table(header, map(_log_line, rows), text_columns=(0, 1, 2, 6, 7))
    else:
        tell("No calls match.")
    return OK


def _log_line(row: dict[str, Any]) -> tuple[object, ...]:
    outcome = row["code"] or ("stale" if row["stale"] else "cached" if row["cached"] else row["source"])
    figures = (round(row["latency_ms"]), row["tokens"], dollars(row["cost_usd"]))
    return (
        row["at"][:19].replace("T", " "),
        row["tool"],
        outcome,
        *figures,
        row["run"],
        row["url"] or row["query"],
    )
