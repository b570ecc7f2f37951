"""Searching a repository's files. A scan of all their bytes proposes a few, which are ranked as pages are.

Cutting every file into words would take longer than a call has, and most repositories are asked only once.
It also keeps a private repository's words out of the shared index.
"""

import re
from collections.abc import Collection, Sequence
from itertools import zip_longest
from typing import NamedTuple

from fetchway.ranking import bm25
from fetchway.ranking.file_kinds import is_within, standing
from fetchway.ranking.folding import folded
from fetchway.ranking.pages import Question
from fetchway.ranking.query import Query
from fetchway.ranking.roots import roots_in
from fetchway.reading.definitions import defining_lines, whole_name
from fetchway.reading.files import Merits, ScoredFile, SourceFile
from fetchway.reading.hits import Shown, shares_of

# This many more files than were asked for are ranked, while their bytes stay within the second number.
_SPARE_CANDIDATES, _CANDIDATE_BYTES = 25, 1_200_000
# In bytes, for the scan: about a section, and an ordinary file.
_BLOCK, _USUAL_FILE = 1500, 10_000
_PATH_WEIGHT = 0.75
# Both count for each unit of the weight of the name's words, as do the words themselves up to about 4 times.
_WHOLE_NAME_WEIGHT, _DEFINITION_WEIGHT = 3.0, 3.0
# Any word of so short a query may be a name. In a longer one, only those that look like it.
_FEW_WORDS = 2
_MOST_NAMES = 8
_IDENTIFIER = re.compile(r"[^\W\d]\w++(?!\.[^\W\d])")
_LOOKS_LIKE_NAME = re.compile(r".*_|.+[A-Z]")
_ASCII_WORD = re.compile(r"[a-z\d]+")


class Findings(NamedTuple):
    hits: list[tuple[str, Shown]]
    # How many files were searched, and the query's stems that none of them has.
    searched: int
    missing: list[str]
    # Likewise its identifiers, whose parts may be common.
    missing_names: list[str]
    # Of an exact find: the files that have every phrase, and their matches.
    holders: int
    matches: int


class _Word(NamedTuple):
    root: bytes
    weight: float
    # How often each file has it, by the file's number.
    holders: dict[int, int]


class _Name(NamedTuple):
    text: str
    weight: float
    is_identifier: bool


class Searchable:
    def __init__(self, files: Sequence[SourceFile]) -> None:
        self._files = files
        self._folded = [_folded(file) for file in files]

    def search(
        self,
        query: Query,
        *,
        folder: str,
        excluded: Collection[str],
        count: int,
        read: int,
        max_length: int,
        stops_early: bool,
    ) -> Findings:
        excluded = set(excluded)
        texts = {
            number: self._folded[number]
            for number, file in enumerate(self._files)
            if is_within(file.path, folder) and file.path not in excluded
        }
        needles = {stem: [root.encode() for root in roots] for stem, roots in roots_in(query).items()}
        counts = {stem: _counts(each, texts) for stem, each in needles.items()}
        question = Question.weighed(
            query, {stem: bm25.idf(len(of), len(texts)) for stem, of in counts.items()}
        )
        matches = self._matches(query, texts) if query.phrases else {}
        proposed = matches.keys() or set().union(*counts.values())
        names, asked = _names(question), frozenset(query.stems())
        merits = {n: self._merits(n, names, standing(self._files[n].path, folder, asked)) for n in proposed}
        words = [_Word(needles[stem][0], question.weights[f" {stem} "], counts[stem]) for stem in counts]
        rough = {n: merits[n].applied_to(self._rough_score(n, words)) for n in proposed}
        scored: list[ScoredFile] = []
        size = 0
        for rank, number in enumerate(sorted(proposed, key=lambda n: (-rough[n], n))):
            is_enough = len(scored) >= count + (_SPARE_CANDIDATES if size < _CANDIDATE_BYTES else 1)
            if is_enough or (rank > count + _SPARE_CANDIDATES and size > 2 * _CANDIDATE_BYTES):
                break
            size += len(self._files[number].content)
            if (file := ScoredFile(self._files[number], question, merits[number])).score or matches:
                scored.append(file)
        best = sorted(scored, key=lambda file: -file.score)[:count]
        shares = zip_longest(best, shares_of(best[:read], question, max_length, stops_early))
        return Findings(
            hits=[(file.path, Shown(file.fragment(), file.snippet(), share)) for file, share in shares],
            searched=len(texts),
            missing=[stem for stem, holders in counts.items() if not holders],
            missing_names=[
                name.text
                for name in names
                if name.is_identifier and not _counts([folded(name.text).encode()], texts)
            ],
            holders=len(matches),
            matches=sum(matches.values()),
        )

    def _matches(self, query: Query, texts: dict[int, bytes]) -> dict[int, int]:
        """How many matches each file has, if it has every phrase."""
        words = [word.encode() for word in _ASCII_WORD.findall(folded(" ".join(query.phrases)))]
        patterns, found = query.exact, {}
        for number, text in texts.items():
            if all(word in text for word in words):
                exact = self._files[number].content.decode()
                if all(counts := [len(pattern.findall(exact)) for pattern in patterns]):
                    found[number] = sum(counts)
        return found

    def _merits(self, number: int, names: list[_Name], standing: float) -> Merits:
        file, whole = self._files[number], 0.0
        definitions: dict[int, float] = {}
        for name in names:
            if (name.is_identifier or file.is_code) and folded(name.text).encode() in self._folded[number]:
                text, lower = file.content.decode(), name.text.lower()
                if name.is_identifier and whole_name(lower).search(text):
                    whole += _WHOLE_NAME_WEIGHT * name.weight
                for line in defining_lines(text, lower) if file.is_code else ():
                    # `Session` is not `session`, although it may be what was meant.
                    is_same_case = name.text in text[line : line + _BLOCK].partition("\n")[0]
                    definitions[line] = _DEFINITION_WEIGHT * name.weight * (1.0 if is_same_case else 0.6)
        return Merits(standing, whole, definitions)

    def _rough_score(self, number: int, words: list[_Word]) -> float:
        """As a page's score, with blocks of bytes for sections and the roots of words for words."""
        text = self._folded[number]
        path, starts = text[: text.index(b"\n")], range(0, len(text), _BLOCK)
        blocks, score = [0.0] * len(starts), 0.0
        for needle, weight, holders in words:
            if number not in holders:
                continue
            score += weight * bm25.term_weight(float(holders[number]), len(text) / _USUAL_FILE)
            score += weight * _PATH_WEIGHT * (needle in path)
            for block, start in enumerate(starts):
                if found := text.count(needle, start, start + _BLOCK):
                    blocks[block] += weight * bm25.term_weight(float(found))
        return score + max(blocks)


def _folded(file: SourceFile) -> bytes:
    """Its path and its text, in lower case and without accents."""
    content = file.path.encode() + b"\n" + file.content
    return content.lower() if content.isascii() else folded(content.decode()).encode()


def _counts(needles: list[bytes], texts: dict[int, bytes]) -> dict[int, int]:
    return {number: count for number, text in texts.items() if (count := sum(map(text.count, needles)))}


def _names(question: Question) -> list[_Name]:
    """The words of the query that may be the name of something. Of a dotted one, that is the last part."""
    query = question.query
    is_short = len(query.text.split()) <= _FEW_WORDS
    names = {}
    for found in _IDENTIFIER.finditer(query.text):
        word, before, after = found[0], query.text[: found.start()], query.text[found.end() :]
        is_identifier = bool(_LOOKS_LIKE_NAME.match(word))
        is_marked = before.endswith((".", "`", "::")) or after.startswith("(") or (before and word.istitle())
        stems = Query(word).stems()
        weight = sum(question.weights.get(f" {stem} ", 0.0) for stem in stems)
        if weight and (is_identifier or is_marked or is_short):
            names[word] = _Name(word, weight, is_identifier)
    return list(names.values())[:_MOST_NAMES]
