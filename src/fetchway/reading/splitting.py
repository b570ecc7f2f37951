"""Cutting a text into the passages that a query chooses among."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from fetchway.reading.cuts import passage_end, slice_end
from fetchway.reading.headings import Fence, Heading, Landmarks

PASSAGE_LENGTH = 400
_MIN_PASSAGE_LENGTH = 60

_BLOCK = re.compile(r"\S[^\n]*+(?:\n[ \t\r]*+\S[^\n]*+)*+")
_TABLE = re.compile(r"\n[ \t]*+\|?[ :]*+-++[ :]*+\|[-:| ]*+\r?(?=\n)")
_LIST_ITEM = re.compile(r"(?:[-*+]|\d{1,9}[.)]) ")


@dataclass(frozen=True, slots=True)
class Frame:
    """What the parts of a table or code block need around them when they are shown without the rest."""

    start: int
    end: int
    opener: str
    closer: str = ""


@dataclass(slots=True)
class Passage:
    start: int
    end: int
    path: tuple[Heading, ...]
    block_start: int
    frame: Frame | None = None


def split(text: str, landmarks: Landmarks, span: range, max_length: int) -> list[Passage]:
    """The passages of `span` in order, sized so that several fit in `max_length`."""
    size = max(_MIN_PASSAGE_LENGTH, min(PASSAGE_LENGTH, max_length // 3))
    marks: list[Heading | Fence] = [*landmarks.headings, *landmarks.fences]
    passages: list[Passage] = []
    path: tuple[Heading, ...] = ()
    position = 0
    for mark in sorted(marks, key=lambda mark: mark.start):
        if mark.start >= span.stop:
            break
        if mark.start > span.start:
            passages += _blocks(text, position, mark.start, path, size)
        position = mark.end
        if isinstance(mark, Fence):
            passages += _code(text, mark, path, max(size, max_length // 2))
            continue
        path = (*(heading for heading in path if heading.level < mark.level), mark)
    passages += _blocks(text, position, span.stop, path, size)
    passages = [passage for passage in passages if passage.end > span.start]
    if passages:
        passages[0].start = max(passages[0].start, span.start)
    return passages


def _blocks(text: str, start: int, end: int, path: tuple[Heading, ...], size: int) -> Iterator[Passage]:
    for block in _BLOCK.finditer(text, start, end):
        first, last = block.span()
        # Indentation is part of the block.
        first = max(start, text.rfind("\n", start, first) + 1)
        start = last
        if last - first <= size:
            yield Passage(first, last, path, first)
        elif header_end := _table_header_end(text, first, last):
            frame = Frame(first, last, text[first:header_end])
            for span in _lines(text, first, last, size // 2, 2 * size, header_end):
                yield Passage(*span, path, first, frame)
        elif _LIST_ITEM.match(text, first):
            for span in _lines(text, first, last, size // 2, size, first):
                yield Passage(*span, path, first)
        else:
            for span in _sentences(text, first, last, size):
                yield Passage(*span, path, first)


def _table_header_end(text: str, start: int, end: int) -> int:
    """Where the rows start, if the block is a pipe table or separated values; else 0."""
    line_end = text.find("\n", start, end)
    if line_end < 0:
        return 0
    if rule := _TABLE.match(text, line_end, end):
        return rule.end() + 1
    header, *rows = text[start : min(end, start + 4000)].split("\n", 6)[:-1] or [""]
    for separator in ",\t;":
        columns = header.count(separator)
        is_header = columns and (separator == "\t" or f"{separator} " not in header)
        if is_header and len(rows) >= 2 and all(row.count(separator) >= columns for row in rows):
            return line_end + 1
    return 0


def _lines(text: str, start: int, end: int, size: int, longest: int, body: int) -> Iterator[tuple[int, int]]:
    """Runs of whole lines, each with at least one line after `body`. Only a line over `longest` is cut."""
    while start < end:
        body = max(start, body)
        stop = end if end - body <= size else text.rfind("\n", body, body + size) + 1
        stop = stop or text.find("\n", body, end) + 1 or end
        if stop - body > longest:
            for piece_start, piece_end in _sentences(text, body, stop, longest):
                yield (start if piece_start == body else piece_start), piece_end
        else:
            yield start, stop
        start = stop


def _sentences(text: str, start: int, end: int, size: int) -> Iterator[tuple[int, int]]:
    while end - start > size:
        stop = passage_end(text, start, start + size)
        yield start, stop
        start = stop
    yield start, end


def _code(text: str, fence: Fence, path: tuple[Heading, ...], longest_whole: int) -> Iterator[Passage]:
    start, end = fence.start, fence.end
    body = text.find("\n", start, end) + 1 or end
    opener = text[start:body]
    frame = Frame(start, end, opener, " " * opener.index(fence.marker) + fence.marker)
    if end - start <= longest_whole:
        yield Passage(start, end, path, start, frame)
        return
    size = min(2 * PASSAGE_LENGTH, longest_whole)
    # The closing fence stays with the last line of code.
    last_line = text.rfind("\n", start, end)
    while last_line - body > size or end - body > 2 * size:
        body = slice_end(text, body, body + size)
        yield Passage(start, body, path, fence.start, frame)
        start = body
    yield Passage(start, end, path, fence.start, frame)
