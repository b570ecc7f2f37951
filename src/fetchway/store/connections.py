"""SQLite connections that are never carried across a fork.

A child would inherit SQLite's belief that it holds the parent's file locks, and could then corrupt the store.
So every connection is closed before a fork, and opens again when it is next used.
"""

import os
import sqlite3
import threading
import weakref
from collections.abc import Callable

_every: "weakref.WeakSet[Connection]" = weakref.WeakSet()
_registering = threading.Lock()
_paused: list["Connection"] = []


class Connection:
    """`with connection as sqlite:` opens it if need be, and holds it for this thread."""

    def __init__(self, connect: Callable[[], sqlite3.Connection]) -> None:
        self._connect = connect
        self._lock = threading.RLock()
        self._sqlite: sqlite3.Connection | None = None
        with _registering:
            _every.add(self)

    def __enter__(self) -> sqlite3.Connection:
        self._lock.acquire()
        try:
            self._sqlite = self._sqlite or self._connect()
        except BaseException:
            self._lock.release()
            raise
        return self._sqlite

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def close(self) -> None:
        with self._lock:
            if self._sqlite:
                self._sqlite.close()
                self._sqlite = None


def _pause_all() -> None:
    _registering.acquire()
    _paused[:] = _every
    for connection in _paused:
        connection._lock.acquire()
        connection.close()


def _resume_all() -> None:
    while _paused:
        _paused.pop()._lock.release()
    _registering.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_pause_all, after_in_parent=_resume_all, after_in_child=_resume_all)
