"""A network with one hidden layer."""

from typing import NamedTuple

import numpy as np

from fetchway.extraction.content.grams import Floats

# A product this small stays on the calling thread. A larger one wakes BLAS threads, which spin on every core.
_BLOCKS_AT_ONCE = 16


class Inputs(NamedTuple):
    """A page's features, in padded batches of blocks."""

    batches: Floats
    blocks: int

    @classmethod
    def of(cls, features: Floats) -> "Inputs":
        width, count = features.shape
        rows = np.zeros((count + -count % _BLOCKS_AT_ONCE, width), dtype=np.float32)
        rows[:count] = features.T
        return cls(batches=rows.reshape(-1, _BLOCKS_AT_ONCE, width), blocks=count)


class Network(NamedTuple):
    hidden_weights: Floats
    hidden_bias: Floats
    output_weights: Floats
    output_bias: Floats

    def predict(self, inputs: Inputs) -> Floats:
        """The log-odds for each block."""
        hidden = inputs.batches @ self.hidden_weights
        hidden += self.hidden_bias
        log_odds: Floats = np.maximum(hidden, 0, out=hidden) @ self.output_weights + self.output_bias
        return log_odds.ravel()[: inputs.blocks]


def compress(features: Floats) -> Floats:
    """A signed logarithm, which brings shares and sizes to one scale."""
    compressed: Floats = np.abs(features)
    compressed *= 2
    compressed += 1
    return np.copysign(np.log(compressed, out=compressed), features, out=compressed)
