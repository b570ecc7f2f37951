"""The things that stand on a page. Positions are in points from its top left corner."""

import math
import re
import unicodedata
from dataclasses import dataclass, field
from typing import Literal

_NOT_LETTER = re.compile(r"[\W_]+")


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
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def holds(self, other: "Box") -> bool:
        return self.top <= other.middle <= self.bottom and (
            self.left <= (other.left + other.right) / 2 <= self.right
        )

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


@dataclass(slots=True)
class Region(Box):
    """A block as liteparse sees it."""

    kind: str
    rows: list[list[str]] = field(default_factory=list)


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


@dataclass(slots=True)
class Block:
    """Markdown that blank lines surround. A heading gets its `#` marks once all pages are known."""

    text: str
    top: float = 0
    bottom: float = math.inf
    kind: str = "text"
    size: float = 0
    level: int | None = None


def letters(text: str) -> str:
    """What two readings of the same text have in common."""
    return _NOT_LETTER.sub("", unicodedata.normalize("NFKC", text)).lower()
