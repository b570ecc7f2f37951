"""Hashed four-byte pieces of text. They need no word boundaries, so they suit any script or class name."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fetchway.extraction.html.layout import Layout

BITS = 16
_LABEL_BYTES = 72
_TEXT_BYTES = 64

Floats = NDArray[np.float32]
Indexes = NDArray[np.intp]

# Case, the value of a digit and, in labels, the choice of separator carry no meaning.
_FOLD_TEXT = bytes.maketrans(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ123456789", b"abcdefghijklmnopqrstuvwxyz000000000")
_FOLD_LABEL = _FOLD_TEXT.translate(bytes.maketrans(b"-_", b"  "))


@dataclass(frozen=True)
class Grams:
    """One row of hashes for each distinct label and for each block's opening. Zero is padding."""

    labels: Indexes
    texts: Indexes
    # The row of `labels` for each box, and for each block's opening element.
    box_label: Indexes
    opener_label: Indexes
    # For each label, whether it has more than a tag.
    is_named: NDArray[np.bool_]
    label_texts: list[str]


def read_grams(layout: Layout, encoded: list[bytes]) -> Grams:
    rows: dict[str, int] = {}
    box_label = [rows.setdefault(box.label, len(rows)) for box in layout.boxes]
    opener_label = [rows.setdefault(block.opener, len(rows)) for block in layout.blocks]
    labels = [f" {label} ".encode() for label in rows]
    return Grams(
        _hashes(labels, _LABEL_BYTES, _FOLD_LABEL),
        _hashes([b"^%b$" % text for text in encoded], _TEXT_BYTES, _FOLD_TEXT),
        np.array(box_label),
        np.array(opener_label),
        np.array([" " in label.rstrip() for label in rows]),
        list(rows),
    )


def overlap(rows: Indexes, text: str) -> Floats:
    """For each row of hashes, how many of them the text has too."""
    known = np.zeros(1 << BITS, dtype=np.uint8)
    known[_hashes([b"^" + text.encode(errors="ignore") + b"$"], 512, _FOLD_TEXT)] = 1
    known[0] = 0
    counts: Floats = known.take(rows).sum(axis=1, dtype=np.float32)
    return counts


def row_scale(rows: Indexes) -> Floats:
    """The factor by which a row's summed weights are scaled, so that long rows do not dominate."""
    scale: Floats = (1 / np.sqrt(np.count_nonzero(rows, axis=1) + 4)).astype(np.float32)
    return scale


def _hashes(texts: list[bytes], width: int, fold: bytes) -> Indexes:
    padded = np.array(texts, dtype=f"S{width}").tobytes().translate(fold)
    windows = np.ndarray((len(texts), width - 3), "<u4", padded, strides=(width, 1))
    hashes: Indexes = ((windows * np.uint32(2654435761)) >> np.uint32(32 - BITS)).astype(np.intp)
    return hashes
