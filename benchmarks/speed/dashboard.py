"""Each page of the dashboard and each report, with a log of 1,000,000 rows as a ratio to one of 10,000.

Both stores have 30 days of calls, 100 keys and a cache of 20,000 pages.
"""

import asyncio
import io
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from statistics import median

import httpx

from benchmarks import server_log
from benchmarks.origin import SETTINGS
from benchmarks.speed.interfaces import server
from benchmarks.speed.timing import milliseconds, seconds_of
from fetchway.admin import keys
from fetchway.interfaces.cli.dispatch import dispatch
from fetchway.interfaces.cli.running import with_store
from fetchway.rules.urls import digest
from fetchway.store import cache
from fetchway.store.engine import Engine, Transaction, execute
from fetchway.store.variants import VariantRow, VariantText

LARGE_LOG, SMALL_LOG, CACHED_PAGES = 1_000_000, 10_000, 20_000
_ROUNDS = 5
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


def _command(command: str, store: str) -> None:
    """Without the interpreter's start, which would hide the rest."""
    with redirect_stdout(io.StringIO()):
        assert dispatch([*command.split(), "--store", store]) == 0


@contextmanager
def _admin_of(store: str) -> Iterator[Callable[[str], object]]:
    key = with_store(store, lambda engine: keys.create(engine, {"name": "benchmark", "admin": True}))
    headers = {"Authorization": f"Bearer {key}"}
    with (
        server(SETTINGS | {"store": store}) as address,
        httpx.Client(base_url=address, headers=headers, trust_env=False, timeout=60) as client,
    ):
        yield lambda path: client.get(path).raise_for_status()


def _compare(label: str, sides: list[Callable[[], object]]) -> None:
    _, *rounds = ([seconds_of(side) for side in sides] for _ in range(_ROUNDS + 1))
    large, small = map(median, zip(*rounds, strict=True))
    print(f"| {label} | {milliseconds(large)} | {milliseconds(small)} | {large / small:.1f} |", flush=True)


def measure(stores: list[str]) -> None:
    """Takes two empty stores."""
    runs = []
    for store, count in zip(stores, (LARGE_LOG, SMALL_LOG), strict=True):
        asyncio.run(server_log.fill(store, count, KEYS))
        runs.append(with_store(store, furnish))
    print(f"| Page | {LARGE_LOG:,} rows, ms | {SMALL_LOG:,} rows, ms | Ratio |\n|---|--:|--:|--:|")
    with _admin_of(stores[0]) as large, _admin_of(stores[1]) as small:
        for label, path in PAGES.items():
            pairs = zip((large, small), runs, strict=True)
            _compare(label, [partial(get, path.format(run=run)) for get, run in pairs])
    for command in COMMANDS:
        pairs = zip(stores, runs, strict=True)
        sides = [partial(_command, command.format(run=run), store) for store, run in pairs]
        _compare(f"`fetchway {command.format(run='RUN')}`", sides)
