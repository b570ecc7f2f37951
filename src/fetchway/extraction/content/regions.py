"""Finds the content's region by the markup, and keeps all of it but what is clearly furniture.

Furniture is what a tag or a role declares to be so. A class or an id only raises the suspicion, since names
are often made from a heading's own words: the box must also stand apart from the text, or be mostly links.
"""

import re
from functools import partial
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from fetchway.extraction.html.layout import HEADING_LEVELS, Box, Layout

Mask = NDArray[np.bool_]

_MAIN = re.compile(r"main |article |\S+ main ")
_MENU = re.compile(r"nav |\S+ (?:navigation|menu(?:bar)?) ")
_FRAME = re.compile(r"dialog |\S+ (?:contentinfo|search|dialog) ")
_BESIDE = re.compile(r"aside |footer |\S+ complementary ")
_HEADER = re.compile(r"^header | (?:site-?|page-?)?(?:header|banner)(?: |$)")
_FOOTER = re.compile(r"(?:^| )footer(?: |$)")
_CONTROL_WORDS = (
    "(?:top|main|site|sub)?nav(?:bar|igation|header|footer)?|breadcrumbs?|pagination|pager|skip"
    "|share|sharing|social|newsletter|subscribe|signup|consent|gdpr|promo|ads?|advert|advertisement"
    "|sponsored|side-?bar"
)
_FRAME_WORDS = "(?:site|page)?footer|masthead|topbar|cookies?|related|recommended|popup|modal|copyright"
_CONTROL_NAME = re.compile(rf"(?<![a-z\d:])(?:{_CONTROL_WORDS})(?![a-z\d])")
_FURNITURE_NAME = re.compile(rf"(?<![a-z])(?:{_CONTROL_WORDS}|{_FRAME_WORDS})(?![a-z])")
_PAGER_NAME = re.compile(r" (?:nav\S*|header)(?: |$)")
_PAGER_LINK = "a[rel=prev], a[rel=next], a[accesskey=p], a[accesskey=n]"
_POST_NAME = re.compile(r" (?:comment|post|reply|answer|message)(?: |$)")
_COPYRIGHT = re.compile("©|^copyright|all rights reserved", re.IGNORECASE)
_NOT_A_LETTER = re.compile(r"[\W\d_]")
_MAX_CAPTION_LENGTH = 30
_MAX_NOTICE_LENGTH = 200
_MAX_PROMOTION_LENGTH = 600
_MAX_MENU_LINKS = 10


class _Outline:
    """How much text a box holds, and where the page's headline is."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        lengths = np.array([len(block.text) for block in layout.blocks])
        self.prose_lengths = np.maximum(lengths - [block.link_length for block in layout.blocks], 0)
        self._text_before = [0, *lengths.cumsum().tolist()]
        self._prose_before = [0, *self.prose_lengths.cumsum().tolist()]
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

    def _find_headline(self) -> int:
        """The first of the highest headings. One that is all link, before another, is the site's name."""
        headings = [box for box in self.layout.boxes if box.tag in HEADING_LEVELS and box.start < box.end]
        top = min((box.tag for box in headings), default="")
        if top != "h1":
            # Some generators set the title as a plain element.
            first = headings[0].start if headings else len(self.layout.blocks)
            for box in self.layout.boxes:
                if box.end == box.start + 1 <= first and box.label.endswith(" title") and self.prose(box):
                    return box.start
        highest = [box for box in headings if box.tag == top]
        if len(highest) > 1 and self.is_links(highest[0]) and not self.is_links(highest[1]):
            return highest[1].start
        return highest[0].start if highest else -1


def by_markup(layout: Layout) -> Mask:
    """The marked content, or else the page less its frame and the links and notices at its two ends."""
    outline = _Outline(layout)
    marked = _marked_content(outline)
    inside = _region(outline, marked)
    keep = ~_furniture(outline, inside, layout.boxes[1:])
    if marked:
        in_posts = _covered(layout, [box for box in layout.boxes if _POST_NAME.search(box.label)])
        return keep & (_with_headline(layout, inside, keep) | in_posts)
    kept = np.flatnonzero(keep).tolist()
    opening = list(takewhile(partial(_is_links, outline), kept))
    closing = list(takewhile(partial(_is_footer, outline), reversed(kept)))
    is_whole_page = _covered(layout, _body_of_text(outline)).all()
    for edge in (opening, closing):
        # More links than a menu has are a table of contents.
        is_short = sum(len(layout.blocks[index].text) for index in edge) < _MAX_NOTICE_LENGTH
        if (is_short and len(edge) <= _MAX_MENU_LINKS) or (edge is opening and len(edge) <= outline.headline):
            keep[edge] = False if is_whole_page else inside[edge]
    return keep


def frame_among(layout: Layout, blocks: Mask) -> Mask:
    """Which of some blocks the markup shows to be furniture."""
    outline = _Outline(layout)
    before = [0, *blocks.cumsum().tolist()]
    boxes = [box for box in layout.boxes[1:] if before[box.end] > before[box.start]]
    return blocks & _furniture(outline, _region(outline, _marked_content(outline)), boxes)


def _region(outline: _Outline, marked: list[Box]) -> Mask:
    inside = _covered(outline.layout, marked or _body_of_text(outline))
    if not marked:
        inside[: max(outline.headline, 0)] = False
    return inside


def _covered(layout: Layout, boxes: list[Box]) -> Mask:
    covered = np.zeros(len(layout.blocks), dtype=bool)
    for box in boxes:
        covered[box.start : box.end] = True
    return covered


def _marked_content(outline: _Outline) -> list[Box]:
    """The outermost `main` and `article` elements, unless most of the text is elsewhere."""
    boxes = outline.layout.boxes
    marked: list[Box] = []
    for box in boxes:
        if _MAIN.match(box.label) and (not marked or box.start >= marked[-1].end):
            marked.append(box)
    if not marked or any(
        box.tag != "article" and outline.holds_headline(box) and box.end - box.start > 1 for box in marked
    ):
        return marked
    inside = _covered(outline.layout, marked)
    weight = sum(map(outline.weight, marked))
    if weight > outline.prose_lengths[~inside].sum():
        return marked
    others = [box for box in boxes if _POST_NAME.search(box.label) or _is_named_or_declared(box)]
    elsewhere = ~inside & ~_covered(
        outline.layout, [box for box in others if not outline.holds_headline(box)]
    )
    return marked if weight > outline.prose_lengths[elsewhere].sum() else []


def _is_named_or_declared(box: Box) -> bool:
    return bool(
        _BESIDE.match(box.label) or _MENU.match(box.label) or _FURNITURE_NAME.search(box.label.lower())
    )


def _body_of_text(outline: _Outline) -> list[Box]:
    """The smallest box with the headline and most of the text, and the sections beside it."""
    boxes = outline.layout.boxes
    most = 0.6 * outline.weight(boxes[0])
    found = boxes[0]
    for box in boxes[1:]:
        if box.end - box.start > 1 and outline.weight(box) > most:
            found = box if outline.headline < 0 or outline.holds_headline(box) else found
    classes = found.element.attr("class")
    if found.tag != "section" and not (classes and "section" in classes):
        return [found]
    return [
        box
        for box in boxes[1:]
        if box.parent == found.parent and box.tag == found.tag and box.element.attr("class") == classes
    ]


def _furniture(outline: _Outline, inside: Mask, boxes: list[Box]) -> Mask:
    layout = outline.layout
    furniture = np.zeros(len(layout.blocks), dtype=bool)
    most = 0.6 * outline.weight(layout.boxes[0])
    menus = []
    inside_before = [0, *inside.cumsum().tolist()]
    for box in boxes:
        if box.start == box.end or furniture[box.start] or box.tag in HEADING_LEVELS:
            continue
        if _is_pager(outline, box):
            furniture[box.start : box.end] = True
            continue
        # A wrapper may be named for what it has, such as "with-sidebar".
        if outline.weight(box) > most and (outline.holds_headline(box) or not outline.is_links(box)):
            continue
        if inside_before[box.start] == inside_before[box.end]:
            furniture[box.start : box.end] = _is_furniture_outside(outline, box)
        elif not outline.holds_headline(box) and not _MAIN.match(box.label):
            if _MENU.match(box.label):
                menus.append(box)
            else:
                furniture[box.start : box.end] = _is_furniture_inside(outline, box)
    # A menu in the midst of the text is its table of contents, and so is one that is all the page has.
    text = np.flatnonzero(inside & ~furniture & ~_covered(layout, menus))
    for box in menus:
        is_all = outline.prose_lengths[text].sum() < _MAX_NOTICE_LENGTH and box.end - box.start > 3
        is_contents = len(text) and text[0] < box.start and (box.end <= text[-1] or is_all)
        furniture[box.start : box.end] |= not is_contents
    return furniture


def _is_furniture_outside(outline: _Outline, box: Box) -> bool:
    if _HEADER.search(box.label):
        return not outline.holds_headline(box)
    if _MENU.match(box.label) or _FRAME.match(box.label) or _BESIDE.match(box.label):
        return True
    # Below the text, a generator's table of contents may be called a menu.
    if "menu" in box.label.lower() and box.end <= outline.headline and outline.is_links(box):
        return True
    if not _FURNITURE_NAME.search(box.label.lower()) or _id_repeats_heading(box):
        return False
    return outline.is_links(box) or outline.prose(box) < _MAX_PROMOTION_LENGTH


def _is_furniture_inside(outline: _Outline, box: Box) -> bool:
    if _FRAME.match(box.label):
        return True
    prose = outline.prose(box)
    if _FOOTER.search(box.label) and prose < _MAX_NOTICE_LENGTH and not _has_structure(box):
        blocks = outline.layout.blocks[box.start : box.end]
        return outline.is_links(box) or any(_COPYRIGHT.search(block.text) for block in blocks)
    if prose == outline.text(box) or not (outline.is_links(box) or prose < _MAX_CAPTION_LENGTH):
        return False
    return _CONTROL_NAME.search((box.element.attr("class") or "").lower()) is not None and not _has_structure(
        box
    )


def _is_pager(outline: _Outline, box: Box) -> bool:
    """A bar of Previous and Next links, often with those pages' titles as plain text."""
    return (
        _PAGER_NAME.search(box.label) is not None
        and outline.prose(box) < _MAX_NOTICE_LENGTH
        and box.element.select_one(_PAGER_LINK) is not None
        and next(box.element.iter_elements(("pre", "dt", *HEADING_LEVELS)), None) is None
    )


def _has_structure(box: Box) -> bool:
    return next(box.element.iter_elements(("code", "pre", "dt", "h1", "h2")), None) is not None


def _id_repeats_heading(box: Box) -> bool:
    heading = next(box.element.iter_elements(HEADING_LEVELS), None)
    name = _NOT_A_LETTER.sub("", (box.element.attr("id") or "").lower())
    title = _NOT_A_LETTER.sub("", heading.text.lower()) if heading is not None else ""
    return bool(title) and name.endswith(title)


def _with_headline(layout: Layout, in_content: Mask, keep: Mask) -> Mask:
    """Widen content that has no heading of its own up to the headline above it."""
    levels = np.array([HEADING_LEVELS.get(layout.boxes[block.box].tag, 0) for block in layout.blocks])
    first = int(in_content.argmax())
    above = np.flatnonzero(((levels == 1) & keep)[:first])
    if len(above) and not (levels[in_content] == 1).any():
        headline = layout.boxes[layout.blocks[above[-1]].box].element
        # In the site's header, above content with a heading, it is the site's name.
        if not (levels[first] and headline.closest("header") is not None):
            in_content[above[-1] : first] = True
    return in_content


def _is_links(outline: _Outline, index: int) -> bool:
    block = outline.layout.blocks[index]
    is_structure = block.preformatted or index == outline.headline
    return not is_structure and block.link_length > 0.6 * len(block.text)


def _is_footer(outline: _Outline, index: int) -> bool:
    block = outline.layout.blocks[index]
    box = outline.layout.boxes[block.box]
    if not block.preformatted and len(block.text) < _MAX_NOTICE_LENGTH and _COPYRIGHT.search(block.text):
        return True
    is_item = box.element.closest("li, dl, td") is not None or box.tag in HEADING_LEVELS
    is_one_link = box.tag == "p" and len(box.element.select("a")) == 1
    return _is_links(outline, index) and not is_item and not is_one_link
