"""Rewrites what a page says by icons, roles and styles as the plain elements and text that mean the same."""

import re

from turbohtml import Element, Text

from fetchway.extraction.html import styles

_TABLE_ROLES = {
    "table": "table",
    "row": "tr",
    "cell": "td",
    "gridcell": "td",
    "columnheader": "th",
    "rowheader": "th",
}
_SHIFTED = re.compile(r"vertical-align: ?(super|sub)")
_KEEPS_SPACES = re.compile(r"white-space: ?pre(?!-)")
_MAX_ICON_NAME_LENGTH = 40
_MAX_EMOJI_LENGTH = 8


def write_equivalents(body: Element) -> None:
    for element in list(body.iter_elements(("td", "img", "input"))):
        if element.tag == "td":
            _name_icon(element)
        elif text := _emoji(element) if element.tag == "img" else _task_mark(element):
            element.replace_with(Text(text))
    for element in body.select("[role=table], [role=table] [role], .cm-content"):
        is_editor = element.has_class("cm-content") and element.select_one(".cm-line") is not None
        element.tag = "pre" if is_editor else _TABLE_ROLES.get(element.attr("role") or "", element.tag)


def retag_by_style(element: Element, style: str) -> None:
    """Editors export exponents and code as styled spans and divs."""
    if element.tag == "span" and (shift := _SHIFTED.search(style)):
        element.tag = shift[1][:3]
    elif element.tag == "div" and "monospace" in style and _KEEPS_SPACES.search(style):
        element.tag = "pre"


def _name_icon(cell: Element) -> None:
    """A cell that shows only a tick or a cross would otherwise read as empty."""
    if next(cell.iter_elements("td"), None) is not None:
        return
    icon = next(cell.iter_elements(("img", "svg", "i")), None)
    if icon is None or styles.hides(styles.declared_on(icon)):
        return
    spoken = cell.select_one(".sr-only, .visually-hidden, title")
    name = spoken.text.strip() if spoken is not None else ""
    if cell.text.strip() != name:
        return
    name = name or icon.attr("alt") or icon.attr("aria-label") or icon.attr("title") or ""
    if 0 < len(name) <= _MAX_ICON_NAME_LENGTH:
        icon.replace_with(Text(name))


def _emoji(image: Element) -> str:
    name = image.attr("alt") or ""
    is_symbol = 0 < len(name) <= _MAX_EMOJI_LENGTH and min(name) >= "\u2000"
    return name if is_symbol and not any(map(str.isalnum, name)) else ""


def _task_mark(control: Element) -> str:
    if control.attr("type") != "checkbox" or not control.matches(
        "li:not([class]) > [disabled], li[class*=task] > *, li[class*=task] > * > *"
    ):
        return ""
    return "[ ] " if control.attr("checked") is None else "[x] "
