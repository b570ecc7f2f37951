"""Fills a store with a made-up call log, for measuring and picturing the dashboard.

python -m benchmarks.server_log STORE ROWS
"""

import argparse
import asyncio
import random
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from itertools import islice

from fetchway import store
from fetchway.rules.days import iso
from fetchway.rules.money import to_micro
from fetchway.store import calls, spending, totals
from fetchway.store.calls import LogRow
from fetchway.store.engine import Transaction
from fetchway.store.spending import ALL, EVERYONE, PROVIDER, Account, Amount

DAYS = 30
_KEYS = {"research": 9, "support-bot": 6, "coding-agent": 4, "evals": 2, "news-digest": 1}
_HOSTS = ("docs", "api", "wiki", "news", "blog", "forum", "help", "status")
_TOPICS = ("retry-limits", "pricing", "changelog", "migration", "timeouts", "webhooks", "quotas", "regions")
_PRICES = {"brave": 0.005, "tavily": 0.008, "exa": 0.007, "firecrawl": 0.0038, "direct": 0.0}
_REFUSALS = {"http_error": 9, "robots_disallowed": 6, "timeout": 3, "bot_challenge": 2, "budget_exceeded": 1}
_CALLS_A_RUN = 12


def rows(count: int, now: float, keys: Mapping[str, float]) -> Iterator[LogRow]:
    """Over the last DAYS days, in runs. Runs, domains and URLs grow with the log, as real ones do."""
    chance = random.Random(1)
    first = (now // 86400 - DAYS + 1) * 86400
    hours = range(int(first), int(now) - 3600, 3600)
    busy = [chance.uniform(0.7, 1.2) + day / DAYS for day in range(DAYS)]
    weights = [
        busy[int(hour - first) // 86400] * (0.4 if datetime.fromtimestamp(hour, UTC).weekday() > 4 else 1)
        for hour in hours
    ]
    chosen = chance.choices(hours, weights, k=count // _CALLS_A_RUN + 1)
    starts = sorted(hour + chance.uniform(0, 3400) for hour in chosen)
    for number in range(count):
        if number % _CALLS_A_RUN == 0:
            [key] = chance.choices(list(keys), list(keys.values()))
            moment, run = starts[number // _CALLS_A_RUN], f"{key.partition('-')[0]}-{number // _CALLS_A_RUN}"
        moment += chance.uniform(0.3, 4)
        yield _call(
            chance, iso(moment), key, run, is_search=number % _CALLS_A_RUN == 0 or chance.random() < 0.15
        )


def _call(chance: random.Random, at: str, key: str, run: str, *, is_search: bool) -> LogRow:
    rank = int(chance.paretovariate(0.6)) - 1
    domain = f"{_HOSTS[rank % 8]}{rank // 24 or ''}.example.{('com', 'org', 'net')[rank // 8 % 3]}"
    topic = _TOPICS[int(chance.paretovariate(0.8) - 1) % 8]
    code = chance.choices(list(_REFUSALS), list(_REFUSALS.values()))[0] if chance.random() < 0.04 else None
    code = None if is_search else code
    cached = not code and chance.random() < (0.4 if is_search else 0.72)
    outbound = not cached and code not in ("robots_disallowed", "budget_exceeded")
    if is_search:
        [source] = chance.choices(["brave", "tavily", "exa"], [5, 2, 1])
    else:
        source = "firecrawl" if not code and chance.random() < 0.25 else "direct"
    tokens = 0 if code else chance.randint(250, 500) if is_search else chance.randint(600, 2000)
    return LogRow(
        at=at,
        tool="search" if is_search else "fetch",
        url=None if is_search else f"https://{domain}/guide/{topic}",
        query=topic.replace("-", " ") if is_search else None,
        domain=None if is_search else domain,
        title=None if is_search or code else topic.replace("-", " ").capitalize(),
        code=code,
        reason=code and "A sample refusal.",
        cached=int(cached),
        outbound=int(outbound),
        source=None if code else source,
        latency_ms=round(chance.uniform(200, 1500) if outbound else chance.uniform(0.2, 1), 3),
        tokens=tokens,
        tokens_saved=0 if is_search else tokens * chance.randint(2, 9),
        cost_usd=_PRICES[source] * outbound,
        saved_usd=_PRICES[source] * cached,
        run=run,
        key=key,
    )


def _write(batch: list[LogRow], now: float) -> Transaction[None]:
    yield from calls.append(batch)
    yield from totals.add((row.at[:10], row) for row in batch)
    parts: dict[Account, list[Amount]] = defaultdict(list)
    for row in batch:
        amount = Amount(row.outbound, to_micro(row.cost_usd), row.tokens)
        for owner in (EVERYONE, str(row.key)):
            for scope in (ALL, f"{PROVIDER}{row.source}") if row.cost_usd else (ALL,):
                parts[Account(owner, row.at[:10], scope)].append(amount)
    sums = {account: Amount(*map(sum, zip(*amounts, strict=True))) for account, amounts in parts.items()}
    yield from spending.add(sums, now)


async def fill(location: str, count: int, keys: Mapping[str, float] = _KEYS) -> None:
    """`keys` gives each name its share of the runs."""
    engine, now = store.connect(location, timeout=120), time.time()
    try:
        await engine.open()
        made = rows(count, now, keys)
        while batch := list(islice(made, 20_000)):
            await engine.write(_write(batch, now))
    finally:
        await engine.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Fill a store with a made-up call log.")
    parser.add_argument("store")
    parser.add_argument("rows", type=int)
    options = parser.parse_args()
    asyncio.run(fill(options.store, options.rows))
