"""How well each passage matches the words of a query: BM25, with what headings and neighbours add."""

from collections import defaultdict
from collections.abc import Iterator
from math import log

from fetchway.reading.headings import Heading
from fetchway.reading.matching import Haystack, Match
from fetchway.reading.splitting import Passage
from fetchway.reading.terms import query_terms

# BM25's customary constants.
_SATURATION = 1.2
_LENGTH_NORMALISATION = 0.75
# A word of the title says which page was wanted, and little about where on it to look.
_SUBJECT_WEIGHT = 0.25
# A heading over more than this share of the passages is a title.
_TITLE_SHARE = 0.9
# Two words of the query side by side, on top of what each counts for alone.
_PHRASE_WEIGHT = 0.25
# For holding every word of the query. Without it, a keyword would lose to the opening of a long page.
_COMPLETE_BONUS = log(10)
# A passage says "it" or "she" for what its neighbour names.
_NEIGHBOUR_WEIGHT = 0.5
# A heading counts this much for all that stands under it, and more for the first passages.
_HEADING_WEIGHT = 0.5


def word_scores(
    passages: list[Passage], bodies: list[str], query: str, title: str | None
) -> list[float] | None:
    """A score for each passage; or None, if no word of the query is in them, their headings or the title."""
    total = len(passages)
    sections = _sections(passages)
    titles = [heading for heading, members in sections.items() if len(members) > _TITLE_SHARE * total]
    for heading in titles:
        del sections[heading]
    subject = " ".join([title or "", *(heading.name for heading in titles)])
    haystack = Haystack([*bodies, *(heading.name for heading in sections), subject])
    spreader = _Spreader(passages, list(sections.values()))
    scores = [0.0] * total
    matched = False
    complete: set[int] | None = None
    for is_phrase, matches in _features(haystack, query):
        counts = haystack.counts(matches)
        matched = matched or bool(counts)
        weight = _PHRASE_WEIGHT if is_phrase else 1.0
        if counts.pop(total + len(sections), None):
            weight *= _SUBJECT_WEIGHT
        elif not is_phrase:
            holders = spreader.holders(counts)
            complete = holders if complete is None else complete & holders
        weight *= log(1 + (max(total - len(counts), 0) + 0.5) / (len(counts) + 0.5))
        for index, evidence in spreader.evidence(counts).items():
            scores[index] += weight * evidence
    for index in complete or ():
        scores[index] += _COMPLETE_BONUS
    return scores if matched else None


def _sections(passages: list[Passage]) -> dict[Heading, list[int]]:
    sections: defaultdict[Heading, list[int]] = defaultdict(list)
    for index, passage in enumerate(passages):
        for heading in passage.path:
            sections[heading].append(index)
    return sections


def _features(haystack: Haystack, query: str) -> Iterator[tuple[bool, list[Match]]]:
    """The matches of each term, and of each phrase of two terms, with whether it is a phrase."""
    next_starts: set[int] = set()
    for term in query_terms(query):
        matches = haystack.find(term)
        yield False, matches
        if next_starts:
            yield True, [m for m in matches if m[0] in next_starts or m[0] - 1 in next_starts]
        # Terms that are not words overlap.
        next_starts = {end if term.is_word else start for start, end, _ in matches}


class _Spreader:
    """Turns a term's count in each passage and heading into evidence for those and nearby passages."""

    def __init__(self, passages: list[Passage], sections: list[list[int]]) -> None:
        self._sections = sections
        lengths = [passage.end - passage.start for passage in passages]
        slope = _SATURATION * _LENGTH_NORMALISATION * len(lengths) / sum(lengths)
        self._half_counts = [_SATURATION * (1 - _LENGTH_NORMALISATION) + slope * length for length in lengths]
        # The last item stands for what lies beyond either end.
        self._paths = [*(passage.path for passage in passages), None]

    def holders(self, counts: dict[int, float]) -> set[int]:
        """The passages that have the term in them or in a heading above them."""
        total = len(self._half_counts)
        return {index for index in counts if index < total}.union(
            *(self._sections[index - total] for index in counts if index >= total)
        )

    def evidence(self, counts: dict[int, float]) -> dict[int, float]:
        """`counts` is in order, and indexed by passage and then by section."""
        paths, total = self._paths, len(self._half_counts)
        evidence: defaultdict[int, float] = defaultdict(float)
        for index, count in counts.items():
            if index >= total:
                for place, member in enumerate(self._sections[index - total]):
                    evidence[member] += min(count, 1) * (_HEADING_WEIGHT + 1 / (1 + place))
                continue
            own = count * (_SATURATION + 1) / (count + self._half_counts[index])
            if own > evidence[index]:
                evidence[index] = own
            borrowed = _NEIGHBOUR_WEIGHT * own
            for other in (index - 1, index + 1):
                if paths[other] is paths[index] and borrowed > evidence[other]:
                    evidence[other] = borrowed
        return evidence
