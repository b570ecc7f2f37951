"""Rewrites a Word document's XML to what Word displays, in the elements that mammoth reads."""

from lxml import etree

from fetchway.extraction.office import drawings
from fetchway.extraction.office.equations import equation_tex
from fetchway.extraction.office.numbering import BULLET, LEVELS, Numbering
from fetchway.extraction.office.package import Node, Package, choose_alternatives, is_true
from fetchway.extraction.office.word_styles import Styles, W, value

# Noncharacters, which carry a list item's level through HTML and Markdown.
LEVEL_MARKS = "".join(chr(0xFDD0 + level) for level in range(LEVELS))

_WRAPPERS = [W + name for name in ("fldSimple", "customXml", "dir", "bdo", "moveTo", "ruby", "rubyBase")]
_SYNONYMS = {f"{W}cr": f"{W}br", f"{W}ptab": f"{W}tab", f"{W}dstrike": f"{W}strike"}
# Contracts give whole clauses an outline level.
_LONGEST_HEADING = 150


class Display:
    def __init__(self, package: Package, styles: Styles, numbering: Numbering) -> None:
        self._package, self._styles, self._numbering = package, styles, numbering

    def rewritten(self, part: str) -> Node:
        root = self._package.xml(part)
        choose_alternatives(root)
        etree.strip_elements(root, f"{W}rt", f"{W}moveFrom")
        etree.strip_tags(root, *_WRAPPERS)
        for element in list(root.iter(*_SYNONYMS)):
            element.tag = _SYNONYMS[element.tag]
        self._drop_unseen(root)
        for name in ("oMathPara", "oMath"):
            for formula in list(root.iter(f"{{*}}{name}")):
                is_inline = next(formula.iterancestors(f"{W}p"), None) is not None
                formula.getparent().replace(
                    formula, (_run if is_inline else _paragraph)(equation_tex(formula))
                )
        for paragraph in list(root.iter(f"{W}p")):
            self._lift_drawings(part, paragraph)
        for paragraph in list(root.iter(f"{W}p")):
            self._label(paragraph)
        for row in root.iter(f"{W}tr"):
            _align_cells(row)
        # mammoth gives up on merged cells in a table that holds anything but rows and cells.
        for bookmark in list(root.iter(f"{W}bookmarkStart")):
            if bookmark.getparent().tag in (f"{W}tbl", f"{W}tr"):
                _remove(bookmark)
        return root

    def _drop_unseen(self, root: Node) -> None:
        for row in list(root.iter(f"{W}tr")):
            if value(row, "trPr", "del") or is_true(value(row, "trPr", "hidden")):
                _remove(row)
        for deletion in list(root.iter(f"{W}del")):
            del deletion[:]
        for paragraph in list(root.iter(f"{W}p")):
            style = self._styles.of(paragraph)
            for run in list(paragraph.iter(f"{W}r")):
                if next(run.iterancestors(f"{W}p"), None) is paragraph and self._styles.hides(run, style):
                    # A field's ends must stay in pairs.
                    run[:] = run.findall(f"{W}fldChar")

    def _lift_drawings(self, part: str, paragraph: Node) -> None:
        """Puts what text boxes, charts and SmartArt hold after the paragraph that anchors them."""
        lifted = []
        for drawing in list(paragraph.iter(f"{W}drawing", f"{W}pict")):
            if next(drawing.iterancestors(f"{W}p"), None) is not paragraph:
                continue
            if not any(is_true(own.get("hidden")) for own in drawing.iterfind("*/{*}docPr")):
                for box in list(drawing.iter(f"{W}txbxContent")):
                    if next(box.iterancestors(f"{W}p")) is paragraph:
                        lifted += list(box)
                for frame in drawing:
                    for block in drawings.shape_blocks(self._package, part, frame):
                        lifted += _elements(block)
            _remove(drawing)
        for element in reversed(lifted):
            paragraph.addnext(element)

    def _label(self, paragraph: Node) -> None:
        style, own = self._styles.of(paragraph), paragraph.find(f"{W}pPr")
        text = "".join(paragraph.itertext(f"{W}t", with_tail=False)).strip()
        is_break = value(own, "sectPr") is not None
        if value(own, "rPr", "del") or (not text and (is_break or self._styles.hides(own, style))):
            return
        outline = value(own, "outlineLvl") or self._styles.inherited(style, "pPr", "outlineLvl") or ""
        is_heading = outline in tuple("012345") and len(text) <= _LONGEST_HEADING
        numbered = self._numbering.next_label(paragraph)
        if is_heading and own is not None:
            etree.strip_elements(own, f"{W}pStyle")
            etree.SubElement(own, f"{W}pStyle", {f"{W}val": f"Heading{int(outline) + 1}"})
        if numbered is None:
            return
        level, label = numbered
        if label and (text or label != BULLET):
            # In a cell's one line, a dash would pass for a minus.
            label = "•" if label == BULLET and paragraph.getparent().tag == f"{W}tc" else label
            self._package.count(characters=len(label))
            paragraph.insert(0, _run(f"{LEVEL_MARKS[level]}{label} "))


def _align_cells(row: Node) -> None:
    """Keeps cells in their columns where a row starts late, or merges in the older way."""
    first = None
    for cell in row.findall(f"{W}tc"):
        merge = value(cell, "tcPr", "hMerge")
        if merge in ("1", "continue") and first is not None:
            width = sum(int(value(part, "tcPr", "gridSpan") or 1) for part in (first, cell))
            etree.strip_elements(first.find(f"{W}tcPr"), f"{W}gridSpan")
            etree.SubElement(first.find(f"{W}tcPr"), f"{W}gridSpan", {f"{W}val": str(width)})
            _remove(cell)
        else:
            first = cell if merge else None
    if (skipped := value(row, "trPr", "gridBefore")) and int(skipped):
        filler = etree.Element(f"{W}tc")
        etree.SubElement(etree.SubElement(filler, f"{W}tcPr"), f"{W}gridSpan", {f"{W}val": skipped})
        row.insert(0, filler)


def _elements(block: drawings.Block) -> list[Node]:
    if isinstance(block, str):
        lines = [
            (min((len(line) - len(line.lstrip())) // 2, LEVELS - 1), line) for line in block.splitlines()
        ]
        return [_paragraph(LEVEL_MARKS[level] + line.lstrip()) for level, line in lines]
    table = etree.Element(f"{W}tbl")
    for cells in block:
        row = etree.SubElement(table, f"{W}tr")
        for text in cells:
            etree.SubElement(row, f"{W}tc").append(_paragraph(text))
    return [table]


def _paragraph(text: str) -> Node:
    paragraph = etree.Element(f"{W}p")
    paragraph.append(_run(text))
    return paragraph


def _run(text: str) -> Node:
    run = etree.Element(f"{W}r")
    etree.SubElement(run, f"{W}t").text = text
    return run


def _remove(element: Node) -> None:
    element.getparent().remove(element)
