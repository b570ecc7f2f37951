"""Where liteparse finds text, blocks, rules and form fields."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from statistics import mode

from liteparse import LiteParse
from liteparse.types import (
    AnnotationRect,
    FormField,
    LayoutBlock,
    ParsedPage,
    ParseError,
    TextItem,
    VectorGraphics,
)

from fetchway.extraction.cleaning import clean, one_line
from fetchway.extraction.pdf.model import Box, Cell, Region, Span

_MONOSPACED = re.compile(
    r"mono(?!type)|courier|consol|menlo|typewriter|cms?[li]?tt|sftt|txtt|t1xtt|code(?!\w*ms)", re.I
)
_BOLD = re.compile(r"bold|black|heavy|cmbx|sfbx|-medi$", re.IGNORECASE)
_MAX_RULE_WIDTH = 2.5
_MAX_CODE_SHARE = 0.95

_log = logging.getLogger("fetchway")


@dataclass
class Layout:
    number: int
    body_size: float
    # Row by row.
    spans: list[Span]
    # In reading order.
    regions: list[Region]
    rules: list[Box]
    fields: list[FormField]


def read_layouts(content: bytes, numbers: list[int]) -> Iterator[Layout]:
    """The layout of those of the pages that liteparse can read."""
    # liteparse hands whatever does not start with the signature to outside converters.
    start = content.find(b"%PDF-")
    if start < 0 or not numbers:
        return
    pages = _parse(content[start:], numbers)
    items = [item for page in pages for item in page.text_items]
    pitches = _pitches(items)
    sizes: Counter[float] = Counter()
    for item in items:
        sizes[_size(item)] += len(item.text)
    body_size = max(sizes, key=sizes.__getitem__, default=10)
    for page in pages:
        yield Layout(
            number=page.page_num,
            body_size=body_size,
            spans=[span for item in page.text_items if (span := _span(item, pitches)).text],
            regions=[region for block in page.blocks or () if (region := _region(block))],
            rules=_rules(page.vector_graphics) if page.vector_graphics else [],
            fields=page.form_fields or [],
        )


def _parse(content: bytes, numbers: list[int]) -> list[ParsedPage]:
    parser = LiteParse(
        # Its OCR downloads models.
        ocr_enabled=False,
        quiet=True,
        target_pages=",".join(map(str, numbers)),
        max_pages=numbers[-1],
        continue_on_page_error=True,
        emit_word_boxes=False,
        image_mode="off",
        extract_links=False,
        keep_headers_footers=True,
        extract_blocks=True,
        extract_form_fields=True,
        extract_vector_graphics=True,
    )
    try:
        return list(parser.parse(content).pages)
    except BaseException as error:
        # A panic in Rust is no `Exception`, and its class cannot be imported.
        if not isinstance(error, ParseError) and type(error).__name__ != "PanicException":
            raise
        _log.warning("PDF pages %d to %d are read as plain text: %s", numbers[0], numbers[-1], error)
        return []


def _size(item: TextItem) -> float:
    # Some files set a font of size 1 and scale the page.
    size = item.font_size or 0
    return _rounded((size if size > 4 or 0.4 * item.height < size < 2.5 * item.height else item.height) or 1)


@lru_cache(maxsize=256)
def _rounded(size: float) -> float:
    return round(size, 1)


@lru_cache(maxsize=256)
def _is_bold(font: str | None) -> bool:
    return _BOLD.search(font or "") is not None


def _pitch(item: TextItem) -> float:
    return item.width / _size(item) / max(len(item.text.strip()), 1)


def _pitches(items: list[TextItem]) -> dict[str | None, float]:
    """The width of a letter in each monospaced font. A document that is typed throughout has no code."""
    fonts = {font for font in {item.font_name for item in items} if _MONOSPACED.search(font or "")}
    seen = defaultdict(list)
    for item in items:
        if item.font_name in fonts:
            seen[item.font_name].append(round(_pitch(item), 2))
    if sum(map(len, seen.values())) > _MAX_CODE_SHARE * len(items):
        return {}
    return {font: mode(pitches) for font, pitches in seen.items()}


def _span(item: TextItem, pitches: dict[str | None, float]) -> Span:
    pitch = pitches.get(item.font_name)
    return Span(
        item.x,
        item.y,
        item.x + item.width,
        item.y + item.height,
        one_line(clean(item.text)),
        _size(item),
        font=item.font_name or "",
        is_bold=_is_bold(item.font_name),
        # A sentence may only start with a word of code.
        is_code=pitch is not None and abs(_pitch(item) - pitch) < 0.02 + 0.3 / max(len(item.text), 1),
    )


def _region(block: LayoutBlock) -> Region | None:
    if not block.bbox or block.kind in ("rule", "figure"):
        return None
    box = box_of(block.bbox)
    rows = [
        [Cell(one_line(clean(cell.text)), box_of(cell.bbox) if cell.bbox else None) for cell in row]
        for row in (block.header, *(block.rows or ()))
        if row
    ]
    text = block.text or " ".join(block.lines or (cell.text for row in rows for cell in row))
    return Region(box.left - 1, box.top - 1, box.right + 1, box.bottom + 1, block.kind, rows, text)


def _rules(graphics: VectorGraphics) -> list[Box]:
    """Stroked lines and thin bars. The edges of shading are none."""
    strokes = (line for line in graphics.lines if line.stroke)
    rules = [Box(min(r.x1, r.x2), min(r.y1, r.y2), max(r.x1, r.x2), max(r.y1, r.y2)) for r in strokes]
    for x, y, width, height in (shape.bbox for shape in graphics.shapes if shape.fill):
        if min(width, height) < _MAX_RULE_WIDTH:
            rules.append(Box(x, y, x + width, y) if width > height else Box(x, y, x, y + height))
    return rules


def box_of(rect: AnnotationRect) -> Box:
    return Box(rect.x, rect.y, rect.x + rect.width, rect.y + rect.height)
