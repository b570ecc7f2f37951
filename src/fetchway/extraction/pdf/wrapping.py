"""Undoing the wrapping of lines."""

import re
from collections.abc import Iterable
from itertools import pairwise

from fetchway.extraction.cleaning import clean, one_line

# PDFium puts one of the first two in place of a hyphen that ends a line, and joins the lines itself.
_HYPHENATION = re.compile(r"\x02\n?|\ufffe\n?|\xad\n|-(?<=[^\W\d_]-)\n(?=[a-zß-ÿа-я])")
_LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
ENDS_SENTENCE = re.compile(r"""[.!?:。！？]["'”’)]?$""")
_OPENS_ITEM = re.compile(r"[•◦▪–*-] |\(?\d{1,3}[.)] ")
UNSPACED = re.compile("[\u0e00-\u0e7f\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
_MIN_WRAPPED_LENGTH = 25
_BROKEN_WORD = re.compile(r"[^\W\d_]-$")
_CJK = "[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]"
_SPACE_IN_CJK = re.compile(f" (?<={_CJK} )(?={_CJK})")


def paragraphs(text: str) -> list[str]:
    """Undo the line wrapping. A line that stops well short of the usual length keeps its break."""
    text = _without_ligatures(text)
    lengths = sorted(map(len, re.split("[\n\x02\ufffe]", text)))
    full = max(0.8 * lengths[len(lengths) * 3 // 4], _MIN_WRAPPED_LENGTH)
    lines = list(filter(None, map(one_line, clean(_HYPHENATION.sub("", text)).split("\n"))))
    pieces = lines[:1]
    for previous, line in pairwise(lines):
        ends_sentence = ENDS_SENTENCE.search(previous[-2:]) is not None
        if len(previous) < full or _OPENS_ITEM.match(line):
            separator = "\n\n" if ends_sentence else "\n"
        elif UNSPACED.match(line) and UNSPACED.match(previous[-1]):
            separator = ""
        else:
            # A full line before a capital or a digit may be a table's row or a paragraph's end.
            separator = " " if line[0].islower() or previous[-1].islower() or previous[-1] == "," else "\n"
        pieces += (separator, line)
    return "".join(pieces).split("\n\n") if pieces else []


def unwrap(lines: Iterable[str], *, keep_hyphens: bool = False) -> str:
    """The lines of one paragraph or cell as one."""
    pieces: list[str] = []
    for line in lines:
        if pieces and _BROKEN_WORD.search(last := pieces[-1][-2:]):
            # A word that has a hyphen already, such as a package's name, was broken at one of its own.
            if not keep_hyphens and line[0].islower() and "-" not in pieces[-1].rpartition(" ")[2][:-1]:
                pieces[-1] = pieces[-1][:-1]
        elif pieces and not (UNSPACED.match(line) and UNSPACED.match(last[-1])):
            pieces.append(" ")
        pieces.append(line)
    return close_up("".join(pieces))


def word_count(text: str) -> float:
    return len(text) / 3 if UNSPACED.match(text) else text.count(" ") + 1


def close_up(text: str) -> str:
    """Without ligatures, and without the spaces that liteparse puts between Chinese or Japanese letters."""
    return text if text.isascii() else _SPACE_IN_CJK.sub("", _without_ligatures(text))


def _without_ligatures(text: str) -> str:
    # `translate` would look up every character.
    for ligature, spelled in _LIGATURES.items():
        text = text.replace(ligature, spelled)
    return text
