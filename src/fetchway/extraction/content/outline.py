"""What a page's layout says of itself: where its text, its headline and its columns of links are."""

import re
from functools import cached_property
from itertools import islice
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray
from turbohtml import Element

from fetchway.extraction.html.layout import HEADING_LEVELS, Box, Layout

MAX_NOTICE_LENGTH = 200
MAX_MENU_LINKS = 10
# Nested lists would otherwise be read once for each level.
_SAMPLED_LINKS = 200
_SIDEBAR_NAME = re.compile(r" (?:nav(?:igation|bar)?|side-?(?:bar|nav|menu))(?: |$)", re.IGNORECASE)
_COLUMN_NAME = re.compile(r" col(?:umns?)?(?![a-z])")


def covered(layout: Layout, boxes: list[Box]) -> NDArray[np.bool_]:
    mask = np.zeros(len(layout.blocks), dtype=bool)
    for box in boxes:
        mask[box.start : box.end] = True
    return mask


class Outline:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        lengths = np.array([len(block.text) for block in layout.blocks])
        self.prose_lengths = np.maximum(lengths - [block.link_length for block in layout.blocks], 0)
        self._text_before = [0, *lengths.cumsum().tolist()]
        self._prose_before = [0, *self.prose_lengths.cumsum().tolist()]
        self._headings = [box for box in layout.boxes if box.tag in HEADING_LEVELS and box.start < box.end]
        self.sidebars = self._find_sidebars()
        self.headline = self._find_headline()

    def text(self, box: Box) -> int:
        return int(self._text_before[box.end] - self._text_before[box.start])

    def prose(self, box: Box) -> int:
        """The length of the text outside links."""
        return int(self._prose_before[box.end] - self._prose_before[box.start])

    def weight(self, box: Box) -> float:
        """Links count a little, so that a table of contents outweighs a copyright line."""
        return self.prose(box) + 0.1 * self.text(box)

    def is_links(self, box: Box) -> bool:
        return 2 * self.prose(box) < self.text(box)

    def holds_headline(self, box: Box) -> bool:
        return box.start <= self.headline < box.end

    def is_contents(self, box: Box) -> bool:
        """Whether most of its links lead to places in this page. One alone is a link that skips a menu."""
        first = islice(box.element.iter_elements("a"), _SAMPLED_LINKS)
        links = [link for link in first if link.attr("href")]
        inward = sum(map(self.leads_inward, links))
        return inward > 1 and 2 * inward > len(links)

    def leads_inward(self, link: Element) -> bool:
        fragment = (link.attr("href") or "").partition("#")[2]
        return fragment in self._anchors or unquote(fragment) in self._anchors

    @cached_property
    def _anchors(self) -> set[str]:
        return {name for name, _ in self.layout.anchors}

    def _find_sidebars(self) -> list[Box]:
        """Long columns of links, each just before the box with most of the prose."""
        boxes = self.layout.boxes
        most = max(0.6 * self.prose(boxes[0]), MAX_NOTICE_LENGTH)
        long = [box for box in boxes[1:] if box.end - box.start > MAX_MENU_LINKS and self.is_links(box)]
        if not long:
            return []
        texts = {(box.parent, box.start): box for box in boxes[1:] if self.prose(box) > most}
        # One line, such as a link to the source, may stand between the two.
        pairs = [(box, texts.get((box.parent, box.end + gap))) for box in long for gap in (0, 1)]
        return [box for box, text in pairs if text and self._flanks(box, text)]

    def _flanks(self, box: Box, text: Box) -> bool:
        headings = [one for one in self._headings if text.start <= one.start < text.end]
        if not headings or next(box.element.iter_elements(("pre", "main", "article")), None) is not None:
            return False
        if _SIDEBAR_NAME.search(box.label):
            return True
        if not (_COLUMN_NAME.search(box.label) and _COLUMN_NAME.search(text.label)):
            return False
        # Under the headline, a column of links to other pages may be what the page is for.
        return self._headings[0] is headings[0] or self.is_contents(box)

    def _find_headline(self) -> int:
        """The first of the highest headings. One that is all link, before another, is the site's name."""
        beside = covered(self.layout, self.sidebars)
        headings = [box for box in self._headings if not beside[box.start]]
        top = min((box.tag for box in headings), default="")
        if top != "h1":
            # Some generators set the title as a plain element.
            first = headings[0].start if headings else len(self.layout.blocks)
            for box in self.layout.boxes:
                if box.end == box.start + 1 <= first and box.label.endswith(" title") and self.prose(box):
                    return box.start
        highest = [box for box in headings if box.tag == top]
        if len(highest) > 1 and self._leads_away(highest[0]) and not self.is_links(highest[1]):
            return highest[1].start
        return highest[0].start if highest else -1

    def _leads_away(self, heading: Box) -> bool:
        return self.is_links(heading) and not any(map(self.leads_inward, heading.element.select("a[href]")))
