"""Decides which blocks are kept."""

from collections.abc import Iterator

import numpy as np

from fetchway.extraction.content.additions import add_what_is_needed
from fetchway.extraction.content.grams import Floats
from fetchway.extraction.content.measures import TAG_CODES, Measures, measure
from fetchway.extraction.content.model import Model, shipped_model
from fetchway.extraction.content.notes import keep_notes
from fetchway.extraction.content.plain import is_plain
from fetchway.extraction.content.regions import Mask, by_markup
from fetchway.extraction.content.repeats import drop_repeats
from fetchway.extraction.content.threads import drop_signatures, keep_replies
from fetchway.extraction.extracted import Kind
from fetchway.extraction.html.layout import Layout
from fetchway.extraction.html.page import VisiblePage

# Past this many blocks, the features would take too much memory.
_MAX_MODEL_BLOCKS = 20_000
_MIN_KEPT_BYTES = 150


def select(page: VisiblePage, kind: Kind, model: Model | None = None) -> list[int]:
    """The indexes of the blocks that are the page's content. There is always one, if the page has any."""
    layout = page.layout
    if not layout.blocks:
        return []
    if len(layout.blocks) > _MAX_MODEL_BLOCKS or is_plain(page):
        keep = by_markup(layout)
    else:
        measures = measure(layout, page.metadata)
        keep = by_chances(layout, measures, kind, (model or shipped_model()).predict(measures))
        keep_replies(layout, measures, page.metadata, keep)
        if kind != "docs":
            drop_signatures(layout, measures, keep)
        else:
            # Manuals are full of terse lists and links, and a missing line costs more than a spare one.
            kept = np.flatnonzero(keep)
            keep[kept[0] : kept[-1]] |= by_markup(layout)[kept[0] : kept[-1]]
    keep_notes(layout, keep)
    return np.flatnonzero(keep).tolist() or list(range(len(layout.blocks)))


def by_chances(layout: Layout, page: Measures, kind: Kind, chances: Floats) -> Mask:
    size, expected = (np.append(0, amount.cumsum(dtype=float)) for amount in (page.size, page.size * chances))
    lists = list(_whole_lists(page))
    for start, end in lists:
        chances[start:end] = (expected[end] - expected[start]) / (size[end] - size[start])
    keep = _best_cut(chances, page.size)
    if page.size[keep].sum() < _MIN_KEPT_BYTES:
        keep |= by_markup(layout)
    add_what_is_needed(layout, page, kind, keep)
    # A manual says the same of many functions.
    if kind != "docs" and TAG_CODES["pre"] not in page.tag:
        drop_repeats(page, lists, keep)
    return keep


def _whole_lists(page: Measures) -> Iterator[tuple[int, int]]:
    """The range of each outermost list of plain items. Items of many blocks are posts or teasers."""
    is_item = (page.tag == TAG_CODES["li"]) | (page.tag == TAG_CODES["dd"])
    items_before = np.bincount(page.start[is_item] + 1, minlength=len(page.box) + 1).cumsum()
    items, blocks = items_before[page.end] - items_before[page.start], page.end - page.start
    is_list = (
        (page.tag >= TAG_CODES["dl"]) & (page.tag <= TAG_CODES["ol"]) & (blocks > 1) & (blocks <= 2 * items)
    )
    reach = 0
    for start, end in zip(page.start[is_list].tolist(), page.end[is_list].tolist(), strict=True):
        if start >= reach:
            reach = end
            yield start, end


def _best_cut(chances: Floats, size: Floats) -> Mask:
    """Keep as many of the likeliest blocks as give the best expected F1. When unsure, that is more."""
    order = np.argsort(-chances)
    expected = (chances * size)[order].cumsum()
    score = expected / (size[order].cumsum() + expected[-1])
    keep: Mask = chances >= chances[order[score.argmax()]]
    return keep
