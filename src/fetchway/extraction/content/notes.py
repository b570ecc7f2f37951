"""Keeps every note that the kept text points to, wherever it stands."""

import re

from fetchway.extraction.content.regions import Mask
from fetchway.extraction.html.layout import Layout

_MARK = re.compile(r"\[\^[^\]]{1,8}\]")
_MAX_NOTE_BLOCKS = 12


def keep_notes(layout: Layout, keep: Mask) -> None:
    marked = [(index, block.text) for index, block in enumerate(layout.blocks) if "[^" in block.text]
    wanted = {mark for index, text in marked if keep[index] for mark in _MARK.findall(text)}
    for index, text in marked:
        if (label := _MARK.match(text)) and label[0] in wanted and text.startswith(":", label.end()):
            start, end = _extent(layout, index)
            keep[start:end] = True


def _extent(layout: Layout, first: int) -> tuple[int, int]:
    """A note runs to the end of the largest box that starts with it and holds no other note."""
    end = first + 1
    box = layout.boxes[layout.blocks[first].box]
    while box.start == first and box.end - first <= _MAX_NOTE_BLOCKS and box is not layout.boxes[0]:
        if any(_MARK.match(block.text) for block in layout.blocks[end : box.end]):
            break
        end, box = box.end, layout.boxes[box.parent]
    return first, end
