"""Rewrites the parts of generated manuals that only their style sheets put in shape."""

from collections.abc import Callable
from itertools import islice

from turbohtml import Element, Text


def _write_code(element: Element) -> None:
    if element.tag == "div" and element.select_one("div.line") is not None:
        # The tooltips of the names in the code.
        element.remove(".ttc")
        element.tag = "pre"


def _write_declaration(table: Element) -> None:
    if table.tag == "table":
        for part in table.select("tbody, tr, td"):
            part.tag = "span"
        table.tag = "div"


def _join_type_and_name(cell: Element) -> None:
    if isinstance(name := cell.next_sibling, Element) and name.tag == cell.tag == "td":
        cell.extend([Text(" "), *name])


def _write_title(element: Element) -> None:
    if element.tag == "div" and (title := element.select_one("div.title")) is not None:
        title.tag = "h1"


def _name_consoles(group: Element) -> None:
    """Django's tabs show icons, and keep their names in tooltips."""
    labels = [node for node in group if isinstance(node, Element) and node.tag == "label"]
    panels = [node for node in group if isinstance(node, Element) and node.tag == "section"]
    for label, panel in zip(labels, panels, strict=False):
        label.text = label.attr("title") or label.text
        panel.insert(0, label)


def _set_apart(element: Element) -> None:
    element.insert(0, Text(" "))
    element.append(Text(" "))


def _write_separator(element: Element) -> None:
    if not len(element):
        element.append(Text(" "))


def _write_type(classifier: Element) -> None:
    """Docutils leaves the colon between a term and its type to the style sheet, but once wrote it."""
    before = "".join(node.text for node in islice(classifier.previous_siblings, 2))
    if classifier.matches("dt > span") and ":" not in before:
        classifier.insert(0, Text(" : "))


def _give_own_line(element: Element) -> None:
    if element.tag == "span":
        element.tag = "div"


# By an element's first class.
REWRITES: dict[str, Callable[[Element], None]] = {
    "fragment": _write_code,
    "memname": _write_declaration,
    "memItemLeft": _join_type_and_name,
    "memTemplItemLeft": _join_type_and_name,
    "headertitle": _write_title,
    "console-block": _name_consoles,
    "mlabel": _set_apart,
    "icona": _set_apart,
    "sep": _write_separator,
    "classifier": _write_type,
    "structfield": _give_own_line,
}
