"""Which of a site's or a repository's paths was meant by one that does not exist."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from fetchway.ranking import tokeniser
from fetchway.ranking.folding import folded, shared_length, unaccented

MOST_SUGGESTIONS = 5
# A quick pass over letters chooses this many for the comparison of words.
_SHORTLIST = 1000
_LONGEST_TEXT, _MOST_WORDS, _MOST_PIECES = 300, 12, 40
_EXTENSION = re.compile(
    r"\.(x?html?|php|aspx?|jsp|mdx?|rst|txt|adoc|pdf|ipynb|json|ya?ml|toml|xml|ini|cfg|lock|s?css|vue"
    r"|py[ix]?|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|scala|cs|cc|[ch](?:pp)?|sh|sql|lua|exs?|dart|proto)$",
    re.IGNORECASE,
)
# Files that stand for their folder.
_FOLDER_PAGES = frozenset(("index", "_index", "__init__"))
# Pages that are often merged into their folder's own.
_OPENING_PAGES = frozenset(("overview", "intro", "introduction", "home", "default"))
_NOT_A_LETTER = re.compile(r"[\W_]+")
_VOWELS = frozenset("aeiou")

# How much a word counts where the candidate has it, if the missing path has it in its name.
_IN_TITLE, _IN_FOLDER = 0.8, 0.55
# The parts of a score, beside 1 for having every word of the name.
_NOTHING_ELSE, _SAME_NAME, _FOLDER_WORDS, _SAME_FOLDERS, _SAME_TYPE, _QUERY = 0.35, 0.3, 0.3, 0.15, 0.05, 0.8
# A candidate needs this much of the name or the query, this score, and this share of the best score.
_LEAST_EVIDENCE, _LEAST_SCORE, _LEAST_OF_BEST = 0.36, 0.8, 0.35


class _Path(NamedTuple):
    folders: tuple[str, ...]
    name: str
    extension: str

    @classmethod
    def of(cls, path: str) -> "_Path":
        *folders, last = path[-_LONGEST_TEXT:].strip("/").split("/")
        name, extension, *_ = *_EXTENSION.split(last), ""
        if folders and name.lower() in _FOLDER_PAGES:
            name = folders.pop()
        return cls(tuple(folders), name or last, extension.lower())


class _Field(NamedTuple):
    """A name, a title or some folders, as words and as one run of letters."""

    words: tuple[str, ...]
    letters: str
    initials: str

    @classmethod
    def of(cls, text: str) -> "_Field":
        words = _NOT_A_LETTER.sub(" ", unaccented(text))
        found = [part for word in tokeniser.words(words) for part in _humps(word)]
        minor = tokeniser.function_words_in(text)
        major = [word for word in found if word not in minor]
        return cls(tuple(dict.fromkeys(major or found)), "".join(found), "".join(word[0] for word in found))


def likeliest_paths(
    missing: str,
    candidates: Iterable[tuple[str, str | None]],
    query: str | None = None,
    most: int = MOST_SUGGESTIONS,
) -> list[str]:
    """The paths of the (path, title) pairs that `missing` may stand for, the likeliest first.

    Paths are not percent-encoded. Unrelated ones are left out, so the list may be empty. It takes about a
    second for 100,000 paths, so call it on a thread.
    """
    titles = {path: (title or "")[:_LONGEST_TEXT] for path, title in candidates if path != missing}
    guess = _Guess(_Path.of(missing), query or "", titles)
    scores = {path: guess.score(path, titles[path]) for path in guess.shortlist()}
    least = max(_LEAST_SCORE, _LEAST_OF_BEST * max(scores.values(), default=0))
    related = (path for path, score in scores.items() if score >= least)
    return heapq.nsmallest(most, related, key=lambda path: (-scores[path], len(path), path))


def name_in(path: str) -> str:
    """The last part without its extension, or the folder's name for a file such as index.html."""
    return _Path.of(path).name


class _Guess:
    """The missing path and the query, with each word weighed by how few candidates have it."""

    def __init__(self, path: _Path, query: str, titles: dict[str, str]) -> None:
        self._path = path
        self._texts = {path: folded(f"{path} {title}") for path, title in titles.items()}
        self._field = cache(_Field.of)
        self._likeness = cache(_likeness)
        self._presence = cache(self._presence_in)
        self._name = _Field.of(path.name)
        self._name_words = self._weighed(self._name.words[:_MOST_WORDS])
        self._folder_words = self._weighed(_Field.of(" ".join(path.folders)).words[-_MOST_WORDS:])
        self._query_words = self._weighed(_Field.of(query[:_LONGEST_TEXT]).words[:_MOST_WORDS])

    def shortlist(self) -> Iterable[str]:
        if len(self._texts) <= _SHORTLIST:
            return self._texts
        letters, name = self._name.letters, folded(self._path.name)
        pieces = {letters[at : at + 3]: 0.5 for at in range(min(len(letters) - 2, _MOST_PIECES))}
        pieces |= {_root(word): 0.5 for word in (*self._folder_words, *self._query_words)}
        pieces |= {_root(word): 1.0 for word in self._name_words} | {f"/{name}": 1.0}
        scores: dict[str, float] = defaultdict(float)
        for piece, weight in pieces.items():
            having = self._having(piece)
            gain = weight * self._rarity(len(having))
            for path in having:
                scores[path] += gain
        return heapq.nlargest(_SHORTLIST, scores, key=lambda path: (scores[path], -len(path)))

    def score(self, written: str, title: str) -> float:
        """0 if it is unrelated."""
        path = _Path.of(written)
        name, folders = path.name, " ".join(path.folders)
        in_name = self._share(self._name_words, (name, 1), (title, _IN_TITLE), (folders, _IN_FOLDER))
        in_query = self._share(self._query_words, (name, 1), (title, 1), (folders, _IN_FOLDER))
        spelling = self._spelling(path)
        in_name = max(in_name, spelling)
        if in_name + in_query / 2 < _LEAST_EVIDENCE:
            return 0
        own, asked = set(path.folders), set(self._path.folders)
        return (
            in_name
            + _NOTHING_ELSE * self._explained(self._field(name))
            + _SAME_NAME * spelling
            + _FOLDER_WORDS * self._share(self._folder_words, (folders, 1), (name, 1), (title, _IN_FOLDER))
            + _SAME_FOLDERS * (len(own & asked) + 1) / (len(own | asked) + 1)
            + _SAME_TYPE * (path.extension == self._path.extension)
            + _QUERY * in_query
        )

    def _spelling(self, path: _Path) -> float:
        """Whether the names differ only in their marks, as os.stat and os/stat do, or nearly so."""
        asked, name = self._name.letters, self._field(path.name).letters
        parent, asked_parent = (self._field("".join(p.folders[-1:])).letters for p in (path, self._path))
        if asked and (asked in (name, parent + name) or asked_parent + asked == name):
            return 1
        return 0.7 * (_is_slip(asked, name) or (asked in _OPENING_PAGES and name == asked_parent != ""))

    def _explained(self, name: _Field) -> float:
        """The share of a candidate's name that the missing path accounts for."""
        asked = (self._path.name, " ".join(self._path.folders))
        found = sum(len(word) * max(self._presence(word, text) for text in asked) for word in name.words)
        return found / (sum(map(len, name.words)) or 1)

    def _share(self, weights: dict[str, float], *places: tuple[str, float]) -> float:
        return sum(
            weight * max(worth * self._presence(word, text) for text, worth in places)
            for word, weight in weights.items()
        )

    def _presence_in(self, word: str, text: str) -> float:
        field = self._field(text)
        best = max((self._likeness(word, other) for other in field.words), default=0)
        # Names often run words together, as in "createindex" and "modelforms".
        is_inside = len(word) >= 4 and _root(word) in field.letters
        is_at_edge = len(word) >= 3 and (field.letters.startswith(word) or field.letters.endswith(word))
        # The other way round, "dateformat" is in large part "format".
        parts = (part for part in field.words if word.startswith(part) or word.endswith(part))
        if word.isalpha() and (longest := max(map(len, parts), default=0)) >= 4:
            best = max(best, 0.8 * longest / len(word))
        # Such as "toc" for "table-of-contents".
        is_initials = len(word) >= 3 and word == field.initials
        return max(best, 0.7 * (is_inside or is_initials), 0.5 * is_at_edge) if word.isalpha() else best

    def _weighed(self, words: Sequence[str]) -> dict[str, float]:
        """The weights add up to 1."""
        rarities = {word: self._rarity(len(self._having(_root(word)))) for word in words}
        return {word: rarity / sum(rarities.values()) for word, rarity in rarities.items()}

    def _having(self, piece: str) -> list[str]:
        return [path for path, text in self._texts.items() if piece in text]

    def _rarity(self, count: int) -> float:
        # A word that no candidate has weighs as a rare one does, and no more.
        return math.log(1 + (len(self._texts) + 1) / max(count, 2))


def _humps(word: str) -> list[str]:
    *humps, whole = tokeniser.parts_of(word)
    return humps or [whole]


def _root(word: str) -> str:
    """What the word's other forms begin with."""
    return word[: shared_length(word, tokeniser.stem(word))] if len(word) > 4 else word


def _likeness(one: str, other: str) -> float:
    if one.isdigit() or other.isdigit():
        return one.lstrip("0") == other.lstrip("0")
    if one == other:
        return 1
    if one[0] != other[0]:
        return 0
    if tokeniser.stem(one) == tokeniser.stem(other):
        return 0.95
    short, long = sorted((one, other), key=len)
    if len(short) >= 3 and long.startswith(short):
        return 0.7 if len(short) > 3 else 0.5
    # The plural of a short form, such as "docs" and "vars".
    if _is_slip(one, other) or (len(short) >= 4 and short.endswith("s") and long.startswith(short[:-1])):
        return 0.7
    if shared_length(one, other) >= max(4, 0.7 * len(short)):
        return 0.5
    # Such as "stmts" and "mv".
    letters = iter(long)
    is_short_form = len(short) > 1 and _VOWELS.isdisjoint(short[1:]) and all(c in letters for c in short)
    return 0.4 * is_short_form


def _is_slip(one: str, other: str) -> bool:
    """They differ by one letter, or by two that have changed places."""
    if min(len(one), len(other)) < 5 or abs(len(one) - len(other)) > 1:
        return False
    start = shared_length(one, other)
    one, other = one[start:], other[start:]
    is_swap = one[:2] == other[1::-1] and one[2:] == other[2:]
    return is_swap or one[1:] in (other, other[1:]) or one == other[1:]
