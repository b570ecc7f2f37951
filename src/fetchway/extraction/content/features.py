"""The numbers that the model judges a block by. None depends on a language or on spaces between words.

To add a feature, add its name and values to one of the dictionaries here, then train again.
Expect little: more features, larger networks and ensembles each added at most 0.002 to F1.
"""

import re
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fetchway.extraction.content.measures import CHARACTER_KINDS, TAG_CODES, Measures, range_totals
from fetchway.extraction.content.ngrams import Floats, Indexes, row_scale, row_sums

# One value for each block, or several such rows.
Column = NDArray[Any]
# Under a name, one value for each block. Under several names, a row for each, or a column if the values hold
# for the whole page.
Features = dict[str | tuple[str, ...], Column]

_LANDMARKS = ("article", "main", "aside", "form", "figure", "li", "nav", "footer", "header", "dl")
# The rows of `amounts` and `running`. Each is a block's size in bytes, weighted by what it names.
_AMOUNTS = ("size", "likely", "prose", "links", "text_score", "nearest_score")
# In the name of each feature that changes with a class or an id.
_FROM_NAMES = re.compile("likely|nearest_score|ancestor_score|label|slot")
# The second network sees this many blocks before and after each block.
_WINDOWS = np.array([-12, -3, 3, 12])[:, None]
# It places a block inside or outside the smallest boxes that hold these shares of the expected content.
_REGION_SHARES = np.array([0.5, 0.75, 0.9])[:, None]


class NgramWeights(NamedTuple):
    """The weights of three linear models over hashed n-grams, which score how like content a block reads."""

    ancestors: Floats
    nearest: Floats
    text: Floats


def block_features(page: Measures, ngram_weights: NgramWeights) -> Floats:
    """One row for each feature, and one column for each block."""
    entries = [entry for group in _feature_groups(page, ngram_weights).values() for entry in group.items()]
    heights = [1 if isinstance(names, str) else len(names) for names, _ in entries]
    matrix = np.empty((sum(heights), len(page.size)), dtype=np.float32)
    row = 0
    for height, (_, values) in zip(heights, entries, strict=True):
        matrix[row : row + height] = values
        row += height
    return matrix


def feature_names(page: Measures, ngram_weights: NgramWeights) -> list[str]:
    """The name of each row of `block_features`. They are the same for every page."""
    return [
        f"{group}.{name}"
        for group, features in _feature_groups(page, ngram_weights).items()
        for names in features
        for name in ([names] if isinstance(names, str) else names)
    ]


def is_name_blind(page: Measures, ngram_weights: NgramWeights) -> NDArray[np.bool_]:
    """For each row of `block_features`, whether it stays the same when classes and ids are renamed."""
    return np.array([_FROM_NAMES.search(name) is None for name in feature_names(page, ngram_weights)])


def _feature_groups(page: Measures, ngram_weights: NgramWeights) -> dict[str, Features]:
    ngrams, size = page.ngrams, page.size
    label_scale = row_scale(ngrams.label_counts)
    box_score = (row_sums(ngram_weights.ancestors, ngrams.labels) * label_scale)[ngrams.box_label]
    near_score = row_sums(ngram_weights.nearest, ngrams.labels) * label_scale
    ancestry = page.sum_of_ancestors(box_score)
    nearest = reduce(np.add, (near_score[rows] * weight for rows, weight in nearest_labels(page)))
    text = row_sums(ngram_weights.text, ngrams.texts) * row_scale(ngrams.text_counts)
    prose = size * (1 - page.link_share) * (size > 80)
    likely = size / (1 + np.exp(np.minimum(-0.5 * (ancestry + nearest + text), 20)))
    # Summed over any range of blocks, then divided by the first, these describe that range.
    amounts = np.array([size, likely, prose, size * page.link_share, size * text, size * nearest])
    running = np.zeros((len(amounts), len(size) + 1))
    amounts.cumsum(axis=1, out=running[:, 1:])
    return {
        "block": {
            "size": size,
            "link_share": page.link_share,
            "tag": page.block_tag,
            "text_score": text,
            "likely": likely / size,
            "nearest_score": nearest,
            "ancestor_score": ancestry,
        },
        "text": _text_features(page),
        "ancestors": _ancestor_features(page),
        "position": _position_features(page, running),
        "slot": _slot_features(page, amounts, running[:, -1]),
        "group": _group_features(page, running, near_score[ngrams.box_label]),
        "page": _page_features(page, running[:, -1]),
    }


def nearest_labels(page: Measures) -> list[tuple[Indexes, float]]:
    """The labels that stand closest to each block, and how much each counts."""
    labels, parent = page.ngrams.box_label, page.parent[page.box]
    return [
        (page.ngrams.opener_label, 0.7),
        (labels[page.box], 1.0),
        (labels[parent], 0.8),
        (labels[page.parent[parent]], 0.5),
    ]


def _text_features(page: Measures) -> Features:
    return {
        tuple(CHARACTER_KINDS): page.character_counts.T / np.minimum(page.size, 250),
        "last_character": page.last_character,
        "has_code": page.has_code,
        "copies": page.copies,
        "blocks_since_first_copy": np.arange(len(page.size)) - page.first_copy,
    }


def _ancestor_features(page: Measures) -> Features:
    tags, up = 1 << page.tag, page.parent
    for _ in range(5):
        tags, up = tags | tags[up], up[up]
    landmarks = np.array([TAG_CODES[tag] for tag in _LANDMARKS])
    return {
        "parent_tag": page.tag[page.parent[page.box]],
        _LANDMARKS: (tags[page.box] >> landmarks[:, None]) & 1,
    }


def _position_features(page: Measures, running: Column) -> Features:
    count = len(page.size)
    index = np.arange(count)
    tag, is_heading, headline = page.block_tag, page.is_heading, page.headline
    shares = running[:3] / (running[:3, -1:] + 1)
    heading = np.maximum.accumulate(index * is_heading)
    in_headline_box = page.sum_of_ancestors(page.holds_headline)
    return {
        "share_of_blocks_before": index / count,
        "blocks_to_end": count - index,
        ("size_before", "likely_before", "prose_before"): shares[:, :-1],
        "blocks_since_headline": index - headline,
        "size_since_headline": running[0, :-1] - running[0, headline],
        "likely_since_headline": shares[1, :-1] - shares[1, headline],
        "levels_down_to_headline": in_headline_box[headline] - in_headline_box,
        "blocks_since_heading": index - heading,
        "heading_tag": tag[heading],
        "heading_text_score": (running[4, heading + 1] - running[4, heading]) / page.size[heading],
    }


def _slot_features(page: Measures, amounts: Column, totals: Column) -> Features:
    """Describes all the blocks that fill a block's place in the template."""
    slot = page.lookalikes.slot
    members = np.bincount(slot)[slot]
    sums = np.array([np.bincount(slot, amount) for amount in amounts[:5]]).take(slot, axis=1)
    return {
        "blocks": members,
        "mean_size": sums[0] / members,
        "share_of_likely": sums[1] / (totals[1] + 1),
        _AMOUNTS[1:5]: sums[1:] / sums[0],
    }


def _group_features(page: Measures, running: Column, near_score: Column) -> Features:
    """Describes the closest box around each block that holds other blocks too."""
    group = page.groups[0]
    start, end = page.start[group], page.end[group]
    inside = running.take(end, axis=1) - running.take(start, axis=1)
    size, blocks, headings = inside[0] + 1, end - start, range_totals(page.is_heading, start, end)
    return {
        "blocks": blocks,
        "mean_size": size / (blocks + 1),
        ("share_of_likely", "share_of_prose"): inside[1:3] / (running[1:3, -1:] + 1),
        _AMOUNTS[1:]: inside[1:] / size,
        "headings": headings / (blocks + 1),
        "label_nearest_score": near_score[group],
        "share_before": (running[0, :-1] - running[0, start]) / size,
    }


def _page_features(page: Measures, totals: Column) -> Features:
    count = len(page.size)
    tags = np.bincount(page.tag, minlength=len(TAG_CODES))
    values = {
        **{f"declares_{name}": value for name, value in page.declared.items()},
        "blocks": count,
        "likely_size": totals[1],
        "prose_size": totals[2],
        "mean_size": totals[0] / count,
        **dict(zip(_AMOUNTS[1:], totals[1:] / totals[0], strict=True)),
        "currency_signs": np.count_nonzero(page.has("currency")) / count,
        **{f"{tag}_elements": tags[TAG_CODES[tag]] for tag in ("article", "main", "h1", "pre", "dt")},
        "blocks_with_code": np.count_nonzero(page.has_code) / count,
        "labels": len(page.ngrams.labels),
    }
    return {tuple(values): np.array(list(values.values()), dtype=np.float32)[:, None]}


def context_features(page: Measures, log_odds: Floats) -> Floats:
    """The second network's features: the first one's log-odds for a block and for all that belongs with it.

    The first network judges each block alone. This lets like blocks, such as comments or teasers, fare alike.
    """
    index, probabilities = np.arange(len(log_odds)), sigmoid(log_odds)
    expected = page.size * probabilities
    # Each pair of rows sums the bytes, and the bytes that are expected to be content.
    running = np.zeros((2, len(index) + 1))
    np.cumsum([page.size, expected], axis=1, out=running[:, 1:])
    total = running[1, -1] + 1
    near = index + (_WINDOWS > 0)
    windows = np.abs(running.take(near + _WINDOWS, axis=1, mode="clip") - running.take(near, axis=1))
    boxes = running.take(page.end, axis=1) - running.take(page.start, axis=1)
    lookalikes = [
        [np.bincount(like, amount)[like] for like in page.lookalikes] for amount in (page.size, expected)
    ]
    sizes, contents = np.concatenate([boxes.take(page.groups, axis=1), lookalikes, windows], axis=1)
    shares = contents / (sizes + 1)
    regions = len(page.start) - 1 - (boxes[1, ::-1] >= _REGION_SHARES * boxes[1, 0]).argmax(axis=1)
    of_page = [np.log(total), expected @ probabilities / total, page.is_news]
    rows: list[ArrayLike] = [
        log_odds.take(index + np.arange(-1, 2)[:, None], mode="clip"),
        [np.log(page.size), page.link_share, page.is_heading],
        [running[1, :-1] / total, 1 - running[1, 1:] / total],
        np.log((shares + 0.01) / (1.01 - shares)),
        contents[: -len(_WINDOWS)] / total,
        (page.start[regions, None] <= index) & (index < page.end[regions, None]),
        np.repeat(np.array(of_page)[:, None], len(index), axis=1),
    ]
    return np.concatenate(rows, dtype=np.float32)


def sigmoid(log_odds: Floats) -> Floats:
    probabilities: Floats = 1 / (1 + np.exp(-np.maximum(log_odds, -30)))
    return probabilities
