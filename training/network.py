"""Fits the network with Adam, in plain NumPy."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from fetchway.extraction.content.grams import Floats
from fetchway.extraction.content.network import Network, compress

_HIDDEN_UNITS = 64
_BATCH = 256
_EPOCHS = 8
_LEARNING_RATE = 0.004
_WEIGHT_DECAY = 0.2
_DROPOUT = 0.25


def fit_partial_network(
    features: Floats, labels: Floats, weights: Floats, seed: int, uses: NDArray[np.bool_]
) -> Network:
    """A network that gives no weight to the features outside `uses`."""
    narrow = fit_network(features[:, uses], labels, weights, seed, _EPOCHS // 2)
    hidden_weights = np.zeros((len(uses), _HIDDEN_UNITS), dtype=np.float32)
    hidden_weights[uses] = narrow.hidden_weights
    return narrow._replace(hidden_weights=hidden_weights)


def fit_network(
    features: Floats, labels: Floats, weights: Floats, seed: int, epochs: int = _EPOCHS
) -> Network:
    """`features` has one row for each block. Blocks are drawn in proportion to their weights."""
    random = np.random.default_rng(seed)
    inputs = compress(features)
    mean, spread = inputs.mean(axis=0, dtype=float), inputs.std(axis=0, dtype=float) + 1e-3
    inputs = ((inputs - mean) / spread).astype(np.float32)
    network = Network(
        0.05 * random.standard_normal((inputs.shape[1], _HIDDEN_UNITS), dtype=np.float32),
        np.zeros(_HIDDEN_UNITS, dtype=np.float32),
        0.1 * random.standard_normal(_HIDDEN_UNITS, dtype=np.float32),
        np.zeros(1, dtype=np.float32),
    )
    moments = [(np.zeros_like(values), np.zeros_like(values)) for values in network]
    steps = epochs * len(labels) // _BATCH
    batches = random.choice(len(labels), (steps, _BATCH), p=weights.astype(float) / weights.sum(dtype=float))
    for step, batch in enumerate(batches):
        kept = random.random((_BATCH, inputs.shape[1]), dtype=np.float32) > _DROPOUT
        gradients = _gradients(network, inputs[batch] * kept / (1 - _DROPOUT), labels[batch])
        rate = _LEARNING_RATE * (1 - step / steps)
        for values, gradient, (first, second) in zip(network, gradients, moments, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 - second)
            values -= rate * (first / (np.sqrt(second) + 1e-7) + _WEIGHT_DECAY * values)
    # Standardising is linear, so it folds into the first layer.
    scaled = network.hidden_weights / spread[:, None]
    bias = network.hidden_bias - mean @ scaled
    return network._replace(hidden_weights=scaled.astype(np.float32), hidden_bias=bias.astype(np.float32))


def _gradients(network: Network, inputs: Floats, labels: Floats) -> Network:
    hidden = np.maximum(inputs @ network.hidden_weights + network.hidden_bias, 0)
    error = (expit(hidden @ network.output_weights + network.output_bias) - labels) / len(labels)
    hidden_error = np.outer(error, network.output_weights) * (hidden > 0)
    return Network(
        inputs.T @ hidden_error, hidden_error.sum(axis=0), hidden.T @ error, error.sum(keepdims=True)
    )
