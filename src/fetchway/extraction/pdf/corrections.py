"""What a page's characters do not say by themselves. Each step gives new text for some of them, by index."""

import ctypes
import math
import re
import unicodedata
from bisect import bisect
from collections.abc import Iterator
from html import unescape
from itertools import groupby
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import PdfMatrix, raw

from fetchway.extraction.cleaning import clean, one_line
from fetchway.extraction.pdf.drawing import edges_in
from fetchway.extraction.pdf.glyphs import RIGHT_TO_LEFT, STRUCK, Glyph, Glyphs
from fetchway.extraction.pdf.model import Box

# Arabic digits run from the left.
_RIGHT_TO_LEFT_WORD = re.compile(r"(?:(?!\d)[\u0590-\u08ff\ufb1d-\ufdcf\ufe70-\ufefc](?<![،؛؟٫٬])){2,}")
# It opens with one class of characters, which `re` finds much faster than an optional sign.
_NUMBER = re.compile(r"[-−–0-9][0-9]*(?<=[0-9])")
_COMBINING = dict(
    zip(
        "`´ˆ^˜~¯ˉ˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_ACCENT = re.compile(f"[{re.escape(''.join(_COMBINING))}\u0300-\u0328]")
_DOTTED = {"ı": "i", "ȷ": "j"}
_MAX_ANNOTATIONS = 2000
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_TAG = re.compile(r"<[^>]*>")


class Corrections(NamedTuple):
    texts: dict[int, str]
    # What was typed onto the page, where there is no text for it to follow.
    notes: list[str]


def read_corrections(page: pypdfium2.PdfPage, glyphs: Glyphs) -> Corrections:
    texts = dict(_right_to_left(glyphs)) if RIGHT_TO_LEFT.search(glyphs.text) else {}
    _join_accents(glyphs, texts)
    _mark_raised_digits(glyphs, texts)
    typed, strikes = _annotations(page, glyphs.drawing.view)
    for index in {*_ruled_through(glyphs), *(g.index for box in strikes for g in glyphs.all if box.holds(g))}:
        if text := texts.get(index, glyphs.text[index]):
            texts[index] = f"{STRUCK}{text}{STRUCK}"
    notes = []
    for box, text in sorted(typed, key=lambda note: (note[0].top, note[0].left)):
        if label := _label(box, glyphs):
            texts[label.index] = f"{texts.get(label.index, label.text)} {text}"
        else:
            notes.append(text)
    return Corrections(texts, notes)


def _right_to_left(glyphs: Glyphs) -> Iterator[tuple[int, str]]:
    """PDFium reverses the letters of a ligature with their word, and fails to reverse some words."""
    for word in _RIGHT_TO_LEFT_WORD.finditer(glyphs.text):
        drawn = [glyphs[index] for index in range(*word.span())]
        groups = [list(same)[::-1] for _, same in groupby(drawn, lambda g: (g.left, g.right, g.top))]
        # A vowel's mark has no place of its own in the row.
        if word[0].isalpha() and drawn[0].is_level_with(drawn[-1]):
            # Upside down, the word rightly runs from the left.
            angle = raw.FPDFText_GetCharAngle(glyphs.characters, word.start())
            if math.cos(angle) * glyphs.drawing.view.a > 0.9:
                groups.sort(key=lambda group: -group[0].centre)
        ordered = (glyph for group in groups for glyph in group)
        yield from ((a.index, b.text) for a, b in zip(drawn, ordered, strict=True) if a.text != b.text)


def _join_accents(glyphs: Glyphs, texts: dict[int, str]) -> None:
    found = []
    for accent in (glyphs[each.start()] for each in _ACCENT.finditer(glyphs.text)):
        if letter := _letter_under(accent, glyphs):
            found.append((abs(accent.middle - letter.middle), accent, letter))
    # Of two accents on one letter, the nearer comes first.
    for _, accent, letter in sorted(found, key=lambda each: each[0]):
        base = texts.get(letter.index, _DOTTED.get(letter.text, letter.text))
        texts[letter.index] = unicodedata.normalize("NFC", base + _COMBINING.get(accent.text, accent.text))
        texts[accent.index] = ""


def _letter_under(accent: Glyph, glyphs: Glyphs) -> Glyph | None:
    left, bottom, right, top = glyphs.characters.get_charbox(accent.index)
    size, view = accent.height, glyphs.drawing.view
    is_below = unicodedata.combining(_COMBINING.get(accent.text, accent.text)) < 230
    for depth in (-0.3 * size,) if is_below else (0.35 * size, 0.55 * size):
        x, y = (left + right) / 2 + view.b * depth, (bottom + top) / 2 + view.d * depth
        index = raw.FPDFText_GetCharIndexAtPos(glyphs.characters, x, y, 0.1 * size, 0.1 * size)
        if index >= 0 and unicodedata.category(glyphs.text[index]) in ("Ll", "Lu"):
            letter = glyphs[index]
            is_over = letter.left < Box(*edges_in(view, left, bottom, right, top)).centre < letter.right
            if is_over and abs(glyphs.baseline(index) - glyphs.baseline(accent.index)) < 0.45 * size:
                return letter
    return None


def _mark_raised_digits(glyphs: Glyphs, texts: dict[int, str]) -> None:
    """A footnote's mark or a power would run into the number beside it, in whatever order they are drawn."""
    runs: list[tuple[Glyph, Glyph]] = []
    for number in _NUMBER.finditer(glyphs.text):
        first = glyphs[number.start()]
        last = glyphs[number.end() - 1] if len(number[0]) > 1 else first
        if abs(first.bottom - last.bottom) < 0.5 and len(number[0]) < 3:
            runs.append((first, last))
            continue
        digits = (first, *map(glyphs.__getitem__, range(first.index + 1, last.index)), last)
        for _, group in groupby(digits, lambda digit: round(digit.bottom)):
            run = list(group)
            runs.append((run[0], run[-1]))
    runs.sort(key=lambda run: run[0].bottom)
    bottoms = [first.bottom for first, _ in runs]
    for first, last in runs:
        size = first.height
        lower = runs[bisect(bottoms, first.bottom + 0.15 * size) : bisect(bottoms, first.bottom + 1.2 * size)]
        for start, end in lower:
            if -0.2 * size < first.left - end.right < 0.35 * size and _is_raised(first, end, glyphs):
                indexes = range(first.index, last.index + 1)
                raised = "".join(texts.get(index, glyphs.text[index]) for index in indexes)
                texts |= dict.fromkeys(indexes, "") | {end.index: f"{end.text}^{raised}"}
                break
            if abs(start.left - last.right) < 0.2 * size and _is_raised(last, start, glyphs):
                texts[start.index] = f" {texts.get(start.index, start.text)}"


def _is_raised(mark: Glyph, base: Glyph, glyphs: Glyphs) -> bool:
    # In slanted text each digit stands higher than the last.
    rise = glyphs.baseline(base.index) - glyphs.baseline(mark.index)
    angle = raw.FPDFText_GetCharAngle(glyphs.characters, base.index) % 1.5708
    is_upright = min(angle, 1.5708 - angle) < 0.05 and base.width < base.height
    return is_upright and 0.15 < rise / (base.height or 1) < 0.7 and mark.height < 1.05 * base.height


def _ruled_through(glyphs: Glyphs) -> Iterator[int]:
    """The characters that a line crosses at mid height. A rule that runs on past them strikes nothing."""
    if not glyphs.drawing.rules:
        return
    texts = sorted(glyphs.drawing.texts, key=lambda text: text.middle)
    middles = [text.middle for text in texts]
    for rule in glyphs.drawing.rules:
        y = rule.middle
        if not any(
            abs(text.middle - y) < 0.3 * text.height and text.left < rule.right and rule.left < text.right
            for text in texts[bisect(middles, y - 12) : bisect(middles, y + 12)]
        ):
            continue
        crossed = [
            glyph
            for glyph in glyphs.all
            if glyph.top < y < glyph.bottom
            and rule.left < glyph.centre < rule.right
            and 0.1 < (glyphs.baseline(glyph.index) - y) / glyph.height < 0.5
        ]
        if not any(glyph.text.isalnum() for glyph in crossed):
            continue
        before, after = min(g.left for g in crossed) - rule.left, rule.right - max(g.right for g in crossed)
        is_filled = sum(glyph.width for glyph in crossed) > rule.width / 2 or max(before, after) < 2
        if max(before, after) < 0.7 * crossed[0].height and is_filled:
            yield from (glyph.index for glyph in crossed)


def _annotations(page: pypdfium2.PdfPage, view: PdfMatrix) -> tuple[list[tuple[Box, str]], list[Box]]:
    """The text that was typed onto the page, and the boxes that were struck out."""
    typed, strikes = [], []
    for index in range(min(raw.FPDFPage_GetAnnotCount(page), _MAX_ANNOTATIONS)):
        annotation = raw.FPDFPage_GetAnnot(page.raw, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        is_wanted = kind in (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_STRIKEOUT)
        if is_wanted and not raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
            rect, quad = raw.FS_RECTF(), raw.FS_QUADPOINTSF()
            raw.FPDFAnnot_GetRect(annotation, rect)
            box = Box(*view.on_rect(rect.left, rect.bottom, rect.right, rect.top))
            if kind == raw.FPDF_ANNOT_FREETEXT:
                text = _value(annotation, b"Contents") or unescape(_TAG.sub(" ", _value(annotation, b"RC")))
                typed += [(box, words)] if (words := one_line(clean(text))) else []
            elif count := raw.FPDFAnnot_CountAttachmentPoints(annotation):
                for number in range(count):
                    raw.FPDFAnnot_GetAttachmentPoints(annotation, number, quad)
                    xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
                    strikes.append(Box(*view.on_rect(min(xs), min(ys), max(xs), max(ys))))
            else:
                strikes.append(box)
        raw.FPDFPage_CloseAnnot(annotation)
    return typed, strikes


def _value(annotation: Any, key: bytes) -> str:
    size = raw.FPDFAnnot_GetStringValue(annotation, key, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    raw.FPDFAnnot_GetStringValue(annotation, key, buffer, size)
    return bytes(buffer)[:-2].decode("utf-16-le", "ignore")


def _label(box: Box, glyphs: Glyphs) -> Glyph | None:
    """The end of the word to the left of the box's first line, or else of the line just above it."""
    line = Box(box.left, box.top, box.right, min(box.bottom, box.top + 24))
    before = [g for g in glyphs.all if g.is_level_with(line) and g.centre < box.left + 2]
    if before:
        y = min((g.middle for g in before), key=lambda middle: abs(middle - line.middle))
        label = max((g for g in before if g.top < y < g.bottom), key=lambda g: g.right, default=before[-1])
    else:
        above = [g for g in glyphs.all if 0 < box.top - g.middle < 20 and box.left < g.centre < box.right]
        if not above:
            return None
        label = max(above, key=lambda g: (round(g.middle / 4), g.right))
    index = label.index
    while glyphs.text[index + 1 : index + 2].strip():
        index += 1
    return glyphs[index]
