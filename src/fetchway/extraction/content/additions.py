"""Adds to the model's choice what an agent needs, and the reference texts that taught it often omit."""

import re

import numpy as np

from fetchway.extraction.content.features import find_headline
from fetchway.extraction.content.measures import TAG_CODES, Measures
from fetchway.extraction.content.regions import Mask
from fetchway.extraction.extracted import Kind
from fetchway.extraction.html.layout import Layout

_PANEL = re.compile(
    r"^details|^\S+ (?:tab|tablist|tabpanel|region) |accordion|faq|callout|admonition", re.IGNORECASE
)
_PRICE = re.compile(r"[$€£¥￥₫₹₩] ?\d|\d ?[€₫元円đ]")
_MAX_PRICE_BYTES = 80
_MAX_PRICE_DISTANCE = 8
_MAX_GAP = 6


def add_what_is_needed(layout: Layout, page: Measures, kind: Kind, keep: Mask) -> None:
    _keep_what_belongs(page, keep)
    _fill_plain_gaps(page, keep)
    _keep_lookalikes(page, keep)
    _fill_short_gaps(layout, page, kind, keep)
    _keep_price(layout, page, keep)


def _keep_what_belongs(page: Measures, keep: Mask) -> None:
    """Add the headline, and the code, tables and headings that stand among kept text."""
    tag = page.tag[page.box]
    index = np.arange(len(keep))
    earlier = index - np.maximum.accumulate(np.where(keep, index, -9))
    later = np.minimum.accumulate(np.where(keep, index, len(keep) + 9)[::-1])[::-1] - index
    is_text = page.link_share < 0.5
    keep |= (tag == TAG_CODES["pre"]) & (np.minimum(earlier, later) <= 3)
    keep |= (tag == TAG_CODES["table"]) & is_text & (earlier <= 2) & (later <= 2)
    keep[:-1] |= ((tag >= TAG_CODES["h6"]) & is_text & (earlier <= 1))[:-1] & keep[1:]
    headline = find_headline(page)
    keep[headline] |= tag[headline] == TAG_CODES["h1"]


def _fill_plain_gaps(page: Measures, keep: Mask) -> None:
    """Keep what interrupts kept text without any class or id of its own: templates name what they insert."""
    named = page.grams.is_named[page.grams.box_label]
    edges = len(keep) + 1
    opened = np.bincount(page.start[named], minlength=edges).cumsum()
    closed = np.bincount(page.end[named], minlength=edges).cumsum()
    kept = np.flatnonzero(keep)
    before, after = kept[:-1], kept[1:]
    is_plain_gap = (
        (after - before > 1) & (opened[after - 1] == opened[before]) & (closed[after] == closed[before + 1])
    )
    # A paragraph that is one link advertises another page; in a list, links are the items.
    is_text = (page.link_share < 0.5) | (page.tag[page.box] == TAG_CODES["li"])
    for start, end in zip(before[is_plain_gap] + 1, after[is_plain_gap], strict=True):
        keep[start:end] = is_text[start:end]


def _keep_lookalikes(page: Measures, keep: Mask) -> None:
    """Where most blocks with the same classes are kept, such as a thread's posts, keep the rest."""
    own, outer = page.grams.box_label[page.box], page.grams.box_label[page.parent[page.box]]
    group = np.unique(own * len(page.grams.labels) + outer, return_inverse=True)[1]
    kept = np.bincount(group, keep)
    is_wanted = (kept >= 2) & (2 * kept >= np.bincount(group))
    is_named = page.grams.is_named[own] | page.grams.is_named[outer]
    is_new_text = (page.link_share < 0.5) & (page.first_copy == np.arange(len(keep)))
    keep |= is_wanted[group] & is_named & is_new_text


def _fill_short_gaps(layout: Layout, page: Measures, kind: Kind, keep: Mask) -> None:
    """Between kept blocks, keep tabs, accordions, callouts, captions, and a kept heading's first line."""
    is_heading, is_text = page.tag[page.box] >= TAG_CODES["h6"], page.link_share < 0.5
    is_caption = page.tag == TAG_CODES["figcaption"]
    # In news, a caption describes a photograph and credits its agency.
    in_caption = (is_caption[page.box] | is_caption[page.parent[page.box]]) & (kind != "news")
    kept = np.flatnonzero(keep)
    is_short_gap = (np.diff(kept) > 1) & (np.diff(kept) <= _MAX_GAP + 1)
    for start, end in zip(kept[:-1][is_short_gap] + 1, kept[1:][is_short_gap], strict=True):
        if is_text[start:end].all() and any(_is_in_panel(layout, index) for index in range(start, end)):
            keep[start:end] = True
        elif end - start <= 2:
            keep[start:end] = in_caption[start:end] & is_text[start:end]
            keep[start] |= is_heading[start - 1] and is_text[start] and not is_heading[start]


def _is_in_panel(layout: Layout, block: int) -> bool:
    index = layout.blocks[block].box
    while index and (box := layout.boxes[index]).end - box.start <= _MAX_GAP:
        if _PANEL.search(box.label):
            return True
        index = box.parent
    return False


def _keep_price(layout: Layout, page: Measures, keep: Mask) -> None:
    """The first short line under the headline that states an amount of money."""
    for index in range(find_headline(page) + 1, len(keep))[:_MAX_PRICE_DISTANCE]:
        is_short_text = page.size[index] < _MAX_PRICE_BYTES and page.link_share[index] < 0.5
        if is_short_text and _PRICE.search(layout.blocks[index].text):
            keep[index] = True
            return
