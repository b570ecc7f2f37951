"""The trained model, and its file of plain arrays."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fetchway.extraction.content.context import chance, context_features
from fetchway.extraction.content.features import Wording, block_features
from fetchway.extraction.content.fingerprint import Fingerprint, fingerprint
from fetchway.extraction.content.grams import Floats
from fetchway.extraction.content.measures import Measures
from fetchway.extraction.content.network import Inputs, Network, compress

SHIPPED = Path(__file__).with_name("model.npz")
_NETWORKS = ("network", "context_network", "name_blind_network")


class Chances(NamedTuple):
    """For each block, the chance that it is content."""

    overall: Floats
    # By its text and its place in the page alone, with no regard to any class or id.
    name_blind: Floats


@dataclass(frozen=True)
class Model:
    wording: Wording
    network: Network
    context_network: Network
    name_blind_network: Network

    def predict(self, page: Measures) -> Chances:
        inputs = Inputs.of(compress(block_features(page, self.wording)))
        context = Inputs.of(context_features(page, self.network.predict(inputs)))
        return Chances(
            overall=chance(self.context_network.predict(context)),
            name_blind=chance(self.name_blind_network.predict(inputs)),
        )

    def save(self, path: Path) -> None:
        arrays = {name: weights.astype(np.float16) for name, weights in self.wording._asdict().items()}
        for network in _NETWORKS:
            arrays |= {f"{network}.{name}": part for name, part in getattr(self, network)._asdict().items()}
        np.savez(path, allow_pickle=False, **arrays, **fingerprint()._asdict())

    @classmethod
    def load(cls, path: Path) -> "Model":
        with np.load(path, allow_pickle=False) as arrays:
            return cls(
                Wording(*(arrays[name].astype(np.float32) for name in Wording._fields)),
                *(Network(*(arrays[f"{each}.{name}"] for name in Network._fields)) for each in _NETWORKS),
            )


def stored_fingerprint(path: Path) -> Fingerprint:
    """The fingerprint of the code that trained the model in this file."""
    with np.load(path, allow_pickle=False) as arrays:
        return Fingerprint(*(arrays[name] for name in Fingerprint._fields))


@cache
def shipped_model() -> Model:
    return Model.load(SHIPPED)
