"""The full-text index of stored pages."""

from collections.abc import Sequence

from fetchway.store import cache
from fetchway.store.cache import Entry
from fetchway.store.engine import Dialect, Engine, Transaction, execute

_SEARCH: dict[Dialect, str] = {
    "sqlite": f"""
        SELECT words, {cache.ENTRY_COLUMNS} FROM (
            SELECT rowid AS id, rank FROM word_index WHERE word_index MATCH $1
            ORDER BY rank LIMIT $2 OFFSET $3
        ) AS best JOIN page_words USING (id) JOIN cache USING (key) ORDER BY best.rank
    """,
    "postgres": f"""
        SELECT words, {cache.ENTRY_COLUMNS}
        FROM page_words JOIN cache USING (key), to_tsquery('simple', $1) AS query
        WHERE terms @@ query ORDER BY ts_rank(terms, query, 1) DESC, id LIMIT $2 OFFSET $3
    """,
}


async def not_indexed(store: Engine, limit: int) -> list[Entry]:
    sql = f"SELECT {cache.ENTRY_COLUMNS} FROM cache WHERE indexed = 0 ORDER BY fetched_at DESC LIMIT $1"
    return [Entry._make(row) for row in await store.read(sql, limit)]


def add(pages: Sequence[tuple[Entry, str]], cap: int) -> Transaction[None]:
    yield from cache.lock()
    size = 0
    for entry, words in pages:
        is_current = yield from execute(
            "UPDATE cache SET indexed = 1, size = size + $3 WHERE key = $1 AND revision = $2 AND indexed = 0 "
            "RETURNING 1",
            *(entry.key, entry.revision, len(words)),
        )
        if is_current:
            yield from execute("INSERT INTO page_words (key, words) VALUES ($1, $2)", entry.key, words)
            size += len(words)
    yield from cache.grow(size, cap)


def remove(entry: Entry) -> Transaction[None]:
    """For a page whose text has grown. The next search indexes it again."""
    yield from cache.lock()
    for (size,) in (
        yield from execute("DELETE FROM page_words WHERE key = $1 RETURNING length(words)", entry.key)
    ):
        yield from execute("UPDATE cache SET indexed = 0, size = size - $2 WHERE key = $1", entry.key, size)
        yield from execute("UPDATE cache_total SET size = size - $1", size)


def search(
    dialect: Dialect, words: Sequence[str], limit: int, offset: int
) -> Transaction[list[tuple[Entry, str]]]:
    """Pages that hold any of the words, best first. The words are lower-case letters and digits alone."""
    query = (" OR " if dialect == "sqlite" else " | ").join(words)
    rows = yield from execute(_SEARCH[dialect], query, limit, offset)
    return [(Entry._make(entry), page_words) for page_words, *entry in rows]
