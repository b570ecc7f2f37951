"""Log rows as CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Mapping
from datetime import datetime, tzinfo
from typing import Any

from fetchway.rules.periods import Period
from fetchway.store.calls import SHOWN_COLUMNS

# A spreadsheet takes a cell that starts with one of these for a formula.
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def header() -> str:
    # Without the byte-order mark Excel does not read the file as UTF-8.
    return "\ufeff" + ",".join(SHOWN_COLUMNS) + "\r\n"


def lines(rows: Iterable[Mapping[str, Any]], zone: tzinfo) -> str:
    written = io.StringIO()
    writer = csv.writer(written)
    for row in rows:
        at = datetime.fromisoformat(row["at"]).astimezone(zone).isoformat(timespec="milliseconds")
        writer.writerow([at if column == "at" else _inert(row[column]) for column in SHOWN_COLUMNS])
    return written.getvalue()


def file_name(period: Period | None) -> str:
    return "_".join(["fetchway-calls", *map(str, dict.fromkeys(period or ()))]) + ".csv"


def _inert(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS) else value
