"""An Excel workbook, as a table for each visible sheet."""

import warnings
from contextlib import closing
from datetime import datetime, time
from typing import BinaryIO

import openpyxl

from fetchway.extraction import limits, markup
from fetchway.extraction.cleaning import one_line


def workbook_text(file: BinaryIO) -> str:
    parts: list[str] = []
    cells = length = 0
    # openpyxl warns of each feature that it skips, and none of them is text.
    with (
        warnings.catch_warnings(action="ignore"),
        closing(openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)) as workbook,
    ):
        for sheet in workbook.worksheets:
            if sheet.sheet_state != "visible":
                continue
            # A sheet's stated size is often wrong, and would pad every row to it.
            sheet.reset_dimensions()
            rows = []
            for values in sheet.iter_rows(values_only=True):
                cells += len(values)
                limits.enforce(cells, limits.MAX_CELLS, "cells")
                if any(row := [_shown(value) for value in values]):
                    length += sum(map(len, row))
                    limits.enforce(length, limits.MAX_CHARACTERS, "characters")
                    rows.append(row)
            if rows:
                parts += [f"## {one_line(sheet.title)}", *_blocks(rows)]
    return "\n\n".join(parts)


def _blocks(rows: list[list[str]]) -> list[str]:
    """The lines that stand above the table, such as a title, and then the table without its empty columns."""
    header = next((index for index, row in enumerate(rows) if len(row) - row.count("") > 1), 0)
    columns = sorted({column for row in rows[header:] for column, value in enumerate(row) if value})
    limits.enforce(len(columns) * len(rows), limits.MAX_CELLS, "cells")
    table = [[row[column] for column in columns if column < len(row)] for row in rows[header:]]
    return [*(markup.paragraph("".join(row)) for row in rows[:header]), markup.pipe_table(table)]


def _shown(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else one_line(str(value))
