"""The SQLite engine: reads by key run inline, and whole transactions go to one writer thread.

A trip to a thread costs several times as much as a read by key.
"""

import re
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import lru_cache
from operator import itemgetter
from pathlib import Path

from fetchway.runtime.threads import Threads
from fetchway.store import files, schema
from fetchway.store.connections import Connection
from fetchway.store.engine import Dialect, Many, Row, StoreFailed, T, Transaction

_JOURNAL_LIMIT = 16 * 2**20
_OLDEST_VERSION = (3, 35, 0)  # The first with RETURNING.
_FAULTS = (sqlite3.Error, OSError, schema.NewerSchema)


class SQLite:
    dialect: Dialect = "sqlite"

    def __init__(self, path: str, timeout: float) -> None:
        self._path = Path(path)
        self._timeout = timeout
        self._writing = Threads("fetchway-store", 1)
        self._scanning = Threads("fetchway-scan", 2)
        self._reader = Connection(self._connect)
        self._writer = Connection(self._connect_writer)
        self._file: files.Identity | None = None
        self._is_open = False

    def now(self) -> float:
        return time.time()

    async def open(self) -> None:
        if not self._is_open:
            try:
                await self._writing.run(self._open_writer)
            except _FAULTS as error:
                raise self._failed(error) from error
            self._is_open = True

    async def inspect(self) -> int:
        try:
            return await self._scanning.run(self._inspect)
        except _FAULTS as error:
            raise StoreFailed(str(self._path), error) from error

    async def read(self, sql: str, *parameters: object) -> Sequence[Row]:
        if not self._is_open:
            await self.open()
        try:
            with self._reader as connection:
                return _execute(connection, sql, parameters)
        except _FAULTS as error:
            raise self._failed(error) from error

    async def scan(self, transaction: Transaction[T]) -> T:
        self._follow_file()
        await self.open()
        try:
            return await self._scanning.run(self._scan, transaction)
        except _FAULTS as error:
            raise self._failed(error) from error

    async def write(self, transaction: Transaction[T]) -> T:
        self._follow_file()
        try:
            return await self._writing.run(self._write, transaction, time.monotonic())
        except _FAULTS as error:
            raise self._failed(error) from error

    async def close(self) -> None:
        self._is_open, self._file = False, None
        self._reader.close()
        await self._writing.run(self._writer.close)
        self._writing.close()
        self._scanning.close()

    def _failed(self, error: Exception) -> StoreFailed:
        # The file may be mended or replaced, so the next call connects afresh.
        self._disconnect()
        return StoreFailed(str(self._path), error)

    def _follow_file(self) -> None:
        """SQLite would go on writing to a deleted file, where nobody else sees what is spent."""
        if self._file and self._file != files.identity(self._path):
            self._disconnect()

    def _disconnect(self) -> None:
        self._is_open, self._file = False, None
        self._reader.close()
        self._writing.start(self._writer.close)

    def _connect(self) -> sqlite3.Connection:
        files.create_if_missing(self._path)
        return sqlite3.connect(
            self._path, timeout=self._timeout, isolation_level=None, check_same_thread=False
        )

    def _inspect(self) -> int:
        _check_library()
        files.check_writable(self._path)
        if not self._path.exists():
            return 0
        with closing(sqlite3.connect(self._path, timeout=self._timeout, isolation_level=None)) as connection:
            found = run(connection, schema.format_of("sqlite"), "BEGIN")
            # Never committed. It shows whether the write lock can be had.
            connection.execute("BEGIN IMMEDIATE")
            if not found and connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise sqlite3.DatabaseError("it holds the tables of another program")
            return found

    def _open_writer(self) -> None:
        with self._writer:
            pass

    def _connect_writer(self) -> sqlite3.Connection:
        _check_library()
        connection = self._connect()
        try:
            self._file = files.identity(self._path)
            self._prepare(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _prepare(self, connection: sqlite3.Connection) -> None:
        # A text spans fewer of these, which keeps hits quick in a large store. Only a new file heeds it.
        connection.execute("PRAGMA page_size = 8192")
        is_current = run(connection, schema.is_current("sqlite"), "BEGIN")
        give_up_at = time.monotonic() + self._timeout
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                # Switching to WAL does not wait for other connections, as every other statement does.
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > give_up_at:
                    raise
                time.sleep(0.01)
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute(f"PRAGMA journal_size_limit = {_JOURNAL_LIMIT}")
        if not is_current:
            run(connection, schema.migrate("sqlite"), "BEGIN IMMEDIATE")

    def _write(self, transaction: Transaction[T], queued_at: float) -> T:
        with self._writer as connection:
            # Behind a lock that someone else holds, a queue of writes must not each wait in full.
            timeout = max(self._timeout - int(time.monotonic() - queued_at), 0.1)
            connection.execute(f"PRAGMA busy_timeout = {int(timeout * 1000)}")
            return run(connection, transaction, "BEGIN IMMEDIATE")

    def _scan(self, transaction: Transaction[T]) -> T:
        with closing(Connection(self._connect)) as scanner, scanner as connection:
            return run(connection, transaction, "BEGIN")


def _check_library() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_VERSION:
        found = f"SQLite {sqlite3.sqlite_version}"
    elif not _has_fts5():
        found = f"SQLite {sqlite3.sqlite_version} without FTS5"
    else:
        return
    needed = ".".join(map(str, _OLDEST_VERSION))
    raise sqlite3.NotSupportedError(
        f"this Python has {found}, and fetchway needs {needed} or later with FTS5. "
        "Use a Python that has it, or PostgreSQL"
    )


def _has_fts5() -> bool:
    with closing(sqlite3.connect(":memory:")) as connection:
        try:
            connection.execute("CREATE VIRTUAL TABLE probe USING fts5(words)")
        except sqlite3.DatabaseError:
            return False
        return True


def run(connection: sqlite3.Connection, transaction: Transaction[T], begin: str) -> T:
    connection.execute(begin)
    with connection:
        try:
            statement = next(transaction)
            while True:
                execute = _execute_many if isinstance(statement, Many) else _execute
                statement = transaction.send(execute(connection, *statement))
        except StopIteration as finished:
            result: T = finished.value
            return result


def _execute(connection: sqlite3.Connection, sql: str, parameters: Row) -> list[Row]:
    plain, arrange = _unnumbered(sql)
    return connection.execute(plain, arrange(parameters)).fetchall()


def _execute_many(connection: sqlite3.Connection, sql: str, rows: Sequence[Row]) -> list[Row]:
    plain, arrange = _unnumbered(sql)
    return connection.executemany(plain, map(arrange, rows)).fetchall()


@lru_cache(maxsize=256)
def _unnumbered(sql: str) -> tuple[str, Callable[[Row], Row]]:
    """The statement with plain `?` marks, and what puts its parameters in their order.

    SQLite looks numbered ones up one by one in a list, and Python 3.12.0 to 3.12.3 warn of them.
    """
    places = [int(number) - 1 for number in re.findall(r"\$(\d+)", sql)]
    plain = re.sub(r"\$\d+", "?", sql).replace("greatest(", "max(").replace(" ILIKE ", " LIKE ")
    return plain, itemgetter(*places) if len(places) > 1 else tuple
