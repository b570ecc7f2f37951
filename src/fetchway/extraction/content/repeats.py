"""Drops the second copy of a passage. Sites repeat them for narrow screens and for endless carousels."""

import numpy as np

from fetchway.extraction.content.measures import TAG_CODES, Measures
from fetchway.extraction.content.regions import Mask

# A run with no block this long is labels and values, which products and plans rightly share.
_MIN_PROSE_BYTES = 60
_MIN_DISTANT_BYTES = 600
_MAX_TWIN_DISTANCE = 6


def drop_repeats(page: Measures, keep: Mask) -> None:
    """A copy goes if it follows its original, brings its own heading, or is long.

    Otherwise it may say the same of something else. Quotations stay, and so does part of a list.
    """
    prose = page.first_copy[keep & (page.size >= _MIN_PROSE_BYTES)]
    if np.bincount(prose, minlength=1).max() < 2:
        return
    in_quote = page.sum_of_ancestors((page.tag == TAG_CODES["blockquote"]).astype(float)) > 0
    cuts_list = np.zeros(len(keep) + 1, dtype=bool)
    for start, end in page.lists:
        cuts_list[start + 1 : end] = True
    kept = np.flatnonzero(keep & ~in_quote)
    for original, start, end in _repeated_runs(page.first_copy[kept].tolist()):
        run = kept[start:end]
        if page.size[run].max() < _MIN_PROSE_BYTES or cuts_list[run[0]] or cuts_list[run[-1] + 1]:
            continue
        follows_original = original + len(run) == start
        has_heading = len(run) > 1 and page.tag[page.box[run[0]]] >= TAG_CODES["h6"]
        if follows_original or has_heading or page.size[run].sum() >= _MIN_DISTANT_BYTES:
            keep[run] = False


def _repeated_runs(texts: list[int]) -> list[tuple[int, int, int]]:
    """For each run that repeats an earlier one: where the earlier starts, and its own start and end."""
    first_seen: dict[int, int] = {}
    runs = []
    start = 0
    while start < len(texts):
        original = first_seen.setdefault(texts[start], start)
        length, most = 0, min(start - original, len(texts) - start)
        while length < most and texts[original + length] == texts[start + length]:
            length += 1
        if length:
            runs.append((original, start, start + length))
        start += length or 1
    return runs


def drop_doubled_headings(page: Measures, keep: Mask) -> None:
    """Drop a heading's twin for another size of screen: the same words, with no prose between the two."""
    is_heading = page.is_heading
    recent: dict[int, int] = {}
    kept = np.flatnonzero(keep)
    prose_before = (page.size[kept] >= _MIN_PROSE_BYTES).cumsum().tolist()
    texts = page.first_copy[kept]
    has_twin = (np.bincount(texts)[texts] > 1) & (np.bincount(texts, is_heading[kept])[texts] > 0)
    for place in has_twin.nonzero()[0].tolist():
        index, text = kept[place], texts[place]
        earlier = recent.setdefault(text, place)
        if earlier == place:
            continue
        twin = kept[earlier]
        is_near = place - earlier <= _MAX_TWIN_DISTANCE and prose_before[place - 1] == prose_before[earlier]
        # The page's title may be repeated past its byline; any other heading must follow its twin at once.
        is_twin = is_near and (place - earlier == 1 or page.title_match[index] > 0.8)
        if is_twin and is_heading[twin] and page.tag[page.box[twin]] >= page.tag[page.box[index]]:
            keep[index] = False
            continue
        if is_twin and is_heading[index]:
            keep[twin] = False
        recent[text] = place
