"""A parsed page, made ready for reading."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from urllib.parse import unquote

from turbohtml import Document, Element

from fetchway.extraction.html.answers import Answers
from fetchway.extraction.html.equivalents import write_equivalents
from fetchway.extraction.html.formulas import write_formulas
from fetchway.extraction.html.frames import inline_source
from fetchway.extraction.html.furniture import Furniture, Removed
from fetchway.extraction.html.layout import Layout
from fetchway.extraction.html.metadata import Metadata, read_metadata
from fetchway.extraction.html.parsing import parse
from fetchway.extraction.html.shells import clear_loading_notice, withheld_content
from fetchway.extraction.html.visibility import apply_sheets, remove_unseen, restore, withhold_hidden
from fetchway.extraction.html.walker import walk
from fetchway.extraction.urls import Resolver

_CONTENT = "article, main, [role=main]"
_CONTENTS = "[role=doc-toc], h1 ~ nav:not(header *)"
_NOTE = "[id]"
_MAX_INLINE_FRAMES = 200
# Each level parses the levels inside it again.
_MAX_FRAME_DEPTH = 5


@dataclass(frozen=True)
class VisiblePage:
    """What a reader of the page can see. `body` is the tree with everything else removed."""

    metadata: Metadata
    body: Element
    layout: Layout
    furniture: Furniture
    # The lines that stand for text which is not in the markup.
    notices: list[Element]


def visible_page(document: Document, *, full: bool = False, resolve: Resolver | None = None) -> VisiblePage:
    """Cut a page into blocks. This changes the document."""
    metadata = read_metadata(document)
    body = next(document.iter_elements("body"), None) or Element("body")
    removed = [] if full else _remove_furniture(body)
    _open_inline_frames(body)
    write_formulas(body)
    empty_panels = write_equivalents(body)
    hiding_selectors = apply_sheets(document, body)
    withheld = withhold_hidden(body, hiding_selectors)
    answers = Answers(metadata, body, hiding_selectors)
    notices = answers.fill_panels(empty_panels)
    layout = walk(body, full=full, resolve=resolve)
    if content := withheld_content(withheld, layout):
        clear_loading_notice(layout)
        restore(content, withheld)
        layout = walk(body, full=full, resolve=resolve)
    if answers.fill_gaps(layout):
        layout = walk(body, full=full, resolve=resolve)
    return VisiblePage(metadata, body, layout, Furniture(removed, hiding_selectors), notices)


def _open_inline_frames(body: Element, depth: int = 1) -> None:
    """Each is a document of its own, whose style sheets must not reach the page around it."""
    for frame in list(islice(body.iter_elements("iframe"), _MAX_INLINE_FRAMES)):
        if (source := inline_source(frame)) and (inner := parse(source).root) is not None:
            if depth < _MAX_FRAME_DEPTH:
                _open_inline_frames(inner, depth + 1)
            write_formulas(inner)
            write_equivalents(inner)
            remove_unseen(inner, [])
            frame.tag = "div"
            frame.clear()
            for child in list(next(inner.iter_elements("body"), ())):
                frame.append(child)


def _remove_furniture(body: Element) -> list[Removed]:
    """Drop the site's menus and footers unread: they are nearly a third of a page's elements."""
    targets = cache(partial(linked_fragments, body))
    removed = []
    for element in list(body.iter_elements(("nav", "footer"))):
        if not _may_be_content(element, targets):
            removed.append(Removed(element, element.parent))
            element.extract()
    return removed


def _may_be_content(element: Element, targets: Callable[[], set[str]]) -> bool:
    # An element that was never closed may have swallowed the page.
    if next(element.iter_elements(("h1", "main", "article")), None) is not None:
        return True
    if element.tag == "nav":
        return element.closest(_CONTENT) is not None or element.matches(_CONTENTS)
    if element.closest(f"{_CONTENT}, blockquote, figure, li") is not None:
        return True
    return any(note.attr("id") in targets() for note in element.select(_NOTE))


def linked_fragments(body: Element) -> set[str]:
    """The ids that the page's own links lead to."""
    return {unquote((link.attr("href") or "")[1:]) for link in body.select("a[href^='#']")}
