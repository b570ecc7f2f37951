"""The block that the walker is gathering."""

from fetchway.extraction.html import inline
from fetchway.extraction.html.layout import Block
from fetchway.extraction.urls import Resolver

_PERMALINK_SIGNS = frozenset({"#", "¶", "§", "🔗", "⚓", "↩", "↩︎", "^", "↑"})
_NO_LINK = -1


class Draft:
    """Pieces of text, and the links over them. One draft serves a page, since a link can span blocks."""

    def __init__(self, resolve: Resolver | None) -> None:
        self.pieces: list[str] = []
        self.opener = ""
        self._resolve = resolve
        self._link_length = 0
        self._link_spans: list[tuple[int, int, str]] = []
        # The first piece of the link being read, and of the one before it.
        self._link_start = self._last_link_start = _NO_LINK
        self._href = ""

    def break_line(self) -> bool:
        """Add a line break. A second in a row adds nothing and returns True: it ends the paragraph."""
        pieces = self.pieces
        if pieces and pieces[-1].isspace():
            pieces[-1:] = [] if pieces[-2:-1] == [inline.LINE_BREAK] else [" "]
        if pieces and pieces[-1] == inline.LINE_BREAK:
            return True
        if pieces:
            pieces.append(inline.LINE_BREAK)
        return False

    def open_link(self, href: str) -> bool:
        """Start a link, unless one is open."""
        if self._link_start != _NO_LINK:
            return False
        self._link_start, self._href = len(self.pieces), href
        return True

    def close_link(self) -> None:
        if "#" in self._href and self._link_text() in _PERMALINK_SIGNS:
            del self.pieces[self._link_start :]
        self._count_link()
        self._last_link_start, self._link_start = self._link_start, _NO_LINK

    def decorate(self, tag: str, first_piece: int) -> None:
        """Replace the pieces of an element, from `first_piece` on, by its Markdown."""
        pieces, spans = self.pieces, self._link_spans
        if len(pieces) <= first_piece:
            return
        # A raised number that is a whole link marks a footnote. Later in a link's text, it is an exponent.
        opens_link = self._link_start == first_piece or (
            self._link_start == first_piece - 1 >= 0 and pieces[self._link_start].isspace()
        )
        has_link = opens_link or self._last_link_start >= first_piece
        pieces[first_piece:] = [inline.decorate(tag, "".join(pieces[first_piece:]), has_link=has_link)]
        # The first link inside the element now covers its one piece.
        while len(spans) > 1 and spans[-2][0] >= first_piece:
            spans.pop()
        if spans and spans[-1][0] >= first_piece:
            spans[-1] = (first_piece, first_piece + 1, spans[-1][2])

    def finish(self, box: int) -> Block | None:
        """The block, if it has any text. The draft is then empty again."""
        if self._link_start != _NO_LINK:
            self._count_link()
            self._link_start = 0
        block = None
        if text := inline.join(self.pieces):
            markdown = inline.with_links(self.pieces, self._link_spans) if self._link_spans else text
            block = Block(text, markdown, box, self._link_length, self.opener)
        self.pieces.clear()
        self._link_spans.clear()
        self._link_length, self._last_link_start, self.opener = 0, _NO_LINK, ""
        return block

    def _link_text(self) -> str:
        return "".join(self.pieces[self._link_start :]).strip()

    def _count_link(self) -> None:
        self._link_length += len(self._link_text())
        if self._resolve and (url := self._resolve(self._href)):
            self._link_spans.append((self._link_start, len(self.pieces), url))
