"""Paragraphs, lists, headings and listings from lines."""

import re
from collections.abc import Iterator

from fetchway.document import model
from fetchway.document.model import Container
from fetchway.extraction.pdf.lines import BULLET, NUMBER, SECTION_NUMBER
from fetchway.extraction.pdf.model import Line, Placed
from fetchway.extraction.pdf.wrapping import ENDS_SENTENCE, UNSPACED, unwrap

_MIN_LEADER_DOTS = 5
_LEADER = re.compile(rf"(?: ?\.){{{_MIN_LEADER_DOTS},}}+ ?")
_NEAR_LINES = 5
_MAX_INDENT = 200


def read_blocks(lines: list[Line], ids: Iterator[int]) -> list[Placed]:
    """`ids` numbers the document's lists and their items."""
    groups: list[list[Line]] = []
    for line in lines:
        if groups and _belongs(line, groups[-1]):
            groups[-1].append(line)
        else:
            groups.append([line])
    placed = []
    # The items that a later one may stand under, each with its left edge.
    open_items: list[tuple[float, Container]] = []
    for group in groups:
        first = group[0]
        if first.kind == "item":
            list_id = open_items[0][1].list_id if open_items else next(ids)
            open_items = [item for item in open_items if first.size < first.left - item[0] < 6 * first.size]
            text = unwrap(line.text for line in group)
            label = BULLET.match(text) or NUMBER.match(text)
            marker = label[0] if label and label.re is NUMBER else "- "
            open_items.append((first.left, Container(next(ids), marker, list_id)))
            text = text[label.end() if label else 0 :]
            block = model.paragraph(text, tuple(item for _, item in open_items))
        else:
            open_items, block = [], _block(group)
        placed.append(Placed(block, first.top, group[-1].bottom, first.size))
    return placed


def _belongs(line: Line, group: list[Line]) -> bool:
    first, last = group[0], group[-1]
    gap = (line.top - last.bottom) / (line.size or 1)
    if line.kind == "code":
        return first.kind == "code" and -0.5 < gap < 2
    if line.kind == "heading":
        is_alike = first.kind == "heading" and line.level is None and first.level is None
        return is_alike and line.region == last.region and not SECTION_NUMBER.match(line.text)
    if line.kind != "text" or first.kind not in ("text", "item"):
        return False
    if abs(line.size - last.size) > 0.2 * line.size and gap > 0.3:
        return False
    if line.region != last.region:
        # liteparse also ends a paragraph where the font changes.
        is_open = not ENDS_SENTENCE.search(last.text[-2:]) and last.width > 20 * line.size
        runs_on = line.text[0].islower() or UNSPACED.match(line.text) is not None
        return is_open and runs_on and -0.5 < gap < 0.6 and abs(line.left - last.left) < 3 * line.size
    if first.kind == "item":
        return gap < 0.6 or line.left > first.left + 1
    is_indented = line.left > last.left + line.size and last.right < line.right - line.size
    usual = (last.top - group[-2].bottom) / line.size if len(group) > 1 else 1.2
    return gap < 2 and not (ENDS_SENTENCE.search(last.text[-2:]) and (is_indented or gap > usual + 0.25))


def _block(group: list[Line]) -> model.Block:
    first = group[0]
    if first.kind == "table":
        return model.table(first.rows)
    if first.kind == "code":
        return model.code(_listing(group))
    if first.kind == "heading":
        name = unwrap(line.text for line in group)
        return model.heading(first.level or 0, name, name)
    rows: list[list[str]] = [[]]
    for index, (line, following) in enumerate(zip(group, [*group[1:], None], strict=True)):
        # The paragraph may go on in another column.
        near = group[max(index - _NEAR_LINES, 0) : index + _NEAR_LINES]
        right = max(other.right for other in near if other.left <= line.right)
        text = _LEADER.sub(" … ", line.text) if line.text.count(".") >= _MIN_LEADER_DOTS else line.text
        rows[-1].append(text)
        if following and (text != line.text or _ends_row(line, following, right)):
            rows.append([])
    return model.paragraph("\n".join(unwrap(row).strip() for row in rows))


def _ends_row(line: Line, following: Line, right: float) -> bool:
    """Whether the break was meant, as in an address or a row of figures, since the next word had room."""
    if line.text[-1].isdigit() and len(line.spans) > 1 and not following.text[0].islower():
        return True
    word = 1 if UNSPACED.match(following.text) else len(following.text.partition(" ")[0])
    is_narrow = right - line.left < 10 * line.size and not following.text[0].islower()
    return is_narrow or right - line.right > (0.6 * word + 3) * line.size


def _listing(lines: list[Line]) -> str:
    left = min(line.left for line in lines)
    longest = max((line.spans[0] for line in lines), key=lambda span: len(span.text))
    pitch = max(longest.width / len(longest.text), 1)
    rows = []
    bottom = lines[0].top
    for line in lines:
        if line.top - bottom > line.size:
            rows.append("")
        row = ""
        right = line.left
        for span in line.spans:
            row = row.ljust(min(round((span.left - left) / pitch), _MAX_INDENT))
            row += " " * (span.left - right > pitch / 2 and not row.endswith(" ")) + span.text
            right = span.right
        rows.append(row)
        bottom = line.bottom
    return "\n".join(rows)
