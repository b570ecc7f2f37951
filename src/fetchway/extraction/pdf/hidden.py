"""Text that nobody sees on the page: too small, unpainted, or in the colour of what lies under it."""

import ctypes
import math
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from fetchway.extraction.pdf.drawing import Drawing, Drawn, matrix_of, text_of

# In points.
_MIN_LETTER_HEIGHT = 1
# Shades of 255 that differ by less look the same.
_FAINT = 12
_WHITE = (255, 255, 255, 255)
_INVISIBLE = raw.FPDF_TEXTRENDERMODE_INVISIBLE
# With this share of its text unpainted and on pictures, a page is a scan. Others are rendered to see.
_MIN_LAYER_SHARE = 0.8
_MAX_RENDERED_PIXELS = 1_000_000
# Each text is compared with so many of the last fills.
_MAX_FILLS = 300


def remove_hidden(page: pypdfium2.PdfPage, drawing: Drawing) -> bool:
    """Take the hidden text out of the page and its drawing. Returns whether there was any."""
    hidden = [*_tiny(page, drawing), *_unpainted(page, drawing), *_camouflaged(page, drawing)]
    if not hidden:
        return False
    for text in hidden:
        raw.FPDFPageObj_SetIsActive(text.handle, False)
    gone = {text.order for text in hidden}
    drawing.texts = [text for text in drawing.texts if text.order not in gone]
    return True


def _tiny(page: pypdfium2.PdfPage, drawing: Drawing) -> list[Drawn]:
    """A dash or a dot is as low, so its font must be small too, or it must be a letter."""
    least = _MIN_LETTER_HEIGHT
    low = [text for text in drawing.texts if text.bottom - text.top < least or text.right - text.left < least]
    low = [text for text in low if min(text.height, text.width) > 0]
    low = [text for text in low if text.form or _font_size(text) < 2 * _MIN_LETTER_HEIGHT]
    if not low:
        return []
    tiny = []
    with closing(page.get_textpage()) as characters:
        for text in low:
            words = text_of(text, characters).strip()
            is_small = max(text.height, text.width) < _MIN_LETTER_HEIGHT * len(words)
            if is_small and (any(map(str.isalnum, words)) or max(text.height, text.width) < 0.3):
                tiny.append(text)
    return tiny


def _font_size(text: Drawn) -> float:
    size, matrix = ctypes.c_float(), matrix_of(text.handle)
    raw.FPDFTextObj_GetFontSize(text.handle, size)
    return abs(size.value) * math.hypot(matrix.c, matrix.d)


def _unpainted(page: pypdfium2.PdfPage, drawing: Drawing) -> list[Drawn]:
    """A scan's text layer is unpainted too, but it lies on a picture of its words."""
    unpainted = [text for text in drawing.texts if not text.colour or not text.colour[3]]
    on_pictures = [text for text in unpainted if any(each.holds(text) for each in drawing.pictures)]
    if len(on_pictures) > _MIN_LAYER_SHARE * len(drawing.texts):
        return []
    modes = {text.order: raw.FPDFTextObj_GetTextRenderMode(text.handle) for text in unpainted}
    # Text that is stroked, or is a clip or a mask, shows without a fill.
    if not on_pictures and not drawing.has_outlined_letters and set(modes.values()) <= {_INVISIBLE}:
        return unpainted
    shown = _Picture(page, without=[text for text in drawing.texts if text.order not in modes])
    return [text for text in unpainted if not _has_ink(shown.under(text))]


def _has_ink(shades: bytes) -> bool:
    """More than a rule that crosses the place would give."""
    ordered = sorted(shades)
    return ordered[-1 - len(ordered) // 12] - ordered[len(ordered) // 12] > 3 * _FAINT


def _camouflaged(page: pypdfium2.PdfPage, drawing: Drawing) -> list[Drawn]:
    """Boxes and colours only raise the suspicion: the page must look the same without the text."""
    fills = drawing.fills[-_MAX_FILLS:]
    grounds = {_WHITE, *(fill.colour for fill in fills)}
    colours = {text.colour for text in drawing.texts}
    risky = {colour for colour in colours if any(_is_alike(colour, ground) for ground in grounds)}
    layers = sorted([*fills, *drawing.pictures[-_MAX_FILLS:]], key=lambda layer: -layer.order)
    suspects = []
    for text in (text for text in drawing.texts if text.colour in risky and text.width and text.height):
        # A scan's text layer may lie under its picture.
        holders = (layer for layer in layers if layer.holds(text))
        under = (layer.colour for layer in holders if layer.order < text.order or not layer.colour)
        if _is_alike(text.colour, next(under, _WHITE)):
            suspects.append(text)
    if not suspects:
        return []
    shown, bare = _Picture(page, without=[]), _Picture(page, without=suspects)
    return [
        text
        for text in suspects
        if all(abs(a - b) <= _FAINT for a, b in zip(shown.under(text), bare.under(text), strict=True))
    ]


def _is_alike(first: tuple[int, ...] | None, second: tuple[int, ...] | None) -> bool:
    if not first or not second or not first[3]:
        return False
    return all(abs(a - b) <= _FAINT for a, b in zip(first[:3], second[:3], strict=True))


class _Picture:
    """The page in shades of grey."""

    def __init__(self, page: pypdfium2.PdfPage, without: list[Drawn]) -> None:
        self._scale = min(1.5, math.sqrt(_MAX_RENDERED_PIXELS / max(math.prod(page.get_size()), 1)))
        for text in without:
            raw.FPDFPageObj_SetIsActive(text.handle, False)
        with closing(page.render(scale=self._scale, grayscale=True, draw_annots=False)) as bitmap:
            self._pixels, self._stride = bytes(bitmap.buffer), bitmap.stride
            self._width, self._height = bitmap.width, bitmap.height
        for text in without:
            raw.FPDFPageObj_SetIsActive(text.handle, True)

    def under(self, text: Drawn) -> bytes:
        left, top = (max(int(edge * self._scale), 0) for edge in (text.left, text.top))
        right = min(int(text.right * self._scale) + 1, self._width)
        rows = range(top, min(int(text.bottom * self._scale) + 1, self._height))
        starts = (row * self._stride for row in rows if left < right)
        return b"".join(self._pixels[start + left : start + right] for start in starts) or b"\xff"
