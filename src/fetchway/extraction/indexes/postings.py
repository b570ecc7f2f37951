"""A generator's search index as lines of text, in which a query finds its words and parses no others."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress

import Stemmer

from fetchway.reading import bm25
from fetchway.reading.terms import WORD, query_terms

# What an occurrence counts for, against one in the text.
IN_HEADING, IN_TITLE = 3, 8
_COMPOUND = re.compile(r"\b[^\W_]++(?:_++[^\W_]++)++")
_LONGEST_WORD = 60


class Postings:
    def __init__(self) -> None:
        self._counts: defaultdict[str, Counter[int]] = defaultdict(Counter)
        self._lengths: Counter[int] = Counter()
        self._stemmer = Stemmer.Stemmer("english")

    def add_term(self, term: str, pages: Iterable[int], weight: int = 1) -> None:
        """For a term that the generator has stemmed."""
        if len(term) <= _LONGEST_WORD and term.isprintable():
            counts = self._counts[term.lower()]
            for page in pages:
                counts[page] += weight
                self._lengths[page] += 1

    def add_text(self, text: str, page: int, weight: int = 1) -> None:
        text = text.lower()
        for word, count in Counter(WORD.findall(text) + _COMPOUND.findall(text)).items():
            if len(word) <= _LONGEST_WORD:
                self._counts[self._stemmer.stemWord(word)][page] += count * weight
                self._lengths[page] += count

    def written(self, page_count: int) -> str:
        """The pages' lengths, and then a line for each term: its pages, each followed by its count."""
        lines = [" ".join(str(self._lengths[page]) for page in range(page_count))]
        for term, counts in self._counts.items():
            lines.append(f"{term}\t{' '.join(f'{page} {count}' for page, count in counts.items())}")
        return "\n".join(lines) + "\n"


def scores(written: str, query: str, language: str) -> list[float]:
    """BM25 for each page, scaled so that the best has 1."""
    lengths = list(map(int, written[: written.index("\n")].split()))
    mean_length = sum(lengths) / len(lengths) if any(lengths) else 1.0
    totals = [0.0] * len(lengths)
    for spellings in _spellings(query, language):
        counts: Counter[int] = Counter()
        for spelling in spellings:
            counts |= _counts_of(spelling, written)
        weight = bm25.idf(len(counts), len(lengths))
        for page, count in counts.items():
            totals[page] += weight * bm25.term_weight(float(count), lengths[page] / mean_length)
    best = max(totals, default=0.0) or 1.0
    return [round(total / best, 4) for total in totals]


def _spellings(query: str, language: str) -> set[frozenset[str]]:
    """Each word as the index may have it. Sphinx stems by language, and has had two stemmers for English."""
    stemmers = [Stemmer.Stemmer("english"), Stemmer.Stemmer("porter")]
    with suppress(KeyError):
        stemmers.append(Stemmer.Stemmer(language or "english"))
    words = _COMPOUND.findall(query.lower())
    for term in query_terms(query):
        words += [term.text] if term.is_word else [term.text, *term.text]
    # `query_terms` takes accents off, and the generators leave them on.
    words += [word for word in WORD.findall(query.lower()) if not word.isascii()]
    stems: defaultdict[str, set[str]] = defaultdict(set)
    for word in words:
        stems[stemmers[0].stemWord(word)].update(word.split(), (each.stemWord(word) for each in stemmers))
    return set(map(frozenset, stems.values()))


def _counts_of(term: str, written: str) -> Counter[int]:
    if (start := written.find(f"\n{term}\t")) < 0:
        return Counter()
    numbers = list(map(int, written[start + len(term) + 2 : written.index("\n", start + 1)].split()))
    return Counter(dict(zip(numbers[::2], numbers[1::2], strict=True)))
