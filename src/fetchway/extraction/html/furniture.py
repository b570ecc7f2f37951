"""The text of the menus and footers that are taken out before a page is cut into blocks."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from turbohtml import Element, Node, Text

from fetchway.extraction.cleaning import clean
from fetchway.extraction.html.layout import HEADING_LEVELS
from fetchway.extraction.html.visibility import remove_unseen


class Removed(NamedTuple):
    element: Element
    parent: Node | None


@dataclass(frozen=True)
class Furniture:
    removed: list[Removed]
    hiding_selectors: list[str]

    def text(self, body: Element) -> str:
        """Rendered by the parser, since walking so many links would slow every page. This changes `body`."""
        if not self.removed:
            return ""
        # Each goes back under its emptied ancestors, so that the page's styles hide what they did.
        lineages = [[one, parent, *parent.ancestors] for one, parent in self.removed if parent is not None]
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
        remove_unseen(body, self.hiding_selectors)
        for element in list(body.iter_elements(("a", "button", *HEADING_LEVELS))):
            if level := HEADING_LEVELS.get(element.tag):
                element.set_text(f"{'#' * level} {element.text}" if element.text.strip() else "")
            else:
                element.append(Text(" "))
        lines = map(" ".join, map(str.split, clean(body.to_text()).split("\n")))
        return "\n".join([line for line in lines if line.strip("*-• ")])
