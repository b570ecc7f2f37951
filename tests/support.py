"""Small things that many tests need."""

import asyncio
import io
import logging
import os
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, redirect_stderr, redirect_stdout, suppress
from unittest.mock import patch

import psutil
import pytest

from fetchway.interfaces.cli.dispatch import dispatch
from tests.spare_workers import SPARE_WORKERS

# What lets a gateway reach the tests' sites, at full speed.
LOCAL = {"contact": "tests@example.com", "allow_private": ["127.0.0.1"], "host_rate": 0}
LOCAL_FLAGS = ["--contact", "tests@example.com", "--allow-private", "127.0.0.1", "--host-rate", "0"]
FETCHWAY = [sys.executable, "-m", "fetchway"]


def missing(program):
    """A test cannot run without the program. In CI that is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


def query(store, sql):
    """Runs SQL on a store as a user would, and returns the rows as tuples."""
    if "://" not in str(store):
        with closing(sqlite3.connect(store, timeout=30, isolation_level=None)) as connection:
            return connection.execute(sql).fetchall()

    async def on_postgres():
        import asyncpg

        connection = await asyncpg.connect(store)
        try:
            return [tuple(row) for row in await connection.fetch(sql)]
        finally:
            await connection.close()

    with ThreadPoolExecutor(1) as thread:  # The test may be running a loop of its own.
        return thread.submit(asyncio.run, on_postgres()).result()


def outbound_calls(store):
    return sum(n for (n,) in query(store, "SELECT n FROM usage"))


def age(store, seconds):
    """Makes everything in the cache, and every remembered failure, that much older."""
    query(store, f"UPDATE cache SET fetched_at = fetched_at - {seconds}")
    query(store, f"UPDATE failures SET failed_at = failed_at - {seconds}, until = until - {seconds}")


def command(*arguments, **options):
    """Runs the real `fetchway` command."""
    options = {"encoding": "utf-8", "capture_output": True, "timeout": 120} | options
    return subprocess.run([*FETCHWAY, *map(str, arguments)], **options)


def inline_command(*arguments, env=None, input=""):
    """As `command`, without the second that a new Python takes. For tests that are not about the process."""
    words, out, err = [*map(str, arguments)], io.StringIO(newline=None), io.StringIO(newline=None)
    with (
        patch.dict(os.environ, env or {}, clear=env is not None),
        patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(input.encode()), encoding="utf-8")),
        patch.object(logging.root, "handlers", []),  # The command then adds its own.
        redirect_stdout(out),
        redirect_stderr(err),
        ThreadPoolExecutor(1) as thread,  # The test may be running a loop of its own.
    ):
        try:
            status = thread.submit(dispatch, words).result()
        except SystemExit as ended:
            status = ended.code
    return subprocess.CompletedProcess(words, status, out.getvalue(), err.getvalue())


def workers():
    """This process's extraction workers."""
    assert not SPARE_WORKERS.is_sharing, "mark the test `own_workers`"
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            found += [child] * ("fetchway.workers" in child.cmdline())
    return [worker for worker in found if worker.pid not in SPARE_WORKERS.pids]


def wait_until(condition, seconds=30):
    give_up_at = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up_at, "the condition never came true"
        time.sleep(0.01)


async def until(condition, seconds=30):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.005)
