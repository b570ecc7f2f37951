"""The words under which a page is indexed for `local` search.

They are made here, as plain ASCII, so that SQLite and PostgreSQL find the same pages in every language.
"""

import re
import zlib
from collections import Counter

import Stemmer

from fetchway.reading.cuts import passage_end
from fetchway.reading.folding import folded, unaccented
from fetchway.reading.terms import LETTER, query_terms

INDEXED_LENGTH = 200_000
# A word is repeated in the index as often as on the page, up to this, so that ranking can count it.
_MOST_REPEATS = 4
# PostgreSQL refuses a tsvector over 1 MB, which the character pairs of a long Chinese page would pass.
_MOST_WORDS = 40_000
# Letters that LETTER leaves out belong to scripts without spaces, which are indexed in overlapping pairs.
_TOKEN = re.compile(rf"({LETTER}+|\d+)|((?:(?!{LETTER})[^\W\d_]|[\u0e31-\u0e4e])+)")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# Vietnamese writes a space between the syllables of a word, so neighbours are also indexed in pairs.
_VIETNAMESE = re.compile("[ơưƠƯđĐôÔ\u1ea0-\u1ef9\u0309\u031b\u0323]")
_SYLLABLE = r"(?:ngh?|[cgknpt]h|tr|gi|qu|[bcdghklmnprstvx])?[aeiouy]{1,3}(?:ch|n[gh]|[cmnpt])?"
_SYLLABLE_PAIR = re.compile(rf"\b(?=({_SYLLABLE} {_SYLLABLE})\b)")


def of_page(title: str | None, text: str) -> str:
    repeats = Counter({word: min(n, _MOST_REPEATS) for word, n in _count(text).most_common(_MOST_WORDS)})
    repeats.update(dict.fromkeys(_count(title or ""), _MOST_REPEATS))
    return " ".join(repeats.elements())


def of_query(query: str, *, with_pairs: bool = True) -> list[str]:
    # In lower case, so that "JavaScript" stays one word, and finds a page that writes it another way.
    words = list(_count(" ".join(term.text for term in query_terms(query.lower())), with_pairs))
    # A query is often typed without its accents, so its language cannot be told.
    return words + list(_syllable_pairs(query)) if with_pairs else words


def snippet(text: str, query: str, length: int, *, is_markdown: bool = True) -> str:
    """The first stretch of prose that holds the most of the query's words."""
    wanted = set(of_query(query))
    prose = (re.sub(r"(?m)^#{1,6} .*$", "", text).strip() if is_markdown else "") or text
    best, best_score, start = "", -1, 0
    while start < len(prose) and best_score < len(wanted):
        end = len(prose) if len(prose) - start <= length else passage_end(prose, start, start + length)
        if (score := len(wanted & _count(prose[start:end]).keys())) > best_score:
            best, best_score = prose[start:end], score
        start = end
    return best.strip()


def _count(text: str, with_pairs: bool = True) -> Counter[str]:
    written: Counter[str] = Counter()
    for (word, unspaced), count in Counter(_TOKEN.findall(unaccented(text))).items():
        pairs = [unspaced[at : at + 2] for at in range(len(unspaced) - 1) if with_pairs]
        for part in {word, *_CAMEL_HUMP.split(word)} if word else [*unspaced, *pairs]:
            written[part.casefold()] += count
    stemmed: Counter[str] = Counter()
    for stem, count in zip(Stemmer.Stemmer("english", 0).stemWords(written), written.values(), strict=True):
        is_plain = stem.isascii() and stem.isalpha() and len(stem) <= 40
        stemmed[stem if is_plain else _hashed(stem)] += count
    if with_pairs and _VIETNAMESE.search(text):
        stemmed.update(_syllable_pairs(text))
    return stemmed


def _syllable_pairs(text: str) -> Counter[str]:
    return Counter(map(_hashed, _SYLLABLE_PAIR.findall(folded(text))))


def _hashed(word: str) -> str:
    return f"x{zlib.crc32(word.encode()):08x}"
