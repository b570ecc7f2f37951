"""The one writer of Markdown. It records where each heading, code block, table and page lies as it writes."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from fetchway.document import markup, scanner
from fetchway.document.model import QUOTE, Block, Container, Document, Omitted
from fetchway.document.structure import (
    MAX_HEADING_LENGTH,
    Fence,
    Heading,
    Marks,
    OmittedText,
    Run,
    Structure,
    Table,
)

# Omitted text is loaded for every query. Past this many characters, only `full` has the rest.
_MAX_OMITTED_LENGTH = 500_000


class Written(NamedTuple):
    text: str
    structure: Structure
    # Where each block starts. One with no text starts where the next one does.
    starts: list[int]
    # In characters.
    omitted_length: int = 0


def write(document: Document) -> Written:
    writer = _Writer()
    for block in document.blocks:
        writer.add(block)
    text, starts = "".join(writer.pieces), writer.finished_starts()
    omitted, omitted_length = _write_omitted(document.omitted, starts) if document.omitted else (None, 0)
    count, offsets = len(starts), [*starts, len(text)]
    structure = Structure(
        marks=writer.marks,
        anchors={name: starts[index] for name, index in document.anchors.items() if index < count}
        | {f"page={page.name.removeprefix('Page ')}": page.start for page in writer.marks.pages},
        landmarks=[
            each._replace(
                start=starts[each.start], end=None if each.end is None else offsets[min(each.end, count)]
            )
            for each in document.landmarks
            if each.start < count
        ],
        is_markdown=not any(block.kind == "verbatim" for block in document.blocks[:1]),
        syntax=document.syntax,
        claimed_path=document.claimed_path,
        omitted=omitted,
    )
    return Written(text, structure, starts, omitted_length)


def to_markdown(blocks: Sequence[Block]) -> str:
    return write(Document(blocks=blocks)).text


def _write_omitted(omitted: Omitted, main_starts: list[int]) -> tuple[OmittedText | None, int]:
    text, structure, starts, _ = write(omitted.document)
    if not text:
        return None, 0
    kept, offsets = bisect_left(starts, _MAX_OMITTED_LENGTH), [*starts, len(text)]
    ends = [*(first for first, _ in omitted.runs[1:]), len(starts)]
    runs = [
        Run(starts[first], offsets[end], None if place is None else main_starts[place])
        for (first, place), end in zip(omitted.runs, ends, strict=True)
        if first < kept
    ]
    menus: list[tuple[int, int]] = []
    for index in sorted(index for index in omitted.menus if index < kept):
        is_joined = menus and menus[-1][1] == starts[index]
        menus.append((menus.pop()[0] if is_joined else starts[index], offsets[index + 1]))
    structure = structure.up_to(_MAX_OMITTED_LENGTH) if len(text) > _MAX_OMITTED_LENGTH else structure
    return OmittedText(text=text[:_MAX_OMITTED_LENGTH], structure=structure, runs=runs, menus=menus), len(
        text
    )


class _Writer:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.marks = Marks([], [], [], [])
        self._length = 0
        self._starts: list[int | None] = []
        # What stands before the later lines of each container that has begun, by its id.
        self._indents: dict[int, str] = {}
        self._last_containers: tuple[Container, ...] = ()
        # The fence that the last block left open.
        self._unclosed = ""

    def add(self, block: Block) -> None:
        if not (text := _markdown_of(block)):
            self._starts.append(None)
            return
        if self._unclosed:
            self._close_fence()
        containers = block.containers
        separator = self._separator(block) if self.pieces else ""
        written = self._contained(text, containers) if containers else text
        start = self._length + len(separator)
        self._starts.append(start)
        self.pieces += (separator, written)
        self._length, self._last_containers = start + len(written), containers
        if block.kind != "paragraph":
            self._record(block, written, start)

    def finished_starts(self) -> list[int]:
        starts, following = [], self._length
        for start in reversed(self._starts):
            starts.append(following := following if start is None else start)
        return starts[::-1]

    def _record(self, block: Block, written: str, start: int) -> None:
        end, marks = start + len(written), self.marks
        if block.kind == "heading":
            name = " ".join(block.name.split()) or scanner.plain_name(block.text.replace("\n", " "))
            marks.headings.append(Heading(block.level, name[:MAX_HEADING_LENGTH], start, end))
        elif block.kind == "code":
            code_end = written.rindex("\n")
            marks.fences.append(Fence(start, end, start + code_end, written[code_end + 1 :]))
        elif block.kind == "table" and len(block.rows) > 1:
            marks.tables.append(Table(start, start + written.index("\n", written.index("\n") + 1) + 1, end))
        elif block.kind == "page":
            marks.pages.append(Heading(1, f"Page {block.level}", start, end))
        elif block.kind == "markdown":
            found = scanner.scan(written)
            marks.extend(found.moved(lambda offset: offset + start))
            if found.fences and found.fences[-1].code_end == len(written):
                self._unclosed = found.fences[-1].closer

    def _close_fence(self) -> None:
        """Otherwise it would swallow the blocks after it."""
        closing, self._unclosed = f"\n{self._unclosed}", ""
        self.pieces.append(closing)
        self._length += len(closing)
        self.marks.fences[-1] = self.marks.fences[-1]._replace(end=self._length)

    def _separator(self, block: Block) -> str:
        now, before = block.containers, self._last_containers
        if block.is_tight:
            return "\n"
        if not now or not before:
            return "\n\n"
        depth = 0
        while depth < len(now) and depth < len(before) and now[depth].id == before[depth].id:
            depth += 1
        if depth < len(now) and (item := now[depth]).marker != QUOTE:
            left = before[depth] if depth < len(before) else None
            is_next_item = left and (left.list_id == item.list_id or item.marker[0] == " ")
            if is_next_item or (depth and now[depth - 1].marker != QUOTE):
                return "\n"
        return "\n" + "".join(self._indents[shared.id] for shared in now[:depth]).rstrip() + "\n"

    def _contained(self, text: str, containers: tuple[Container, ...]) -> str:
        opening, indents = "", self._indents
        for id, marker, _ in containers:
            if id in indents:
                opening += indents[id]
            else:
                indents[id] = marker if marker == QUOTE else " " * len(marker)
                opening += marker
        if "\n" not in text:
            return opening + text
        indent = "".join(indents[container.id] for container in containers)
        first, *rest = text.split("\n")
        return "\n".join([opening + first, *(indent + line if line else indent.rstrip() for line in rest)])


def _markdown_of(block: Block) -> str:
    kind, text = block.kind, block.text
    if kind == "paragraph":
        return text and markup.paragraph(text)
    if kind == "heading":
        return text and f"{'#' * min(block.level, 6)} " + text.replace("\n", " ")
    if kind == "code":
        return markup.fence(text, block.name) if text.strip() else ""
    if kind == "table":
        return markup.pipe_table(block.rows) if any(block.rows) else ""
    return f"[Page {block.level}]" if kind == "page" else text
