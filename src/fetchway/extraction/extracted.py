"""What every format's reader takes and returns."""

import re
from dataclasses import dataclass, field
from typing import Literal

from fetchway.reading.structure import Landmark, LeftOut, Structure, Syntax

Kind = Literal["news", "docs", "page"]

_DOCS_ADDRESS = re.compile(
    r"//(?:docs?|developers?)\.|\.readthedocs\.|/(?:docs?|documentation|reference|manual|api-docs)(?:/|$)"
)
_NEWS_ADDRESS = re.compile(r"//news\.|/(?:news|live|breaking)(?:/|$)")


@dataclass(frozen=True, kw_only=True)
class Options:
    url: str | None = None
    links: bool = False
    full: bool = False
    extractor: str = "builtin"


@dataclass(frozen=True, kw_only=True)
class Extracted:
    """A document as Markdown, with what it says about itself."""

    title: str | None = None
    author: str | None = None
    published: str | None = None
    text: str
    content_type: str
    kind: Kind = "page"
    # An element's id or name, and where its content starts in `text`.
    anchors: dict[str, int] = field(default_factory=dict)
    # Named parts that are not Markdown headings. `reading.structure` says how they are used.
    landmarks: list[Landmark] = field(default_factory=list)
    # False if `#` lines and fences in `text` are not markup, as in source code.
    is_markdown: bool = True
    # Set when `text` is a file's own lines, which `#L10` can then name.
    syntax: Syntax | None = None
    # The visible text that `full` would add, its length, and how much of that is more than menus and labels.
    left_out: LeftOut | None = None
    omitted: int = 0
    omitted_prose: int = 0
    # Set when the page is only a redirect by meta refresh.
    refresh_to: str | None = None
    # What its meta tags say of indexing it and following its links.
    robots_tags: str = ""

    @property
    def structure(self) -> Structure:
        return Structure(
            anchors=self.anchors,
            landmarks=self.landmarks,
            is_markdown=self.is_markdown,
            syntax=self.syntax,
            left_out=self.left_out,
        )


def kind_of_address(url: str | None) -> Kind:
    address = (url or "").partition("?")[0].lower()
    return "docs" if _DOCS_ADDRESS.search(address) else "news" if _NEWS_ADDRESS.search(address) else "page"
