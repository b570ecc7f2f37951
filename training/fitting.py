"""Fits a whole model, and the models that cross-validation needs."""

from functools import cache

import numpy as np

from fetchway.extraction.content.features import Wording, block_features, is_name_blind
from fetchway.extraction.content.model import Model
from training.examples import Example, fold_of
from training.network import fit_network, fit_partial_network
from training.trees import fit_forest
from training.wording import fit_wording

FOLDS = 5


class Trainer:
    def __init__(self, examples: list[Example], seed: int) -> None:
        self._examples = examples
        self._seed = seed
        self._wording_without = cache(self._fit_wording)

    def fit(self, held_out: int | None = None) -> Model:
        """A model that has seen nothing of the fold `held_out`."""
        unseen = frozenset() if held_out is None else frozenset({held_out})
        examples = self._outside(unseen)
        # The next stage must meet wording scores as they are on new sites, so each page is scored by weights
        # that were fitted without its own fold.
        features = [
            block_features(example.page, self._wording_without(unseen | {fold_of(example.domain, FOLDS)})).T
            for example in examples
        ]
        labels = np.concatenate([example.labels for example in examples])
        weights = np.concatenate([example.weights for example in examples])
        data = (np.vstack(features), labels, weights, self._seed)
        wording = self._wording_without(unseen)
        blind = fit_partial_network(*data, uses=is_name_blind(examples[0].page, wording))
        return Model(wording, fit_forest(*data), fit_network(*data), blind)

    def _fit_wording(self, folds: frozenset[int]) -> Wording:
        return fit_wording(self._outside(folds))

    def _outside(self, folds: frozenset[int]) -> list[Example]:
        return [example for example in self._examples if fold_of(example.domain, FOLDS) not in folds]
