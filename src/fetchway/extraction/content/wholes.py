"""Widens a choice of blocks to whole lists, cards and sections, so that no part loses its context."""

import re

import numpy as np
from numpy.typing import NDArray

from fetchway.extraction.content.grams import Floats, Indexes
from fetchway.extraction.content.measures import TAG_CODES, Measures, group_numbers, running_total
from fetchway.extraction.content.regions import Mask
from fetchway.extraction.html.layout import Layout

_PRICE = re.compile(r"[$€£¥￥₫₹₩] ?\d|\d ?[€₫元円đ]")
_MAX_PRICE_BYTES = 80
_MAX_PRICE_DISTANCE = 8
_MAX_DATE_BYTES = 40
_MAX_CARD_BLOCKS = 12
_MIN_SERIES = 3
_MIN_GRID = 10
_MIN_PROSE_BYTES = 80
_MAIN_SLOT_SHARE = 0.4
_MAX_TABLE_LINK_SHARE = 0.3
_LEAST_TABLE_CHANCE = 0.1
_LEAST_GRID_CHANCE = 0.2
_KEPT_SERIES_SHARE = 0.6
# Under this chance, a block in a kept card or section is still furniture.
_LEAST_CHANCE = 0.08


def totals(values: Floats | Mask, start: Indexes, end: Indexes) -> NDArray[np.float64]:
    """The sum over each range of blocks."""
    before = running_total(values)
    return before[end] - before[start]


def covered(page: Measures, boxes: Mask) -> Mask:
    return page.sum_of_ancestors(boxes.astype(float)) > 0


def complete_series(page: Measures, chances: Floats, keep: Mask) -> None:
    """Of like boxes side by side, such as cards and posts, keep each whole, and all if most are kept."""
    blocks = page.end - page.start
    series = group_numbers(page.parent * len(TAG_CODES) + page.tag)
    is_card = (blocks > 1) & (blocks <= _MAX_CARD_BLOCKS)
    members = np.bincount(series, is_card)[series]
    is_member = is_card & (members >= _MIN_SERIES)
    size = totals(page.size, page.start, page.end)
    is_kept = is_member & (2 * totals(page.size * keep, page.start, page.end) > size)
    kept_members = np.bincount(series, is_kept)[series]
    is_kept |= is_member & (kept_members >= _KEPT_SERIES_SHARE * members)
    is_kept &= kept_members >= _MIN_SERIES
    is_kept |= _doubtful_cards(page, chances, is_card & (page.kind > 0), size)
    # What every card repeats is its buttons.
    is_own = page.copies < _MIN_SERIES
    has_digits = page.character_counts[:, 2] > 0
    is_title_or_date = page.is_heading | (has_digits & (page.size < _MAX_DATE_BYTES))
    keep |= covered(page, is_kept) & (is_title_or_date | (is_own & (chances > _LEAST_CHANCE)))


def _doubtful_cards(page: Measures, chances: Floats, is_card: Mask, size: NDArray[np.float64]) -> Mask:
    """Long runs of cards of one kind. The model often takes a listing for the teasers beside a text."""
    series = group_numbers(page.parent * len(page.kind) + page.kind)
    has_price = totals(page.character_counts[:, 4] > 0, page.start, page.end) > 0
    cards, offers, expected, held = (
        np.bincount(series, is_card * amount)[series]
        for amount in (1, has_price, totals(page.size * chances, page.start, page.end), size)
    )
    least = np.where(offers >= _MIN_GRID, _LEAST_CHANCE, _LEAST_GRID_CHANCE)
    found: Mask = is_card & (cards >= _MIN_GRID) & (expected > least * held)
    return found


def complete_prose(page: Measures, chances: Floats, keep: Mask) -> None:
    """Keep the text that the template sets just like the kept text, such as the later posts of a thread."""
    path, _, slot = page.lookalikes
    is_text, kept = (page.link_share < 0.5) & (page.copies == 1), page.size * keep
    keep |= is_text & (np.bincount(slot, kept)[slot] > _MAIN_SLOT_SHARE * kept.sum())
    is_mostly_kept = np.bincount(path, 2 * kept - page.size)[path] > 0
    keep |= is_text & is_mostly_kept & (page.size > _MIN_PROSE_BYTES) & (chances > _LEAST_CHANCE)


def keep_answers(page: Measures, chances: Floats, keep: Mask) -> None:
    """Keep a series of questions with their answers, which the model learnt to doubt."""
    is_prose = (page.size > _MIN_PROSE_BYTES) & (page.link_share < 0.5) & (page.copies == 1)
    is_prose &= chances > _LEAST_CHANCE
    is_answer = is_prose & np.append(False, page.is_question[:-1])
    if np.count_nonzero(is_answer) >= _MIN_SERIES:
        like = page.lookalikes.labels
        keep |= is_prose & (np.bincount(like, is_answer)[like] >= _MIN_SERIES)
        keep[:-1] |= (is_answer & keep)[1:]


def keep_tables(page: Measures, name_blind: Floats, keep: Mask) -> None:
    """Keep tables of data outside the region too: a product's specifications often stand far below it."""
    is_data = (page.block_tag == TAG_CODES["table"]) & (page.link_share < _MAX_TABLE_LINK_SHARE)
    keep |= is_data & (name_blind > _LEAST_TABLE_CHANCE)


def complete_sections(page: Measures, chances: Floats, keep: Mask) -> None:
    """Keep the heading of kept text, and the text under a kept heading."""
    tag = page.block_tag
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
    headline = page.headline
    keep[headline] |= page.tag[page.box[headline]] == TAG_CODES["h1"]
    for index in range(headline + 1, len(keep))[:_MAX_PRICE_DISTANCE]:
        is_short_text = page.size[index] < _MAX_PRICE_BYTES and page.link_share[index] < 0.5
        if is_short_text and _PRICE.search(layout.blocks[index].text):
            keep[index] = True
            return
