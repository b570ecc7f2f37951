"""Finding a term in many short texts at once, without stemming or even splitting them."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate
from os.path import commonprefix
from typing import NamedTuple

import Stemmer

from fetchway.reading.folding import unaccented
from fetchway.reading.terms import LETTER, Term

# What a word counts for when it is only akin to the term: the same root, a compound, a misspelling.
_AKIN = 0.5
_ROOT_LENGTH = 5
_MIN_SPELLING_SIMILARITY = 0.8
_MAX_WORD_LENGTH = 40

_IS_LETTER = re.compile(LETTER).match
_LETTERS = re.compile(rf"{LETTER}{{0,{_MAX_WORD_LENGTH}}}")
_LINK_TARGET = re.compile(r"\]\([^()\s]*+\)")
_FIRST_HUMP = re.compile(r"[A-Z]?[a-z]+(?=[A-Z])|[A-Z]+(?=[A-Z][a-z])")
_STEMMERS = (("\u0370", "english"), ("\u0400", "greek"), ("\u0530", "russian"), ("\u0700", "arabic"))


class Match(NamedTuple):
    text_index: int
    start: int
    end: int
    strength: float


class Haystack:
    """Texts joined into one string, so that each search is one scan in C."""

    def __init__(self, texts: Iterable[str]) -> None:
        plain = [unaccented(_LINK_TARGET.sub("]", text) if "](" in text else text) for text in texts]
        self._starts = list(accumulate((len(text) + 1 for text in plain), initial=1))
        self._cased = "\n".join(["", *plain, ""])
        self._lower = self._cased.lower().replace("ς", "σ")

    def find(self, term: Term) -> list[Match]:
        word = term.text
        if term.unspaced:
            spans = [(start, start + len(word), 1.0) for start in self._occurrences(word)]
        elif word.isdigit():
            spans = list(self._numbers(word))
        else:
            spans = list(self._forms(word)) or list(self._respellings(word))
        return [Match(bisect_right(self._starts, span[0]) - 1, *span) for span in spans]

    def _occurrences(self, needle: str) -> Iterator[int]:
        find, position = self._lower.find, 0
        while (start := find(needle, position)) >= 0:
            yield start
            position = start + len(needle)

    def _numbers(self, number: str) -> Iterator[tuple[int, int, float]]:
        for start in self._occurrences(number):
            end = start + len(number)
            if not (self._lower[start - 1].isdigit() or self._lower[end].isdigit()):
                yield start, end, 1.0

    def _forms(self, word: str) -> Iterator[tuple[int, int, float]]:
        cased = self._cased
        root = _root(word)
        for start in self._occurrences(root):
            if _IS_LETTER(cased, start - 1) and not _starts_hump(cased, start):
                if len(word) >= _ROOT_LENGTH and self._lower.startswith(word, start):
                    yield start, start + len(word), _AKIN
                continue
            found = _word_at(cased, start)
            if strength := _likeness(word, found):
                yield start, start + len(found), strength

    def _respellings(self, word: str) -> Iterator[tuple[int, int, float]]:
        """Words spelt nearly alike. One slip leaves either the first or the last letters intact."""
        if len(word) < _ROOT_LENGTH:
            return
        lower = self._lower
        edge = min(3, (len(word) - 1) // 2)
        starts = set(self._occurrences(word[:edge]))
        for ending in self._occurrences(word[-edge:]):
            expected = ending + edge - len(word)
            starts.update(range(max(expected - 1, 1), expected + 2))
        for start in sorted(starts):
            if not lower[start - 1].isalpha() and _spelt_alike(word, found := _word_at(lower, start)):
                yield start, start + len(found), _AKIN


def _word_at(text: str, start: int) -> str:
    return letters[0] if (letters := _LETTERS.match(text, start)) else ""


def _starts_hump(text: str, at: int) -> bool:
    return text[at].isupper() and (text[at - 1].islower() or text[at + 1].islower())


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    language = next((name for end, name in _STEMMERS if word < end), "hindi")
    # A stemmer is cheap to make and must not be shared between threads.
    return str(Stemmer.Stemmer(language, 0).stemWord(word))


def _root(word: str) -> str:
    """The letters that every form of the word starts with: "retr" for "retry" and "retries"."""
    stem = _stem(word)
    root = commonprefix([word, stem[:-1] if len(stem) > 3 and stem[-1] in "eiy" else stem])
    return root[:_ROOT_LENGTH] or word


@lru_cache(maxsize=4096)
def _likeness(word: str, found: str) -> float:
    whole = found.casefold()
    hump = _FIRST_HUMP.match(found)
    if _stem(word) in (_stem(whole), hump and _stem(hump[0].casefold())):
        return 1.0
    # A long common start stands in for the stemmers of other languages.
    shared = len(commonprefix([word, whole]))
    return _AKIN if shared >= max(_ROOT_LENGTH, min(len(word), len(whole)) - 3) else 0.0


@lru_cache(maxsize=4096)
def _spelt_alike(word: str, found: str) -> bool:
    if abs(len(word) - len(found)) > 2 or len(set(word) ^ set(found)) > 3:
        return False
    return SequenceMatcher(None, word, found).ratio() >= _MIN_SPELLING_SIMILARITY
