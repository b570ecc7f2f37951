"""Each page of the dashboard and each report, with a log of 1,000,000 rows as a ratio to one of 10,000.

python -m benchmarks.dashboard [--rows 1000000] [--rounds 5] [--stores EMPTY_STORE EMPTY_STORE]

Both stores have 30 days of calls, 100 keys and a cache of 20,000 pages.
"""

import argparse
import asyncio
import io
import tempfile
import time
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

from benchmarks import server_log
from benchmarks.server import in_turns, server, show
from fetchway.admin import keys
from fetchway.interfaces.cli.dispatch import dispatch
from fetchway.interfaces.cli.running import with_store
from fetchway.rules.urls import digest
from fetchway.store import cache
from fetchway.store.engine import Engine, Transaction, execute
from fetchway.store.variants import VariantRow, VariantText

SMALL_LOG, CACHED_PAGES = 10_000, 20_000
KEYS = {f"agent{rank}": 1 / rank for rank in range(1, 101)}
PAGES = {
    "Overview": "/",
    "Overview of 30 days": "/?days=30",
    "One run": "/run?run={run}",
    "One run, within 30 days": "/run?run={run}&days=30",
    "One call": "/call?id=5000",
    "Call log": "/log",
    "Call log of 30 days": "/log?days=30",
    "Call log of yesterday": "/log?days=yesterday",
    "Call log, an old page": "/log?before=5000",
    "Call log of a key": "/log?key=agent1&days=7",
    "Call log of a run": "/log?run={run}&days=30",
    "Call log of a host": "/log?host=api.example.org&days=7",
    "Call log of a refusal": "/log?outcome=timeout&days=7",
    "Call log of a provider": "/log?provider=exa&days=7",
    "Call log, common text": "/log?text=pricing",
    "Call log, text in one row": "/log?text=harbour-dues",
    "Call log, absent text": "/log?text=absent",
    "Call log, absent domain": "/log?domain=absent.example.com",
    "Keys": "/dashboard/keys",
    "Cache": "/dashboard/cache",
    "Cache, searched": "/dashboard/cache?text=tide+77",
    "Sites": "/dashboard/sites",
    "Actions": "/dashboard/actions",
    "`/metrics`": "/metrics",
    "`/v1/usage`, 30 days": "/v1/usage?days=30",
    "`/v1/usage` by key": "/v1/usage?by=key",
    "`/v1/usage` by domain": "/v1/usage?by=domain",
    "`/v1/usage` by run": "/v1/usage?by=run",
}
COMMANDS = ("usage", "log", "log --key agent1 --run {run}", "runs list")


def cached_pages() -> Transaction[None]:
    text = b"At low water the channel is shallow. " * 100
    for number in range(CACHED_PAGES):
        host = f"site{number % 100}.example.com"
        url = f"https://{host}/guide/{number}"
        row = VariantRow(f"Tide {number}", None, None, "text/html", "{}", "[]", len(text), 0, 0, "", "", text)
        entry = cache.Entry(digest(url), "page", url, host, time.time() - number, revision=1)
        yield from cache.save(entry, b"", VariantText("main", row, ()), 2**40)


async def furnish(engine: Engine) -> str:
    """Adds all but the log, and returns the name of one run."""
    for name in KEYS:
        await keys.create(engine, {"name": name})
    await engine.write(cached_pages())
    await engine.write(execute("UPDATE calls SET query = 'harbour-dues' WHERE id = 5000"))
    if engine.dialect == "postgres":
        await engine.write(execute("ANALYZE"))
    [(run,)] = await engine.read("SELECT run FROM calls WHERE key = 'agent1' AND id > 5000 LIMIT 1")
    return str(run)


def command_milliseconds(command: str, store: str) -> float:
    """Without the interpreter's start, which would hide the rest."""
    began = time.perf_counter()
    with redirect_stdout(io.StringIO()):
        assert dispatch([*command.split(), "--store", store]) == 0
    return (time.perf_counter() - began) * 1000


def measure(stores: list[str], rows: int, rounds: int) -> None:
    runs = []
    for store, count in zip(stores, (rows, SMALL_LOG), strict=True):
        asyncio.run(server_log.fill(store, count, KEYS))
        runs.append(with_store(store, furnish))
    print(f"| Page | {rows:,} rows | {SMALL_LOG:,} rows | Ratio |\n|---|--:|--:|--:|")
    with server(stores[0]) as large, server(stores[1]) as small:
        for label, path in PAGES.items():
            sides = [
                partial(running.milliseconds, "GET", path.format(run=run))
                for running, run in zip((large, small), runs, strict=True)
            ]
            show(label, in_turns(rounds + 1, *sides)[1:], "ms")
    for command in COMMANDS:
        sides = [
            partial(command_milliseconds, command.format(run=run), store)
            for store, run in zip(stores, runs, strict=True)
        ]
        show(f"`fetchway {command.format(run='RUN')}`", in_turns(rounds + 1, *sides)[1:], "ms")


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the dashboard and the reports as the log grows.")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--stores", nargs=2, help="two empty stores; by default, temporary SQLite files")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        files = [str(Path(folder, name)) for name in ("large.db", "small.db")]
        measure(options.stores or files, options.rows, options.rounds)


if __name__ == "__main__":
    main()
