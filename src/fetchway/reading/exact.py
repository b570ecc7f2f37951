"""Finding a quoted phrase: every passage that has it, in the text's order."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter, itemgetter
from typing import NamedTuple

from fetchway.ranking.passages import Passage
from fetchway.ranking.query import Query
from fetchway.reading.choosing import bare
from fetchway.reading.excerpts import Excerpt
from fetchway.reading.units import sentences_around

Span = tuple[int, int]


class Shown(NamedTuple):
    """The first `matches` of a phrase. `next_index` leads to the rest."""

    text: str
    passages: list[Passage]
    matches: int
    next_index: int | None


def matches_in(text: str, query: Query, span: range, *, unescaped: str = "") -> list[Span]:
    """In order. Matches that overlap are one. `unescaped` is another reading of the text, at its offsets."""
    found = (
        match.span()
        for reading in {text, unescaped}
        for pattern in query.exact
        for match in pattern.finditer(reading, span.start, span.stop)
    )
    matches: list[Span] = []
    for start, end in sorted(found):
        if matches and start < matches[-1][1]:
            matches[-1] = matches[-1][0], max(end, matches[-1][1])
        else:
            matches.append((start, end))
    return matches


def holders(passages: list[Passage], match: Span) -> range:
    """The passages that a match lies in. A heading's is the first under it."""
    first = min(bisect_right(passages, match[0], key=attrgetter("end")), len(passages) - 1)
    return range(first, max(first + 1, bisect_right(passages, match[1] - 1, key=attrgetter("start"))))


def show_matches(excerpt: Excerpt, matches: Sequence[Span], span: range, max_length: int) -> Shown:
    """At least the first match, so that whoever reads on always comes to an end."""
    if count := take_matches(excerpt, matches, max_length):
        text, chosen = excerpt.render(), excerpt.chosen
    else:
        text, piece = _from_match_on(excerpt, matches[0], span, max_length)
        chosen, count = [piece], max(bisect_right(matches, piece.end, key=itemgetter(1)), 1)
    if count == len(matches):
        return Shown(text, chosen, count, None)
    holder = excerpt.passages[holders(excerpt.passages, matches[count]).start]
    return Shown(text, chosen, count, min(max(holder.start, matches[count - 1][1]), matches[count][0]))


def take_matches(excerpt: Excerpt, matches: Sequence[Span], max_length: int) -> int:
    """Adds the passages of the matches up to the first that does not fit, and returns how many did."""
    for count, match in enumerate(matches):
        if not excerpt.lacks_any(held := holders(excerpt.passages, match)):
            continue
        sentences = next(sentences_around(excerpt.text, excerpt.passages, held.start))
        units = range(sentences.start, max(sentences.stop, held.stop)), held
        if not any(excerpt.add_all(unit, max_length - excerpt.length) for unit in units):
            return count
    return len(matches)


def _from_match_on(excerpt: Excerpt, match: Span, span: range, max_length: int) -> tuple[str, Passage]:
    """Under a small limit, the match itself comes before what leads up to it, and then before its fences."""
    start, end = match
    holder = excerpt.passages[holders(excerpt.passages, match).start]
    text, piece = bare(excerpt.text, replace(holder, start=start, end=max(holder.end, end)), span, max_length)
    if text and piece.start == start and piece.end >= end:
        return text, piece
    end = min(end, start + max_length)
    return excerpt.text[start:end], replace(holder, start=start, end=end)
