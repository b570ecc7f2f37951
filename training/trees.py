"""Fits the boosted trees with LightGBM, and writes them as the arrays that production reads."""

from typing import Any

import lightgbm
import numpy as np

from fetchway.extraction.content.forest import LEAVES, Forest
from fetchway.extraction.content.grams import Floats

TREES = 220
PARAMETERS = {
    "objective": "cross_entropy",
    "num_leaves": LEAVES,
    "learning_rate": 0.07,
    "min_data_in_leaf": 100,
    "min_sum_hessian_in_leaf": 1.0,
    "lambda_l2": 3.0,
    "feature_fraction": 0.3,
    "max_bin": 63,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}


def fit_forest(features: Floats, labels: Floats, weights: Floats, seed: int) -> Forest:
    """`features` has one row for each block."""
    data = lightgbm.Dataset(features, labels, weight=weights)
    return to_forest(lightgbm.train(PARAMETERS | {"seed": seed}, data, TREES))


def to_forest(booster: lightgbm.Booster) -> Forest:
    trees = booster.dump_model()["tree_info"]
    splits = (LEAVES - 1, len(trees))
    forest = Forest(
        np.zeros(splits, dtype=np.int16),
        np.zeros(splits, dtype=np.float32),
        np.zeros(splits, dtype=np.uint16),
        np.zeros((LEAVES, len(trees)), dtype=np.float32),
    )
    for column, tree in enumerate(trees):
        _copy(tree["tree_structure"], forest, column, 0)
    return forest


def _copy(node: dict[str, Any], forest: Forest, column: int, first_leaf: int) -> int:
    """Copy a subtree whose leaves are numbered from `first_leaf`, and return the next free number."""
    if "leaf_value" in node:
        forest.leaf_value[first_leaf, column] = node["leaf_value"]
        return first_leaf + 1
    middle = _copy(node["left_child"], forest, column, first_leaf)
    place = node["split_index"], column
    forest.feature[place] = node["split_feature"]
    forest.threshold[place] = node["threshold"]
    forest.left_leaves[place] = (1 << middle) - (1 << first_leaf)
    return _copy(node["right_child"], forest, column, middle)
