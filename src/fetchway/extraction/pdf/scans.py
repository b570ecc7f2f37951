"""Which pages of a PDF show words that its text does not hold."""

from itertools import islice

import pypdfium2
from pypdfium2 import raw

# Archives and scanners stamp real text in the margins, which take this share of each side.
_MARGIN = 0.12
# Shares of the page that pictures cover: with no text, with text in the margins alone, and under a watermark.
_COVER_ALONE, _COVER_WITH_STAMP, _COVER_WITH_WATERMARK = 0.02, 0.5, 0.9
_LONGEST_WATERMARK = 12
_LONGEST_STAMP = 500
# Letters that were turned into outlines take many segments. A rule or a frame takes few.
_FEWEST_OUTLINE_SEGMENTS = 500
_MOST_OBJECTS = 5000


def is_scan(page: pypdfium2.PdfPage, characters: pypdfium2.PdfTextPage) -> bool:
    if characters.count_chars() > _LONGEST_STAMP:
        return False
    left, bottom, right, top = page.get_bbox()
    width, height = right - left, top - bottom
    area, segments = _drawn(page)
    cover = area / max(width * height, 1)
    if not characters.get_text_range().strip():
        return cover >= _COVER_ALONE or segments >= _FEWEST_OUTLINE_SEGMENTS
    if cover < _COVER_WITH_STAMP:
        return False
    across, up = width * _MARGIN, height * _MARGIN
    body = characters.get_text_bounded(left + across, bottom + up, right - across, top - up).strip()
    return len(body) <= (_LONGEST_WATERMARK if cover >= _COVER_WITH_WATERMARK else 0)


def _drawn(page: pypdfium2.PdfPage) -> tuple[float, int]:
    """The area of the page's pictures, and the number of segments in its paths."""
    area, segments = 0.0, 0
    # A form's matrix scales all that is in it. This has the factor for areas at each depth.
    scales = [1.0]
    for drawn in islice(page.get_objects(), _MOST_OBJECTS):
        if drawn.type == raw.FPDF_PAGEOBJ_PATH:
            segments += raw.FPDFPath_CountSegments(drawn)
        elif drawn.type in (raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM):
            matrix = drawn.get_matrix()
            scale = scales[drawn.level] * abs(matrix.a * matrix.d - matrix.b * matrix.c)
            if drawn.type == raw.FPDF_PAGEOBJ_FORM:
                scales[drawn.level + 1 :] = [scale]
            else:
                area += scale
    return area, segments
