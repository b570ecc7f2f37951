"""The text of the menus and footers that are taken out before a page is cut into blocks."""

from copy import copy
from itertools import pairwise

from turbohtml import Document, Element, Node, Text

from fetchway.extraction.cleaning import clean
from fetchway.extraction.html.layout import HEADING_LEVELS
from fetchway.extraction.html.visibility import remove_unseen


class Furniture:
    """Made before `visible_page`, to know where each element stood, and read after it."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._places = [(element, element.parent) for element in document.iter_elements(("nav", "footer"))]
        body = next(document.iter_elements("body"), None)
        self._sheets = [copy(sheet) for sheet in body.iter_elements("style")] if body and self._places else []

    def text(self, body: Element) -> str:
        """Rendered by the parser, since walking so many links would slow every page. This changes `body`."""
        removed = [(element, parent) for element, parent in self._places if element.parent is None]
        if not removed:
            return ""
        # Each goes back under its emptied ancestors, so that the page's styles hide what they did.
        lineages = [[element, parent, *parent.ancestors] for element, parent in removed if parent is not None]
        body.clear()
        emptied: set[Node] = {body}
        for lineage in lineages:
            # Outside the body, it is a menu inside a footer, or inside something hidden.
            lineage = lineage[: lineage.index(body) + 1] if body in lineage else lineage[:2]
            for holder, child in pairwise(reversed(lineage)):
                if child not in emptied and isinstance(holder, Element) and isinstance(child, Element):
                    if child is not lineage[0]:
                        child.clear()
                        emptied.add(child)
                    holder.append(child)
        body.extend(self._sheets)
        remove_unseen(self._document, body)
        for element in list(body.iter_elements(("a", "button", *HEADING_LEVELS))):
            if level := HEADING_LEVELS.get(element.tag):
                element.set_text(f"{'#' * level} {element.text}" if element.text.strip() else "")
            else:
                element.append(Text(" "))
        lines = map(" ".join, map(str.split, clean(body.to_text()).split("\n")))
        return "\n".join([line for line in lines if line.strip("*-• ")])
