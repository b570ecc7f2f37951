"""A parsed page, made ready for reading."""

from dataclasses import dataclass

from turbohtml import Document, Element

from fetchway.extraction.html.equivalents import write_equivalents
from fetchway.extraction.html.formulas import write_formulas
from fetchway.extraction.html.layout import Layout
from fetchway.extraction.html.metadata import Metadata, read_metadata
from fetchway.extraction.html.shells import clear_loading_notice, withheld_content
from fetchway.extraction.html.visibility import remove_unseen, restore
from fetchway.extraction.html.walker import walk
from fetchway.extraction.urls import Resolver

_TAB = "[role=tab], [aria-controls], [data-tab]"


@dataclass(frozen=True)
class VisiblePage:
    """What a reader of the page can see. `body` is the tree with everything else removed."""

    metadata: Metadata
    body: Element
    layout: Layout


def visible_page(document: Document, *, full: bool = False, resolve: Resolver | None = None) -> VisiblePage:
    """Cut a page into blocks. This changes the document."""
    metadata = read_metadata(document)
    body = next(document.iter_elements("body"), None) or Element("body")
    if not full:
        _remove_furniture(body)
    write_formulas(body)
    write_equivalents(body)
    withheld = remove_unseen(document, body)
    layout = walk(body, full=full, resolve=resolve)
    if content := withheld_content(withheld, layout):
        clear_loading_notice(layout)
        restore(content, withheld)
        layout = walk(body, full=full, resolve=resolve)
    return VisiblePage(metadata, body, layout)


def _remove_furniture(body: Element) -> None:
    """Drop the site's menus and footers unread: they are nearly a third of a page's elements."""
    for element in list(body.iter_elements(("nav", "footer"))):
        if element.tag == "footer":
            is_content = element.closest("article, blockquote, figure, li, main") is not None
        else:
            is_content = element.closest("article, main") is not None and element.select_one(_TAB) is not None
        # An element that was never closed may have swallowed the page.
        if not is_content and next(element.iter_elements(("h1", "main", "article")), None) is None:
            element.extract()
