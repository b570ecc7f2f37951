"""An Excel workbook, as a section for each visible sheet."""

from collections.abc import Iterator

from fetchway.extraction.cleaning import one_line
from fetchway.extraction.office import drawings
from fetchway.extraction.office.package import Package, choose_alternatives, is_true
from fetchway.extraction.office.sheets import Values, sheet_blocks


def workbook_text(package: Package) -> str:
    main = package.related("", "officeDocument") or "xl/workbook.xml"
    workbook = package.xml(main)
    from_1904 = any(is_true(entry.get("date1904")) for entry in workbook.iterfind("{*}workbookPr"))
    values = Values(package, main, from_1904=from_1904)
    parts: list[str] = []
    for sheet in workbook.iterfind("{*}sheets/{*}sheet"):
        if sheet.get("state", "visible") != "visible":
            continue
        part = package.target(main, sheet)
        if part is None:
            raise ValueError("A sheet is missing.")
        if blocks := [*sheet_blocks(package, part, values), *_drawn(package, part)]:
            parts += [f"## {one_line(sheet.get('name', ''))}", *blocks]
    return "\n\n".join(parts)


def _drawn(package: Package, sheet: str) -> Iterator[str]:
    if (part := package.related(sheet, "drawing")) is None:
        return
    root = package.xml(part)
    choose_alternatives(root)
    for anchor in sorted(root, key=lambda anchor: int(anchor.findtext("{*}from/{*}row") or 0)):
        for shape in anchor.iter("{*}sp", "{*}graphicFrame"):
            if not drawings.is_hidden(shape):
                yield from drawings.as_markdown(drawings.shape_blocks(package, part, shape))
