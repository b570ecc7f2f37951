"""The numbers that the trees judge a block by. None depends on a language or on spaces between words."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fetchway.extraction.content.grams import Floats, Indexes, row_scale
from fetchway.extraction.content.measures import TAG_CODES, Measures

# One value for each block, or several such rows.
Column = NDArray[Any]

_LANDMARKS = ("article", "main", "aside", "form", "figure", "li")
# A block is compared with the smallest boxes around it that hold these shares of the page's text.
_SCOPE_SHARES = (0.04, 0.2, 0.55)


class Wording(NamedTuple):
    """The weights of three linear models over hashed grams, which score how like content a block reads."""

    ancestors: Floats
    nearest: Floats
    text: Floats


def block_features(page: Measures, wording: Wording) -> Floats:
    """One row for each feature, and one column for each block."""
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
    own = np.array([size, page.link_share, page.tag[page.box], text, likely / size, nearest, ancestry])
    columns = [
        own,
        *_text_columns(page, copies),
        *_ancestor_columns(page, box_score),
        *_position_columns(page, running, is_heading),
        *_neighbour_columns(page, own[:5], running),
        *_lookalike_columns(page, amounts, running[:, -1]),
        *_scope_columns(page, running, box_score, near_score[grams.box_label], is_heading),
    ]
    columns.append(np.repeat(_page_values(page, running[:, -1])[:, None], len(size), axis=1))
    return np.vstack(columns, dtype=np.float32)


def nearest_labels(page: Measures) -> list[tuple[Indexes, float]]:
    """The labels that stand closest to each block, and how much each counts."""
    labels, parent = page.grams.box_label, page.parent[page.box]
    return [
        (page.grams.opener_label, 0.7),
        (labels[page.box], 1.0),
        (labels[parent], 0.8),
        (labels[page.parent[parent]], 0.5),
    ]


def _text_columns(page: Measures, copies: Column) -> list[Column]:
    counts = page.character_counts.T
    return [
        counts / np.minimum(page.size, 250),
        page.last_character,
        page.title_match,
        page.description_match,
        copies,
        np.arange(len(copies)) - page.first_copy,
    ]


def _ancestor_columns(page: Measures, box_score: Column) -> list[Column]:
    worst, best, up = box_score, box_score, page.parent
    tags = 1 << page.tag
    for _ in range(5):
        worst, best, tags = np.minimum(worst, worst[up]), np.maximum(best, best[up]), tags | tags[up]
        up = up[up]
    landmarks = np.array([TAG_CODES[tag] for tag in _LANDMARKS])
    return [
        worst[page.box],
        best[page.box],
        page.tag[page.parent[page.box]],
        (tags[page.box] >> landmarks[:, None]) & 1,
    ]


def _position_columns(page: Measures, running: Column, is_heading: Column) -> list[Column]:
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
    return [
        index / count,
        count - index,
        shares[:, :-1],
        index - headline,
        running[0, :-1] - running[0, headline],
        shares[1, :-1] - shares[1, headline],
        depth - holds_headline,
        depth[headline] - holds_headline,
        depth - holds_centre,
        depth[centre] - holds_centre,
        index - heading,
        tag[heading],
        (running[4, heading + 1] - running[4, heading]) / page.size[heading],
        section[0],
        section[1:5] / section[0],
    ]


def find_headline(page: Measures) -> int:
    """The block that is most likely to be the page's visible title."""
    tag = page.tag[page.box]
    rank = 0.7 * (tag == TAG_CODES["h1"]) + 0.2 * (tag >= TAG_CODES["h2"]) - 0.2 * page.link_share
    return int((rank + page.title_match * np.minimum(page.size / 30, 1)).argmax())


def _neighbour_columns(page: Measures, own: Column, running: Column) -> list[Column]:
    count = len(page.size)
    index = np.arange(count)
    before, after = np.maximum(index - 1, 0), np.minimum(index + 1, count - 1)
    columns = [own.take(before, axis=1), own.take(after, axis=1)]
    sums = running[[0, 1, 3, 4]]
    for reach in (3, 12):
        earlier = sums[:, :-1] - sums.take(index - reach, axis=1, mode="clip")
        later = sums.take(index + reach + 1, axis=1, mode="clip") - sums[:, 1:]
        for window in (earlier, later):
            window[1:] /= window[0] + 1
            columns.append(window)
    return columns


def _lookalike_columns(page: Measures, amounts: Column, totals: Column) -> list[Column]:
    """Describes the blocks that share a block's path of tags, and those that share its nearest labels."""
    labels = page.grams.box_label
    paths = page.sum_of_ancestors((page.tag + 3.0) ** 5 % 9973)
    styles = labels[page.box] * len(page.grams.labels) + labels[page.parent[page.box]]
    columns = []
    for keys in (paths, styles):
        # A group is numbered by where its key first stands among the sorted keys.
        group = np.sort(keys).searchsorted(keys)
        members = np.bincount(group)[group]
        sums = np.array([np.bincount(group, amount) for amount in amounts[:5]]).take(group, axis=1)
        columns += [members, sums[0] / members, sums[1] / (totals[1] + 1), sums[1:] / sums[0]]
    return columns


def _scope_columns(
    page: Measures, running: Column, box_score: Column, near_score: Column, is_heading: Column
) -> list[Column]:
    """Describes several boxes around each block, from its closest group of blocks to most of the page."""
    inside = running.take(page.end, axis=1) - running.take(page.start, axis=1)
    size, totals = inside[0] + 1, running[:, -1] + 1
    blocks = page.end - page.start
    headings = np.append(0, is_heading.cumsum())
    described = np.array(
        [
            blocks,
            size / (blocks + 1),
            inside[1] / totals[1],
            inside[2] / totals[2],
            *(inside[1:] / size),
            (headings[page.end] - headings[page.start]) / (blocks + 1),
            box_score,
            near_score,
            np.bincount(page.grams.box_label)[page.grams.box_label],
        ],
        dtype=np.float32,
    )
    # A wrapper around a single box adds nothing, so the closest groups skip over it.
    grows = blocks < blocks[page.parent]
    groups = _closest(page, grows & (blocks > 1))
    first = groups[page.box]
    scopes = [first, groups[page.parent[first]]]
    scopes += [_closest(page, size > share * totals[0])[page.box] for share in _SCOPE_SHARES]
    columns = []
    for scope in scopes:
        before = running[0, :-1] - running[0, page.start[scope]]
        columns += [described.take(scope, axis=1), before / size[scope]]
    return columns


def _closest(page: Measures, qualifies: Column) -> Indexes:
    """For each box, itself if it qualifies, else the closest ancestor that does."""
    found = np.where(qualifies, np.arange(len(qualifies)), page.parent)
    for _ in range(5):
        found = found[found]
    return found


def _page_values(page: Measures, totals: Column) -> Column:
    count = len(page.size)
    tags = np.bincount(page.tag, minlength=len(TAG_CODES))
    return np.array(
        [
            *page.declared,
            count,
            totals[1],
            totals[2],
            totals[0] / count,
            *(totals[1:] / totals[0]),
            page.character_counts[:, 4].sum() / count,
            *(tags[TAG_CODES[tag]] for tag in ("article", "main", "h1", "pre")),
        ]
    )
