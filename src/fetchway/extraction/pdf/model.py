"""The things that stand on a page. Positions are in points from its top left corner."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Literal, TypeVar

from fetchway.document.model import Block

_NOT_LETTER = re.compile(r"\W+")
_NOT_LETTER_IN_ASCII = bytes(code for code in range(128) if not chr(code).isalnum())


@dataclass(slots=True)
class Box:
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def holds(self, other: "Box") -> bool:
        return self.top <= other.middle <= self.bottom and self.left <= other.centre <= self.right

    def is_level_with(self, other: "Box") -> bool:
        return self.top <= other.middle <= self.bottom or other.top <= self.middle <= other.bottom


@dataclass(slots=True)
class Span(Box):
    """Text with no wide gap in it. Its font is that of its first letter."""

    text: str
    size: float
    font: str = ""
    is_bold: bool = False
    is_code: bool = False
    # Of a form field.
    is_value: bool = False


@dataclass(slots=True)
class Cell:
    text: str
    box: Box | None


@dataclass(slots=True)
class Region(Box):
    """A block as liteparse sees it."""

    kind: str
    rows: list[list[Cell]] = field(default_factory=list)
    text: str = ""


@dataclass(slots=True)
class Line(Box):
    """Spans side by side, or a whole table."""

    spans: list[Span]
    text: str
    size: float
    # The place of its region in the reading order.
    region: int = 0
    kind: Literal["text", "heading", "item", "code", "table"] = "text"
    # Set for a heading that a bookmark names.
    level: int | None = None
    rows: Sequence[Sequence[str]] = ()


@dataclass(slots=True)
class Placed:
    """A block of the document, and where it stands on its page."""

    block: Block
    top: float = 0
    bottom: float = math.inf
    # A heading gets its level from its size once all pages are known, unless a bookmark gave one.
    size: float = 0


def letters(text: str) -> str:
    """What two readings of the same text have in common."""
    # Spaces and punctuation go ten times as fast from bytes.
    encoded = unicodedata.normalize("NFKC", text).encode(errors="ignore")
    text = encoded.translate(None, _NOT_LETTER_IN_ASCII).decode()
    return (text if text.isascii() else _NOT_LETTER.sub("", text)).lower()


_Box = TypeVar("_Box", bound=Box)


def in_rows(boxes: Iterable[_Box]) -> list[list[_Box]]:
    """From top to bottom, and each row from left to right."""
    rows: list[list[_Box]] = []
    for box in sorted(boxes, key=attrgetter("middle")):
        if rows and box.middle - rows[-1][0].middle < 0.55 * max(box.height, rows[-1][0].height):
            rows[-1].append(box)
        else:
            rows.append([box])
    return [sorted(row, key=attrgetter("left")) for row in rows]
