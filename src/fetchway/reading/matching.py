"""Finding a term in many short texts at once, without stemming or even splitting them."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate

import Stemmer

from fetchway.reading.folding import unaccented
from fetchway.reading.terms import LETTER, Term

# What a word counts for when it is only akin to the term: the same root, a compound, a misspelling.
_AKIN = 0.5
_ROOT_LENGTH = 5
_MIN_SPELLING_SIMILARITY = 0.8
_MAX_WORD_LENGTH = 40

_IS_LETTER = re.compile(LETTER).match
_LETTERS = re.compile(rf"{LETTER}{{0,{_MAX_WORD_LENGTH}}}+")
_WORD_SO_FAR = re.compile(rf"(?<!{LETTER}){LETTER}*+\Z")
_LINK_TARGET = re.compile(r'\]\([^()\s]*+(?: "[^"\n]*+")?\)')
_FIRST_HUMP = re.compile(r"[A-Z]?[a-z]+(?=[A-Z])|[A-Z]+(?=[A-Z][a-z])")
# Each stemmer, after the code point at which its script ends.
_STEMMERS = (("\u0370", "english"), ("\u0400", "greek"), ("\u0530", "russian"), ("\u0700", "arabic"))

# Where a match starts and ends in the haystack, and how closely it matches, up to 1.
Match = tuple[int, int, float]


class Haystack:
    """Texts joined into one string, so that each search is one scan in C."""

    def __init__(self, texts: Iterable[str]) -> None:
        plain = [unaccented(_LINK_TARGET.sub("]", text) if "](" in text else text) for text in texts]
        self._starts = list(accumulate([len(text) + 1 for text in plain], initial=1))
        self._cased = "\n".join(["", *plain, ""])
        # One wide character would put the whole string on the slow path of `lower`.
        self._lower = "\n".join(["", *map(str.lower, plain), ""]).replace("ς", "σ")

    def find(self, term: Term) -> list[Match]:
        word = term.text
        if not term.is_word:
            return self._anywhere(word)
        if word.isdigit():
            return self._numbers(word)
        # Hebrew and Arabic join articles and prepositions to the front of a word.
        if "\u0590" <= word < "\u0700" and len(stem := _stem(word)) > 2:
            return self._anywhere(stem) or self._anywhere(word)
        return self._forms(word) or self._respellings(word)

    def counts(self, matches: list[Match]) -> dict[int, float]:
        """How much of `matches` each text holds, by the text's index."""
        starts = self._starts
        counts: dict[int, float] = {}
        for start, _, strength in matches:
            index = bisect_right(starts, start) - 1
            counts[index] = counts.get(index, 0.0) + strength
        return counts

    def _occurrences(self, needle: str) -> list[int]:
        find, starts, step = self._lower.find, [], len(needle)
        start = find(needle)
        while start >= 0:
            starts.append(start)
            start = find(needle, start + step)
        return starts

    def _anywhere(self, needle: str) -> list[Match]:
        return [(start, start + len(needle), 1.0) for start in self._occurrences(needle)]

    def _numbers(self, number: str) -> list[Match]:
        lower = self._lower
        return [
            match
            for match in self._anywhere(number)
            if not (lower[match[0] - 1].isdigit() or lower[match[1]].isdigit())
        ]

    def _forms(self, word: str) -> list[Match]:
        cased, lower, as_typed = self._cased, self._lower, f" {word} "
        matches: list[Match] = []
        for start in self._occurrences(_root(word)):
            if lower.startswith(as_typed, start - 1):
                matches.append((start, start + len(word), 1.0))
            elif cased[start - 1] == " " or not _IS_LETTER(cased, start - 1) or _starts_hump(cased, start):
                length, strength = _likeness(word, _word_at(cased, start))
                if strength:
                    matches.append((start, start + length, strength))
            elif len(word) >= _ROOT_LENGTH and lower.startswith(word, start):
                matches.append((start, start + len(word), _AKIN))
        return matches

    def _respellings(self, word: str) -> list[Match]:
        """Words spelt nearly alike. One slip leaves either the first or the last letters intact."""
        if not _ROOT_LENGTH <= len(word) <= _MAX_WORD_LENGTH:
            return []
        lower = self._lower
        edge = min(3, (len(word) - 1) // 2)
        starts = {start for start in self._occurrences(word[:edge]) if not _IS_LETTER(lower, start - 1)}
        for ending in self._occurrences(word[-edge:]):
            if not _IS_LETTER(lower, ending + edge):
                earliest = max(ending + edge - len(word) - 2, 0)
                if beginning := _WORD_SO_FAR.search(lower, earliest, ending):
                    starts.add(beginning.start())
        found = [(start, _word_at(lower, start)) for start in sorted(starts)]
        return [(start, start + len(other), _AKIN) for start, other in found if _spelt_alike(word, other)]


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
    length = _shared_length(word, stem[:-1] if len(stem) > 3 and stem[-1] in "eiy" else stem)
    return word[: min(length, _ROOT_LENGTH)] or word


def _shared_length(word: str, other: str) -> int:
    shortest = min(len(word), len(other))
    return next((at for at in range(shortest) if word[at] != other[at]), shortest)


@lru_cache(maxsize=4096)
def _likeness(word: str, found: str) -> tuple[int, float]:
    """How many letters of `found` match the word, and how closely."""
    whole = found.casefold()
    if _stem(word) == _stem(whole):
        return len(found), 1.0
    if (hump := _FIRST_HUMP.match(found)) and _stem(word) == _stem(hump[0].casefold()):
        return hump.end(), 1.0
    # A long common start stands in for the stemmers of other languages.
    shared = _shared_length(word, whole)
    return len(found), _AKIN if shared >= max(_ROOT_LENGTH, min(len(word), len(whole)) - 3) else 0.0


@lru_cache(maxsize=4096)
def _spelt_alike(word: str, found: str) -> bool:
    if abs(len(word) - len(found)) > 2 or len(set(word) ^ set(found)) > 3:
        return False
    return SequenceMatcher(None, word, found).ratio() >= _MIN_SPELLING_SIMILARITY
