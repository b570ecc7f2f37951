"""What every format's reader returns."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["news", "docs", "page"]


@dataclass(frozen=True, kw_only=True)
class Extracted:
    """A document as Markdown, with what it says about itself. Every field is plain JSON."""

    title: str | None = None
    author: str | None = None
    published: str | None = None
    text: str
    content_type: str
    kind: Kind = "page"
    # An element's id or name, and where its content starts in `text`.
    anchors: dict[str, int] = field(default_factory=dict)
    # Set when the page is only a redirect by meta refresh.
    refresh_to: str | None = None
