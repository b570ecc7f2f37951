"""A page's characters with their places, and how corrections reach its plain text and its layout."""

import ctypes
import math
import re
from bisect import bisect
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

import pypdfium2
from pypdfium2 import raw

from fetchway.extraction.cleaning import clean, one_line
from fetchway.extraction.pdf.drawing import Drawing, edges_in
from fetchway.extraction.pdf.model import Box, Span, in_rows

# It stands on both sides of each struck character. Unicode keeps it out of all texts.
STRUCK = "\ufdd0"
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc]")
# liteparse spells these in ASCII. PDFium has the last two for a hyphen that ends a line.
_AS_ASCII = str.maketrans("‘’“”–—−\x02\ufffe", "''\"\"-----")


@dataclass(slots=True)
class Glyph(Box):
    """Its box is as high as its font."""

    index: int
    text: str


class Glyphs:
    """Valid while the page is open. `all` calls PDFium for each character, so most pages avoid it."""

    def __init__(self, characters: pypdfium2.PdfTextPage, drawing: Drawing) -> None:
        self.characters, self.drawing = characters, drawing
        # One character for each of PDFium's indexes.
        self.text: str = characters.get_text_range()
        if len(self.text) != (count := characters.count_chars()):
            codes = (raw.FPDFText_GetUnicode(characters.raw, index) for index in range(count))
            self.text = "".join(chr(min(code, 0x10FFFF)) for code in codes)
        self._box, self._handle = raw.FS_RECTF(), characters.raw

    def __getitem__(self, index: int) -> Glyph:
        box = self._box
        raw.FPDFText_GetLooseCharBox(self._handle, index, box)
        left, top, right, bottom = edges_in(self.drawing.view, box.left, box.bottom, box.right, box.top)
        glyph = Glyph(left, top, right, bottom, index, self.text[index])
        # A font for formulas claims five times the height of its letters.
        if bottom - top > 4 * (right - left) > 0 and 2.5 < glyph.height / (size := self._size(index)) < 12:
            glyph.bottom = self.baseline(index) + 0.25 * size
            glyph.top = glyph.bottom - 1.15 * size
        return glyph

    def _size(self, index: int) -> float:
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(self._handle, index, matrix)
        return abs(float(raw.FPDFText_GetFontSize(self._handle, index))) * math.hypot(matrix.c, matrix.d) or 1

    def baseline(self, index: int) -> float:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._handle, index, x, y)
        return float(self.drawing.view.on_point(x.value, y.value)[1])

    @cached_property
    def all(self) -> list[Glyph]:
        """Those on the page, without the spaces."""
        glyphs = (self[index] for index, character in enumerate(self.text) if not character.isspace())
        width, height = self.drawing.width, self.drawing.height
        return [g for g in glyphs if g.right > 0 and g.left < width and g.bottom > 0 and g.top < height]

    def corrected(self, corrections: dict[int, str], glyphs: list[Glyph]) -> str:
        """Their text, in the order given."""
        pieces: list[str] = []
        last, right, has_gap = None, 0.0, False
        for glyph in glyphs:
            if not (text := corrections.get(glyph.index, glyph.text)):
                has_gap = True
                if last and last.is_level_with(glyph) and glyph.left < right + last.height / 2:
                    right = max(right, glyph.right)
                continue
            between = self.text[last.index + 1 : glyph.index] if last else ""
            if last and (has_gap or between.strip()):
                # PDFium's spaces and breaks around a glyph that is gone were for that glyph.
                between = " " * (glyph.left - right > 0.12 * glyph.height)
                between = between if last.is_level_with(glyph) else "\n"
            pieces += (between, text)
            last, right, has_gap = glyph, glyph.right, False
        return (
            "".join(pieces)
            .replace(STRUCK * 2, "")
            .encode("utf-16", "surrogatepass")
            .decode("utf-16", "ignore")
        )

    def outside(self, spans: list[Span], corrections: dict[int, str]) -> list[Span]:
        """Spans for the characters that none of these covers."""
        runs: list[list[Glyph]] = []
        covering = None
        for glyph in self.all:
            if not (covering and covering.holds(glyph)):
                covering = next((span for span in spans if span.holds(glyph)), None)
            if covering:
                continue
            last = runs[-1][-1] if runs else None
            if last and last.is_level_with(glyph) and abs(glyph.left - last.right) < glyph.height:
                runs[-1].append(glyph)
            else:
                runs.append([glyph])
        texts = ((run[0], run[-1], one_line(clean(self.corrected(corrections, run)))) for run in runs)
        return [
            Span(min(a.left, z.left), a.top, max(a.right, z.right), a.bottom, text, 0.9 * a.height or 1)
            for a, z, text in texts
            if text
        ]


class Respelling:
    """Carries corrections over to liteparse's reading of the same characters."""

    def __init__(self, glyphs: list[Glyph], corrections: dict[int, str]) -> None:
        self._glyphs = sorted(glyphs, key=lambda glyph: glyph.middle)
        self._middles = [glyph.middle for glyph in self._glyphs]
        self._corrections = corrections
        # The corrected glyphs that no text has had yet.
        self.missed = {glyph.index for glyph in glyphs} & corrections.keys()

    def __call__(self, text: str, box: Box) -> str:
        level = self._glyphs[bisect(self._middles, box.top - 1) : bisect(self._middles, box.bottom + 1)]
        held = [glyph for glyph in level if box.left - 1 <= glyph.centre <= box.right + 1]
        # liteparse has its own order for right-to-left text, so a correction there is always missed.
        if not any(glyph.index in self._corrections for glyph in held) or RIGHT_TO_LEFT.search(text):
            return text
        held = [glyph for row in in_rows(held) for glyph in row]
        places = [place for place, character in enumerate(text) if character != " "]
        ours = text.replace(" ", "").translate(_AS_ASCII)
        theirs = "".join(glyph.text for glyph in held).translate(_AS_ASCII)
        matches = [(0, 0, len(ours))] if ours == theirs else _matches(ours, theirs)
        pairs = {a + n: b + n for a, b, size in matches for n in range(size)}
        # An accent that was drawn apart stands elsewhere in liteparse's text.
        spare = sorted(set(range(len(theirs))) - set(pairs.values()))
        for a in (a for a in range(len(ours)) if a not in pairs):
            if (b := next((b for b in spare if theirs[b] == ours[a]), None)) is not None:
                spare.remove(b)
                pairs[a] = b
        pieces = list(text)
        is_tex = False
        for a, b in sorted(pairs.items()):
            if (correction := self._corrections.get(held[b].index)) is not None:
                # In a formula, liteparse has written the power as TeX already.
                is_tex = ours[a + 1 : a + 2] == "^" if correction else is_tex and not ours[a].isalpha()
                pieces[places[a]] = pieces[places[a]] if is_tex else correction
                self.missed.discard(held[b].index)
            else:
                is_tex = False
        return one_line(
            clean(re.sub(f"{STRUCK}?[\x02\ufffe]{STRUCK}?", "-", "".join(pieces)).replace(STRUCK * 2, ""))
        )


def _matches(first: str, second: str) -> list[tuple[int, int, int]]:
    return list(SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks())


def with_strikes(text: str) -> str:
    """Neighbouring struck characters share one pair of Markdown's marks."""
    return re.sub(f"{STRUCK}( ?){STRUCK}", r"\1", text).replace(STRUCK, "~~")
