"""How well each passage matches the words of a query: BM25, with what headings and neighbours add."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise
from math import log

import numpy as np
from numpy.typing import NDArray

from fetchway.reading.bm25 import idf, term_weight
from fetchway.reading.headings import Heading
from fetchway.reading.matching import Haystack, Matches
from fetchway.reading.splitting import Passage
from fetchway.reading.terms import Term, query_terms

# A word of the title says which page was wanted, and little about where on it to look.
_SUBJECT_WEIGHT = 0.25
# A heading over more than this share of the passages is a title.
_TITLE_SHARE = 0.9
# A word of `terms`, beside one of the query.
_GUESS_WEIGHT = 0.7
# Two words of the query side by side, on top of what each counts for alone.
_PHRASE_WEIGHT = 0.25
# For holding every word of the query. Without it, a keyword would lose to the opening of a long page.
_COMPLETE_BONUS = log(10)
# A passage says "it" or "she" for what its neighbour names.
_NEIGHBOUR_WEIGHT = 0.5
# A heading counts this much for all that stands under it, and more for the first passages.
_HEADING_WEIGHT = 0.5


class WordIndex:
    """What scoring needs to know about the passages of a text, whatever the query."""

    def __init__(self, text: str, passages: list[Passage], title: str | None) -> None:
        self.total = len(passages)
        sections = _sections(passages)
        titles = [
            heading for heading, members in sections.items() if len(members) > _TITLE_SHARE * self.total
        ]
        for heading in titles:
            del sections[heading]
        subject = " ".join([title or "", *(heading.name for heading in titles)])
        bodies = (text[passage.start : passage.end] for passage in passages)
        self._haystack = Haystack(chain(bodies, (heading.name for heading in sections), [subject]))
        lengths = np.array([passage.end - passage.start for passage in passages], np.float64)
        self._relative_lengths = lengths * (self.total / lengths.sum())
        self._neighbour_weights = _NEIGHBOUR_WEIGHT * np.array(
            [a.path is b.path for a, b in pairwise(passages)]
        )
        # These three have an item for each passage under each heading.
        self._members = np.fromiter(chain.from_iterable(sections.values()), np.intp)
        sizes = np.array([len(members) for members in sections.values()], np.intp)
        self._headings = np.arange(len(sections)).repeat(sizes)
        places = np.arange(len(self._members)) - (sizes.cumsum() - sizes)[self._headings]
        self._heading_weights = _HEADING_WEIGHT + 1 / (1 + places)

    def scores(self, query: str, terms: str = "") -> NDArray[np.float64] | None:
        """A score for each passage; or None, if no word of the query is in them, a heading or the title."""
        total = self.total
        scores = np.zeros(total)
        matched = False
        complete: NDArray[np.bool_] | None = None
        asked = query_terms(query)
        guesses = [self._haystack.find(term) for term in query_terms(terms) if term not in asked]
        for place, (is_phrase, matches) in enumerate(
            chain(((False, g) for g in guesses), self._features(query))
        ):
            is_guess = place < len(guesses)
            if not len(matches.starts):
                if not (is_phrase or is_guess):
                    complete = np.zeros(total, np.bool_)
                continue
            matched = True
            counts = self._haystack.counts(matches)
            own, in_headings, in_subject = counts[:total], counts[total:-1], counts[-1]
            evidence = self._with_neighbours(term_weight(own, self._relative_lengths))
            if np.count_nonzero(in_headings):
                weights = np.minimum(in_headings, 1)[self._headings] * self._heading_weights
                inherited = np.bincount(self._members, weights, total)
                evidence += inherited
                own = own + inherited
            weight = _PHRASE_WEIGHT if is_phrase else _GUESS_WEIGHT if is_guess else 1.0
            if in_subject:
                weight *= _SUBJECT_WEIGHT
            elif not (is_phrase or is_guess):
                complete = own > 0 if complete is None else np.logical_and(complete, own)
            scores += weight * idf(int(np.count_nonzero(counts[:-1])), total) * evidence
        if complete is not None:
            scores[complete] += _COMPLETE_BONUS
        return scores if matched else None

    def holders(self, term: Term) -> tuple[NDArray[np.bool_], bool]:
        """Which passages have the very term, in their text or a heading, and whether the title has it."""
        matches = self._haystack.find(term)
        counts = self._haystack.counts(matches.only(matches.strengths == 1))
        held = counts[: self.total] > 0
        held[self._members[counts[self.total : -1][self._headings] > 0]] = True
        return held, bool(counts[-1])

    def _with_neighbours(self, evidence: NDArray[np.float64]) -> NDArray[np.float64]:
        earlier, later = evidence[:-1], evidence[1:]
        from_earlier, from_later = earlier * self._neighbour_weights, later * self._neighbour_weights
        np.maximum(later, from_earlier, out=later)
        np.maximum(earlier, from_later, out=earlier)
        return evidence

    def _features(self, query: str) -> Iterator[tuple[bool, Matches]]:
        """The matches of each term, and of each phrase of two terms, with whether it is a phrase."""
        next_starts = np.empty(0, np.intp)
        for term in query_terms(query):
            matches = self._haystack.find(term)
            yield False, matches
            if len(next_starts) and len(matches.starts):
                before = matches.starts - 1
                nearest = next_starts.take(next_starts.searchsorted(before), mode="clip")
                yield True, matches.only((nearest == before) | (nearest == matches.starts))
            # Terms that are not words overlap.
            next_starts = np.sort(matches.ends, kind="stable") if term.is_word else matches.starts


def coverages(query: str, indexes: list[WordIndex]) -> list[NDArray[np.float64]]:
    """The share of the query's words, by rarity, that each passage holds. It compares across texts."""
    found = [[index.holders(term) for index in indexes] for term in query_terms(query)]
    covered = [np.zeros(index.total) for index in indexes]
    whole, total = 0.0, sum(index.total for index in indexes)
    for holders in found:
        if count := sum(int(held.sum()) for held, _ in holders):
            weight = idf(count, total) * (_SUBJECT_WEIGHT if holders[0][1] else 1.0)
            whole += weight
            for amounts, (held, _) in zip(covered, holders, strict=True):
                amounts += weight * held
    return [amounts / (whole or 1) for amounts in covered]


def _sections(passages: list[Passage]) -> dict[Heading, list[int]]:
    sections: defaultdict[Heading, list[int]] = defaultdict(list)
    for index, passage in enumerate(passages):
        for heading in passage.path:
            sections[heading].append(index)
    return sections
