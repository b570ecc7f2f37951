"""How much of each block the reference text holds."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from training.corpus import words

Phrase = tuple[str, ...]


def label_blocks(texts: list[str], reference: str) -> NDArray[np.float32]:
    """For each block, the share of its words that stand in a phrase of the reference.

    A phrase of the reference is used up by the block that matches it. So of two equal blocks, only the one
    among other content counts.
    """
    blocks = [words(text) for text in texts]
    wanted = words(reference)
    supply = Counter(_phrases(wanted, 3) + _phrases(wanted, 2) + _phrases(wanted, 1))
    short_lines = {tuple(words(line)) for line in reference.splitlines()}
    # Trigrams that run across the edges of blocks tell whether a block stands where the reference has it.
    page = [word for block in blocks for word in block]
    in_place = np.array([phrase in supply for phrase in _phrases(page, 3)] + [False, False], dtype=float)
    ends = np.cumsum([len(block) for block in blocks])
    context = [
        in_place[max(end - len(block) - 12, 0) : end + 10].mean()
        for block, end in zip(blocks, ends, strict=True)
    ]
    labels = np.zeros(len(blocks), dtype=np.float32)
    for index in sorted(range(len(blocks)), key=lambda index: -context[index]):
        block, end = blocks[index], ends[index]
        size = min(len(block), 3)
        if not block:
            labels[index] = context[index] > 0.8
        elif size == 3 or tuple(block) in short_lines or in_place[max(end - size - 2, 0) : end].any():
            covered = np.zeros(len(block), dtype=bool)
            for start, phrase in enumerate(_phrases(block, size)):
                if supply[phrase] > 0:
                    supply[phrase] -= 1
                    covered[start : start + size] = True
            labels[index] = covered.mean()
    return labels


def _phrases(sequence: list[str], size: int) -> list[Phrase]:
    return list(zip(*(sequence[offset:] for offset in range(size)), strict=False))
