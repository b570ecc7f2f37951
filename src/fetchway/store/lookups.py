"""Reads of one row each, several of which can go to the database as one statement."""

import re
from functools import lru_cache, partial
from typing import NamedTuple

from fetchway.store.engine import Engine, Row


class Lookup(NamedTuple):
    """Finds at most one row, whose first column is never NULL."""

    columns: tuple[str, ...]
    # What follows FROM.
    source: str
    parameters: Row


async def read_together(store: Engine, *lookups: Lookup) -> list[Row | None]:
    sql = _joined(tuple((each.columns, each.source, len(each.parameters)) for each in lookups))
    [row] = await store.read(sql, *(parameter for each in lookups for parameter in each.parameters))
    found: list[Row | None] = []
    start = 0
    for each in lookups:
        found.append(None if row[start] is None else row[start : start + len(each.columns)])
        start += len(each.columns)
    return found


@lru_cache(maxsize=64)
def _joined(shapes: tuple[tuple[tuple[str, ...], str, int], ...]) -> str:
    sql, offset = "SELECT * FROM (SELECT 1) AS one", 0
    selected = []
    for number, (columns, source, parameter_count) in enumerate(shapes):
        renumbered = re.sub(r"\$(\d+)", partial(_shifted, offset), source)
        sql += f" LEFT JOIN (SELECT {', '.join(columns)} FROM {renumbered}) AS part{number} ON TRUE"
        selected.append(f"part{number}.*")
        offset += parameter_count
    return sql.replace("*", ", ".join(selected), 1)


def _shifted(offset: int, parameter: re.Match[str]) -> str:
    return f"${int(parameter[1]) + offset}"
