"""One pass over the tree that cuts it into blocks. Most of a page's CPU time is spent here."""

import re
from collections.abc import Callable, Iterator

from turbohtml import Element, Node, Text

from fetchway.extraction import markup
from fetchway.extraction.cleaning import one_line
from fetchway.extraction.html import code, inline
from fetchway.extraction.html.layout import HEADING_LEVELS, Block, Box, Layout
from fetchway.extraction.html.tables import fold_table

Resolver = Callable[[str], str | None]

# Plain integers, since an enum's members take several times longer to look up.
_INLINE, _BOX, _LINK, _DECORATED, _BREAK, _SKIPPED, _SPECIAL = range(7)
_TAGS = {
    _INLINE: "span b strong i em u small font mark abbr cite time label ins big var ruby picture bdi",
    _BOX: "address article aside blockquote body caption center dd details dialog div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu "
    "nav ol p section summary tbody td tfoot th thead tr ul",
    _LINK: "a",
    _DECORATED: "kbd samp tt sup sub del s strike q",
    _BREAK: "br",
}
_ROLES = {tag: role for role, tags in _TAGS.items() for tag in tags.split()}
_ALWAYS_APART = frozenset({"a", "button", "time", "label"})
_EMPTY_BUT_NEEDED = frozenset({"td", "th", "tr"})
_PERMALINK_SIGNS = frozenset({"#", "¶", "§", "🔗", "⚓", "↩", "↩︎", "^", "↑"})
_DISCLOSURE = re.compile("accordion|faq|question|collaps", re.IGNORECASE)


def walk(root: Element, *, full: bool = False, resolve: Resolver | None = None) -> Layout:
    """The layout of a tree. Without `full`, buttons are passed over; `resolve` turns links on."""
    return _Walker(root, full, resolve).run()


class _Walker:
    def __init__(self, root: Element, full: bool, resolve: Resolver | None) -> None:
        self.full = full
        self.resolve = resolve
        self.layout = Layout(boxes=[Box(root, "body", 0, 0, label="body")])
        self.box = 0
        # The block being gathered.
        self.pieces: list[str] = []
        self.opener = ""
        self.link_length = 0
        self.link_spans: list[tuple[int, int, str]] = []
        # The link being read: its first piece (-1 outside a link) and its address.
        self.link_start = -1
        self.href = ""
        self.last_link_start = -1

    def run(self) -> Layout:
        blocks, boxes, anchors, pieces = (
            self.layout.blocks,
            self.layout.boxes,
            self.layout.anchors,
            self.pieces,
        )
        stack: list[tuple[Iterator[Node], int, str, int, int]] = []
        nodes = iter(boxes[0].element)
        after_element = False
        while True:
            for node in nodes:
                if type(node) is Text:
                    text = node.data
                    if pieces or not text.isspace():
                        pieces.append(text)
                    after_element = False
                    continue
                if type(node) is not Element:
                    continue
                tag = node.tag
                role = _ROLES.get(tag, _SPECIAL)
                if role >= _BREAK:
                    if role == _BREAK:
                        self._break_line()
                        continue
                    if (role := self._special_role(node, tag)) == _SKIPPED:
                        continue
                if name := node.attr("id", ""):
                    anchors.append((name, len(blocks) + (role == _BOX and bool(pieces))))
                if role == _BOX:
                    if pieces:
                        self._end_block()
                    self.opener = ""
                    parent, self.box = self.box, len(boxes)
                    boxes.append(Box(node, tag, parent, len(blocks), 0, name or ""))
                else:
                    if not pieces:
                        self.opener = f"{tag} {node.attr('class', '')}"
                    elif after_element:
                        pieces.append(" " if tag in _ALWAYS_APART else inline.SEAM)
                    if role == _LINK:
                        role = self._open_link(node)
                if role == _INLINE and not len(node):
                    continue
                stack.append((nodes, role, tag, len(pieces), len(blocks)))
                nodes = iter(node)
                after_element = False
                break
            else:
                if not stack:
                    break
                nodes, role, tag, first_piece, block_count = stack.pop()
                after_element = True
                if role == _BOX:
                    self._close_box()
                elif role == _LINK:
                    self._close_link()
                elif role == _DECORATED and block_count == len(blocks):
                    self._decorate(tag, first_piece)
        self._end_block()
        boxes[0].end = len(blocks)
        return self.layout

    def _special_role(self, element: Element, tag: str) -> int:
        if tag == "code":
            stands_alone = not self.pieces and element.next_sibling is None and self._is_multiline(element)
            return self._add_code(element) if stands_alone else _DECORATED
        if tag in ("pre", "xmp", "listing"):
            return self._add_code(element)
        if tag == "table":
            return self._add_code(element) if code.is_code_table(element) else _BOX
        if tag == "button":
            return _INLINE if self.full or self._opens_content(element) else _SKIPPED
        # Custom elements are laid out by their own styles: one that wraps others is most often a block.
        return _BOX if "-" in tag and next(element.iter_elements(), None) is not None else _INLINE

    @staticmethod
    def _is_multiline(element: Element) -> bool:
        return "\n" in element.text.strip() or element.select_one("br, div") is not None

    def _opens_content(self, button: Element) -> bool:
        """Whether a button's text is a heading or a question, rather than a command."""
        text = button.text.strip()
        return bool(text) and (
            len(text) > 40
            or text[-1] in "?？؟"
            or self.layout.boxes[self.box].tag in (*HEADING_LEVELS, "dt", "th")
            or button.attr("role") == "tab"
            or (button.attr("aria-controls") is not None and button.attr("aria-haspopup") is None)
            or _DISCLOSURE.search(button.attr("class") or "") is not None
        )

    def _add_code(self, element: Element) -> int:
        self._end_block()
        if fence := code.code_fence(element):
            blocks, boxes = self.layout.blocks, self.layout.boxes
            if name := element.attr("id"):
                self.layout.anchors.append((name, len(blocks)))
            boxes.append(Box(element, "pre", self.box, len(blocks), len(blocks) + 1, "pre"))
            blocks.append(
                Block(fence, self._with_listed_links(fence, element), len(boxes) - 1, preformatted=True)
            )
        return _SKIPPED

    def _with_listed_links(self, fence: str, element: Element) -> str:
        """A fence cannot hold links, so those of a plain listing, such as a folder's index, follow it."""
        if not self.resolve or element.select_one("code, span") is not None:
            return fence
        targets = (
            (one_line(link.text), self.resolve(link.attr("href") or "")) for link in element.select("a")
        )
        listed = "\n".join(f"- {markup.link(text, url)}" for text, url in targets if text and url)
        return f"{fence}\n\n{listed}" if listed else fence

    def _break_line(self) -> None:
        pieces = self.pieces
        if pieces and pieces[-1].isspace():
            pieces[-1:] = [] if pieces[-2:-1] == [inline.LINE_BREAK] else [" "]
        if pieces and pieces[-1] == inline.LINE_BREAK:
            self._end_block()
        elif pieces:
            pieces.append(inline.LINE_BREAK)

    def _close_box(self) -> None:
        if self.pieces:
            self._end_block()
        layout, index = self.layout, self.box
        box = layout.boxes[index]
        self.box = box.parent
        if len(layout.blocks) > box.start:
            if box.tag == "table":
                fold_table(layout, index)
            attr = box.element.attr
            box.label = f"{box.tag} {attr('role') or attr('itemprop', '')} {box.label} {attr('class', '')}"
        elif box.tag not in _EMPTY_BUT_NEEDED:
            del layout.boxes[index:]
        box.end = len(layout.blocks)

    def _open_link(self, element: Element) -> int:
        href = element.attr("href")
        if not href and (name := element.attr("name")):
            self.layout.anchors.append((name, len(self.layout.blocks)))
        if href is None or self.link_start >= 0:
            return _INLINE
        self.link_start, self.href = len(self.pieces), href
        return _LINK

    def _close_link(self) -> None:
        if "#" in self.href and "".join(self.pieces[self.link_start :]).strip() in _PERMALINK_SIGNS:
            del self.pieces[self.link_start :]
        self._count_link()
        self.last_link_start, self.link_start = self.link_start, -1

    def _count_link(self) -> None:
        self.link_length += len("".join(self.pieces[self.link_start :]).strip())
        if self.resolve and (url := self.resolve(self.href)):
            self.link_spans.append((self.link_start, len(self.pieces), url))

    def _decorate(self, tag: str, first_piece: int) -> None:
        pieces = self.pieces
        if len(pieces) <= first_piece:
            return
        raw = "".join(pieces[first_piece:])
        has_link = self.link_start >= 0 or self.last_link_start >= first_piece
        pieces[first_piece:] = [inline.decorate(tag, raw, has_link=has_link)]
        # Links inside the element now cover its one piece.
        spans = self.link_spans
        while len(spans) > 1 and spans[-2][0] >= first_piece:
            spans.pop()
        if spans and spans[-1][0] >= first_piece:
            spans[-1] = (first_piece, first_piece + 1, spans[-1][2])

    def _end_block(self) -> None:
        if self.link_start >= 0:
            self._count_link()
            self.link_start = 0
        if text := inline.join(self.pieces):
            markdown = inline.with_links(self.pieces, self.link_spans) if self.link_spans else text
            self.layout.blocks.append(Block(text, markdown, self.box, self.link_length, self.opener))
        self.pieces.clear()
        self.link_spans.clear()
        self.link_length = 0
        self.last_link_start = -1
        self.opener = ""
