"""The second network's features: the first one's verdicts on a block and on all that belongs with it.

The first network judges each block alone. This lets like blocks, such as comments or teasers, fare alike.
"""

import numpy as np
from numpy.typing import ArrayLike

from fetchway.extraction.content.grams import Floats
from fetchway.extraction.content.measures import Measures

_REACHES = np.array([-12, -3, 3, 12])[:, None]
# A block is placed inside or outside the smallest boxes that hold these shares of the expected content.
_REGION_SHARES = np.array([0.5, 0.75, 0.9])[:, None]


def context_features(page: Measures, log_odds: Floats) -> Floats:
    """One row for each feature, and one column for each block."""
    index, chances = np.arange(len(log_odds)), chance(log_odds)
    expected = page.size * chances
    # Each pair of rows sums the bytes, and the bytes that are expected to be content.
    running = np.zeros((2, len(index) + 1))
    np.cumsum([page.size, expected], axis=1, out=running[:, 1:])
    total = running[1, -1] + 1
    near = index + (_REACHES > 0)
    windows = np.abs(running.take(near + _REACHES, axis=1, mode="clip") - running.take(near, axis=1))
    boxes = running.take(page.end, axis=1) - running.take(page.start, axis=1)
    lookalikes = [
        [np.bincount(like, amount)[like] for like in page.lookalikes] for amount in (page.size, expected)
    ]
    sizes, contents = np.concatenate([boxes.take(page.groups, axis=1), lookalikes, windows], axis=1)
    shares = contents / (sizes + 1)
    regions = len(page.start) - 1 - (boxes[1, ::-1] >= _REGION_SHARES * boxes[1, 0]).argmax(axis=1)
    of_page = [np.log(total), expected @ chances / total, page.is_news]
    rows: list[ArrayLike] = [
        log_odds.take(index + np.arange(-1, 2)[:, None], mode="clip"),
        [np.log(page.size), page.link_share, page.is_heading],
        [running[1, :-1] / total, 1 - running[1, 1:] / total],
        np.log((shares + 0.01) / (1.01 - shares)),
        contents[: -len(_REACHES)] / total,
        (page.start[regions, None] <= index) & (index < page.end[regions, None]),
        np.repeat(np.array(of_page)[:, None], len(index), axis=1),
    ]
    return np.concatenate(rows, dtype=np.float32)


def chance(log_odds: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(-np.maximum(log_odds, -30)))
    return chances
