"""Reads a file with anydoc, and turns its blocks into ours.

Only `to_document` is called. It is native code with no networking. `to_markdown` offers hosted OCR.
Unaided, anydoc keeps hidden text and turns 10⁶ into 106, so a file's XML is rewritten first.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

import anydoc

from fetchway.document import markup, model
from fetchway.document.model import QUOTE, Block, Container
from fetchway.extraction.cleaning import clean, one_line
from fetchway.extraction.office.appearance import CODE, END, INDENT, INSERT, LEVELS, unmarked
from fetchway.extraction.office.numerals import numeral
from fetchway.extraction.office.package import Reading, locked
from fetchway.results import Code, Refused

BULLET = "-"
_NUMERALS = {"lower_alpha": "lowerLetter", "upper_alpha": "upperLetter"}
_NUMERALS |= {"lower_roman": "lowerRoman", "upper_roman": "upperRoman"}
_LABEL = re.compile(f"([{LEVELS}])([^{END}]*){END}")
_SENTENCE = re.compile(r"(?:[^\s=;{}<>_|\\]+ +){5,}[^\s=;{}<>_|\\]+[.!?:][\"”’)]? *")
_ids = count(1)


class Items:
    """The items of one list, each indented under the last one of a lower level."""

    def __init__(self) -> None:
        self._id = next(_ids)
        self._parents: list[tuple[int, int]] = []

    def next(self, level: int, label: str) -> Container:
        while self._parents and self._parents[-1][0] >= level:
            self._parents.pop()
        indent = self._parents[-1][1] if self._parents else 0
        self._parents.append((level, indent + (len(label) + 1 if label[:-1].isdecimal() else 2)))
        return Container(next(_ids), f"{' ' * indent}{label} ", self._id)


def read_blocks(
    content: bytes,
    format: anydoc.Format,
    reading: Reading,
    *,
    inserts: Sequence[Sequence[Block]] = (),
    stand_ins: Mapping[int, str] | None = None,
) -> list[Block]:
    """`inserts` are the blocks that `INSERT` names. `stand_ins` translates the text first."""
    try:
        document = anydoc.to_document(content, format)
    except anydoc.EncryptedError:
        raise locked() from None
    except anydoc.ResourceLimitError as error:
        reason = f"The document is too large or too deeply nested to convert ({error})."
        raise Refused(Code.TOO_LARGE, reason) from None
    return _Mapper(document, reading, inserts, stand_ins).all_blocks()


class _Mapper:
    def __init__(
        self,
        document: anydoc.Document,
        reading: Reading,
        inserts: Sequence[Sequence[Block]],
        stand_ins: Mapping[int, str] | None,
    ) -> None:
        self._document, self._reading, self._inserts, self._stand_ins = document, reading, inserts, stand_ins
        self._notes = {note.id: note for note in document.notes}
        self._numbers: dict[str, int] = {}
        self._cited: list[anydoc.Note] = []

    def all_blocks(self) -> list[Block]:
        blocks = self._blocks(self._document.blocks)
        # A note that only hidden text cites is left out. The list grows when a note cites another.
        for number, note in enumerate(self._cited, 1):
            blocks.append(model.paragraph(f"[^{number}]: {_as_line(self._blocks(note.blocks))}"))
        return blocks

    def _blocks(self, sources: list[anydoc.Block], within: tuple[Container, ...] = ()) -> list[Block]:
        blocks: list[Block] = []
        lines: list[str] = []
        items = None
        for source in sources:
            kind = source.kind
            text = self._text(source.content or ()) if kind == "paragraph" else ""
            label = None if text.isascii() else _LABEL.search(text)
            if not label and (CODE in text or (lines and kind == "paragraph" and not text.strip())):
                lines.append(text)
                continue
            if lines:
                blocks += _code(lines, within)
                lines, items = [], None
            if label:
                items = items or Items()
                words = _lines(text.replace(label[0], "", 1))
                item = items.next(LEVELS.index(label[1]), clean(label[2]))
                blocks.append(
                    model.paragraph(words, (*within, item))
                    if words
                    else model.paragraph(clean(label[2]), within)
                )
            elif text.startswith(INSERT) and text[1:].isdecimal() and int(text[1:]) < len(self._inserts):
                blocks += self._inserts[int(text[1:])]
            elif kind != "paragraph":
                items = None
                blocks += self._other(source, within)
            elif text := _lines(text):
                items = None
                blocks.append(model.paragraph(text, within))
        return blocks + _code(lines, within) if lines else blocks

    def _other(self, source: anydoc.Block, within: tuple[Container, ...]) -> Iterator[Block]:
        if source.kind == "heading":
            text = _LABEL.sub(r"\2 ", self._text(source.content or ()))
            yield model.heading(source.level or 1, one_line(_lines(text)), "", within)
        elif source.kind == "code_block":
            yield model.code(
                _indented((source.text or "").translate(self._stand_ins or {}).split("\n")), "", within
            )
        elif source.kind == "math":
            yield model.paragraph(clean(f"$${source.text}$$"), within)
        elif source.blocks:
            yield from self._blocks(source.blocks, (*within, Container(next(_ids), QUOTE)))
        elif source.list:
            yield from self._list(source.list, Items(), 0, within)
        elif source.table:
            yield from self._table(source.table, within)

    def _list(
        self, source: anydoc.List, items: Items, level: int, within: tuple[Container, ...]
    ) -> Iterator[Block]:
        for number, item in enumerate(source.items, source.start):
            counter = f"{numeral(number, _NUMERALS.get(source.marker, 'decimal'))}."
            label = BULLET if source.marker == "bullet" else one_line(clean(item.marker_label or counter))
            inside = (*within, items.next(level, label))
            own: list[anydoc.Block] = []
            for block in item.blocks:
                if block.list:
                    yield from self._blocks(own, inside)
                    yield from self._list(block.list, items, level + 1, within)
                    own = []
                else:
                    own.append(block)
            yield from self._blocks(own, inside)

    def _table(self, table: anydoc.Table, within: tuple[Container, ...]) -> list[Block]:
        grid = table.grid
        self._reading.count(cells=len(grid) * max(map(len, grid), default=0))
        cells = [[self._blocks(slot.cell.blocks) if slot.cell else [] for slot in row] for row in grid]
        inner = [block for row in cells for cell in row for block in cell]
        # A frame around text, or a table whose cells do not fit on one line each.
        if sum(map(len, grid)) == 1 or any(map(_needs_lines, inner)):
            return [block._replace(containers=within + block.containers) for block in inner]
        rows = [[_as_line(cell) for cell in row] for row in cells]
        for row, slots in zip(rows, grid, strict=True):
            # A title across the whole table stands once.
            is_one_cell = slots and slots[0].cell and slots[0].cell.col_span == len(slots)
            for column, slot in enumerate(() if is_one_cell else slots):
                if (top := slot.origin_row) is not None:
                    row[column] = rows[top][slot.origin_col or 0]
                    self._reading.count(repeated=len(row[column]))
        return [model.table([row for row in rows if any(row)], within)]

    def _text(self, inlines: Sequence[anydoc.Inline]) -> str:
        pieces: list[str] = []
        for inline in inlines:
            kind = inline.kind
            if kind == "text":
                text = inline.text or ""
                if self._stand_ins:
                    text = text.translate(self._stand_ins)
                if inline.style and inline.style.strike and (core := text.strip()):
                    text = text.replace(core, f"~~{core}~~")
                    if pieces and pieces[-1].endswith("~~") and text.startswith("~~"):
                        text = pieces.pop()[:-2] + text[2:]
                pieces.append(text)
            elif kind == "link" and (target := inline.target):
                text = self._text(inline.content or ())
                is_kept = target.kind != "anchor" and (core := text.strip())
                url = is_kept and self._reading.link(target.value.translate(self._stand_ins or {}))
                pieces.append(text.replace(core, markup.link(core, url)) if url else text)
            elif kind == "line_break":
                pieces.append("\n")
            elif kind == "math":
                pieces.append(f"${inline.text}$")
            elif kind == "checkbox":
                pieces.append("[x] " if inline.checked else "[ ] ")
            elif note := self._notes.get(inline.note_id or ""):
                if note.id not in self._numbers:
                    self._cited.append(note)
                pieces.append(f"[^{self._numbers.setdefault(note.id, len(self._cited))}]")
        return "".join(pieces)


def _lines(text: str) -> str:
    text = clean(unmarked(text))
    return "\n".join(filter(None, map(one_line, text.split("\n")))) if "\n" in text else one_line(text)


def _code(lines: list[str], within: tuple[Container, ...]) -> list[Block]:
    """Letters and contracts are typed in Courier too, so lines that are mostly sentences stay paragraphs."""
    texts = [text for line in lines if (text := _lines(line))]
    in_sentences = sum(
        len(text) for text in texts if _SENTENCE.fullmatch(text[-300:].lstrip()) and text[0] not in "#/"
    )
    if 2 * in_sentences > sum(map(len, texts)):
        return [model.paragraph(text, within) for text in texts]
    return [model.code(_indented(lines), "", within)]


def _indented(lines: list[str]) -> str:
    margins = sorted({line.count(INDENT) for line in lines if unmarked(line).strip()})
    indents = {margin: "    " * depth for depth, margin in enumerate(margins)}
    return "\n".join(
        (indents.get(paragraph.count(INDENT), "") + line).rstrip()
        for paragraph in lines
        for line in clean(unmarked(paragraph)).split("\n")
    ).strip("\n")


def _needs_lines(block: Block) -> bool:
    return block.kind == "table" or (block.kind == "code" and ("\n " in block.text or "\n\t" in block.text))


def _as_line(blocks: list[Block]) -> str:
    if len(blocks) == 1 and not (blocks[0].containers or blocks[0].rows):
        return one_line(blocks[0].text)
    texts, seen = [], set()
    for block in blocks:
        for item in block.containers:
            if item.marker != QUOTE and item.id not in seen:
                seen.add(item.id)
                # In a cell's one line, a dash would pass for a minus.
                texts.append("•" if item.marker.strip() == BULLET else item.marker)
        texts += [block.text, *(cell for row in block.rows for cell in row)]
    return one_line(" ".join(texts))
