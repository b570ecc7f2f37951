"""Finds the pictures and charts of a page, as against its rules, frames, backgrounds and logos."""

import ctypes
import zlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from pypdfium2 import raw

from fetchway.extraction.pdf.drawing import MARGIN, Drawing, Drawn
from fetchway.extraction.pdf.model import Box

# Lengths are in points.
_MIN_SHORT_SIDE, _MIN_LONG_SIDE = 30, 60
_GAP = 12
_THIN = 4
_LARGE_SHAPE = 20
_MIN_SMALL_SHAPES = 2
_MIN_BARS = 3
_READ_SEGMENTS = 60
_BACKGROUND_SHARE = 0.8
# Shares of a figure that its labels may cover. A table or a listing is denser.
_MAX_TEXT_SHARE, _MAX_TEXT_SHARE_IF_UNSURE = 0.2, 0.1
_MAX_TEXT_SHARE_IN_BAR = 0.05
# A picture that recurs on this many pages is a logo, and gets no mark.
_MIN_LOGO_PAGES = 3
_MAX_HASHED_BYTES = 100_000
# Each is compared with all the text of its page.
_MAX_CANDIDATES = 50


class Figure(NamedTuple):
    top: float
    # The same wherever the same thing is drawn.
    likeness: Hashable


def find_figures(drawing: Drawing) -> list[Figure]:
    return [*_pictures(drawing), *_charts(drawing)]


def first_tops(pages: dict[int, list[Figure]]) -> dict[int, float]:
    """Where the first figure of each page starts. What recurs from page to page is a logo or an ornament."""
    seen = Counter(likeness for each in pages.values() for likeness in {figure.likeness for figure in each})
    least = min(_MIN_LOGO_PAGES, max(len(pages), 2))
    tops = {page: [one.top for one in each if seen[one.likeness] < least] for page, each in pages.items()}
    return {page: min(each) for page, each in tops.items() if each}


def _pictures(drawing: Drawing) -> Iterator[Figure]:
    pictures = [each for each in drawing.pictures if not _is_background(each, drawing)]
    # One picture may be stored as many strips.
    for box, parts in _candidates(pictures, 1, drawing):
        if _text_share(box, drawing) < _MAX_TEXT_SHARE_IF_UNSURE:
            yield Figure(box.top, tuple(map(_checksum, parts[:_MAX_CANDIDATES])))


def _charts(drawing: Drawing) -> Iterator[Figure]:
    paths = [each for each in drawing.paths if not _is_background(each, drawing)]
    for box, parts in _candidates(paths, _GAP, drawing):
        share = _text_share(box, drawing)
        if share < _MAX_TEXT_SHARE and (
            _has_shapes(parts, counts_small=share < _MAX_TEXT_SHARE_IF_UNSURE) or _has_bars(box, drawing)
        ):
            yield Figure(box.top, hash(tuple((round(each.width), round(each.height)) for each in parts)))


def _is_background(drawn: Drawn, drawing: Drawing) -> bool:
    area: float = drawing.width * drawing.height
    return drawn.width * drawn.height > _BACKGROUND_SHARE * area


def _candidates(drawn: list[Drawn], gap: float, drawing: Drawing) -> list[tuple[Box, list[Drawn]]]:
    """The groups that are large enough, and stand in the body of the page."""
    groups = [drawn] if drawn else []
    for start, end in [("top", "bottom"), ("left", "right")] * 2:
        groups = [part for group in groups for part in _split(group, start, end, gap)]
    found = []
    for group in groups:
        lefts, tops, rights, bottoms = zip(
            *map(attrgetter("left", "top", "right", "bottom"), group), strict=True
        )
        box = Box(min(lefts), min(tops), max(rights), max(bottoms))
        short, long = sorted((box.width, box.height))
        is_in_body = MARGIN < box.middle / max(drawing.height, 1) < 1 - MARGIN
        if (
            short >= _MIN_SHORT_SIDE
            and long >= _MIN_LONG_SIDE
            and is_in_body
            and 0 < box.centre < drawing.width
        ):
            found.append((box, group))
    return found[:_MAX_CANDIDATES]


def _split(group: list[Drawn], start: str, end: str, gap: float) -> list[list[Drawn]]:
    parts: list[list[Drawn]] = []
    reach = 0.0
    for each in sorted(group, key=attrgetter(start)):
        if not parts or getattr(each, start) > reach + gap:
            parts.append([])
            reach = getattr(each, end)
        parts[-1].append(each)
        reach = max(reach, getattr(each, end))
    return parts


def _text_share(box: Box, drawing: Drawing) -> float:
    return sum(text.width * text.height for text in drawing.texts if box.holds(text)) / (
        box.width * box.height
    )


def _checksum(picture: Drawn) -> int:
    size: int = raw.FPDFImageObj_GetImageDataRaw(picture.handle, None, 0)
    if size > _MAX_HASHED_BYTES:
        return size
    data = ctypes.create_string_buffer(size)
    raw.FPDFImageObj_GetImageDataRaw(picture.handle, data, size)
    return zlib.crc32(data.raw)


def _has_shapes(paths: list[Drawn], *, counts_small: bool) -> bool:
    """Small shapes are a chart's points or a diagram's arrowheads, but also a table's ticks."""
    small = 0
    for path in paths:
        short, long = sorted((path.width, path.height))
        is_large = long >= _LARGE_SHAPE and short > 2 * _THIN
        if (is_large or (counts_small and long < _LARGE_SHAPE)) and _is_shape(path):
            small += 1
            if is_large or small >= _MIN_SMALL_SHAPES:
                return True
    return False


def _is_shape(path: Drawn) -> bool:
    """Whether it slants or curves more than a frame does at its corners."""
    x, y = ctypes.c_float(), ctypes.c_float()
    last_x = last_y = level = slanted = 0.0
    curve_points = 0
    count = raw.FPDFPath_CountSegments(path.handle)
    for index in range(min(count, _READ_SEGMENTS)):
        segment = raw.FPDFPath_GetPathSegment(path.handle, index)
        kind = raw.FPDFPathSegment_GetType(segment)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        short, long = sorted((abs(x.value - last_x), abs(y.value - last_y)))
        last_x, last_y = x.value, y.value
        if kind == raw.FPDF_SEGMENT_MOVETO:
            continue
        curve_points += kind == raw.FPDF_SEGMENT_BEZIERTO
        if kind == raw.FPDF_SEGMENT_BEZIERTO or short > long / 50:
            slanted += long
        else:
            level += long
    is_corner = 0 < curve_points <= 6 and max(path.width, path.height) < _LARGE_SHAPE
    return slanted > level / 2 and not is_corner


def _has_bars(box: Box, drawing: Drawing) -> bool:
    """Bars are as thick as each other, stand on one line and differ in length."""
    rows: defaultdict[Hashable, list[Box]] = defaultdict(list)
    for bar in drawing.bars:
        if box.holds(bar) and min(bar.width, bar.height) > _THIN / 2:
            rows["up", round(bar.bottom), round(bar.width)].append(bar)
            rows["across", round(bar.left), round(bar.height)].append(bar)
    varied = [bars for bars in rows.values() if _sizes(bars) >= _MIN_BARS][:_MAX_CANDIDATES]
    # The cells of a table, and highlighted lines, have text in them.
    return any(
        _sizes([bar for bar in bars[:_MAX_CANDIDATES] if _text_share(bar, drawing) < _MAX_TEXT_SHARE_IN_BAR])
        >= _MIN_BARS
        for bars in varied
    )


def _sizes(bars: Sequence[Box]) -> int:
    return len({round((bar.width + bar.height) / 2) for bar in bars})
