"""Kept arguments and answers, under one size cap. Log rows name a record, and records share their bodies."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fetchway.rules.urls import Target
from fetchway.store.engine import Many, Row, Transaction, execute, insert_into, placeholders

_ROW_OVERHEAD = 150
_GROUP = 64
_BATCH = 1000


class Packed(NamedTuple):
    """A record and its body, each compressed and named by a digest of its content."""

    id: bytes
    zstd: bytes
    body_id: bytes
    body: bytes
    # A `page_mark` and a `domain_mark` for each page that it has text of, so that a purge finds it.
    marks: str

    @property
    def size(self) -> int:
        return _record_size(self) + _ROW_OVERHEAD + len(self.body)


_INSERT_BODY = insert_into("kept_bodies", ("id", "zstd"))
_INSERT_RECORD = insert_into("kept_records", ("id", "body", "until", "size", "marks", "zstd"))


def page_mark(key: str) -> str:
    return f"{key[:16]};"


def domain_mark(host: str) -> str:
    """A subdomain's mark ends with its parent's."""
    return f".{host}/"


def marks_of(pages: Iterable[Target]) -> str:
    return "".join(sorted({mark for page in pages for mark in (page_mark(page.key), domain_mark(page.host))}))


def save(records: Sequence[Packed], until: float, cap: int) -> Transaction[None]:
    """One that is there already only lives longer. Past the cap, those that would expire first go."""
    yield from _add_to_total(0)
    new = {record.id: record for record in records}
    present = yield from _present("kept_records", list(new))
    yield Many(
        "UPDATE kept_records SET until = $2 WHERE id = $1 AND until < $2",
        [(new.pop(known).id, until) for known in present],
    )
    bodies = {record.body_id: record.body for record in new.values()}
    for known in (yield from _present("kept_bodies", list(bodies))):
        del bodies[known]
    yield Many(_INSERT_BODY, list(bodies.items()))
    yield Many(
        _INSERT_RECORD,
        [(one.id, one.body_id, until, _record_size(one), one.marks, one.zstd) for one in new.values()],
    )
    added = sum(map(_record_size, new.values())) + sum(_ROW_OVERHEAD + len(body) for body in bodies.values())
    total = yield from _add_to_total(added)
    while total > cap and (oldest := (yield from _oldest(total - cap))):
        yield from _remove(f"id IN ({placeholders(len(oldest))})", *oldest)
        total = yield from _add_to_total(0)


def find(record_id: bytes, now: float) -> Transaction[Row | None]:
    """The compressed record and its compressed body."""
    rows = yield from execute(
        """SELECT kept_records.zstd, kept_bodies.zstd FROM kept_records
        JOIN kept_bodies ON kept_bodies.id = body WHERE kept_records.id = $1 AND until > $2""",
        record_id,
        now,
    )
    return rows[0] if rows else None


def remove_expired(now: float) -> Transaction[bool]:
    """Removes one batch, and says whether there may be more."""
    expired = f"id IN (SELECT id FROM kept_records WHERE until <= $1 LIMIT {_BATCH})"
    return (yield from _remove(expired, now)) == _BATCH


def forget_marked(mark: str = "") -> Transaction[int]:
    """A batch of the records with the mark, or of all."""
    marked = "$1 = '' OR replace(marks, $1, '') <> marks"
    return (yield from _remove(f"id IN (SELECT id FROM kept_records WHERE {marked} LIMIT {_BATCH})", mark))


def recount() -> Transaction[None]:
    yield from execute(
        f"""UPDATE kept_total SET size = (SELECT coalesce(sum(size), 0) FROM kept_records)
        + (SELECT coalesce(sum({_ROW_OVERHEAD} + length(zstd)), 0) FROM kept_bodies)"""
    )


def _record_size(record: Packed) -> int:
    return _ROW_OVERHEAD + len(record.zstd) + len(record.marks)


def _add_to_total(size: int) -> Transaction[int]:
    """Every change starts here, since this row's lock is what keeps a body from losing a new record."""
    [(total,)] = yield from execute("UPDATE kept_total SET size = size + $1 RETURNING size", size)
    return int(total)


def _groups(ids: Sequence[bytes]) -> Iterable[Sequence[bytes]]:
    return (ids[start : start + _GROUP] for start in range(0, len(ids), _GROUP))


def _present(table: str, ids: Sequence[bytes]) -> Transaction[list[bytes]]:
    found: list[bytes] = []
    for group in _groups(ids):
        rows = yield from execute(f"SELECT id FROM {table} WHERE id IN ({placeholders(len(group))})", *group)
        found += (known for (known,) in rows)
    return found


def _oldest(excess: int) -> Transaction[list[bytes]]:
    rows = yield from execute(
        f"""SELECT id, size + (SELECT length(zstd) FROM kept_bodies WHERE kept_bodies.id = body)
        FROM kept_records ORDER BY until LIMIT {_GROUP}"""
    )
    oldest = []
    for record_id, size in rows:
        if excess > 0:
            oldest.append(record_id)
            excess -= size
    return oldest


def _remove(condition: str, *parameters: object) -> Transaction[int]:
    yield from _add_to_total(0)
    removed = yield from execute(
        f"DELETE FROM kept_records WHERE {condition} RETURNING body, size", *parameters
    )
    freed = sum(size for _, size in removed)
    for group in _groups(list({body_id for body_id, _ in removed})):
        lengths = yield from execute(
            f"""DELETE FROM kept_bodies WHERE id IN ({placeholders(len(group))})
            AND NOT EXISTS (SELECT 1 FROM kept_records WHERE body = kept_bodies.id) RETURNING length(zstd)""",
            *group,
        )
        freed += sum(_ROW_OVERHEAD + length for (length,) in lengths)
    yield from _add_to_total(-freed)
    return len(removed)
