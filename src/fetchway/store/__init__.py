"""Everything that is kept: the statements, written once, and a thin driver for each engine."""

from fetchway.runtime.extras import require
from fetchway.store.engine import Engine
from fetchway.store.sqlite import SQLite


def connect(location: str, timeout: float = 10.0) -> Engine:
    """The engine for a path or URL, not yet opened. `timeout` bounds each wait for the database."""
    if "://" not in location:
        return SQLite(location, timeout)
    require("asyncpg", "postgres", "store: PostgreSQL")
    from fetchway.store.postgres import Postgres

    return Postgres(location, timeout)
