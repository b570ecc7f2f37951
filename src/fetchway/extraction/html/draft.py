"""The block that the walker is gathering."""

from turbohtml import Element

from fetchway.extraction.html import inline, notes
from fetchway.extraction.html.layout import Block
from fetchway.extraction.urls import Resolver

_PERMALINK_SIGNS = frozenset({"◆", "#", "¶", "§", "🔗", "⚓", "↩", "↩︎", "^", "↑"})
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
        self._link: Element | None = None
        # The labels of the notes that the text has pointed to, by their ids.
        self.awaited_notes: dict[str, str] = {}
        # The notes that start in this block, and the first piece after the last one's label.
        self._notes: list[str] = []
        self._note_start = 0

    def start_note(self, name: str) -> None:
        self._notes.append(label := self.awaited_notes.pop(name))
        self.pieces.append(f" [^{label}]: ")
        self._note_start = len(self.pieces)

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

    def open_link(self, link: Element, href: str) -> bool:
        """Start a link, unless one is open."""
        if self._link_start != _NO_LINK:
            return False
        self._link_start, self._href, self._link = len(self.pieces), href, link
        return True

    def close_link(self) -> None:
        if "#" in self._href:
            text = self._link_text().replace(inline.SEAM, "")
            # Icon fonts draw theirs with a character for private use.
            if text in _PERMALINK_SIGNS or (len(text) == 1 and "\ue000" <= text <= "\uf8ff"):
                del self.pieces[self._link_start :]
            elif label := notes.label_in(text):
                self._write_mark(text, label)
        elif (
            len(self.pieces) == self._link_start + 1
            and len(text := self.pieces[-1]) < 6
            and (label := notes.label_in(text))
        ):
            self._write_mark(text, label)
        self._count_link()
        self._last_link_start, self._link_start = self._link_start, _NO_LINK

    def _write_mark(self, text: str, label: str) -> None:
        pieces, start = self.pieces, self._link_start
        name = self._href.partition("#")[2]
        before = "".join(piece[-20:] for piece in pieces[max(start - 2, 0) : start])
        if (
            name
            and self._notes
            and start - self._note_start < 200
            and notes.are_trimmings(pieces[self._note_start : start], self._notes[-1])
        ):
            # The note's link back to the text.
            del pieces[start:]
        elif start and self._link is not None and notes.is_mark(self._link, text, before):
            if pieces[start - 1] == " ":
                pieces[start - 1] = ""
            pieces[start:] = [f"[^{label}]"]
            if name:
                self.awaited_notes[name] = label
            if self._href.startswith("#"):
                self._href = ""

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

    def finish(self, box: int, *, is_last: bool = False) -> Block | None:
        """The block, if it has any text. The draft is then empty again."""
        if self._link_start != _NO_LINK:
            self._count_link()
            self._link_start = 0
        block = None
        if text := inline.join(self.pieces):
            markdown = inline.with_links(self.pieces, self._link_spans) if self._link_spans else text
            for label in dict.fromkeys(self._notes[:100]) if self._notes else ():
                text, markdown = (notes.without_own_label(one, label) for one in (text, markdown))
            block = Block(text, markdown, box, self._link_length, self.opener)
        self.pieces.clear()
        self._link_spans.clear()
        self._link_length, self._last_link_start, self.opener = 0, _NO_LINK, ""
        if self._notes and not is_last and notes.LABELLED.fullmatch(text):
            # The label waits for the note's first paragraph.
            self.pieces.append(f"{text} ")
            self._note_start = 1
            return None
        self._notes.clear()
        return block

    def _link_text(self) -> str:
        return "".join(self.pieces[self._link_start :]).strip()

    def _count_link(self) -> None:
        self._link_length += len(self._link_text())
        if self._resolve and (url := self._resolve(self._href)):
            self._link_spans.append((self._link_start, len(self.pieces), url))
