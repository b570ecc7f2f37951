"""Widens a choice of blocks to whole lists, cards and sections, so that no part loses its context."""

import re

import numpy as np

from fetchway.extraction.content.features import find_headline
from fetchway.extraction.content.grams import Floats, Indexes
from fetchway.extraction.content.measures import TAG_CODES, Measures
from fetchway.extraction.content.regions import Mask
from fetchway.extraction.html.layout import Layout

_PRICE = re.compile(r"[$€£¥￥₫₹₩] ?\d|\d ?[€₫元円đ]")
_MAX_PRICE_BYTES = 80
_MAX_PRICE_DISTANCE = 8
_MAX_DATE_BYTES = 40
_MAX_CARD_BLOCKS = 12
_MIN_SERIES = 3
_KEPT_SERIES_SHARE = 0.6
# Under this chance, a block in a kept card or section is still furniture.
_LEAST_CHANCE = 0.08


def totals(values: Floats | Mask, start: Indexes, end: Indexes) -> Floats:
    """The sum over each range of blocks."""
    before = np.append(0, values.cumsum(dtype=float))
    sums: Floats = before[end] - before[start]
    return sums


def covered(page: Measures, boxes: Mask) -> Mask:
    return page.sum_of_ancestors(boxes.astype(float)) > 0


def complete_series(page: Measures, chances: Floats, keep: Mask) -> None:
    """Of like boxes side by side, such as cards and posts, keep each whole, and all if most are kept."""
    blocks = page.end - page.start
    series = np.unique(page.parent * len(TAG_CODES) + page.tag, return_inverse=True)[1]
    is_member = (blocks > 1) & (blocks <= _MAX_CARD_BLOCKS)
    members = np.bincount(series, is_member)[series]
    is_member &= members >= _MIN_SERIES
    size = totals(page.size, page.start, page.end)
    is_kept = is_member & (2 * totals(page.size * keep, page.start, page.end) > size)
    kept_members = np.bincount(series, is_kept)[series]
    is_kept |= is_member & (kept_members >= _KEPT_SERIES_SHARE * members)
    is_kept &= kept_members >= _MIN_SERIES
    # What every card repeats is its buttons.
    is_own = np.bincount(page.first_copy)[page.first_copy] < _MIN_SERIES
    has_digits = page.character_counts[:, 2] > 0
    is_title_or_date = (page.tag[page.box] >= TAG_CODES["h6"]) | (has_digits & (page.size < _MAX_DATE_BYTES))
    keep |= covered(page, is_kept) & (is_title_or_date | (is_own & (chances > _LEAST_CHANCE)))


def complete_sections(page: Measures, chances: Floats, keep: Mask) -> None:
    """Keep the heading of kept text, and the text under a kept heading."""
    tag = page.tag[page.box]
    start = np.flatnonzero(tag >= TAG_CODES["h6"])
    if not len(start):
        return
    end = np.minimum(np.append(start[1:], len(keep)), _reach(page)[page.box[start]])
    kept, size = totals(page.size * keep, start + 1, end), totals(page.size, start + 1, end)
    keep[start] |= (kept > 0) & (keep[np.minimum(start + 1, len(keep) - 1)] | (2 * kept > size))
    for index in np.flatnonzero(keep[start] & (kept == 0) & (size > 0)):
        section = slice(start[index] + 1, end[index])
        keep[section] = chances[section] > _LEAST_CHANCE
    # A heading that is followed at once by a lower one heads that one's text too.
    for index in start[::-1].tolist():
        if index + 1 < len(keep) and keep[index + 1] and TAG_CODES["h6"] <= tag[index + 1] < tag[index]:
            keep[index] = True


def _reach(page: Measures) -> Indexes:
    """For each box, the end of the closest box around it that holds something after it."""
    holder = np.where(page.end[page.parent] > page.end, np.arange(len(page.end)), page.parent)
    for _ in range(4):
        holder = holder[holder]
    reach: Indexes = page.end[page.parent[holder]]
    return reach


def keep_headline_and_price(layout: Layout, page: Measures, keep: Mask) -> None:
    headline = find_headline(page)
    keep[headline] |= page.tag[page.box[headline]] == TAG_CODES["h1"]
    for index in range(headline + 1, len(keep))[:_MAX_PRICE_DISTANCE]:
        is_short_text = page.size[index] < _MAX_PRICE_BYTES and page.link_share[index] < 0.5
        if is_short_text and _PRICE.search(layout.blocks[index].text):
            keep[index] = True
            return
