"""Code samples, as a person would copy them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, takewhile

from turbohtml import Element, Node, Text

from fetchway.document import markup, model
from fetchway.extraction.cleaning import one_line
from fetchway.extraction.html.elements import diffs
from fetchway.extraction.urls import Resolver

_GUTTER = re.compile(
    r"gutter|select: ?none|select-none|(?<!in)line-?_?n(?:o|um)|blob-num|ln-num|numbering"
    r"|(?:^|\s)(?:lnt?|gl|number-line)(?:\s|$)",
    re.IGNORECASE,
)
_ONLY_NUMBERS = re.compile(r"[\d\s.:|]*")
_LINE_CLASS = re.compile(r"(?:^|[\s_-])line(?:\s|$)")
_MORE_THAN_COLOUR = (
    "br, div, p, li, tr, button, [class*=line], [class*=gutter], [class*=num], [class*=select], "
    "[style*=select], [data-line], .ln, .lnt, .gl"
)
_NUMBER_TOKEN = ".m, .mi, .mf, .dv, .hljs-number, .token, .pl-c1, .cm-number"
_CODE_HOLDER = re.compile(r"code|highlight|source|syntax|listing|blob|mono|white-space: ?pre", re.IGNORECASE)
_LOOKS_LIKE_CODE = re.compile(
    r"[=;{}]|\w\(|^(?: {2,}|\t|\xa0{2,})\S|^(?:import|from|def|return|#include|\$) "
    r"|\s--?[a-z]|^[a-z][\w.-]*+:? \S|^(?:# |//|<[a-z/]|\./)|^\w+:$"
)
# A step or a note may well name an option or a function.
_SENTENCE = re.compile(r"[A-Z][a-z]++(?: \S++){3,}(?<=\.)")
_ALWAYS_INLINE = ".literal, a > *"
_IN_RUNNING_TEXT = ":is(p, td, th, li, dt, dd, h1, h2, h3, h4, h5, h6, span, em, strong, b, i) > *"
_LINE_TAGS = frozenset({"div", "p", "li", "tr"})
_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|(?:mw-highlight-)?lang-|highlight-source-|highlight-|brush:\s*|sourceCode\s+)"
    r"([\w+#-]{1,20})"
)
DIAGRAMS = ("mermaid", "plantuml", "graphviz")
_NO_LANGUAGE = frozenset({"none", "default", "text", "plain", "plaintext", "undefined", "auto", "wrapper"})


def code_block(element: Element) -> model.Block | None:
    """The element's code, or None if it is empty or only a column of line numbers."""
    code, is_diff = _copied_text(element)
    code = code.replace("\xa0", " ").rstrip()
    if not code or (_ONLY_NUMBERS.fullmatch(code) and _stands_in_gutter(element, code)):
        return None
    first_line_start = code.rfind("\n", 0, len(code) - len(code.lstrip())) + 1
    return model.code(code[first_line_start:], "diff" if is_diff else _language(element))


def listed_links(element: Element, resolve: Resolver) -> list[model.Block]:
    """A fence cannot hold links, so those of a plain listing, such as a folder's index, follow it."""
    if element.select_one("code, span") is not None:
        return []
    targets = ((one_line(link.text), resolve(link.attr("href") or "")) for link in element.select("a"))
    item = (model.Container(0, "- "),)
    return [model.paragraph(markup.link(text, url), item) for text, url in targets if text and url]


def is_multiline(element: Element) -> bool:
    if element.select_one("br, div") is not None:
        return True
    if not (newlines := element.text.strip().count("\n")) or element.matches(_ALWAYS_INLINE):
        return False
    # Among running text, one newline is where the source was wrapped.
    return newlines > 1 or not element.matches(_IN_RUNNING_TEXT) or bool(_language(element))


def is_code_table(table: Element) -> bool:
    """Whether a table only sets code beside its line numbers, with no `pre` to mark the code."""
    cell = next(table.iter_elements(("td", "th")), None)
    if cell is None:
        return False
    if _is_gutter(cell) and table.select_one("pre") is None:
        return True
    if not cell.text.strip().isdecimal() or table.select_one("table, thead") is not None:
        return False
    rows = [row.select("td, th") for row in table.iter_elements("tr")]
    if any(len(row) != 2 for row in rows) or not _are_line_numbers([row[0] for row in rows]):
        return False
    return _are_lines_of_code(table, [row[1] for row in rows if row[1].text.strip()])


def _are_lines_of_code(table: Element, cells: list[Element]) -> bool:
    """A ranking or a list of steps also has numbered rows."""
    holders = [table, *cells[:1], *islice(table.ancestors, 2)]
    names = (
        f"{one.attr('class', '')} {one.attr('style', '')}" for one in holders if isinstance(one, Element)
    )
    if any(map(_CODE_HOLDER.search, names)):
        return True
    samples = ((cell.select_one("pre, code, tt"), cell) for cell in cells)
    if all(sample is not None and sample.text.strip() == cell.text.strip() for sample, cell in samples):
        return True
    lines = [cell.text for cell in cells if not _SENTENCE.fullmatch(one_line(cell.text))]
    return 2 * sum(_LOOKS_LIKE_CODE.search(line) is not None for line in lines) >= len(cells)


def _are_line_numbers(cells: list[Element]) -> bool:
    return len(cells) > 1 and _count_up([cell.text.strip() for cell in cells])


def _count_up(numbers: list[str]) -> bool:
    if not all(number.isdecimal() and len(number) < 8 for number in numbers):
        return False
    return all(int(number) == line for line, number in enumerate(numbers, int(numbers[0])))


def _unnamed_gutter(element: Element) -> set[Element]:
    """The first cells of the rows, if each holds the next line number."""
    first = next((node for node in element.descendants if isinstance(node, Text) and node.data.strip()), None)
    if first is None or not first.data.strip().isdecimal():
        return set()
    for row in islice(takewhile(lambda holder: holder != element, first.ancestors), 1, 4):
        rows = [node for node in row.parent or () if isinstance(node, Element) and node.tag != "br"]
        cells = [cell for one in rows if (cell := next(one.iter_elements(), None)) is not None]
        if len(cells) == len(rows) and _are_line_numbers(cells) and not cells[0].matches(_NUMBER_TOKEN):
            return set(cells)
    return _bare_numbers(first.parent, element)


def _bare_numbers(first: Node | None, listing: Element) -> set[Element]:
    """Numbers with no row around them. Unlike a number in the code, each holds its own padding."""
    if not isinstance(first, Element) or first == listing or not first.text[-1].isspace():
        return set()
    cells = [first]
    for node in first.next_siblings:
        before = node.previous_sibling
        if isinstance(node, Element) and isinstance(before, Text) and before.data.endswith("\n"):
            cells.append(node)
    return (
        set(cells)
        if len(cells) == listing.text.strip().count("\n") + 1 and _are_line_numbers(cells)
        else set()
    )


def mark_numbered_lines(element: Element) -> None:
    """Make a `pre` of a box whose rows each hold a line number and a line."""
    is_likely = element.tag == "div" and next(element.stripped_strings, "").isdecimal()
    if is_likely and element.closest("pre") is None and _unnamed_gutter(element):
        element.tag = "pre"


def _is_gutter(element: Element) -> bool:
    is_named = _names_gutter(element.attr("class") or "", element.attr("style") or "")
    return is_named and _ONLY_NUMBERS.fullmatch(element.text) is not None


@lru_cache(maxsize=256)
def _names_gutter(classes: str, style: str) -> bool:
    """A highlighter gives thousands of spans the same few names."""
    return _GUTTER.search(f"{classes} {style}") is not None


def _stands_in_gutter(element: Element, numbers: str) -> bool:
    holders = [holder for holder in (element, *islice(element.ancestors, 2)) if isinstance(holder, Element)]
    if any(map(_is_gutter, holders)):
        return True
    cell, lines = next((holder for holder in holders if holder.tag == "td"), None), numbers.split()
    if cell is None or not _count_up(lines):
        return False
    # An excerpt's numbers start anywhere, but then so could a program's output.
    return lines[0] == "1" or (len(lines) > 1 and cell.matches(":first-child:has(+ td pre)"))


def _copied_text(element: Element) -> tuple[str, bool]:
    """The code, and whether it had to be written as a diff."""
    text = element.text
    gutter = _unnamed_gutter(element) if text.lstrip()[:1].isdecimal() else set()
    rows = {cell.parent for cell in gutter}
    changed = diffs.changed_text(element)
    if not gutter and not changed and element.select_one(_MORE_THAN_COLOUR) is None:
        return text, False
    # Highlighters that wrap each line in a span may leave the line breaks to their style sheet.
    spans_are_lines = "\n" not in text.strip() and element.select_one("br") is None
    pieces: list[str] = []
    signs: dict[int, str] = {}
    # For each open element: its remaining children, and where its line starts if it is one.
    stack: list[tuple[Iterator[Node], int | None]] = [(iter(element), None)]
    after_line = element.tag == "table"
    while stack:
        for node in stack[-1][0]:
            if type(node) is Text:
                data = node.data
                is_layout = data.isspace() and ((after_line and "\n" in data) or _is_between_cells(node))
                if data and not is_layout:
                    if changed and node in changed:
                        signs[len(pieces)] = changed[node]
                    pieces.append(data)
                    after_line = False
            elif type(node) is Element and (tag := node.tag) != "button" and not _is_gutter(node):
                if node in gutter:
                    continue
                if tag == "br":
                    pieces.append("\n")
                    continue
                is_named_line = node in rows or _is_named_line(node)
                is_line = (is_named_line and spans_are_lines) or (
                    tag in _LINE_TAGS and (is_named_line or bool(len(node)))
                )
                if is_line and pieces and not pieces[-1].endswith("\n"):
                    pieces.append("\n")
                stack.append((iter(node), len(pieces) if is_line else None))
                break
        else:
            if (line_start := stack.pop()[1]) is not None:
                if line_start == len(pieces) or not pieces[-1].endswith("\n"):
                    pieces.append("\n")
                after_line = True
    diff = diffs.unified(pieces, signs) if signs else ""
    return diff or "".join(pieces), bool(diff)


def _is_between_cells(text: Text) -> bool:
    return isinstance(parent := text.parent, Element) and parent.tag in ("tr", "tbody", "table")


def _is_named_line(element: Element) -> bool:
    has_line_class = _LINE_CLASS.search(element.attr("class") or "") is not None
    return has_line_class or element.tag == "tr" or element.attr("data-line") is not None


def _stated_language(holder: Element) -> str | None:
    if holder.tag == "figure" and (classes := holder.attr("class") or "").startswith("highlight "):
        return classes.removeprefix("highlight ").removeprefix("highlight-")
    # GitHub's Markdown puts it in `lang`, where other pages put a human language.
    in_lang = holder.attr("lang") if holder.tag == "pre" and holder.attr("lang") != "en" else None
    return holder.attr("data-language") or holder.attr("data-lang") or in_lang


def _language(element: Element) -> str:
    if diagram := next(filter(element.has_class, DIAGRAMS), None):
        return diagram
    for holder in [element.select_one("code"), element, *islice(element.ancestors, 7)]:
        if not isinstance(holder, Element):
            continue
        stated = _stated_language(holder)
        found = _LANGUAGE.search(f"lang-{stated}" if stated else holder.attr("class") or "")
        if found and holder.tag not in ("body", "html"):
            return "" if found[1].lower() in _NO_LANGUAGE else found[1].lower()
    return ""
