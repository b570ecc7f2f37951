"""What a page draws, and whether it shows words that its text does not hold."""

import ctypes
from dataclasses import dataclass
from typing import Any

import pypdfium2
from pypdfium2 import PdfMatrix, raw

from fetchway.extraction.pdf.model import Box

# Archives and scanners stamp real text in the margins, which take this share of each side.
MARGIN = 0.12
# Shares of the page that pictures cover: with no text, with text in the margins alone, and under a watermark.
_COVER_ALONE, _COVER_WITH_STAMP, _COVER_WITH_WATERMARK = 0.02, 0.5, 0.9
_LONGEST_WATERMARK = 12
_LONGEST_STAMP = 500
# Letters that were turned into outlines take many segments. A rule or a frame takes few.
_FEWEST_OUTLINE_SEGMENTS = 500
# A map may have a million paths.
_MAX_PATHS = 5000
_MAX_RULE_SEGMENTS = 200
# PDFium's bounds of a stroke are twice as thick as it is.
_MAX_RULE_HEIGHT = 4


@dataclass(slots=True)
class Drawn(Box):
    handle: Any
    # Its place in the order of drawing.
    order: int
    # Red, green, blue and opacity. A picture and invisible text have none.
    colour: tuple[int, int, int, int] | None
    # The form that holds it, if any.
    form: Any = None


class Drawing:
    def __init__(self, page: pypdfium2.PdfPage) -> None:
        left, bottom, right, top = page.get_bbox()
        self.width, self.height = page.get_size()
        # From the file's coordinates to those of the page as it is shown.
        self.view = {
            0: PdfMatrix(1, 0, 0, -1, -left, top),
            90: PdfMatrix(0, 1, 1, 0, -bottom, -left),
            180: PdfMatrix(-1, 0, 0, 1, right, -bottom),
            270: PdfMatrix(0, -1, -1, 0, top, right),
        }[page.get_rotation()]
        self.texts: list[Drawn] = []
        self.paths: list[Drawn] = []
        self.fills: list[Drawn] = []
        self.pictures: list[Drawn] = []
        # Filled, with straight sides.
        self.bars: list[Box] = []
        # Thin and level.
        self.rules: list[Box] = []
        self._paths = self._segments = self._count = 0
        self._walk(page.raw, self.view)

    @property
    def has_outlined_letters(self) -> bool:
        return self._segments >= _FEWEST_OUTLINE_SEGMENTS

    def is_scan(self, page: pypdfium2.PdfPage, characters: pypdfium2.PdfTextPage) -> bool:
        if characters.count_chars() > _LONGEST_STAMP:
            return False
        cover = sum(each.width * each.height for each in self.pictures) / max(self.width * self.height, 1)
        if not characters.get_text_range().strip():
            return cover >= _COVER_ALONE or self.has_outlined_letters
        if cover < _COVER_WITH_STAMP:
            return False
        left, bottom, right, top = page.get_bbox()
        across, up = (right - left) * MARGIN, (top - bottom) * MARGIN
        body = characters.get_text_bounded(left + across, bottom + up, right - across, top - up).strip()
        return len(body) <= (_LONGEST_WATERMARK if cover >= _COVER_WITH_WATERMARK else 0)

    def _walk(self, parent: Any, matrix: PdfMatrix, form: Any = None) -> None:
        count = raw.FPDFFormObj_CountObjects if form else raw.FPDFPage_CountObjects
        child = raw.FPDFFormObj_GetObject if form else raw.FPDFPage_GetObject
        left, bottom, right, top = (ctypes.c_float() for _ in range(4))
        red, green, blue, opacity = (ctypes.c_uint() for _ in range(4))
        for index in range(count(parent)):
            handle = child(parent, index)
            kind = raw.FPDFPageObj_GetType(handle)
            if kind == raw.FPDF_PAGEOBJ_FORM:
                self._walk(handle, matrix_of(handle).multiply(matrix), handle)
                continue
            if kind == raw.FPDF_PAGEOBJ_PATH:
                self._paths += 1
                if self._paths > _MAX_PATHS:
                    continue
            self._count += 1
            raw.FPDFPageObj_GetBounds(handle, left, bottom, right, top)
            raw.FPDFPageObj_GetFillColor(handle, red, green, blue, opacity)
            edges = edges_in(matrix, left.value, bottom.value, right.value, top.value)
            colour = red.value, green.value, blue.value, opacity.value
            drawn = Drawn(*edges, handle, self._count, colour, form)
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                if mode := raw.FPDFTextObj_GetTextRenderMode(handle):
                    drawn.colour = None if mode in _UNPAINTED else colour
                self.texts.append(drawn)
            elif kind == raw.FPDF_PAGEOBJ_PATH:
                self._add_path(drawn, matrix)
            elif kind == raw.FPDF_PAGEOBJ_IMAGE:
                drawn.colour = None
                self.pictures.append(drawn)

    def _add_path(self, path: Drawn, matrix: PdfMatrix) -> None:
        segments = raw.FPDFPath_CountSegments(path.handle)
        self._segments += segments
        self.paths.append(path)
        if path.height <= _MAX_RULE_HEIGHT and path.width > 2 * path.height and segments <= 5:
            self.rules.append(path)
            return
        is_filled, is_stroked = ctypes.c_int(), ctypes.c_int()
        raw.FPDFPath_GetDrawMode(path.handle, is_filled, is_stroked)
        if is_filled.value:
            self.fills.append(path)
        if 2 <= segments <= _MAX_RULE_SEGMENTS and path.width > _MAX_RULE_HEIGHT:
            boxes = _straight_parts(path.handle, segments, matrix_of(path.handle).multiply(matrix))
            self.rules += (box for box in boxes if box.height < _MAX_RULE_HEIGHT / 2 < box.width)
            self.bars += boxes if is_filled.value else ()


_UNPAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)


def _straight_parts(path: Any, segments: int, matrix: PdfMatrix) -> list[Box]:
    """One path may draw many lines or bars."""
    figures: list[list[tuple[float, float]]] = [[]]
    x, y = ctypes.c_float(), ctypes.c_float()
    for index in range(segments):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_BEZIERTO:
            return []
        if kind == raw.FPDF_SEGMENT_MOVETO:
            figures.append([])
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        figures[-1].append(matrix.on_point(x.value, y.value))
    sides = (tuple(zip(*points, strict=True)) for points in figures if points)
    return [Box(min(xs), min(ys), max(xs), max(ys)) for xs, ys in sides]


def matrix_of(handle: Any) -> PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(handle, matrix)
    return PdfMatrix.from_raw(matrix)


def edges_in(m: PdfMatrix, x1: float, y1: float, x2: float, y2: float) -> tuple[float, float, float, float]:
    """The left, top, right and bottom of a rectangle once the matrix has moved it."""
    if m.a > 0 > m.d and not m.b and not m.c:
        return m.a * x1 + m.e, m.d * y2 + m.f, m.a * x2 + m.e, m.d * y1 + m.f
    left, top, right, bottom = m.on_rect(x1, y1, x2, y2)
    return left, top, right, bottom


def text_of(drawn: Drawn, characters: pypdfium2.PdfTextPage) -> str:
    size = raw.FPDFTextObj_GetText(drawn.handle, characters, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    raw.FPDFTextObj_GetText(drawn.handle, characters, buffer, size)
    return bytes(buffer)[:-2].decode("utf-16-le", "ignore")
