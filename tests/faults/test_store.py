"""The store fails. Calls get a clear refusal, nothing goes out uncounted, and no restart is needed."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from fetchway.store import schema
from tests.postgres import PostgresServer, find_programs
from tests.support import LOCAL, missing, outbound_calls, query


def assert_refused(result, site, cause):
    assert result.code == "internal_error"
    assert "store" in result.reason
    assert cause in result.reason
    assert site.count("/during") == 0


def test_postgresql_stops_and_starts_again(gateway, site):
    if not find_programs():
        missing("PostgreSQL")
    with PostgresServer() as server:
        store = server.new_database()
        with gateway(store=store.replace("test@", "test:secret@")) as web:
            assert web.fetch(site.url("/before")).ok
            server.stop()
            for _ in range(2):
                refusal = web.fetch(site.url("/during"))
                assert_refused(refusal, site, "postgresql://")
                assert "secret" not in refusal.reason
            assert web.usage()["code"] == "internal_error"
            server.start()
            assert web.fetch(site.url("/after")).ok
            assert web.fetch(site.url("/before")).cached
        assert outbound_calls(store) == 2
        assert query(store, "SELECT count(*) FROM calls WHERE code = 'internal_error'") == [(2,)]


def test_postgresql_turns_read_only_and_back(postgres, gateway, site):
    store = postgres.new_database()
    admin, name = store.rpartition("/")[0] + "/postgres", store.rpartition("/")[2]
    web = gateway(store=store)
    assert web.fetch(site.url("/before")).ok
    query(admin, f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    query(admin, f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'")
    assert_refused(web.fetch(site.url("/during")), site, "read-only")
    query(admin, f"ALTER DATABASE {name} RESET default_transaction_read_only")
    assert web.fetch(site.url("/after")).ok


def test_a_corrupt_file_is_never_overwritten(web, site, store):
    damage = b"These bytes are not a database. " * 500
    Path(store).write_bytes(damage)
    assert_refused(web.fetch(site.url("/during")), site, "not a database")
    assert Path(store).read_bytes() == damage
    Path(store).unlink()
    assert web.fetch(site.url("/after")).ok


def test_a_file_damaged_in_the_middle(gateway, site, store):
    with gateway() as first:
        first.fetch(site.url("/before"))
    sound = Path(store).read_bytes()
    damaged = sound[:4096] + b"\xff" * (len(sound) - 4096)
    Path(store).write_bytes(damaged)
    web = gateway()
    assert_refused(web.fetch(site.url("/during")), site, "malformed")
    assert Path(store).read_bytes() == damaged
    Path(store).write_bytes(sound)
    assert web.fetch(site.url("/before")).cached


def test_a_store_that_another_program_keeps_locked(gateway, site, store):
    web = gateway(timeout=6)
    web.usage()
    with closing(sqlite3.connect(store)) as other:
        other.execute("BEGIN IMMEDIATE")
        refusal = web.fetch(site.url("/during"))
    assert_refused(refusal, site, "locked")
    assert web.fetch(site.url("/after")).ok


@pytest.mark.both_engines
def test_a_newer_schema_is_refused_and_left_alone(gateway, site, store):
    gateway().usage()
    query(store, "UPDATE schema_version SET version = 99")
    assert_refused(gateway().fetch(site.url("/during")), site, "upgrade fetchway")
    assert query(store, "SELECT version FROM schema_version") == [(99,)]


@pytest.mark.both_engines
def test_a_migration_runs_once_and_a_failed_one_changes_nothing(gateway, site, store, monkeypatch):
    gateway().fetch(site.url("/before"))
    steps = ["CREATE TABLE added (n INTEGER)", "NOT SQL"]
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, lambda _dialect: steps])
    assert gateway().fetch(site.url("/before")).code == "internal_error"
    steps[1] = "INSERT INTO added VALUES (1)"
    assert all(gateway().fetch(site.url("/before")).cached for _ in range(2))
    assert query(store, "SELECT n FROM added") == [(1,)]


# These two faults apply to a whole process, so each runs in one of its own.
IN_A_PROCESS = """
import json, os, resource, signal, sys, tempfile
from fetchway import Gateway

origin, settings = sys.argv[1], json.loads(sys.argv[2])
def fetch(web, path):
    result = web.fetch(origin + path)
    print(json.dumps("ok" if result.ok else result.reason))
"""
FULL_DISK = """
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
with Gateway(**settings) as web:
    fetch(web, "/before")
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    fetch(web, "/during")
    resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    fetch(web, "/after")
"""
READ_ONLY = """
with tempfile.TemporaryDirectory() as folder:
    store = settings["store"] = os.path.join(folder, "store.db")
    with Gateway(**settings) as web:
        fetch(web, "/before")
    os.chmod(folder, 0o777)
    os.chmod(store, 0o444)
    user = os.geteuid()
    with Gateway(**settings) as web:
        os.seteuid(user or 65534)  # No file is read-only to root.
        fetch(web, "/during")
        os.seteuid(user)
        for name in os.listdir(folder):
            os.chmod(os.path.join(folder, name), 0o644)
        fetch(web, "/after")
"""


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and permissions")
@pytest.mark.parametrize(
    ("script", "cause"), [(FULL_DISK, "disk"), (READ_ONLY, "readonly")], ids=["full disk", "read-only file"]
)
def test_a_file_that_cannot_be_written(site, store, script, cause):
    command = [
        sys.executable,
        "-c",
        IN_A_PROCESS + script,
        site.origin,
        json.dumps({"store": store, **LOCAL}),
    ]
    output = subprocess.run(command, capture_output=True, text=True, timeout=120)
    before, during, after = map(json.loads, output.stdout.splitlines())
    assert (before, after) == ("ok", "ok"), output.stderr
    assert cause in during
    assert site.count("/during") == 0
