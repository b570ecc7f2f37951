from contextlib import closing
from pathlib import Path

import pytest

from fetchway.interfaces.http.limits import Limits
from fetchway.store import transfer
from tests.server.running import RunningServer
from tests.site import article
from tests.support import LOCAL, command, inline_command, query, wait_until


@pytest.fixture
def source(gateway, site, tmp_path):
    """A SQLite store with rows in every table."""
    path = tmp_path / "source store.db"
    with gateway(store=path, host_rate=100, search_providers=["local"]) as web:
        web.fetch(site.serve("/tides", article()), run="a")
        web.fetch(site.url("/missing"))
        web.search("tides")
        web.trust("https://example.com/", run="a")
    with closing(RunningServer({"store": path, "offline": True, **LOCAL}, Limits())) as server:
        client = server.anyone
        job = client.post("/v1/crawl", json={"url": site.url("/tides"), "limit": 1}).json()
        assert client.get(f"/v1/crawl/{job['id']}?wait=30").json()["succeeded"] == 1
        wait_until(lambda: query(path, "SELECT 1 FROM calls WHERE tool = 'crawl'"))
        wait_until(lambda: query(path, "SELECT 1 FROM jobs WHERE state = 'completed'"))
        form = {"name": "crew", "admin": "true", "once": "a"}
        assert client.post("/dashboard/keys/new", data=form).status_code == 303
    query(path, "INSERT INTO text_chunks SELECT key, 'long', 1, x'00' FROM cache WHERE kind = 'page'")
    query(path, "INSERT INTO scanned_pages SELECT key, 'eng', 1, 'Tides', '' FROM cache WHERE kind = 'page'")
    query(path, "INSERT INTO alerts VALUES ('a', '{}', 1, 0, 'r', 80, NULL)")
    return path


@pytest.mark.both_engines
def test_a_store_moves_whole_and_its_source_is_untouched(source, store, gateway, site):
    before = source.read_bytes()
    assert command("store", "copy", source, store).returncode == 0
    assert source.read_bytes() == before
    assert list(source.parent.glob("source*")) == [source]
    for table in (*transfer.TABLES, "cache_total", "kept_total", "usage"):
        rows = query(source, f"SELECT * FROM {table}")
        assert rows, table
        assert {row[: len(rows[0])] for row in query(store, f"SELECT * FROM {table}")} == set(rows), table
    with gateway(daily_budget=3, search_providers=["local"]) as web:
        assert web.fetch(site.url("/tides"), links=True).cached
        assert web.fetch(site.serve("/more", article("More tides"))).ok
        assert web.fetch(site.url("/over")).code == "budget_exceeded"
        assert len(web.search("tides").hits) == 2
    assert query(store, "SELECT count(*) FROM calls") == [(8,)]


def test_no_table_is_forgotten(source):
    tables = {name for (name,) in query(source, "SELECT name FROM sqlite_master WHERE type = 'table'")}
    left = {name for name in tables - set(transfer.TABLES) if not name.startswith("word_index")}
    assert left == {"leases", "cache_total", "kept_total", "schema_version"}


@pytest.mark.both_engines
def test_a_target_in_use_is_refused(source, store, gateway):
    with gateway() as web:
        web.fetch("not a url")
    copying = inline_command("store", "copy", source, store)
    assert (copying.returncode, "already in use" in copying.stderr) == (1, True)
    assert query(store, "SELECT * FROM cache") == []


@pytest.mark.parametrize("content", [None, b"not a database" * 100])
def test_a_source_that_is_no_store(tmp_path, content):
    source, target = tmp_path / "source.db", tmp_path / "target.db"
    if content:
        source.write_bytes(content)
    copying = inline_command("store", "copy", source, target)
    assert (copying.returncode, str(source) in copying.stderr) == (1, True)
    assert Path(source).exists() == bool(content)
