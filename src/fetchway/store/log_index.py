"""What lets a search skip most of the call log, on both engines and with no extension.

The log is cut into blocks of ids. A full block gets its span of time, and a Bloom filter of every four bytes
in a row of its text. A filter is stored in shards, so that a search reads only the parts that it tests.
Upkeep and searches build all this, so a call pays nothing for it.
"""

import struct
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from urllib.parse import unquote

from fetchway.store.engine import Dialect, Many, Transaction, execute

BLOCK = 1024
# In `calls.folded`, a field stands between its two marks.
MARKS = {field: (chr(n), chr(n + 1)) for n, field in enumerate(("text", "domain", "run", "key"), 1)}

_LAST_ID = 2**63 - 1
_BLOCKS_A_STEP = 4
_SHARDS = 16
_SHARD_BYTES = 1024
# The largest prime that is no more than a filter's bits.
_BITS = 131_071
_NEXT_BLOCK = "SELECT coalesce(max(number) + 1, 0) FROM log_blocks"
_INDEXING_LOCK = int.from_bytes(b"logindex")


def fold(text: str) -> str:
    """One form for every letter case, and for a URL with or without its percent escapes."""
    return unicodedata.normalize("NFKC", unquote(text)).casefold().replace("\0", "")


def extend(dialect: Dialect, *, with_tail: bool = False) -> Transaction[bool]:
    """Indexes a few full blocks, and says whether more wait. `with_tail` readies the rest for a search."""
    if dialect == "postgres":
        yield from execute("SELECT pg_advisory_xact_lock($1)", _INDEXING_LOCK)
    for _ in range(_BLOCKS_A_STEP):
        [(number, last)] = yield from execute(f"SELECT ({_NEXT_BLOCK}), (SELECT max(id) FROM calls)")
        if number < (last or 0) // BLOCK:
            number = yield from _settled_block(dialect, number)
        if number >= (last or 0) // BLOCK:
            if with_tail:
                yield from _fold_block(number)
            return False
        yield from _index_block(number)
    return True


def drop_emptied() -> Transaction[None]:
    """Of blocks whose rows are gone. SQLite gives the ids of the last rows out again."""
    [(first, last)] = yield from execute("SELECT (SELECT min(id) FROM calls), (SELECT max(id) FROM calls)")
    dropped = yield from execute(
        "DELETE FROM log_blocks WHERE number < $1 OR number >= $2 RETURNING number",
        *((first or 0) // BLOCK, (last or 0) // BLOCK),
    )
    shards = [(shard, number) for (number,) in dropped for shard in range(_SHARDS)]
    if shards:
        yield Many("DELETE FROM log_filters WHERE shard = $1 AND block = $2", shards)


def ranges(
    texts: Iterable[str], since: str | None = None, until: str | None = None
) -> Transaction[list[tuple[int, int]]]:
    """The first and last ids of each stretch that may have rows with all these folded texts, latest first."""
    [(indexed,)] = yield from execute(_NEXT_BLOCK)
    wanted: dict[int, list[int]] = defaultdict(list)
    for position in {position for text in texts for position in _positions(text)}:
        shard, bit = divmod(position, 8 * _SHARD_BYTES)
        wanted[shard].append(bit)
    if not (wanted or since or until):
        return [(0, _LAST_ID)]
    rows = yield from execute(
        "SELECT number FROM log_blocks WHERE last_at >= $1 AND first_at < $2", since or "0", until or "9999"
    )
    blocks = {number for (number,) in rows}
    for shard, bits in wanted.items():
        if not blocks:
            break
        rows = yield from execute(
            "SELECT block, bits FROM log_filters WHERE shard = $1 AND block BETWEEN $2 AND $3",
            *(shard, min(blocks), max(blocks)),
        )
        for bit in bits:
            blocks -= {block for block, stored in rows if not stored[bit >> 3] & 1 << (bit & 7)}
    found = [(indexed * BLOCK, _LAST_ID)]
    for block in sorted(blocks, reverse=True):
        end = (block + 1) * BLOCK
        found.append((block * BLOCK, found.pop()[1] if found[-1][0] == end else end - 1))
    return found


def _settled_block(dialect: Dialect, number: int) -> Transaction[int]:
    """The first block from `number` on that has rows, once no other transaction can add to it."""
    if dialect == "postgres":
        [(count,)] = yield from execute(
            "SELECT count(*) FROM calls WHERE id BETWEEN $1 AND $2", *_ids_of(number)
        )
        if count < BLOCK:
            # A missing id may belong to another gateway's open transaction, which this waits for.
            yield from execute("LOCK TABLE calls IN SHARE MODE")
    [(first,)] = yield from execute("SELECT min(id) FROM calls WHERE id >= $1", number * BLOCK)
    return int(first or _LAST_ID - BLOCK) // BLOCK


def _index_block(number: int) -> Transaction[None]:
    [(first_at, last_at)] = yield from execute(
        "SELECT min(at), max(at) FROM calls WHERE id BETWEEN $1 AND $2", *_ids_of(number)
    )
    bits = bytearray(_SHARDS * _SHARD_BYTES)
    for position in _positions("\n".join((yield from _fold_block(number)))):
        bits[position >> 3] |= 1 << (position & 7)
    yield from execute("INSERT INTO log_blocks VALUES ($1, $2, $3)", number, first_at, last_at)
    yield Many(
        "INSERT INTO log_filters VALUES ($1, $2, $3)",
        [(n, number, bytes(bits[n * _SHARD_BYTES : (n + 1) * _SHARD_BYTES])) for n in range(_SHARDS)],
    )


def _fold_block(number: int) -> Transaction[set[str]]:
    """Its distinct folded texts. Sets `folded` in the rows for which SQL's ASCII `lower` is not enough."""
    rows = yield from execute(
        """SELECT id, folded, url, final_url, query, domain, run, key FROM calls
        WHERE id BETWEEN $1 AND $2""",
        *_ids_of(number),
    )
    texts: set[str] = set()
    plain_texts: set[str | None] = set()
    changes = []
    for row_id, folded, url, final_url, *rest in rows:
        plain = "\n".join(filter(None, (url, *rest)))
        if not folded and (final_url or not plain.isascii() or "%" in plain or "xn--" in plain):
            changes.append((row_id, folded := _folded([url, final_url], *rest)))
        if folded:
            texts.add(folded)
        else:
            plain_texts.update((url, *rest))
    if changes:
        yield Many("UPDATE calls SET folded = $2 WHERE id = $1", changes)
    return texts | {text.lower() for text in plain_texts if text}


def _folded(
    urls: Sequence[str | None], query: str | None, domain: str | None, run: str | None, key: str | None
) -> str:
    written = [url for url in urls if url]
    hosts = [domain] if domain else []
    if final_url := urls[-1]:
        hosts.append(final_url.split("/")[2].rsplit(":", 1)[0])
    for host in [host for host in hosts if "xn--" in host]:
        with suppress(UnicodeError):
            labels = (
                label[4:].encode().decode("punycode") if label.startswith("xn--") else label
                for label in host.split(".")
            )
            hosts.append(readable := ".".join(labels).encode().decode())
            written += [url.replace(host, readable, 1) for url in written if host in url]
    fields = ("\n".join([*written, query or ""]), "".join(f".{host} " for host in hosts), run, key)
    marked = (marks[0] + fold(field or "") for marks, field in zip(MARKS.values(), fields, strict=True))
    return "".join(marked) + MARKS["key"][1]


def _positions(text: str) -> set[int]:
    encoded, grams = text.encode(), set[int]()
    for start in range(min(4, len(encoded))):
        grams.update(struct.unpack_from(f"<{(len(encoded) - start) // 4}I", encoded, start))
    return {gram * 2_654_435_761 % 2**32 % _BITS for gram in grams}


def _ids_of(number: int) -> tuple[int, int]:
    return number * BLOCK, (number + 1) * BLOCK - 1
