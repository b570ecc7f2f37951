"""Finds the content by what the markup states outright, for pages that the model does not suit."""

import re
from functools import partial
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from fetchway.extraction.html.layout import HEADING_LEVELS, Box, Layout

Mask = NDArray[np.bool_]
Lengths = NDArray[np.int64]

_FRAME_ROLES = re.compile(r"\S+ (?:navigation|banner|contentinfo|complementary|search|dialog|menu(?:bar)?) ")
_FRAME_WORDS = re.compile(
    r"(?<![a-z])(?:(?:site|page)?footer|masthead|topbar|side-?bar|breadcrumbs?|cookies?|consent|gdpr"
    r"|newsletter|subscribe|signup|share|sharing|social|related|recommended|promo|ads?|advert|advertisement"
    r"|sponsored|popup|modal|pagination|pager|skip|toc|copyright)(?![a-z])"
)
_MENU_WORDS = re.compile(r"(?<![a-z])(?:top|main|site|sub)?(?:nav|navbar|navigation|menu)(?![a-z])")
_HEADER_WORDS = re.compile(r"(?:^| )(?:site-?|page-?)?(?:header|banner)(?: |$)")
_POST_WORDS = re.compile(r" (?:comment|post|reply|answer|message)(?: |$)")
_NOTE_WORDS = re.compile("note|admonition|callout|warning|tip")
_COPYRIGHT = re.compile("©|^copyright|all rights reserved", re.IGNORECASE)
_NOT_A_LETTER = re.compile(r"[\W\d_]")
_MAX_NOTICE_LENGTH = 200
# With more links than this and little else, the links are the content.
_MAX_MENU_LINKS = 10


def by_markup(layout: Layout) -> Mask:
    """Everything but what the page marks as its frame, and the links and notices at its two ends."""
    prose = np.array([max(len(block.text) - block.link_length, 0) for block in layout.blocks])
    in_content, in_posts, in_frame = _regions(layout, prose)
    keep = ~in_frame
    if prose[keep & in_content].sum() > prose[keep & ~in_content & ~in_posts].sum():
        return keep & (_with_headline(layout, in_content, keep) | in_posts)
    # With no marked content, a menu is known by its links, and a footer by its links or its copyright sign.
    kept = np.flatnonzero(keep).tolist()
    for order, is_edge in ((kept, _is_links), (kept[::-1], _is_footer)):
        keep[list(takewhile(partial(is_edge, layout), order))] = False
    is_index = keep.sum() < 2 and prose[keep].sum() < _MAX_NOTICE_LENGTH and len(kept) > _MAX_MENU_LINKS
    return ~in_frame if is_index else keep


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


def _is_links(layout: Layout, index: int) -> bool:
    block = layout.blocks[index]
    is_structure = block.preformatted or layout.boxes[block.box].tag == "h1"
    return not is_structure and block.link_length > 0.6 * len(block.text)


def _is_footer(layout: Layout, index: int) -> bool:
    block = layout.blocks[index]
    box = layout.boxes[block.box]
    if not block.preformatted and len(block.text) < _MAX_NOTICE_LENGTH and _COPYRIGHT.search(block.text):
        return True
    is_one_link = box.tag == "li" or (box.tag == "p" and len(box.element.select("a")) == 1)
    return _is_links(layout, index) and not is_one_link


def _regions(layout: Layout, prose: Lengths) -> tuple[Mask, Mask, Mask]:
    """The blocks inside `main` or `article`, inside posts, and inside menus, footers and the like."""
    in_content, in_posts, in_frame = np.zeros((3, len(prose)), dtype=bool)
    before = np.append(0, prose.cumsum())
    headline = next((box.start for box in layout.boxes if box.tag == "h1"), -1)
    for box in layout.boxes[1:]:
        if box.start == box.end or in_frame[box.start]:
            continue
        span = slice(box.start, box.end)
        holds_headline = box.start <= headline < box.end
        if box.tag in ("main", "article") or box.label.startswith(f"{box.tag} main "):
            in_content[span] = True
        elif _is_frame(box, is_inside=bool(in_content[box.start]), holds_headline=holds_headline):
            # A wrapper may be named for what it has, such as "with-sidebar".
            holds_most = before[box.end] - before[box.start] > 0.6 * before[-1]
            is_wrapper = holds_most and (
                headline < 0 or box.element.select_one("h1, main, article") is not None
            )
            in_frame[span] = not is_wrapper
        elif _POST_WORDS.search(box.label):
            in_posts[span] = True
    return in_content, in_posts, in_frame


def _is_frame(box: Box, *, is_inside: bool, holds_headline: bool) -> bool:
    label = box.label.lower()
    if box.tag == "header" or _HEADER_WORDS.search(label):
        return not is_inside and not holds_headline
    if box.tag == "footer":
        return box.element.closest("blockquote, figure") is None
    if box.tag == "aside":
        return not is_inside or (_has_links(box) and not _NOTE_WORDS.search(label))
    if box.tag in ("nav", "dialog") or _FRAME_ROLES.match(label):
        return True
    if not (_FRAME_WORDS.search(label) or (_MENU_WORDS.search(label) and _has_links(box))):
        return False
    # The id of a section or a heading is usually its title, such as "cookies" in a manual.
    return box.tag not in HEADING_LEVELS and not (is_inside and _id_repeats_heading(box))


def _has_links(box: Box) -> bool:
    return next(box.element.iter_elements("a"), None) is not None


def _id_repeats_heading(box: Box) -> bool:
    heading = next(box.element.iter_elements(HEADING_LEVELS), None)
    name = _NOT_A_LETTER.sub("", (box.element.attr("id") or "").lower())
    return heading is not None and name == _NOT_A_LETTER.sub("", heading.text.lower())
