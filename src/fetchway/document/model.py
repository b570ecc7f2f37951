"""What every format's reader returns: blocks in reading order, and what the document says about itself."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from fetchway.document.structure import Landmark, Syntax

PageKind = Literal["news", "docs", "page"]
BlockKind = Literal["paragraph", "heading", "code", "table", "page", "markdown", "verbatim"]

QUOTE = "> "


class Container(NamedTuple):
    """A list item or a quotation. All the blocks in one share its `id`, which no other has."""

    id: int
    # `QUOTE`, "- " or "3. ". With spaces before it, the item belongs under the one before.
    marker: str
    # The same for the items of one list.
    list_id: int = 0


class Block(NamedTuple):
    """Make one with the functions below."""

    kind: BlockKind
    text: str = ""
    # A heading's level, or a page's number.
    level: int = 0
    # A heading's words without their Markdown, or the language of code.
    name: str = ""
    rows: Sequence[Sequence[str]] = ()
    # From the outermost to the innermost.
    containers: tuple[Container, ...] = ()
    # No blank line stands before it, as between a term and its definition.
    is_tight: bool = False


def paragraph(text: str, containers: tuple[Container, ...] = (), *, is_tight: bool = False) -> Block:
    """`text` is inline Markdown, and may have line breaks."""
    return Block("paragraph", text, 0, "", (), containers, is_tight)


def heading(level: int, text: str, name: str = "", containers: tuple[Container, ...] = ()) -> Block:
    """`text` is inline Markdown. Give `name` where it is known, so that no sign is taken for markup."""
    return Block("heading", text, level, name, (), containers)


def code(text: str, language: str = "", containers: tuple[Container, ...] = ()) -> Block:
    return Block("code", text, 0, language, (), containers)


def table(rows: Sequence[Sequence[str]], containers: tuple[Container, ...] = ()) -> Block:
    """The first row is the header. A cell is one line of inline Markdown."""
    return Block("table", "", 0, "", rows, containers)


def page_break(number: int) -> Block:
    """The start of that page, which `#page=N` names."""
    return Block("page", "", number)


def markdown(text: str, containers: tuple[Container, ...] = ()) -> Block:
    """Markdown that someone else wrote. It is kept as it is, and scanned for its structure."""
    return Block("markdown", text, 0, "", (), containers)


def verbatim(text: str) -> Block:
    """A file's own lines, in which `#` and fences are no markup."""
    return Block("verbatim", text)


class Dropped(NamedTuple):
    """Text that a reader left out, for `extract --explain`."""

    # The name of the step that dropped it.
    reason: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Document:
    """`anchors` and `landmarks` give places as indexes of `blocks`, which the writer turns into offsets."""

    blocks: Sequence[Block]
    content_type: str = ""
    title: str | None = None
    author: str | None = None
    published: str | None = None
    kind: PageKind = "page"
    # An element's id or name, and the block in which or before which it stands.
    anchors: Mapping[str, int] = field(default_factory=dict)
    landmarks: Sequence[Landmark] = ()
    # Set when the text is a file's own lines, which `#L10` can then name.
    syntax: Syntax | None = None
    omitted: "Omitted | None" = None
    # Filled only when the reader was asked to explain.
    dropped: Sequence[Dropped] = ()
    # Set when the page is only a redirect by meta refresh.
    refresh_to: str | None = None
    # What its meta tags say of indexing it and following its links.
    robots_tags: str = ""
    # See `Structure`.
    claimed_path: str = ""


@dataclass(frozen=True, kw_only=True)
class Omitted:
    """The visible text that `full` would add. A query or a section can still reach it."""

    document: Document
    # The first block of each stretch, and a block of the main text in whose section it stood, if any.
    runs: Sequence[tuple[int, int | None]] = ((0, None),)
    # The blocks that are mostly links.
    menus: Set[int] = frozenset()
    # How many characters are more than menus, labels and small print.
    prose_length: int = 0
