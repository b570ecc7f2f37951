"""The numbers that the model judges a block by. None depends on a language or on spaces between words.

To add a feature, add its name and values to one of the dictionaries here, then train again.
"""

import re
from collections.abc import Iterable
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fetchway.extraction.content.grams import Floats, Indexes, row_scale, row_sums
from fetchway.extraction.content.measures import CHARACTER_KINDS, TAG_CODES, Measures, running_total

# One value for each block, or several such rows.
Column = NDArray[Any]
# Under a name, one value for each block. Under several names, a row for each, or a column if the values hold
# for the whole page.
Features = dict[str | tuple[str, ...], Column]

_LANDMARKS = ("article", "main", "aside", "form", "figure", "li", "nav", "footer", "header", "dl")
# A block is compared with the smallest box around it that holds this share of the page's text.
_SCOPE_SHARE = 0.2
_OWN = ("size", "link_share", "tag", "text_score", "likely")
# The rows of `amounts` and `running`. Each is a block's size in bytes, weighted by what it names.
_AMOUNTS = ("size", "likely", "prose", "links", "text_score", "nearest_score")
# In the name of each feature that changes with a class or an id.
_FROM_NAMES = re.compile("likely|nearest_score|ancestor_score|label|slot|centre")


class Wording(NamedTuple):
    """The weights of three linear models over hashed grams, which score how like content a block reads."""

    ancestors: Floats
    nearest: Floats
    text: Floats


def block_features(page: Measures, wording: Wording) -> Floats:
    """One row for each feature, and one column for each block."""
    entries = [entry for group in _feature_groups(page, wording).values() for entry in group.items()]
    heights = [1 if isinstance(names, str) else len(names) for names, _ in entries]
    matrix = np.empty((sum(heights), len(page.size)), dtype=np.float32)
    row = 0
    for height, (_, values) in zip(heights, entries, strict=True):
        matrix[row : row + height] = values
        row += height
    return matrix


def feature_names(page: Measures, wording: Wording) -> list[str]:
    """The name of each row of `block_features`. They are the same for every page."""
    return [
        f"{group}.{name}"
        for group, features in _feature_groups(page, wording).items()
        for names in features
        for name in ([names] if isinstance(names, str) else names)
    ]


def is_name_blind(page: Measures, wording: Wording) -> NDArray[np.bool_]:
    """For each row of `block_features`, whether it stays the same when classes and ids are renamed."""
    return np.array([_FROM_NAMES.search(name) is None for name in feature_names(page, wording)])


def _feature_groups(page: Measures, wording: Wording) -> dict[str, Features]:
    grams, size = page.grams, page.size
    label_scale = row_scale(grams.label_counts)
    box_score = (row_sums(wording.ancestors, grams.labels) * label_scale)[grams.box_label]
    near_score = row_sums(wording.nearest, grams.labels) * label_scale
    ancestry = page.sum_of_ancestors(box_score)
    nearest = reduce(np.add, (near_score[rows] * weight for rows, weight in nearest_labels(page)))
    text = row_sums(wording.text, grams.texts) * row_scale(grams.text_counts)
    prose = size * (1 - page.link_share) * (size > 80)
    likely = size / (1 + np.exp(np.minimum(-0.5 * (ancestry + nearest + text), 20)))
    # Summed over any range of blocks, then divided by the first, these describe that range.
    amounts = np.array([size, likely, prose, size * page.link_share, size * text, size * nearest])
    running = np.zeros((len(amounts), len(size) + 1))
    amounts.cumsum(axis=1, out=running[:, 1:])
    own = np.array([size, page.link_share, page.block_tag, text, likely / size], dtype=np.float32)
    return {
        "block": {_OWN: own, "nearest_score": nearest, "ancestor_score": ancestry},
        "text": _text_features(page),
        "ancestors": _ancestor_features(page),
        "position": _position_features(page, running),
        "neighbours": _neighbour_features(own),
        "slot": _slot_features(page, amounts, running[:, -1]),
        "scope": _scope_features(page, running, near_score[grams.box_label]),
        "page": _page_features(page, running[:, -1]),
    }


def _rows(prefix: str, names: Iterable[str], rows: Column) -> Features:
    return {_prefixed(prefix, *names): rows}


@cache
def _prefixed(prefix: str, *names: str) -> tuple[str, ...]:
    return tuple(prefix + name for name in names)


def nearest_labels(page: Measures) -> list[tuple[Indexes, float]]:
    """The labels that stand closest to each block, and how much each counts."""
    labels, parent = page.grams.box_label, page.parent[page.box]
    return [
        (page.grams.opener_label, 0.7),
        (labels[page.box], 1.0),
        (labels[parent], 0.8),
        (labels[page.parent[parent]], 0.5),
    ]


def _text_features(page: Measures) -> Features:
    return {
        **_rows("share_of_", CHARACTER_KINDS, page.character_counts.T / np.minimum(page.size, 250)),
        "last_character": page.last_character,
        "title_match": page.title_match,
        "description_match": page.description_match,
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
        **_rows("in_", _LANDMARKS, (tags[page.box] >> landmarks[:, None]) & 1),
    }


def _position_features(page: Measures, running: Column) -> Features:
    count = len(page.size)
    index = np.arange(count)
    tag, is_heading, headline = page.block_tag, page.is_heading, page.headline
    shares = running[:3] / (running[:3, -1:] + 1)
    heading = np.maximum.accumulate(index * is_heading)
    section_end = np.minimum.accumulate(np.where(is_heading, index, count)[::-1])[::-1]
    section_end = np.concatenate([section_end[1:], [count]])
    section = running.take(section_end, axis=1) - running.take(heading, axis=1)
    depth = page.sum_of_ancestors(np.ones(len(page.parent)))
    holds_headline = page.sum_of_ancestors(((page.start <= headline) & (headline < page.end)).astype(float))
    centre = min(int(np.searchsorted(shares[1, 1:], 0.5)), count - 1)
    holds_centre = page.sum_of_ancestors(((page.start <= centre) & (centre < page.end)).astype(float))
    return {
        "share_of_blocks_before": index / count,
        "blocks_to_end": count - index,
        **_rows("share_before.", _AMOUNTS[:3], shares[:, :-1]),
        "blocks_since_headline": index - headline,
        "size_since_headline": running[0, :-1] - running[0, headline],
        "likely_since_headline": shares[1, :-1] - shares[1, headline],
        "levels_up_to_headline": depth - holds_headline,
        "levels_down_to_headline": depth[headline] - holds_headline,
        "levels_up_to_centre": depth - holds_centre,
        "levels_down_to_centre": depth[centre] - holds_centre,
        "blocks_since_heading": index - heading,
        "heading_tag": tag[heading],
        "heading_text_score": (running[4, heading + 1] - running[4, heading]) / page.size[heading],
        "section.size": section[0],
        **_rows("section.", _AMOUNTS[1:5], section[1:5] / section[0]),
    }


def _neighbour_features(own: Column) -> Features:
    padded = np.concatenate([own[:, :1], own, own[:, -1:]], axis=1)
    return _rows("previous.", _OWN, padded[:, :-2]) | _rows("next.", _OWN, padded[:, 2:])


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


def _scope_features(page: Measures, running: Column, near_score: Column) -> Features:
    """Describes two boxes around each block: its closest group of blocks, and a fifth of the page."""
    inside = running.take(page.end, axis=1) - running.take(page.start, axis=1)
    size, totals = inside[0] + 1, running[:, -1] + 1
    blocks = page.end - page.start
    headings = running_total(page.is_heading)
    of_boxes = {
        "blocks": blocks,
        "mean_size": size / (blocks + 1),
        "share_of_likely": inside[1] / totals[1],
        "share_of_prose": inside[2] / totals[2],
        **dict(zip(_AMOUNTS[1:], inside[1:] / size, strict=True)),
        "headings": (headings[page.end] - headings[page.start]) / (blocks + 1),
        "label_nearest_score": near_score,
    }
    described = np.array(list(of_boxes.values()), dtype=np.float32)
    wide = page.closest(size > _SCOPE_SHARE * totals[0])[page.box]
    features: Features = {}
    for name, scope in (("group", page.groups[0]), ("wide", wide)):
        features |= _rows(f"{name}.", of_boxes, described.take(scope, axis=1))
        features[f"{name}.share_before"] = (running[0, :-1] - running[0, page.start[scope]]) / size[scope]
    return features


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
        "currency_signs": page.character_counts[:, 4].sum() / count,
        **{f"{tag}_elements": tags[TAG_CODES[tag]] for tag in ("article", "main", "h1", "pre", "dt")},
        "blocks_with_code": np.count_nonzero(page.has_code) / count,
        "labels": len(page.grams.labels),
    }
    return _rows("", values, np.array(list(values.values()), dtype=np.float32)[:, None])
