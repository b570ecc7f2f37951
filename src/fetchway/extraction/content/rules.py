"""What the markup states outright, which outranks the model."""

import re

import numpy as np
from numpy.typing import NDArray

from fetchway.extraction.html.layout import HEADING_LEVELS, Box, Layout

Mask = NDArray[np.bool_]

_FRAME_ROLES = re.compile(r"\S+ (?:navigation|banner|contentinfo|complementary|search|dialog|menu(?:bar)?) ")
_FRAME_WORDS = re.compile(
    r"(?<![a-z])(?:(?:top|main|site|page|sub)?(?:nav|navbar|navigation|menu|footer)|masthead|topbar|side-?bar"
    r"|breadcrumbs?|cookies?|consent|gdpr|newsletter|subscribe|signup|share|sharing|social|related|recommended"
    r"|promo|ads?|advert|advertisement|sponsored|popup|modal|pagination|pager|skip|toc|copyright)(?![a-z])"
)
_HEADER_WORD = re.compile(r"(?:^| )(?:site-?|page-?)?(?:header|banner)(?: |$)")
_CONTENT_TAGS = frozenset({"main", "article"})
_NOTE_WORDS = re.compile("note|admonition|callout|warning|tip")
_NOT_A_LETTER = re.compile(r"[\W\d_]")
_EDGE_LENGTH = 200


def by_markup(layout: Layout) -> Mask:
    """Everything but what the page marks as its frame, and the links and notices at its two ends."""
    blocks = layout.blocks
    in_content, in_frame = _regions(layout)
    keep = ~in_frame
    if in_content.any() and _prose(layout, keep & in_content) > _prose(layout, keep & ~in_content):
        headings = np.array([layout.boxes[block.box].tag == "h1" for block in blocks])
        first = int(in_content.argmax())
        # A headline and its opening lines often stand just above the article.
        above = np.flatnonzero((headings & keep)[:first])
        if len(above) and not (headings & in_content).any():
            in_content[above[-1] : first] = True
        return keep & in_content
    # With no marked content, a menu is known by its links, and a footer by its links or its copyright sign.
    kept = np.flatnonzero(keep).tolist()
    for end in (kept, kept[::-1]):
        for index in end:
            if not _is_edge(layout, index, at_top=end is kept):
                break
            keep[index] = False
    return (
        keep if _prose(layout, keep) > _EDGE_LENGTH or not _is_index(layout, ~in_frame & ~keep) else ~in_frame
    )


def _is_edge(layout: Layout, index: int, *, at_top: bool) -> bool:
    block = layout.blocks[index]
    if block.preformatted or layout.boxes[block.box].tag == "h1":
        return False
    if (
        not at_top
        and len(block.text) < _EDGE_LENGTH
        and ("©" in block.text or block.text.startswith("Copyright"))
    ):
        return True
    is_list_item = layout.boxes[block.box].tag == "li"
    return block.link_length > 0.6 * len(block.text) and (at_top or not is_list_item)


def _is_index(layout: Layout, links: Mask) -> bool:
    return int(links.sum()) > 10


def _prose(layout: Layout, mask: Mask) -> int:
    blocks = layout.blocks
    return sum(max(len(blocks[i].text) - blocks[i].link_length, 0) for i in np.flatnonzero(mask).tolist())


def _regions(layout: Layout) -> tuple[Mask, Mask]:
    """The blocks inside `main` or `article`, and the blocks inside menus, footers, banners and the like."""
    count = len(layout.blocks)
    prose = np.cumsum([0, *(max(len(block.text) - block.link_length, 0) for block in layout.blocks)])
    in_content, in_frame = np.zeros(count, dtype=bool), np.zeros(count, dtype=bool)
    headline = next((box.start for box in layout.boxes if box.tag == "h1"), -1)
    for box in layout.boxes[1:]:
        if box.start == box.end or in_frame[box.start]:
            continue
        span = slice(box.start, box.end)
        holds_headline = box.start <= headline < box.end
        if box.tag in _CONTENT_TAGS or box.label.startswith(f"{box.tag} main "):
            in_content[span] = True
        elif _is_frame(box, is_inside=bool(in_content[box.start]), holds_headline=holds_headline):
            # A wrapper may be named for what it has, such as "with-sidebar".
            is_wrapper = prose[box.end] - prose[box.start] > 0.6 * prose[-1] and (
                box.element.select_one("h1, main, article") is not None or headline < 0
            )
            in_frame[span] = not is_wrapper
    return in_content, in_frame


def _is_frame(box: Box, *, is_inside: bool, holds_headline: bool) -> bool:
    label = box.label.lower()
    if box.tag == "header" or _HEADER_WORD.search(label):
        return not is_inside and not holds_headline
    if box.tag == "footer":
        return box.element.closest("blockquote, figure") is None
    if box.tag == "aside":
        return not is_inside or not (_NOTE_WORDS.search(label) or box.element.select_one("a") is None)
    if box.tag in ("nav", "dialog") or _FRAME_ROLES.match(label):
        return True
    # The id of a section or a heading is usually its title, such as "cookies" in a manual.
    if box.tag in HEADING_LEVELS or (is_inside and _id_repeats_heading(box)):
        label = (box.element.attr("class") or "").lower()
    return _FRAME_WORDS.search(label) is not None


def _id_repeats_heading(box: Box) -> bool:
    heading = next(box.element.iter_elements(), None)
    if heading is None or heading.tag not in HEADING_LEVELS:
        return False
    return _NOT_A_LETTER.sub("", heading.text.lower()) == _NOT_A_LETTER.sub(
        "", (box.element.attr("id") or "").lower()
    )
