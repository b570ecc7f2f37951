"""What OCR read on each page of a stored source, so that no page is read twice."""

from collections.abc import Sequence

from fetchway.store.engine import Engine, Many, Row, Transaction, execute
from fetchway.store.variants import Chunk

_INSERT = "INSERT INTO scanned_pages VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING"


async def read(store: Engine, key: str, revision: int, languages: str, first: int) -> Sequence[Row]:
    """The number, text and fault of each page from `first` on."""
    return await store.read(
        """SELECT number, text, fault FROM scanned_pages JOIN cache USING (key)
        WHERE key = $1 AND revision = $2 AND languages = $3 AND number >= $4""",
        *(key, revision, languages, first),
    )


def insert(key: str, languages: str, number: int, text: str, fault: str) -> Transaction[bool]:
    return bool((yield from execute(f"{_INSERT} RETURNING 1", key, languages, number, text, fault)))


def of_same_source(key: str, source: Chunk) -> Transaction[Sequence[Row]]:
    """The pages that still hold for a new download. Those that failed get another try."""
    rows = yield from execute("SELECT * FROM scanned_pages WHERE key = $1 AND fault = ''", key)
    is_same = rows and (yield from execute("SELECT 1 FROM bodies WHERE key = $1 AND zstd = $2", key, source))
    return [tuple(row) for row in rows] if is_same else []


def restore(key: str, rows: Sequence[Row]) -> Transaction[int]:
    """Puts back what `of_same_source` gave, and returns its size."""
    size = sum(len(text) for _, _, _, text, _ in rows)
    yield Many(_INSERT, rows)
    yield from execute("UPDATE cache SET size = size + $2 WHERE key = $1", key, size)
    return size
