"""The state that the passes share."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

from turbohtml import Comment, Document, Element, Node

from fetchway.document.model import Block, Dropped
from fetchway.extraction.cleaning import clean, one_line
from fetchway.extraction.extracted import Options
from fetchway.extraction.html.index import Index
from fetchway.extraction.html.layout import Layout
from fetchway.extraction.html.metadata.tags import Metadata
from fetchway.extraction.urls import Resolver

# Turns HTML that is all content into blocks.
ReadFragment = Callable[[str], list[Block]]


class Hidden(NamedTuple):
    """An element that was taken out of the tree, and the comment that holds its place."""

    element: Element
    place: Comment


class Picture(NamedTuple):
    """An image that keeps its address."""

    element: Element
    parent: Element
    markdown: str


@dataclass
class VisiblePage:
    """A page's tree. Once it is laid out, `body` and `layout` hold only what a visitor can see or open."""

    document: Document
    body: Element
    metadata: Metadata
    options: Options
    base_url: str = ""
    # Set when links are kept.
    resolve: Resolver | None = None
    frame_depth: int = 0
    layout: Layout = field(default_factory=Layout)
    # Each menu and footer that was set aside unread, with its former parent.
    boilerplate: list[tuple[Element, Node | None]] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    hiding_selectors: list[str] = field(default_factory=list)
    # What a style sheet shows once a checkbox or a radio button is ticked.
    openable: set[Element] = field(default_factory=set)
    hidden: list[Hidden] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    empty_panels: list[Element] = field(default_factory=list)
    # Our own lines, which stand for text that loads only on a click.
    notices: list[Element] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)

    @cached_property
    def index(self) -> Index:
        """First used once templates and frames are filled. It keeps elements that a later pass removes."""
        return Index(self.body)

    def note_dropped(self, reason: str, parts: Iterable[Node | str]) -> None:
        """`parts` is read only under `Options.explain`, so a generator costs nothing otherwise."""
        for part in parts if self.options.explain else ():
            if text := one_line(clean(part if isinstance(part, str) else " ".join(part.strings))):
                self.dropped.append(Dropped(reason, text))


class Selection(Protocol):
    """The indexes of the content's blocks, and for each other block the step that dropped it."""

    @property
    def kept(self) -> list[int]: ...
    @property
    def reasons(self) -> Mapping[int, str]: ...


Select = Callable[[VisiblePage], Selection]


@dataclass
class Content:
    """The blocks of the document that a page becomes."""

    page: VisiblePage
    select: Select
    # Few pages need their scripts and forms, so parsing again is cheaper than keeping them.
    parse_again: Callable[[], Document]
    read_fragment: ReadFragment
    may_be_sign_in: bool
    blocks: list[Block] = field(default_factory=list)
    # For each block of the layout that is kept: its index in `blocks`. Empty if the text is from elsewhere.
    places: dict[int, int] = field(default_factory=dict)
    # For each block of the layout that selection dropped: the name of the step.
    reasons: Mapping[int, str] = field(default_factory=dict)
    has_replies: bool = False
    refresh_to: str | None = None
