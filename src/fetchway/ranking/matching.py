"""Finding a term in many short texts at once, without stemming or even splitting them."""

import re
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fetchway.document.markup import without_figure_marks
from fetchway.ranking import symbols
from fetchway.ranking.code_points import LAST_CHARACTER, CodePoints, Offsets
from fetchway.ranking.folding import shared_length, unaccented
from fetchway.ranking.query import Term
from fetchway.ranking.tokeniser import LETTER, stem

# What a word counts for when it is only akin to the term: the same root, a compound, a misspelling.
_AKIN = 0.5
_ROOT_LENGTH = 5
_MIN_SPELLING_SIMILARITY = 0.8
_MAX_WORD_LENGTH = 40

_IS_LETTER = re.compile(LETTER).match
_IS_IN_NAME = re.compile(r"[a-z\d_]|(?<=[a-z\d])-[a-z]").match
_LETTERS = re.compile(rf"{LETTER}{{0,{_MAX_WORD_LENGTH}}}+")
_WORD_SO_FAR = re.compile(rf"(?<!{LETTER}){LETTER}*+\Z")
_LINK_TARGET = re.compile(r'\]\([^()\s]*+(?: "[^"\n]*+")?\)')
_FIRST_HUMP = re.compile(r"[A-Z]?[a-z]+(?=[A-Z])|[A-Z]+(?=[A-Z][a-z])")

# From this length on, arrays repay the cost of making them.
_LONG_TEXT = 300_000

# A match's distance from the offset examined, its length and its strength.
_Verdict = tuple[int, int, float]
_NO_MATCH = (0, 0, 0.0)


class Matches(NamedTuple):
    """Where matches start and end in the haystack, in order, and how close each is, up to 1."""

    starts: Offsets
    ends: Offsets
    strengths: NDArray[np.float64]

    def only(self, kept: Offsets | NDArray[np.bool_]) -> "Matches":
        return Matches(starts=self.starts[kept], ends=self.ends[kept], strengths=self.strengths[kept])


_NO_MATCHES = Matches(starts=np.empty(0, np.intp), ends=np.empty(0, np.intp), strengths=np.empty(0))


class Haystack:
    """Texts joined into one string, so that each search is one scan in C."""

    def __init__(self, texts: Iterable[str]) -> None:
        texts = map(without_figure_marks, texts)
        plain = [unaccented(_LINK_TARGET.sub("]", text) if "](" in text else text) for text in texts]
        self._ends = np.array([len(text) + 1 for text in plain]).cumsum()
        self._cased = "\n".join(["", *plain, ""])
        # One wide character would put the whole string on the slow path of `lower`.
        self._lower = "\n".join(["", *map(str.lower, plain), ""]).replace("ς", "σ")
        del plain
        self._codes = CodePoints(self._cased, self._lower) if len(self._cased) >= _LONG_TEXT else None

    def find(self, term: Term, *, respell: bool = True) -> Matches:
        word = term.text
        if not term.is_word:
            return self._operators(word) if symbols.is_operator(word) else self._anywhere(word)
        if symbols.NAME.fullmatch(word):
            spans = [span for span, name in self._signed_names.items() if name == word]
            starts, ends = np.array(spans, np.intp).reshape(-1, 2).T
            return Matches(starts=starts, ends=ends, strengths=np.ones(len(spans)))
        if word.isdigit():
            return self._numbers(word)
        # Hebrew and Arabic join articles and prepositions to the front of a word.
        if "\u0590" <= word < "\u0700" and len(root := stem(word)) > 2:
            matches = self._anywhere(root)
            return matches if len(matches.starts) else self._anywhere(word)
        matches = self._forms(word)
        if len(word) == 1 or word == "net":
            # The "C" of "C++" and the "NET" of ".NET" are other words.
            taken = [start + (self._lower[start] == ".") for start, _ in self._signed_names]
            matches = matches.only(~np.isin(matches.starts, taken))
        return matches if len(matches.starts) or not respell else self._respellings(word)

    def find_name(self, name: str) -> Matches:
        """An identifier where it is not part of a longer one."""
        lower, length = self._lower, len(name)
        whole = [
            at
            for at in self._occurrences(name).tolist()
            if not (_IS_IN_NAME(lower, at - 1) or _IS_IN_NAME(lower, at + length))
        ]
        return _exact(np.array(whole, np.intp), length)

    def counts(self, matches: Matches) -> NDArray[np.float64]:
        """How much of `matches` each text holds."""
        holders = self._ends.searchsorted(matches.starts)
        return np.bincount(holders, matches.strengths, len(self._ends)).astype(np.float64, copy=False)

    def _occurrences(self, needle: str) -> Offsets:
        if self._codes and max(needle) < LAST_CHARACTER:
            return self._codes.occurrences(needle)
        find, starts = self._lower.find, []
        start = find(needle)
        while start >= 0:
            starts.append(start)
            start = find(needle, start + 1)
        return np.array(starts, np.intp)

    def _anywhere(self, needle: str) -> Matches:
        return _exact(self._occurrences(needle), len(needle))

    @cached_property
    def _signed_names(self) -> dict[tuple[int, int], str]:
        return {found.span(): symbols.canonical(found[0]) for found in symbols.NAME.finditer(self._lower)}

    def _operators(self, operator: str) -> Matches:
        lower, length, is_sign = self._lower, len(operator), symbols.is_operator_sign
        ends_of_names = {end for _, end in self._signed_names} if operator == "++" else set()
        whole = [
            at
            for at in self._occurrences(operator).tolist()
            if not (is_sign(lower, at - 1) or is_sign(lower, at + length) or at + length in ends_of_names)
        ]
        return _exact(np.array(whole, np.intp), length)

    def _numbers(self, number: str) -> Matches:
        starts, lower, length = self._occurrences(number), self._lower, len(number)
        if codes := self._codes:
            return _exact(starts[~(codes.is_digit(starts - 1) | codes.is_digit(starts + length))], length)
        alone = [
            at for at in starts.tolist() if not (lower[at - 1].isdigit() or lower[at + length].isdigit())
        ]
        return _exact(np.array(alone, np.intp), length)

    def _forms(self, word: str) -> Matches:
        cased, lower, as_typed = self._cased, self._lower, f" {word} "
        exact = (0, len(word), 1.0)

        def judge(start: int) -> _Verdict:
            if lower.startswith(as_typed, start - 1):
                return exact
            if cased[start - 1] == " " or not _IS_LETTER(cased, start - 1) or _starts_hump(cased, start):
                return _likeness(word, _word_at(cased, start))
            if len(word) >= _ROOT_LENGTH and lower.startswith(word, start):
                return 0, len(word), _AKIN
            return _NO_MATCH

        starts = self._occurrences(_root(word))
        if (codes := self._codes) and len(word) < _ROOT_LENGTH:
            starts = starts[~codes.is_letter(starts - 1) | codes.is_upper(starts)]
        return self._judged(starts, judge, step=1, longest=max(len(word), _MAX_WORD_LENGTH) + 1)

    def _respellings(self, word: str) -> Matches:
        """Words spelt nearly alike. One slip leaves either the first or the last letters intact."""
        if not _ROOT_LENGTH <= len(word) <= _MAX_WORD_LENGTH:
            return _NO_MATCHES
        lower = self._lower
        edge = min(3, (len(word) - 1) // 2)

        def judge_start(start: int) -> _Verdict:
            if not _IS_LETTER(lower, start - 1) and _spelt_alike(word, other := _word_at(lower, start)):
                return 0, len(other), _AKIN
            return _NO_MATCH

        def judge_end(last: int) -> _Verdict:
            if _IS_LETTER(lower, last + 1):
                return _NO_MATCH
            beginning = _WORD_SO_FAR.search(lower, max(last - len(word) - 1, 0), last + 1 - edge)
            # A word that also has the first letters is found by those.
            if not beginning or lower.startswith(word[:edge], beginning.start()):
                return _NO_MATCH
            return beginning.start() - last, *judge_start(beginning.start())[1:]

        starts, lasts = self._occurrences(word[:edge]), self._occurrences(word[-edge:]) + (edge - 1)
        if codes := self._codes:
            starts, lasts = starts[~codes.is_letter(starts - 1)], lasts[~codes.is_letter(lasts + 1)]
        by_start = self._judged(starts, judge_start, step=1, longest=len(word) + 3)
        by_end = self._judged(lasts, judge_end, step=-1, longest=len(word) + 3)
        if not len(by_end.starts):
            return by_start
        both = Matches._make(map(np.concatenate, zip(by_start, by_end, strict=True)))
        return both.only(both.starts.argsort())

    def _judged(
        self, offsets: Offsets, judge: Callable[[int], _Verdict], *, step: int, longest: int
    ) -> Matches:
        """The matches that `judge` finds. In a long text it sees each distinct word once."""
        examples, groups = (
            self._codes.group_by_word(offsets, step, longest) if self._codes else (offsets, None)
        )
        verdicts = list(map(judge, examples.tolist()))
        if not verdicts:
            return _NO_MATCHES
        shifts, lengths, strengths = map(np.array, zip(*verdicts, strict=True))
        if groups is not None:
            shifts, lengths, strengths = shifts[groups], lengths[groups], strengths[groups]
        starts = offsets + shifts
        matches = Matches(starts=starts, ends=starts + lengths, strengths=strengths)
        return matches if np.count_nonzero(strengths) == len(starts) else matches.only(strengths > 0)


def _exact(starts: Offsets, length: int) -> Matches:
    if not len(starts):
        return _NO_MATCHES
    return Matches(starts=starts, ends=starts + length, strengths=np.ones(len(starts)))


def _word_at(text: str, start: int) -> str:
    return letters[0] if (letters := _LETTERS.match(text, start)) else ""


def _starts_hump(text: str, at: int) -> bool:
    return text[at].isupper() and (text[at - 1].islower() or text[at + 1].islower())


def _root(word: str) -> str:
    """The letters that every form of the word starts with: "retr" for "retry" and "retries"."""
    base = stem(word)
    length = shared_length(word, base[:-1] if len(base) > 3 and base[-1] in "eiy" else base)
    return word[: min(length, _ROOT_LENGTH)] or word


@lru_cache(maxsize=4096)
def _likeness(word: str, found: str) -> _Verdict:
    """How many letters of `found` match the word, and how closely."""
    whole = found.casefold()
    if stem(word) == stem(whole):
        return 0, len(found), 1.0
    if (hump := _FIRST_HUMP.match(found)) and stem(word) == stem(hump[0].casefold()):
        return 0, hump.end(), 1.0
    # A long common start stands in for the stemmers of other languages.
    shared = shared_length(word, whole)
    return 0, len(found), _AKIN if shared >= max(_ROOT_LENGTH, min(len(word), len(whole)) - 3) else 0.0


@lru_cache(maxsize=4096)
def _spelt_alike(word: str, found: str) -> bool:
    if abs(len(word) - len(found)) > 2 or len(set(word) ^ set(found)) > 3:
        return False
    return SequenceMatcher(None, word, found).ratio() >= _MIN_SPELLING_SIMILARITY
