"""Where to end a piece of text that is too long."""

_PARAGRAPH_ENDS = ("\n\n", "\n\r\n")
_SENTENCE_ENDS = (". ", ".\n", ".\r\n", "? ", "! ", "。", "？", "！", "। ")
_WORD_ENDS = (" ", "\t")
_CLAUSE_ENDS = ("，", "、", "；", ",", ";")


def slice_end(text: str, start: int, limit: int) -> int:
    """The end of a slice: after a paragraph, else a line, a word, a clause, or at `limit`."""
    middle = (start + limit) // 2
    return (
        _after_last(text, _PARAGRAPH_ENDS, middle, limit)
        or _after_last(text, ("\n",), middle, limit)
        # An early line end is worth a short slice only if it keeps the next line whole.
        or (text.find("\n", limit, limit + limit - middle) >= 0 and _after_last(text, ("\n",), start, limit))
        or _after_last(text, _WORD_ENDS, middle, limit)
        or _after_last(text, ("\n", *_WORD_ENDS, "。", *_CLAUSE_ENDS), start, limit)
        or limit
    )


def passage_end(text: str, start: int, limit: int) -> int:
    """The end of a passage of prose: after a sentence, else a line, a word, a clause, or at `limit`."""
    earliest = start + (limit - start) // 4
    return (
        _after_last(text, _SENTENCE_ENDS, earliest, limit)
        or _after_last(text, ("\n",), earliest, limit)
        or _after_last(text, _WORD_ENDS, earliest, limit)
        or _after_last(text, _CLAUSE_ENDS, earliest, limit)
        or limit
    )


def _after_last(text: str, endings: tuple[str, ...], start: int, limit: int) -> int:
    """The offset after the last of `endings` in the range, or 0."""
    last = 0
    for ending in endings:
        if (found := text.rfind(ending, start, limit)) >= 0:
            start = last = found + len(ending)
    return last
