"""Paragraphs from the lines of a page's plain text."""

import re
from itertools import pairwise

from fetchway.extraction import markup
from fetchway.extraction.cleaning import clean, one_line

# PDFium puts one of the first two in place of a hyphen that ends a line, and joins the lines itself.
_HYPHENATION = re.compile(r"[\x02\ufffe]\n?|\xad\n|(?<=[^\W\d_])-\n(?=[a-zß-ÿа-я])")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_ENDS_SENTENCE = re.compile(r"""[.!?:。！？]["'”’)]?$""")
_OPENS_ITEM = re.compile(r"[•◦▪–*-] |\(?\d{1,3}[.)] ")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
_MIN_WRAPPED_LENGTH = 25


def paragraphs(text: str) -> str:
    """Undo the line wrapping. A line that stops well short of the usual length keeps its break."""
    text = text.replace("\r\n", "\n").translate(_LIGATURES)
    lengths = sorted(map(len, re.split("[\n\x02\ufffe]", text)))
    full = max(0.8 * lengths[len(lengths) * 3 // 4], _MIN_WRAPPED_LENGTH)
    lines = list(filter(None, map(one_line, clean(_HYPHENATION.sub("", text)).split("\n"))))
    pieces = lines[:1]
    for previous, line in pairwise(lines):
        ends_sentence = _ENDS_SENTENCE.search(previous[-2:]) is not None
        if len(previous) < full or _OPENS_ITEM.match(line):
            separator = "\n\n" if ends_sentence else "\n"
        elif _UNSPACED.match(line) and _UNSPACED.match(previous[-1]):
            separator = ""
        else:
            # A full line before a capital or a digit may be a table's row or a paragraph's end.
            separator = " " if line[0].islower() or previous[-1].islower() or previous[-1] == "," else "\n"
        pieces += (separator, line)
    return markup.paragraph("".join(pieces))
