"""The numbers that the model judges a block by. None depends on a language or on spaces between words.

To add a feature, add its name and values to one of the dictionaries here, then train again.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fetchway.extraction.content.grams import Floats, Indexes, row_scale
from fetchway.extraction.content.measures import CHARACTER_KINDS, TAG_CODES, Measures

# One value for each block, or several such rows.
Column = NDArray[Any]
# Under each name, one value for each block, or one for the whole page.
Features = dict[str, Column | float]

_LANDMARKS = ("article", "main", "aside", "form", "figure", "li", "nav", "footer", "header", "dl")
# A block is compared with the smallest boxes around it that hold these shares of the page's text.
_SCOPE_SHARES = (0.04, 0.2, 0.55)
# The rows of `amounts` and `running`. Each is a block's size in bytes, weighted by what it names.
_AMOUNTS = ("size", "likely", "prose", "links", "text_score", "nearest_score", "repeated")
# In the name of each feature that changes with a class or an id.
_FROM_NAMES = re.compile("likely|nearest_score|ancestor_score|worst_score|best_score|label|centre")


class Wording(NamedTuple):
    """The weights of three linear models over hashed grams, which score how like content a block reads."""

    ancestors: Floats
    nearest: Floats
    text: Floats


def block_features(page: Measures, wording: Wording) -> Floats:
    """One row for each feature, and one column for each block."""
    rows = [values for group in _feature_groups(page, wording).values() for values in group.values()]
    matrix = np.empty((len(rows), len(page.size)), dtype=np.float32)
    for row, values in enumerate(rows):
        matrix[row] = values
    return matrix


def feature_names(page: Measures, wording: Wording) -> list[str]:
    """The name of each row of `block_features`. They are the same for every page."""
    return [f"{group}.{name}" for group, named in _feature_groups(page, wording).items() for name in named]


def is_name_blind(page: Measures, wording: Wording) -> NDArray[np.bool_]:
    """For each row of `block_features`, whether it stays the same when classes and ids are renamed."""
    return np.array([_FROM_NAMES.search(name) is None for name in feature_names(page, wording)])


def _feature_groups(page: Measures, wording: Wording) -> dict[str, Features]:
    grams, size = page.grams, page.size
    label_scale = row_scale(grams.labels)
    box_score = (wording.ancestors.take(grams.labels).sum(axis=1) * label_scale)[grams.box_label]
    near_score = wording.nearest.take(grams.labels).sum(axis=1) * label_scale
    ancestry = page.sum_of_ancestors(box_score)
    nearest = sum(near_score[rows] * weight for rows, weight in nearest_labels(page))
    text = wording.text.take(grams.texts).sum(axis=1) * row_scale(grams.texts)
    prose = size * (1 - page.link_share) * (size > 80)
    copies = np.bincount(page.first_copy)[page.first_copy]
    is_heading = page.tag[page.box] >= TAG_CODES["h6"]
    likely = size / (1 + np.exp(-np.clip(0.5 * (ancestry + nearest + text), -20, 20)))
    # Summed over any range of blocks, then divided by the first, these describe that range.
    amounts = np.array(
        [size, likely, prose, size * page.link_share, size * text, size * nearest, size * (copies > 1)]
    )
    running = np.zeros((len(amounts), len(size) + 1))
    amounts.cumsum(axis=1, out=running[:, 1:])
    own = {
        "size": size,
        "link_share": page.link_share,
        "tag": page.tag[page.box],
        "text_score": text,
        "likely": likely / size,
    }
    return {
        "block": {**own, "nearest_score": nearest, "ancestor_score": ancestry},
        "text": _text_features(page, copies),
        "ancestors": _ancestor_features(page, box_score),
        "position": _position_features(page, running, is_heading),
        "neighbours": _neighbour_features(own, running),
        "lookalikes": _lookalike_features(page, amounts, running[:, -1]),
        "scope": _scope_features(page, running, box_score, near_score[grams.box_label], is_heading),
        "page": _page_features(page, running[:, -1]),
    }


def _rows(prefix: str, names: Iterable[str], rows: Iterable[Column | float]) -> Features:
    return dict(zip(_prefixed(prefix, *names), rows, strict=True))


@cache
def _prefixed(prefix: str, *names: str) -> list[str]:
    return [prefix + name for name in names]


def nearest_labels(page: Measures) -> list[tuple[Indexes, float]]:
    """The labels that stand closest to each block, and how much each counts."""
    labels, parent = page.grams.box_label, page.parent[page.box]
    return [
        (page.grams.opener_label, 0.7),
        (labels[page.box], 1.0),
        (labels[parent], 0.8),
        (labels[page.parent[parent]], 0.5),
    ]


def _text_features(page: Measures, copies: Column) -> Features:
    return {
        **_rows("share_of_", CHARACTER_KINDS, page.character_counts.T / np.minimum(page.size, 250)),
        "last_character": page.last_character,
        "title_match": page.title_match,
        "description_match": page.description_match,
        "has_code": page.has_code,
        "has_anchor": page.has_anchor,
        "copies": copies,
        "blocks_since_first_copy": np.arange(len(copies)) - page.first_copy,
    }


def _ancestor_features(page: Measures, box_score: Column) -> Features:
    worst, best, up = box_score, box_score, page.parent
    tags = 1 << page.tag
    for _ in range(5):
        worst, best, tags = np.minimum(worst, worst[up]), np.maximum(best, best[up]), tags | tags[up]
        up = up[up]
    landmarks = np.array([TAG_CODES[tag] for tag in _LANDMARKS])
    return {
        "worst_score": worst[page.box],
        "best_score": best[page.box],
        "parent_tag": page.tag[page.parent[page.box]],
        **_rows("in_", _LANDMARKS, (tags[page.box] >> landmarks[:, None]) & 1),
    }


def _position_features(page: Measures, running: Column, is_heading: Column) -> Features:
    count = len(page.size)
    index = np.arange(count)
    tag = page.tag[page.box]
    headline = find_headline(page)
    shares = running[:3] / (running[:3, -1:] + 1)
    heading = np.maximum.accumulate(index * is_heading)
    section_end = np.minimum.accumulate(np.where(is_heading, index, count)[::-1])[::-1]
    section_end = np.append(section_end[1:], count)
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


def find_headline(page: Measures) -> int:
    """The block that is most likely to be the page's visible title."""
    tag = page.tag[page.box]
    rank = 0.7 * (tag == TAG_CODES["h1"]) + 0.2 * (tag >= TAG_CODES["h2"]) - 0.2 * page.link_share
    return int((rank + page.title_match * np.minimum(page.size / 30, 1)).argmax())


def _neighbour_features(own: dict[str, Column], running: Column) -> Features:
    index = np.arange(running.shape[1] - 1)
    values = np.array(list(own.values()))
    features = _rows("previous.", own, values.take(index - 1, axis=1, mode="clip"))
    features |= _rows("next.", own, values.take(index + 1, axis=1, mode="clip"))
    names = ("size", "likely", "links", "text_score")
    sums = running[list(map(_AMOUNTS.index, names))]
    for reach in (3, 12):
        earlier = sums[:, :-1] - sums.take(index - reach, axis=1, mode="clip")
        later = sums.take(index + reach + 1, axis=1, mode="clip") - sums[:, 1:]
        for side, window in (("previous", earlier), ("next", later)):
            window[1:] /= window[0] + 1
            features |= _rows(f"{side}_{reach}.", names, window)
    return features


def _lookalike_features(page: Measures, amounts: Column, totals: Column) -> Features:
    """Describes the blocks that share a block's path of tags, and those that share its nearest labels."""
    labels = page.grams.box_label
    paths = page.sum_of_ancestors((page.tag + 3.0) ** 5 % 9973)
    styles = labels[page.box] * len(page.grams.labels) + labels[page.parent[page.box]]
    features: Features = {}
    for name, keys in (("path", paths), ("labels", styles)):
        # A group is numbered by where its key first stands among the sorted keys.
        group = np.sort(keys).searchsorted(keys)
        members = np.bincount(group)[group]
        sums = np.array([np.bincount(group, amount) for amount in amounts[:5]]).take(group, axis=1)
        features |= {
            f"{name}.blocks": members,
            f"{name}.mean_size": sums[0] / members,
            f"{name}.share_of_likely": sums[1] / (totals[1] + 1),
            **_rows(f"{name}.", _AMOUNTS[1:5], sums[1:] / sums[0]),
        }
    return features


def _scope_features(
    page: Measures, running: Column, box_score: Column, near_score: Column, is_heading: Column
) -> Features:
    """Describes several boxes around each block, from its closest group of blocks to most of the page."""
    inside = running.take(page.end, axis=1) - running.take(page.start, axis=1)
    size, totals = inside[0] + 1, running[:, -1] + 1
    blocks = page.end - page.start
    headings = np.append(0, is_heading.cumsum())
    of_boxes = {
        "blocks": blocks,
        "mean_size": size / (blocks + 1),
        "share_of_likely": inside[1] / totals[1],
        "share_of_prose": inside[2] / totals[2],
        **_rows("", _AMOUNTS[1:], inside[1:] / size),
        "headings": (headings[page.end] - headings[page.start]) / (blocks + 1),
        "label_ancestor_score": box_score,
        "label_nearest_score": near_score,
        "label_uses": np.bincount(page.grams.box_label)[page.grams.box_label],
    }
    described = np.array(list(of_boxes.values()), dtype=np.float32)
    # A wrapper around a single box adds nothing, so the closest groups skip over it.
    grows = blocks < blocks[page.parent]
    groups = _closest(page, grows & (blocks > 1))
    first = groups[page.box]
    scopes = {"group": first, "outer_group": groups[page.parent[first]]}
    for share in _SCOPE_SHARES:
        scopes[f"over_{share:.0%}"] = _closest(page, size > share * totals[0])[page.box]
    features: Features = {}
    for name, scope in scopes.items():
        features |= _rows(f"{name}.", of_boxes, described.take(scope, axis=1))
        features[f"{name}.share_before"] = (running[0, :-1] - running[0, page.start[scope]]) / size[scope]
    return features


def _closest(page: Measures, qualifies: Column) -> Indexes:
    """For each box, itself if it qualifies, else the closest ancestor that does."""
    found = np.where(qualifies, np.arange(len(qualifies)), page.parent)
    for _ in range(5):
        found = found[found]
    return found


def _page_features(page: Measures, totals: Column) -> Features:
    count = len(page.size)
    tags = np.bincount(page.tag, minlength=len(TAG_CODES))
    return {
        **_rows("declares_", page.declared, page.declared.values()),
        "blocks": count,
        "likely_size": totals[1],
        "prose_size": totals[2],
        "mean_size": totals[0] / count,
        **_rows("", _AMOUNTS[1:], totals[1:] / totals[0]),
        "currency_signs": page.character_counts[:, 4].sum() / count,
        **{f"{tag}_elements": tags[TAG_CODES[tag]] for tag in ("article", "main", "h1", "pre", "dt")},
        "blocks_with_code": np.count_nonzero(page.has_code) / count,
        "labels": len(page.grams.labels),
    }
