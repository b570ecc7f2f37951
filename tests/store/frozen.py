"""Stores as the releases wrote them.

`format_N/ENGINE.sql` is a release's store as text, and `ENGINE.json` is what its commands said of it.
Both are frozen. A failure with one calls for a migration, never for new files.
"""

import asyncio
import calendar
import json
import re
import sqlite3
import time
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path

from tests.support import inline_command

# Every date but those inside kept answers, which are stored compressed and so cannot be moved.
DATE = re.compile(r'(?<!"fetched_at": ")\b20\d\d-\d\d-\d\d(?!\d)')
# The columns of times that each format added.
TIMES = [
    {
        "cache": ("fetched_at",),
        "failures": ("failed_at", "until"),
        "spending": ("changed_at",),
        "known_urls": ("until",),
    },
    {"kept_records": ("until",), "jobs": ("created_at", "changed_at")},
]


def restore(store, number):
    """Makes the store as if it had just been written, and returns what the release said of it."""
    engine = "postgres" if "://" in store else "sqlite"
    folder = Path(__file__).with_name(f"format_{number}")
    script, said = ((folder / f"{engine}.{kind}").read_text("utf-8") for kind in ("sql", "json"))
    written = json.loads(said)
    today = datetime.now(UTC).date()
    days = today - date.fromisoformat(written["day"])
    script, said = (
        DATE.sub(lambda day: str(date.fromisoformat(day[0]) + days), text) for text in (script, said)
    )
    passed = time.time() - written["written_at"]
    for table, columns in (item for times in TIMES[:number] for item in times.items()):
        script += f"UPDATE {table} SET {', '.join(f'{name} = {name} + {passed}' for name in columns)};"
    if engine == "sqlite":
        with closing(sqlite3.connect(store, isolation_level=None)) as connection:
            connection.executescript(script)
    else:
        asyncio.run(run_on_postgres(store, script))
    return with_projection(json.loads(said), today)


def with_projection(said, today):
    """All was spent on one day, so the month's projection is that much for each day that it has left."""
    if month := said["usage"].get("month"):
        days = calendar.monthrange(today.year, today.month)[1] - today.day + 1
        month["projected_usd"] = round(month["cost_usd"] * days, 6)
    return said


async def run_on_postgres(store, script):
    import asyncpg

    connection = await asyncpg.connect(store)
    try:
        await connection.execute(script)
    finally:
        await connection.close()


def printed(store, *arguments):
    done = inline_command(*arguments, "--json", "--store", store)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def cut_to(old, new):
    """`new` without the keys that were added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: cut_to(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(cut_to, old, new))
    return new


def copied(store, number, folder):
    """As `restore`, but through `store copy`, which must leave its source as it was."""
    source = folder / f"format-{number}.db"
    said = restore(str(source), number)
    before = source.read_bytes()
    done = inline_command("store", "copy", source, store)
    assert done.returncode == 0, done.stderr
    assert source.read_bytes() == before
    return said


def wait_for_a_whole_day():
    """Today's spending is checked, so a test must not run across midnight."""
    until_midnight = -time.time() % 86400
    if until_midnight < 120:
        time.sleep(until_midnight)


def check_reports(store, said, web):
    assert cut_to(said["usage"], web.usage()) == said["usage"]
    assert cut_to(said["log"], printed(store, "log", "-n", 100)) == said["log"]
    assert cut_to(said["keys"], printed(store, "keys", "list")) == said["keys"]
    [stats] = printed(store, "cache", "stats")
    for kind in ("pages", "redirects", "searches", "robots_files"):
        assert stats[kind] == said["cache"][kind]
