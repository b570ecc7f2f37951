"""The text of the menus and footers that are taken out before a page is cut into blocks."""

from copy import copy

from turbohtml import Document, Element, Text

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
        # Each goes back under bare copies of its ancestors, so that the page's styles hide what they did.
        stand_ins = {body: Element("body", dict(body.attrs))}
        for element, parent in removed:
            ancestors = [parent, *parent.ancestors] if parent is not None else []
            if isinstance(parent, Element) and stand_ins[body] in ancestors:
                # A menu inside a footer that is already back.
                parent.append(element)
            if body not in ancestors:
                continue
            holder = stand_ins[body]
            for ancestor in reversed(ancestors[: ancestors.index(body)]):
                assert isinstance(ancestor, Element)
                if ancestor not in stand_ins:
                    stand_ins[ancestor] = Element(ancestor.tag, dict(ancestor.attrs))
                    holder.append(stand_ins[ancestor])
                holder = stand_ins[ancestor]
            holder.append(element)
        root = stand_ins[body]
        root.extend(self._sheets)
        body.replace_with(root)
        remove_unseen(self._document, root)
        for element in list(root.iter_elements(("a", "button", *HEADING_LEVELS))):
            if level := HEADING_LEVELS.get(element.tag):
                element.set_text(f"{'#' * level} {element.text}" if element.text.strip() else "")
            else:
                element.append(Text(" "))
        lines = map(" ".join, map(str.split, clean(root.to_text()).split("\n")))
        return "\n".join([line for line in lines if line.strip("*-• ")])
