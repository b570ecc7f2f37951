"""The pages as one document, with levels for its headings and without its running heads."""

import math
from bisect import bisect
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, count, groupby, repeat

from fetchway.document import markup, model
from fetchway.document.model import Document, Omitted
from fetchway.document.structure import Landmark
from fetchway.extraction import unread
from fetchway.extraction.cleaning import clean, one_line
from fetchway.extraction.pdf.blocks import read_blocks
from fetchway.extraction.pdf.bookmarks import mark_headings
from fetchway.extraction.pdf.figures import first_tops
from fetchway.extraction.pdf.glyphs import STRUCK, with_strikes
from fetchway.extraction.pdf.lines import SECTION_NUMBER
from fetchway.extraction.pdf.links import add_links
from fetchway.extraction.pdf.margins import Margin, mark_running_heads
from fetchway.extraction.pdf.model import Line, Placed, letters
from fetchway.extraction.pdf.pages import Page
from fetchway.extraction.pdf.wrapping import paragraphs

_DEEPEST = 6
# Fewer bookmarks than this make no outline, so heading levels then follow size and numbering.
_MIN_BOOKMARKS = 3
_PLAIN_SIZE = 10


def assemble(pages: list[Page], *, full: bool) -> Document:
    if not full:
        mark_running_heads({page.number: page.margins for page in pages if page.text.strip()})
    heads = [row.omitted for page in pages for row in page.margins if row.omitted and _drop(page, row)]
    ids = count(1)
    placed = [_blocks(page, ids) for page in pages]
    headings = [each for blocks in placed for each in blocks if each.block.kind == "heading"]
    ranks = {style: rank for rank, style in enumerate(sorted(set(map(_style, headings))), 1)}
    marked = sum(heading.block.level > 0 for heading in headings)
    has_outline = marked + sum(len(page.bookmarks) for page in pages) >= _MIN_BOOKMARKS
    # Marks alone must not pass for a document's text.
    figures = first_tops({page.number: page.figures for page in pages}) if any(placed) else {}
    blocks: list[model.Block] = []
    landmarks, anchors = [], {}
    parent = None
    for page, on_page in zip(pages, placed, strict=True):
        waiting = sorted(page.bookmarks, key=lambda bookmark: bookmark.top)
        page_start = len(blocks)
        if on_page or page.is_scan or page.number in figures:
            blocks.append(model.page_break(page.number))
        for each in on_page:
            if each.top >= figures.get(page.number, math.inf) and not each.block.containers:
                del figures[page.number]
                blocks.append(model.paragraph(markup.figure_mark(page.number)))
            while waiting and (waiting[0].top < each.bottom or each is on_page[-1]):
                parent, title, _ = waiting.pop(0)
                landmarks.append(Landmark(parent, title, page_start if each is on_page[0] else len(blocks)))
            block = each.block
            if block.kind == "heading":
                level = block.level or ranks[_style(each)]
                if has_outline and block.level:
                    parent = block.level
                elif has_outline:
                    level = parent + 1 if parent else level
                    landmarks.append(Landmark(level, block.name, len(blocks), is_listed=False))
                block = block._replace(level=min(level, _DEEPEST))
            blocks.append(block)
        landmarks += [Landmark(bookmark.level, bookmark.title, page_start) for bookmark in waiting]
        if page.number in figures:
            blocks.append(model.paragraph(markup.figure_mark(page.number)))
        if page.is_scan:
            anchors[unread.anchor(page.number)] = len(blocks)
            blocks.append(model.paragraph(unread.MARK))
    omitted = Omitted(document=Document(blocks=list(map(model.paragraph, heads)))) if heads else None
    return Document(blocks=blocks, anchors=anchors, landmarks=landmarks, omitted=omitted)


def _drop(page: Page, row: Margin) -> bool:
    """Leave only what is to be kept of the row. Returns whether it was found as lines of its own."""
    expected = sorted(letters(row.text))
    if page.lines:
        found = [line for line in page.lines if line.spans and not line.level and line.is_level_with(row)]
        if not found or sorted(letters("".join(line.text for line in found))) != expected:
            return False
        kept = replace(found[0], text=row.kept, kind="text")
        page.lines = [
            kept if line is found[0] else line
            for line in page.lines
            if (row.kept and line is found[0]) or not any(line is other for other in found)
        ]
        # With no lines left, the plain text would stand in.
        page.text = page.text if page.lines else ""
        return True
    lines = page.text.split("\n")
    length = len("".join(row.text.split()))
    same = [
        index
        for index, line in enumerate(lines)
        if len(line) - line.count(" ") == length and sorted(letters(line)) == expected
    ]
    if len(same) == 1:
        lines[same[0]] = row.kept
        page.text = "\n".join(lines)
    return len(same) == 1


def _blocks(page: Page, ids: Iterator[int]) -> list[Placed]:
    blocks = read_blocks(page.lines, ids) if page.lines else _plain_blocks(page)
    blocks += (Placed(model.paragraph(note)) for note in page.notes)
    for each in blocks if STRUCK in page.text else ():
        block = each.block
        rows = [list(map(with_strikes, row)) for row in block.rows]
        each.block = block._replace(text=with_strikes(block.text), name=with_strikes(block.name), rows=rows)
    if page.links and blocks:
        add_links(blocks, page.links)
    return blocks


def _plain_blocks(page: Page) -> list[Placed]:
    """Paragraphs, and a heading for each line that a bookmark or liteparse names."""
    rows = zip(page.text.split("\n"), chain(page.baselines, repeat(0.0)), strict=False)
    lines = [Line(0, y - _PLAIN_SIZE, 0, y, [], text, _PLAIN_SIZE) for text, y in rows]
    for line in lines if page.titles else ():
        if (key := letters(line.text)) and key in page.titles:
            line.kind, line.size = "heading", page.titles[key]
    page.bookmarks = mark_headings(lines, page.bookmarks)
    tops = sorted(bookmark.top for bookmark in page.bookmarks)
    blocks = []
    for (kind, _), group in groupby(lines, lambda line: (line.kind, bisect(tops, line.bottom))):
        run = list(group)
        if kind == "heading":
            for line in run:
                name = one_line(clean(line.text))
                blocks.append(
                    Placed(model.heading(line.level or 0, name, name), line.top, line.bottom, line.size)
                )
        else:
            texts = paragraphs("\n".join(line.text for line in run))
            blocks += (
                Placed(model.paragraph(text), run[0].top, run[-1].bottom or math.inf) for text in texts
            )
    return blocks


def _style(heading: Placed) -> tuple[int, int]:
    number = SECTION_NUMBER.match(heading.block.text)
    return -round(heading.size), number[1].count(".") if number else 0
