"""The trained model, and its file of plain arrays."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fetchway.extraction.content.features import Wording, block_features
from fetchway.extraction.content.fingerprint import Fingerprint, fingerprint
from fetchway.extraction.content.forest import Forest
from fetchway.extraction.content.grams import Floats
from fetchway.extraction.content.measures import Measures
from fetchway.extraction.content.network import Inputs, Network

SHIPPED = Path(__file__).with_name("model.npz")
_BLIND = "name_blind_"
# Past this, as on half of all blocks, the trees hardly change the network's verdict. They cost the most.
_SURE_LOG_ODDS = 4


class Chances(NamedTuple):
    """For each block, the chance that it is content."""

    overall: Floats
    # By its text and its place in the page alone, with no regard to any class or id.
    name_blind: Floats


@dataclass(frozen=True)
class Model:
    wording: Wording
    forest: Forest
    network: Network
    name_blind_network: Network

    def predict(self, page: Measures) -> Chances:
        features = block_features(page, self.wording)
        inputs = Inputs.of(features)
        log_odds = self.network.predict(inputs)
        if len(unsure := np.flatnonzero(np.abs(log_odds) < _SURE_LOG_ODDS)):
            log_odds[unsure] = (log_odds[unsure] + self.forest.predict(features.take(unsure, axis=1))) / 2
        return Chances(
            overall=_chance(log_odds),
            name_blind=_chance(self.name_blind_network.predict(inputs)),
        )

    def save(self, path: Path) -> None:
        halved = {name: weights.astype(np.float16) for name, weights in self.wording._asdict().items()}
        blind = {_BLIND + name: weights for name, weights in self.name_blind_network._asdict().items()}
        arrays = halved | self.forest._asdict() | self.network._asdict() | blind | fingerprint()._asdict()
        np.savez(path, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Model":
        with np.load(path, allow_pickle=False) as arrays:
            return cls(
                wording=Wording(*(arrays[name].astype(np.float32) for name in Wording._fields)),
                forest=Forest(*(arrays[name] for name in Forest._fields)),
                network=Network(*(arrays[name] for name in Network._fields)),
                name_blind_network=Network(*(arrays[_BLIND + name] for name in Network._fields)),
            )


def _chance(log_odds: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(-log_odds.clip(-30, 30)))
    return chances


def stored_fingerprint(path: Path) -> Fingerprint:
    """The fingerprint of the code that trained the model in this file."""
    with np.load(path, allow_pickle=False) as arrays:
        return Fingerprint(*(arrays[name] for name in Fingerprint._fields))


@cache
def shipped_model() -> Model:
    return Model.load(SHIPPED)
