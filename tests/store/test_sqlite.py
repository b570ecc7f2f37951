"""SQLite's library and its file."""

import os
import sqlite3
from pathlib import Path

import pytest

from tests.site import article
from tests.support import outbound_calls

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def modes(store):
    return {path.name: path.stat().st_mode & 0o777 for path in Path(store).parent.glob("store.db*")}


def test_an_old_library_is_named(web, site, store, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    assert "SQLite 3.34.1, and fetchway needs 3.35.0" in web.fetch(site.url("/a")).reason
    assert not Path(store).exists()


def test_a_library_without_fts5_is_named(web, site, monkeypatch):
    def connect(*arguments, real=sqlite3.connect, **options):
        connection = real(*arguments, **options)
        connection.set_authorizer(lambda action, *_: action == sqlite3.SQLITE_CREATE_VTABLE)
        return connection

    monkeypatch.setattr(sqlite3, "connect", connect)
    assert f"SQLite {sqlite3.sqlite_version} without FTS5" in web.fetch(site.url("/a")).reason


@posix_only
@pytest.mark.usefixtures("usual_umask")
@pytest.mark.parametrize("deleted", ["store.db", "store.db*"])
@pytest.mark.parametrize("reports_first", [False, True])
def test_a_store_deleted_while_open_starts_afresh_and_private(gateway, site, store, deleted, reports_first):
    site.fallback = article()
    first, second = gateway(), gateway()
    for web in (first, second):
        assert web.fetch(site.url("/before")).ok
        web.usage()
    for path in Path(store).parent.glob(deleted):
        path.unlink()
    if reports_first:
        assert "code" not in first.usage()
    assert first.fetch(site.url("/one")).ok
    assert second.fetch(site.url("/two")).ok
    assert modes(store) == {"store.db": 0o600, "store.db-wal": 0o600, "store.db-shm": 0o600}
    assert outbound_calls(store) == 2


@posix_only
@pytest.mark.usefixtures("usual_umask")
def test_a_new_file_behind_a_link_is_private(gateway, store, tmp_path):
    (tmp_path / "link.db").symlink_to(store)
    gateway(store=str(tmp_path / "link.db")).usage()
    assert set(modes(store).values()) == {0o600}


@posix_only
def test_permissions_that_the_operator_chose_stay(gateway, store):
    Path(store).touch()
    Path(store).chmod(0o660)
    gateway().usage()
    assert modes(store)["store.db"] == 0o660
