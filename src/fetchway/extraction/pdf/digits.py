"""Numbers that would come out wrong.

Both libraries run raised digits into the number before them, so ten to the sixth reads as 106. liteparse
drops a short number that stands alone in the middle of the page, taking it for a line number.
"""

import ctypes
import re
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from fetchway.extraction.pdf.model import Block, Span

_DIGITS = re.compile(r"\d+[-−–]?\d+")
_LONE_NUMBER = re.compile(r"(?<!\S)\d{1,2}(?!\S)")
_MAX_RAISED = 3


class Power(NamedTuple):
    base: str
    raised: str
    # From the top of the page.
    middle: float


def read_powers(page: pypdfium2.PdfPage, characters: pypdfium2.PdfTextPage) -> list[Power]:
    powers = []
    for digits in _DIGITS.finditer(characters.get_text_range()):
        first = raw.FPDFText_GetCharIndexFromTextIndex(characters, digits.start())
        length = len(digits[0])
        baseline = _baseline(characters, first)
        if _baseline(characters, first + length - 1) < baseline + 1:
            continue
        split = next(n for n in range(length) if _baseline(characters, first + n) >= baseline + 1)
        # In slanted text each digit stands higher too, but is no smaller.
        if length - split <= _MAX_RAISED and _height(characters, first + split) < 0.9 * _height(
            characters, first
        ):
            powers.append(Power(digits[0][:split], digits[0][split:], page.get_bbox()[3] - baseline - 2))
    return powers


def read_central_numbers(page: pypdfium2.PdfPage, characters: pypdfium2.PdfTextPage) -> list[Span]:
    page_left, page_bottom, page_right, page_top = page.get_bbox()
    numbers = []
    for number in _LONE_NUMBER.finditer(characters.get_text_range()):
        index = raw.FPDFText_GetCharIndexFromTextIndex(characters, number.start())
        left, bottom, right, top = characters.get_charbox(index, loose=True)
        if abs(left - (page_left + page_right) / 2) < 30 and page_bottom < bottom < top < page_top:
            x, width = left - page_left, (right - left) * len(number[0])
            numbers.append(
                Span(x, page_top - top, x + width, page_top - bottom, number[0], 0.9 * (top - bottom))
            )
    return numbers


def with_numbers(spans: list[Span], numbers: list[Span]) -> list[Span]:
    """The spans, and each number that none of them covers."""
    spans = list(spans)
    for number in numbers:
        if not any(
            span.is_level_with(number) and span.left < number.right and number.left < span.right
            for span in spans
        ):
            spans.insert(sum(span.middle < number.middle for span in spans), number)
    return spans


def _baseline(characters: pypdfium2.PdfTextPage, index: int) -> float:
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(characters.raw, index, x, y)
    return y.value


def _height(characters: pypdfium2.PdfTextPage, index: int) -> float:
    box = raw.FS_RECTF()
    raw.FPDFText_GetLooseCharBox(characters, index, box)
    return float(box.top - box.bottom)


def mark_powers(blocks: list[Block], powers: list[Power]) -> None:
    for block in blocks:
        here = [(power.base, power.raised) for power in powers if block.top <= power.middle <= block.bottom]
        for base, raised in set(here):
            number = re.compile(rf"(?<!\d)({base})({re.sub('[-−–]', '[-−–]', raised)})(?!\d)")
            marked, count = number.subn(r"\1^\2", block.text)
            # With more, one of them is a plain number, and there is no telling which.
            if count <= here.count((base, raised)):
                block.text = marked
