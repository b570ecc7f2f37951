"""Rewrites what styles and classes show, such as a struck price or kept line breaks, as plain elements."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import islice

from turbohtml import Element, Node, Text

from fetchway.extraction.html import notes, styles

Rewrite = Callable[[Element], None]

_SHIFTED = re.compile(r"vertical-align: ?(super|sub)")
_STRUCK = re.compile(r"text-decoration(?:-line)?\s*:[^;]*line-through")
_UNSTRUCK = re.compile(r"text-decoration(?:-line)?\s*:\s*none")
_KEEPS_LINES = re.compile(r"white-space(?:-collapse)?\s*:\s*(?:pre|break-spaces)")
_KEEPS_SPACES = re.compile(r"white-space\s*:\s*pre(?!-)")
_LINE_THROUGH = re.compile("line-through")
_MAY_TELL = re.compile(r"strik|through|price|crossed|pre-|-pre|note|fn|fragment")
_STRUCK_CLASS = re.compile(
    r"(?:^|\s)(?!\S*(?::|\bno-|\bnot-))(?:\S*(?:line-?through|strike-?(?:through|out)|crossed-?out)"
    r"|(?:\S*(?:text|price|is)[-_]*)?strike[dn]?|strike[d]?[-_]*price)(?!\S)"
)
_FORMER = "(?:old|was|before|previous|former|original|compare(?:[-_]?at)?)"
_FORMER_PRICE_CLASS = re.compile(rf"(?<![a-z]){_FORMER}[-_]*price|price[-_]*{_FORMER}(?![a-z])")
_LINES_CLASS = re.compile(r"(?:^|\s)(?:whitespace-pre|(?:\w+-)?pre-(?:wrap|line)|whitespace-pre-\w+)(?!\S)")
_MARK_CLASS = re.compile(r"foot-?note|noteref|(?<![a-z])fn(?:-?ref)?(?![a-z])")
_AMOUNT = re.compile(r"\d[\d.,]*")
_MAX_PRICE_LENGTH = 40
_MAX_LINE_BREAKS = 5000


def rewrite_by_style(element: Element, style: str) -> None:
    """Editors export exponents, code and deletions as styled spans and divs."""
    if element.tag == "span" and (shift := _SHIFTED.search(style)):
        element.tag = shift[1][:3]
    elif element.tag == "div" and "monospace" in style and _KEEPS_SPACES.search(style):
        element.tag = "pre"
    elif _KEEPS_LINES.search(style):
        _keep_lines(element)
    if _STRUCK.search(style.lower()):
        _strike(element)


def rewrite_by_sheets(body: Element, sheets: list[str]) -> None:
    for pattern, rewrite in ((_LINE_THROUGH, _strike), (_KEEPS_LINES, _keep_lines)):
        if selectors := styles.selectors_declaring(pattern, sheets):
            for element in body.select(",".join(selectors)):
                rewrite(element)


@lru_cache(maxsize=4096)
def rewrite_for(classes: str) -> Rewrite | None:
    """What the names of classes tell, for the style sheets that are not fetched."""
    if not _MAY_TELL.search(classes := classes[:300].lower()):
        return None
    if _STRUCK_CLASS.search(classes):
        return _strike
    if _FORMER_PRICE_CLASS.search(classes):
        return _strike_former_price
    if _LINES_CLASS.search(classes):
        return _keep_lines
    if _MARK_CLASS.search(classes):
        return _write_mark
    return _write_doxygen_code if classes == "fragment" else None


def _strike(element: Element) -> None:
    if element.closest("del, s, strike, pre") is not None or _UNSTRUCK.search(styles.declared_on(element)):
        return
    for part in element.select("td, th") if element.tag in ("tr", "tbody", "table") else [element]:
        if len(part) and part.tag not in ("ul", "ol"):
            part.wrap_children(Element("del"))


def _strike_former_price(element: Element) -> None:
    """Shops use the same class for the only price of a product that is not on sale."""
    text = element.text.strip()
    amounts = _AMOUNT.findall(text) if len(text) <= _MAX_PRICE_LENGTH else []
    if len(amounts) != 1 or element.select_one("del, s, strike") is not None:
        return
    for holder in islice(element.ancestors, 2):
        if set(_AMOUNT.findall(" ".join(islice(holder.stripped_strings, 30)))) - set(amounts):
            _strike(element)
            return


def _keep_lines(element: Element) -> None:
    if element.closest("pre") is not None or not (count := element.text.strip().count("\n")):
        return
    if element.tag in ("code", "samp", "tt") or element.has_class("font-mono") or count > _MAX_LINE_BREAKS:
        element.tag = "pre"
        return
    for node in [node for node in element.descendants if isinstance(node, Text) and "\n" in node.data]:
        if isinstance(parent := node.parent, Element) and parent.closest("pre, code") is None:
            first, *rest = node.data.split("\n")
            parts: list[Node] = [Text(first)] if first else []
            for line in rest:
                parts += (Element("br"), Text(line)) if line else (Element("br"),)
            node.replace_with(*parts)


def _write_mark(element: Element) -> None:
    """A footnote's mark that is no link."""
    if element.tag not in ("sup", "span", "button") or element.matches("a *, :has(a), [class*=bracket]"):
        return
    before = element.previous_sibling
    if before is not None and before.text.strip() and (label := notes.label_in(element.text.strip())):
        element.tag = "span"
        element.text = f"[^{label}]"


def _write_doxygen_code(element: Element) -> None:
    if element.tag == "div" and element.select_one("div.line") is not None:
        # The tooltips of the names in the code.
        element.remove(".ttc")
        element.tag = "pre"
