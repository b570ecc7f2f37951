"""Reads a store's pages back in the form in which they are saved."""

from fetchway.store import cache, variants
from fetchway.store.engine import Engine
from fetchway.store.variants import CHUNK_LENGTH, VariantText

Stored = tuple[cache.Entry, VariantText]


async def read_stored(store: Engine) -> list[Stored]:
    pages = []
    for key, name in await store.read("SELECT key, variant FROM renditions ORDER BY key"):
        entry, row = await cache.find(store, key, name, with_anchors=True)
        assert entry
        assert row
        later = range(1, row.length // CHUNK_LENGTH + 1)
        chunks = await variants.read_chunks(store, key, entry.revision, name, later)
        pages.append((entry, VariantText(name, row, chunks)))
    return pages
