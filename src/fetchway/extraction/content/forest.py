"""Boosted trees of at most 16 leaves, evaluated for all blocks at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fetchway.extraction.content.grams import Floats

LEAVES = 16
# Keeps the working arrays inside the processor's cache, and memory level on a long page.
_BLOCKS_AT_ONCE = 256


class Forest(NamedTuple):
    """Each array has one row for each of a tree's splits or leaves, and one column for each tree.

    A split that sends a block right rules out the leaves on its left, which are the bits of `left_leaves`.
    The block's leaf is the leftmost that no split rules out, as in the QuickScorer algorithm.
    """

    feature: NDArray[np.int16]
    threshold: Floats
    left_leaves: NDArray[np.uint16]
    leaf_value: Floats

    def predict(self, features: Floats) -> Floats:
        """The log-odds for each column of features."""
        starts = range(0, features.shape[1], _BLOCKS_AT_ONCE)
        return np.concatenate(
            [self._predict(features[:, start : start + _BLOCKS_AT_ONCE]) for start in starts]
        )

    def _predict(self, features: Floats) -> Floats:
        features = np.ascontiguousarray(features)
        trees = self.feature.shape[1]
        ruled_out = np.zeros((trees, features.shape[1]), dtype=np.uint16)
        for feature, threshold, left in zip(self.feature, self.threshold, self.left_leaves, strict=True):
            ruled_out |= (features.take(feature, axis=0) > threshold[:, None]) * left[:, None]
        leaf = np.bitwise_count(ruled_out & ~(ruled_out + np.uint16(1)))
        values = self.leaf_value.T.ravel().take(leaf + np.arange(0, trees * LEAVES, LEAVES)[:, None])
        log_odds: Floats = values.sum(axis=0)
        return log_odds
