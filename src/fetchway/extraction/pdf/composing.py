"""Gives pages their structure, and checks each against PDFium's text."""

import re
from collections import Counter

from fetchway.extraction import limits
from fetchway.extraction.pdf.blocks import read_blocks
from fetchway.extraction.pdf.bookmarks import mark_headings
from fetchway.extraction.pdf.digits import mark_powers, with_numbers
from fetchway.extraction.pdf.forms import named_values, with_values
from fetchway.extraction.pdf.layout import read_layouts
from fetchway.extraction.pdf.lines import read_lines
from fetchway.extraction.pdf.links import add_links
from fetchway.extraction.pdf.margins import drop_running_heads
from fetchway.extraction.pdf.model import Block, Line, letters
from fetchway.extraction.pdf.pages import Page

# The two libraries spell a few accents and symbols differently.
_MAX_LOST_SHARE = 0.005
_MIN_JUDGED_LETTERS = 100
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_PLAIN_NOTE = "[This PDF is long, so from this page on it is plain text, without tables or form values.]"


def compose(content: bytes, pages: list[Page]) -> None:
    """Set the `blocks` of each page. One that has no structure keeps its plain text."""
    chosen, first_plain = _affordable(pages)
    values = {}
    for layout in read_layouts(content, chosen):
        page = pages[layout.number - 1]
        layout.spans = with_values(with_numbers(layout.spans, page.central_numbers), layout.fields)
        drawn = letters(page.text)
        lines = read_lines(layout, drawn)
        if _is_whole(letters("".join(line.text for line in lines)), drawn) and (
            layout.fields or _runs_as_drawn(lines, drawn)
        ):
            _respell_headings(lines, page.text)
            page.lines, page.height = lines, layout.height
            page.bookmarks = mark_headings(lines, page.bookmarks)
        else:
            values[page.number] = "\n".join(named_values(layout.fields))
    drop_running_heads(pages)
    for page in pages:
        if page is first_plain:
            values[page.number] = _PLAIN_NOTE
        plain = [Block(text) for text in (page.text, values.get(page.number)) if text]
        page.blocks = read_blocks(page.lines) or plain
        mark_powers(page.blocks, page.powers)
        if page.links and page.blocks:
            add_links(page.blocks, page.links)
        page.lines = []


def _affordable(pages: list[Page]) -> tuple[list[int], Page | None]:
    """The pages whose layout there is time for, and the first for which there is none."""
    chosen: list[int] = []
    length = 0
    for page in pages:
        if _suits_layout(page):
            length += len(page.text)
            if length > limits.MAX_PDF_LAYOUT_CHARACTERS:
                return chosen, page
            chosen.append(page.number)
    return chosen, None


def _suits_layout(page: Page) -> bool:
    if page.is_scan or not 0 < len(page.text) <= limits.MAX_PDF_LAYOUT_PAGE_CHARACTERS:
        return False
    return len(_RIGHT_TO_LEFT.findall(page.text)) < len(page.text) / 10


def _respell_headings(lines: list[Line], plain: str) -> None:
    """liteparse breaks words whose letters are spaced out."""
    for line in lines:
        if line.kind == "heading" and " " in line.text:
            found = re.search(" ?".join(map(re.escape, line.text.replace(" ", ""))), plain)
            if found and len(found[0]) < len(line.text):
                line.text = found[0]


def _runs_as_drawn(lines: list[Line], drawn: str) -> bool:
    """Lines are built from left to right, which scrambles text that runs down."""
    texts = [letters(line.text) for line in lines if line.spans]
    length = sum(map(len, texts))
    if length < _MIN_JUDGED_LETTERS:
        return True
    return length > 2 * len(texts) and sum(len(text) for text in texts if text in drawn) > length / 3


def _is_whole(found: str, expected: str) -> bool:
    lost = Counter(expected) - Counter(found) if found != expected else Counter()
    return lost.total() <= _MAX_LOST_SHARE * len(expected) and not any(map(str.isdigit, lost))
