"""Turns the model's chances into a region of the page, less the parts of it that are clearly furniture."""

import re

import numpy as np

from fetchway.extraction.content.grams import Floats, Indexes
from fetchway.extraction.content.measures import TAG_CODES, Measures
from fetchway.extraction.content.model import Chances
from fetchway.extraction.content.regions import Mask, frame_among
from fetchway.extraction.content.wholes import covered, totals
from fetchway.extraction.html.layout import Layout

_MIN_PARAGRAPH_BYTES = 150
_MIN_ARTICLE_BYTES = 1000
_ARTICLE_PARAGRAPH_SHARE = 0.65
_EXPECTED_RECALL = 0.95
_LEAST_CHANCE = 0.1
_DOUBTFUL_CHANCE = 0.45
_REGION_SHARE = 0.9
_FURNITURE_CHANCE = 0.4
_FURNITURE_BLIND_CHANCE = 0.7
_FURNITURE_BLIND_CHANCE_OF_SECTION = 0.45
_HOPELESS_CHANCE = 0.05
_HOPELESS_BLIND_CHANCE = 0.25
_SURE_CHANCE = 0.8
_TRIMMING_CHANCE = 0.15
_TRIMMING_BLIND_CHANCE = 0.2
_LONE_LINK_SHARE = 0.8
_CAPTION = re.compile(r"caption|(?:photo|image|img|media)\W*_*credit", re.IGNORECASE)
_MAX_CAPTION_BLOCKS = 3


def core_of(layout: Layout, page: Measures, chances: Floats) -> Mask:
    """The likeliest blocks: for an article as many as give the best expected F1, and otherwise more.

    The model is right about running text, and unsure of shops, listings and front pages.
    """
    order = np.argsort(-chances)
    expected = (chances * page.size)[order].cumsum()
    least = chances[order[(expected / (page.size[order].cumsum() + expected[-1])).argmax()]]
    core: Mask = chances >= least
    sizes = page.size[core]
    in_paragraphs = sizes[sizes >= _MIN_PARAGRAPH_BYTES].sum()
    if in_paragraphs < max(_MIN_ARTICLE_BYTES, _ARTICLE_PARAGRAPH_SHARE * sizes.sum()):
        for_recall = chances[order[expected.searchsorted(_EXPECTED_RECALL * expected[-1])]]
        core |= chances >= max(for_recall, _LEAST_CHANCE)
        doubtful = core & (chances < min(_DOUBTFUL_CHANCE, chances.max()))
        if doubtful.any():
            core &= ~frame_among(layout, doubtful)
    return core


def region_around(page: Measures, core: Mask) -> Mask:
    """The smallest box with nearly all of the core, and all that lies between the core's ends."""
    box = _holder(page, core)
    first, last = core.nonzero()[0][[0, -1]]
    region = np.zeros(len(core), dtype=bool)
    region[min(page.start[box], first) : max(page.end[box], last + 1)] = True
    return region


def with_headline(page: Measures, core: Mask) -> Mask:
    """The smallest box with nearly all of the core and its headline: what follows them there belongs too."""
    box, headline = _holder(page, core), page.headline
    while not page.start[box] <= headline < page.end[box]:
        box = page.parent[box]
    region = np.zeros(len(core), dtype=bool)
    region[page.start[box] : page.end[box]] = True
    return region


def _holder(page: Measures, core: Mask) -> int:
    held = totals(page.size * core, page.start, page.end)
    holds = (held >= _REGION_SHARE * held[0]) & (page.end - page.start >= min(len(core), 2))
    return int(holds.nonzero()[0][-1])


def furniture(page: Measures, chances: Chances, core: Mask) -> Mask:
    """The parts outside the core that look like furniture both with and without their classes and ids."""
    part = _parts(page, core)
    size = np.bincount(part, page.size)[part]
    overall, blind, links = (
        np.bincount(part, page.size * values)[part] / size for values in (*chances, page.link_share)
    )
    first = part.searchsorted(part)
    is_section = (page.tag[page.box[first]] >= TAG_CODES["h6"]) & (size > page.size[first]) & (links < 0.5)
    most_blind = np.where(is_section, _FURNITURE_BLIND_CHANCE_OF_SECTION, _FURNITURE_BLIND_CHANCE)
    found: Mask = ~core & (overall < _FURNITURE_CHANCE) & (blind < most_blind)
    tag, is_text = page.block_tag, page.link_share < 0.5
    found |= ~core & _trimmings(page, chances)
    found &= (tag != TAG_CODES["blockquote"]) | (chances.overall < _TRIMMING_CHANCE)
    is_data = (tag == TAG_CODES["pre"]) | ((tag == TAG_CODES["table"]) & is_text)
    is_caption = covered(page, page.tag == TAG_CODES["figcaption"]) & is_text
    is_amid = np.logical_or.accumulate(core) & np.logical_or.accumulate(core[::-1])[::-1]
    is_in_doubt = (overall > _HOPELESS_CHANCE) | (blind > _HOPELESS_BLIND_CHANCE)
    interrupts = (is_amid & is_section) | _plain_interruptions(page, core)
    found &= ~(is_data | (is_amid & is_caption) | (is_in_doubt & interrupts))
    return found


def _trimmings(page: Measures, chances: Chances) -> Mask:
    """Buttons and lone links, which a part that is kept may still hold."""
    tag = page.block_tag
    is_unlikely = (chances.overall < _TRIMMING_CHANCE) & (
        (chances.name_blind < _TRIMMING_BLIND_CHANCE) | (page.link_share > _LONE_LINK_SHARE)
    )
    # A figure may be a price or a date.
    is_unlikely &= (tag < TAG_CODES["h6"]) & (page.character_counts[:, 2] == 0)
    for start, end in page.lists:
        is_unlikely[start:end] = is_unlikely[start:end].all()
    found: Mask = is_unlikely
    return found


def photo_captions(page: Measures, chances: Chances) -> Mask:
    """What describes a photograph and credits its agency. A chart's table is no part of that."""
    is_caption = page.labelled(_CAPTION) & (page.end - page.start <= _MAX_CAPTION_BLOCKS)
    tag = page.block_tag
    is_text = (tag != TAG_CODES["table"]) & (tag != TAG_CODES["pre"]) & (tag < TAG_CODES["h6"])
    found: Mask = covered(page, is_caption) & is_text & (chances.overall < _SURE_CHANCE)
    return found


def _plain_interruptions(page: Measures, core: Mask) -> Mask:
    """What interrupts the core without any class or id of its own: templates name what they insert."""
    named = page.grams.is_named[page.grams.box_label]
    opened, closed = (
        np.bincount(edge[named], minlength=len(core) + 1).cumsum() for edge in (page.start, page.end)
    )
    kept = np.flatnonzero(core)
    before, after = kept[:-1], kept[1:]
    is_plain = (
        (after > before + 1) & (opened[after - 1] == opened[before]) & (closed[after] == closed[before + 1])
    )
    found = np.zeros(len(core), dtype=bool)
    for start, end in zip(before[is_plain] + 1, after[is_plain], strict=True):
        found[start:end] = True
    # A paragraph that is one link advertises another page; in a list, links are the items, except in news.
    found &= (page.link_share < 0.5) | ((page.block_tag == TAG_CODES["li"]) & (not page.is_news))
    return found


def _parts(page: Measures, core: Mask) -> Indexes:
    """Numbers each block by the largest box around it that holds nothing of the core."""
    is_free = totals(core, page.start, page.end) == 0
    is_largest = is_free & ~is_free[page.parent] & (page.end > page.start)
    starts_part = np.append(core, False) | np.append(False, core)
    starts_part[page.start[is_largest]] = starts_part[page.end[is_largest]] = True
    part: Indexes = starts_part[:-1].cumsum()
    return part
