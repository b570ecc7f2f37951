"""The steps that bring dropped blocks back. Each returns the blocks to keep."""

import re

import numpy as np

from fetchway.extraction.content.evidence import Evidence
from fetchway.extraction.content.measures import TAG_CODES, Mask, Measures, group_numbers, range_totals
from fetchway.extraction.content.ngrams import Indexes
from fetchway.extraction.content.templates import NOT_A_MANUAL, Template
from fetchway.extraction.html.layout import Layout

# Under the first score, about four in five words beside kept text are boilerplate. A series of cards or of
# answers is better evidence, and needs only the second.
_MIN_SCORE = 0.2
_MIN_SERIES_SCORE = 0.08
_REGION_SHARE = 0.9
# A gap's mean probability must reach one of a pair: overall, and name-blind.
_LIKELY_GAP = (0.4, 0.7)
_LIKELY_SECTION = (0.4, 0.45)
_POSSIBLE_GAP = (0.16, 0.45)
_MIN_BLIND_PROBABILITY = 0.3
_MIN_QUOTATION_PROBABILITY = 0.15
_MIN_FACTS = 2
_MIN_KEPT_BYTES = 150
_MAX_NOTICE_BYTES = 600
_MIN_PROSE_BYTES = 80
_MAIN_SLOT_SHARE = 0.4
_MAX_TABLE_LINK_SHARE = 0.3
_MIN_TABLE_PROBABILITY = 0.1
_PRICE = re.compile(r"[$€£¥￥₫₹₩] ?\d|\d ?[€₫元円đ]")
_MAX_PRICE_BYTES = 80
_MAX_PRICE_DISTANCE = 8
_MAX_DATE_BYTES = 40
_MAX_CARD_BLOCKS = 12
_MIN_SERIES = 3
_KEPT_SERIES_SHARE = 0.6
_MIN_GRID = 10
_MIN_GRID_SCORE = 0.2
_REPLY = re.compile(r" (?:comment|reply|answer)(?: |$)")
# A text that is shorter than this opens a discussion rather than being an article.
_MAX_OPENING_POST_BYTES = 1000
_NOTE_MARK = re.compile(r"\[\^[^\]]{1,8}\]")
_MAX_NOTE_BLOCKS = 12


def gaps(page: Evidence, kept: Mask) -> Mask:
    """What was dropped inside the content's region comes back, unless it is clearly boilerplate.

    A gap is the largest element with no kept block. It is judged whole, and also without its classes and ids,
    so that a name alone never removes it. Between kept blocks it needs less than at the region's ends.
    """
    blocks, (overall, name_blind) = page.measures, page.probabilities
    gap = _number_gaps(blocks, kept)
    size = np.bincount(gap, blocks.size)[gap]
    mean, blind_mean, links = (
        np.bincount(gap, blocks.size * values)[gap] / size
        for values in (overall, name_blind, blocks.link_share)
    )

    def reaches(pair: tuple[float, float]) -> Mask:
        return np.logical_or(mean >= pair[0], blind_mean >= pair[1])

    first, tag, is_text = gap.searchsorted(gap), blocks.block_tag, blocks.is_text
    has_number = blocks.has("digits") & is_text
    is_section = blocks.is_heading[first] & (size > blocks.size[first]) & (links < 0.5)
    is_caption = blocks.inside(blocks.tag == TAG_CODES["figcaption"]) & is_text
    between = reaches(_LIKELY_GAP) | (reaches(_POSSIBLE_GAP) & (is_section | _unnamed_gaps(blocks, kept)))
    between |= is_caption | ((tag == TAG_CODES["blockquote"]) & (overall >= _MIN_QUOTATION_PROBABILITY))
    # A price, or two or more facts such as "Depth: 4 m", with no link.
    prices, facts = (np.bincount(gap, has_number & blocks.has(kind))[gap] for kind in ("currency", "colons"))
    between |= ((prices > 0) | (facts >= _MIN_FACTS)) & (links == 0)
    anywhere = is_section & reaches(_LIKELY_SECTION)
    # A gap that comes back still loses what both probabilities rule out, such as its buttons. Numbers stay.
    is_possible = (page.scores >= _MIN_SCORE) | (name_blind >= _MIN_BLIND_PROBABILITY) | has_number
    between, anywhere = between & is_possible, anywhere & is_possible
    anywhere |= (tag == TAG_CODES["pre"]) | ((tag == TAG_CODES["table"]) & is_text)
    found: Mask = _between_ends(kept) & (between | anywhere)
    return found | (anywhere & _blocks_of(blocks, _region_box(blocks, kept)))


def _number_gaps(blocks: Measures, kept: Mask) -> Indexes:
    """The blocks of one gap share a number, and each kept block has its own."""
    is_free = blocks.box_totals(kept) == 0
    is_largest = is_free & ~is_free[blocks.parent] & (blocks.end > blocks.start)
    starts_gap = np.zeros(len(kept) + 1, dtype=bool)
    starts_gap[:-1] = kept
    starts_gap[1:] |= kept
    starts_gap[blocks.start[is_largest]] = starts_gap[blocks.end[is_largest]] = True
    numbers: Indexes = starts_gap[:-1].cumsum()
    return numbers


def _unnamed_gaps(blocks: Measures, kept: Mask) -> Mask:
    """Gaps with no class or id of their own. They are the author's: templates name what they insert."""
    named = blocks.ngrams.is_named[blocks.ngrams.box_label]
    opened, closed = (
        np.bincount(edge[named], minlength=len(kept) + 1).cumsum() for edge in (blocks.start, blocks.end)
    )
    index = np.arange(len(kept))
    before = np.maximum.accumulate(index * kept)
    after = np.minimum.accumulate(np.where(kept, index, len(kept))[::-1])[::-1]
    found: Mask = (opened[after - 1] == opened[before]) & (closed[after] == closed[before + 1])
    # A paragraph that is one link advertises another page. In a list, links are the items, except in news.
    found &= blocks.is_text | ((blocks.block_tag == TAG_CODES["li"]) & (not blocks.is_news))
    return found


def _between_ends(kept: Mask) -> Mask:
    found: Mask = np.logical_or.accumulate(kept) & np.logical_or.accumulate(kept[::-1])[::-1]
    return found


def _region_box(blocks: Measures, kept: Mask) -> int:
    """The smallest box with nine tenths of the kept text."""
    held = blocks.box_totals(blocks.size * kept)
    holds = (held >= _REGION_SHARE * held[0]) & (blocks.end - blocks.start >= min(len(kept), 2))
    return int(holds.nonzero()[0][-1])


def _blocks_of(blocks: Measures, box: int) -> Mask:
    found = np.zeros(len(blocks.box), dtype=bool)
    found[blocks.start[box] : blocks.end[box]] = True
    return found


def markup_fallback(page: Evidence, kept: Mask) -> Mask:
    """What the markup calls content, if the model chose only a notice or the page may be a manual."""
    blocks = page.measures
    size = blocks.size[kept].sum()
    dropped_prose = blocks.size[~kept & (blocks.size > _MIN_KEPT_BYTES) & blocks.is_text].sum()
    if size < _MIN_KEPT_BYTES or (size < _MAX_NOTICE_BYTES and dropped_prose > 2 * size):
        return page.markup.content()
    may_be_manual = blocks.is_manual(kept) and NOT_A_MANUAL.isdisjoint(page.metadata.types)
    if page.template is not Template.LIGHT and not (may_be_manual and not page.is_thread):
        return kept
    # Manuals are full of terse lists and links, which are boilerplate on other pages.
    box = _region_box(blocks, kept)
    while not blocks.holds_headline[box]:
        box = blocks.parent[box]
    return page.markup.content() & (_between_ends(kept) | _blocks_of(blocks, box))


def same_slot(page: Evidence, kept: Mask) -> Mask:
    """Text that the template sets just like the kept text, such as the later posts of a thread."""
    blocks = page.measures
    path, _, slot = blocks.lookalikes
    size = blocks.size * kept
    in_main_slot = np.bincount(slot, size)[slot] > _MAIN_SLOT_SHARE * size.sum()
    is_mostly_kept = np.bincount(path, 2 * size - blocks.size)[path] > 0
    found: Mask = (in_main_slot & blocks.is_text & (blocks.copies == 1)) | (
        is_mostly_kept & _prose(page, _MIN_SCORE)
    )
    return found


def _prose(page: Evidence, min_score: float) -> Mask:
    blocks = page.measures
    found: Mask = blocks.is_text & (blocks.copies == 1) & (blocks.size > _MIN_PROSE_BYTES)
    return found & (page.scores > min_score)


def answers(page: Evidence, kept: Mask) -> Mask:
    """Three or more questions with their answers, which the model learnt to doubt."""
    blocks, is_prose = page.measures, _prose(page, _MIN_SERIES_SCORE)
    is_answer = is_prose.copy()
    is_answer[0] = False
    is_answer[1:] &= blocks.is_question[:-1]
    if np.count_nonzero(is_answer) < _MIN_SERIES:
        return kept
    like = blocks.lookalikes.labels
    found: Mask = kept | (is_prose & (np.bincount(like, is_answer)[like] >= _MIN_SERIES))
    found[:-1] |= (is_answer & found)[1:]
    return found


def data_tables(page: Evidence, _: Mask) -> Mask:
    """Tables outside the region too: a product's specifications often stand far below its text."""
    blocks = page.measures
    is_data = (blocks.block_tag == TAG_CODES["table"]) & (blocks.link_share < _MAX_TABLE_LINK_SHARE)
    found: Mask = is_data & (page.probabilities.name_blind > _MIN_TABLE_PROBABILITY)
    return found


def headline_and_price(page: Evidence, kept: Mask) -> Mask:
    """The headline, and a price just under it."""
    blocks, found = page.measures, np.zeros_like(kept)
    found[blocks.headline] = blocks.block_tag[blocks.headline] == TAG_CODES["h1"]
    for index in range(blocks.headline + 1, len(kept))[:_MAX_PRICE_DISTANCE]:
        text = page.layout.blocks[index].text
        if blocks.size[index] < _MAX_PRICE_BYTES and blocks.is_text[index] and _PRICE.search(text):
            found[index] = True
            break
    return found


def cards(page: Evidence, kept: Mask) -> Mask:
    """Of like boxes side by side, such as cards and posts, each stays whole, and all if most are kept."""
    blocks = page.measures
    count, size = blocks.end - blocks.start, blocks.box_totals(blocks.size)
    series = group_numbers(blocks.parent * len(TAG_CODES) + blocks.tag)
    is_card = (count > 1) & (count <= _MAX_CARD_BLOCKS)
    members = np.bincount(series, is_card)[series]
    is_kept = is_card & (2 * blocks.box_totals(blocks.size * kept) > size)
    kept_members = np.bincount(series, is_kept)[series]
    is_kept |= is_card & (kept_members >= _KEPT_SERIES_SHARE * members)
    is_kept &= kept_members >= _MIN_SERIES
    if (in_grid := is_card & (members >= _MIN_GRID) & (blocks.kind > 0)).any():
        is_kept |= _likely_grids(page, in_grid)
    is_title_or_date = blocks.is_heading | (blocks.has("digits") & (blocks.size < _MAX_DATE_BYTES))
    # What every card repeats is its buttons.
    is_own_text = (blocks.copies < _MIN_SERIES) & (page.scores > _MIN_SERIES_SCORE)
    found: Mask = blocks.inside(is_kept) & (is_title_or_date | is_own_text)
    return found


def _likely_grids(page: Evidence, is_card: Mask) -> Mask:
    """Ten or more cards of one class. The model often takes a listing for the teasers beside a text."""
    blocks = page.measures
    series = group_numbers(blocks.parent * len(blocks.kind) + blocks.kind)
    has_price = blocks.box_totals(blocks.has("currency")) > 0
    count, prices, expected, size = (
        np.bincount(series, is_card * amount)[series]
        for amount in (
            1,
            has_price,
            blocks.box_totals(blocks.size * page.scores),
            blocks.box_totals(blocks.size),
        )
    )
    min_score = np.where(prices >= _MIN_GRID, _MIN_SERIES_SCORE, _MIN_GRID_SCORE)
    found: Mask = is_card & (count >= _MIN_GRID) & (expected > min_score * size)
    return found


def sections(page: Evidence, kept: Mask) -> Mask:
    """The heading of kept text, the term of a kept definition, and the text under a kept heading."""
    blocks, found = page.measures, kept.copy()
    tag, start = blocks.block_tag, np.flatnonzero(blocks.is_heading)
    found[:-1] |= kept[1:] & (tag[:-1] == TAG_CODES["dt"])
    if not len(start):
        return found
    # A section ends at the next heading, or with the closest box that holds something after its heading.
    holder = blocks.parent[blocks.closest(blocks.end[blocks.parent] > blocks.end)]
    end = np.minimum(np.append(start[1:], len(kept)), blocks.end[holder[blocks.box[start]]])
    held, size = (range_totals(values, start + 1, end) for values in (blocks.size * kept, blocks.size))
    found[start] |= (held > 0) & (kept.take(start + 1, mode="clip") | (2 * held > size))
    for index in np.flatnonzero(found[start] & (held == 0) & (size > 0)):
        section = slice(start[index] + 1, end[index])
        found[section] = page.scores[section] > _MIN_SCORE
    # A heading that is followed at once by a lower one heads that one's text too.
    for index in start[:-1][start[1:] == start[:-1] + 1][::-1].tolist():
        found[index] |= found[index + 1] and tag[index + 1] < tag[index]
    return found


def replies(page: Evidence, kept: Mask) -> Mask:
    """The replies of a thread, which the model takes for the comments under an article."""
    blocks = page.measures
    if not _REPLY.search(blocks.all_labels) or (is_reply := blocks.labelled(_REPLY.search)).sum() < 2:
        return kept
    in_reply = blocks.inside(is_reply)
    if blocks.size[kept & ~in_reply].sum() >= _MAX_OPENING_POST_BYTES and not page.is_thread:
        return kept
    # Within a reply that it kept, the model is right about what is only votes and buttons.
    return in_reply & blocks.is_text & ~blocks.inside(is_reply & (blocks.box_totals(kept) > 0))


def footnotes(page: Evidence, kept: Mask) -> Mask:
    """Every note that the kept text points to, wherever it stands."""
    marked = [(index, block.text) for index, block in enumerate(page.layout.blocks) if "[^" in block.text]
    wanted = {mark for index, text in marked if kept[index] for mark in _NOTE_MARK.findall(text)}
    found = np.zeros_like(kept)
    for index, text in marked:
        if (label := _NOTE_MARK.match(text)) and label[0] in wanted and text.startswith(":", label.end()):
            found[index : _note_end(page.layout, index)] = True
    return found


def _note_end(layout: Layout, first: int) -> int:
    """A note runs to the end of the largest box that starts with it and holds no other note."""
    end = first + 1
    box = layout.boxes[layout.blocks[first].box]
    while box.start == first and box.end - first <= _MAX_NOTE_BLOCKS and box is not layout.boxes[0]:
        if any(_NOTE_MARK.match(block.text) for block in layout.blocks[end : box.end]):
            break
        end, box = box.end, layout.boxes[box.parent]
    return end
