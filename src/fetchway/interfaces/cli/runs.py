"""The command `runs`."""

from argparse import Namespace
from collections import Counter

from fetchway.accounting import history
from fetchway.calls.context import OPERATOR
from fetchway.interfaces.cli.inputs import store_settings_of
from fetchway.interfaces.cli.output import OK, dollars, show_json, show_table, tell
from fetchway.interfaces.cli.running import with_store
from fetchway.store.engine import Engine


def show(options: Namespace) -> int:
    runs = with_store(
        store_settings_of(options).store,
        lambda store: history.list_runs(store, OPERATOR, key=options.key, limit=options.limit),
    )
    if options.json:
        for run in runs:
            show_json(run)
    elif runs:
        header = ("Run", "Key", "Last call (UTC)", "Calls", "Hits", "Refused", "Outbound", "Tokens", "Cost")
        rows = [
            (
                run["run"],
                run["key"],
                run["last_at"][:19].replace("T", " "),
                *(run[name] for name in ("calls", "hits", "refusals", "outbound", "tokens")),
                dollars(run["cost_usd"]),
            )
            for run in runs
        ]
        show_table(header, rows, text_columns=(0, 1, 2))
    else:
        tell("There are no runs. A call joins one through its `run` argument.")
    return OK


def export(options: Namespace) -> int:
    async def write(store: Engine) -> Counter[str]:
        missing: Counter[str] = Counter()
        async for line in history.export_run(store, OPERATOR, options.run, options.key):
            show_json(line)
            if reason := line.get("not_kept"):
                missing[reason] += 1
        return missing

    for reason, count in with_store(store_settings_of(options).store, write).items():
        answers = "1 answer is" if count == 1 else f"{count:,} answers are"
        tell(f"{answers} not kept, and will not replay: {reason}.")
    return OK
