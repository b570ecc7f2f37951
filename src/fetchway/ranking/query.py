"""A query with its terms, and what every scorer reads from it."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from math import sqrt
from typing import NamedTuple

from fetchway.ranking import tokeniser
from fetchway.ranking.folding import unaccented
from fetchway.ranking.symbols import canonical, is_operator

_MAX_QUERY_LENGTH = 2000
# Only the first 96 distinct words of a query, and of `terms`, are used, which bounds the work of ranking.
_MAX_TERMS = 96
# `terms` are guesses, so for a page they weigh no more than the query together, and each less than its words.
_GUESS_WEIGHT = 0.6
_PUNCTUATION = string.punctuation + "“”‘’«»¿¡。，、？！"

# In a sentence these say little, however rare they are on the page. Among keywords they were chosen.
_LIGHT_WORDS = frozenset(
    re.findall(
        r"\w+",
        """above after all also any before being below between both but contain contains each either etc find
        get give given got include includes including its kind kinds know made make may mean might more most
        must need no not one only other our out over say shall so some such tell them then those through
        under up use used uses using want""",
    )
)
_LIGHT_WEIGHT = 0.3
# Such as work_mem, os.path or --color.
_NAME = re.compile(r"(?<![\w.-])(?:--\w[\w-]*+|_*+[a-z][a-z\d]*+(?:(?:_++|\.)[a-z\d]++)++_*+)")
# Such as renameLimit.
_CAMEL_CASE = re.compile(r"(?<![\w-])[A-Za-z][a-z\d]++(?:[A-Z][a-z\d]*+)++(?!\w)")
_MAX_NAMES = 8
# A quotation mark straight after a digit, as in 5", is a unit.
_QUOTED = re.compile(r'(?<![\w"])["“„]([^"“”]+)["”“]')
# Between two characters: code marks, escapes, and the brackets and address of a link.
_INLINE_MARK = r"\]\((?:[^()\s]|\([^()\s]*+\))*+\)|\]\[\w{0,40}\]|[`\\\[]"
# Emphasis opens and closes only at a word's edge. Inside one, `*` and `_` are characters like any other.
_EDGE_MARK = rf"{_INLINE_MARK}|[*_~]{{1,3}}+"
_STRAIGHT_QUOTES = {"'": "['’]", "’": "['’]"}
# Question words are rare on a page, so they would count the most. Vietnamese ones need their accents.
_QUESTION_WORDS = re.compile(
    r"\b(?:bao (?:nhiêu|lâu|giờ|xa)|(?:tại|vì|làm|ra) sao|(?:như |làm )?thế nào|khi nào|(?:ở )?đâu|(?:là )?gì"
    r"|là ai|ai(?= (?:là|đã)\b)|nào|mấy)\b"
    r"|[为為]?[什甚][么麼](?:时候|時候|地方)?|怎[么麼]?[样樣]|怎[么麼]|如何|[为為]何|何[时時]|多少|多久"
    r"|哪[一里裡裏儿个個些位种種]*|[谁誰吗嗎呢]|[请請][问問]",
    re.IGNORECASE,
)


class Term(NamedTuple):
    """A folded word, an operator, or a few characters that may stand anywhere in a script without spaces."""

    text: str
    is_word: bool


class Query(NamedTuple):
    text: str
    # Other words that the answer is likely to contain.
    terms: str = ""

    @property
    def asked(self) -> Mapping[Term, float]:
        """In the order of the query. A word weighs 1, or more if it is repeated, or less if it says little.

        Function words count only if there is nothing else.
        """
        return _weighted_terms(self.text)

    @property
    def guessed(self) -> list[Term]:
        asked = self.asked
        return [term for term in _weighted_terms(self.terms) if term not in asked]

    @property
    def joined(self) -> "Query":
        """For a scorer that cannot weigh the terms apart."""
        return Query(f"{self.text} {self.terms}".strip())

    @property
    def phrases(self) -> list[str]:
        """What stands in double quotes, which is to be found exactly."""
        return [phrase for found in _QUOTED.findall(self.text) if (phrase := " ".join(found.split()))]

    @property
    def exact(self) -> list[re.Pattern[str]]:
        """A pattern for each phrase in Markdown, whatever its case, line breaks and inline marks."""
        return list(map(exact_pattern, self.phrases))

    @property
    def names(self) -> list[str]:
        """The identifiers of several parts, in lower case."""
        text = self.text[:_MAX_QUERY_LENGTH]
        names = [*_NAME.findall(text.lower()), *map(str.lower, _CAMEL_CASE.findall(text))]
        return list(dict.fromkeys(names))[:_MAX_NAMES]

    def stems(self, *, with_pairs: bool = True) -> list[str]:
        """The query's own words, as the index of stored pages has them."""
        # In lower case, so that "JavaScript" stays one word, and finds a page that writes it another way.
        words = " ".join(term.text for term in _weighted_terms(self.text.lower()))
        return list(dict.fromkeys(tokeniser.stems_in(words, with_pairs=with_pairs).split()))

    @property
    def stem_weights(self) -> dict[str, float]:
        """Each stem of the query and of the terms, and how much it counts before its rarity is known."""
        asked = dict.fromkeys(self.stems(), 1.0)
        guessed = [word for word in Query(self.terms).stems() if word not in asked]
        return asked | dict.fromkeys(guessed, min(_GUESS_WEIGHT, max(len(asked), 3) / (len(guessed) or 1)))

    @property
    def telling_words(self) -> list[str]:
        """The words as they were typed, without those that count for little or nothing."""
        telling = {term for term, weight in self.asked.items() if weight >= 1}
        typed = dict.fromkeys(map(_bare, self.text.split()[:_MAX_TERMS]))
        return [word for word in typed if telling.intersection(_weighted_terms(word))]


@lru_cache(maxsize=256)
def _weighted_terms(query: str) -> Mapping[Term, float]:
    query = query[:_MAX_QUERY_LENGTH]
    if not query.isascii():
        query = unicodedata.normalize("NFC", query)
        query = rest if tokeniser.tokens(rest := _QUESTION_WORDS.sub(" ", query)) else query
    function_words, query = tokeniser.function_words_in(query), unaccented(query)
    terms: list[Term] = []
    for token in tokeniser.tokens(query):
        if tokeniser.is_symbolic(token):
            terms.append(Term(canonical(token.lower()), not is_operator(token)))
        elif tokeniser.is_syllabic(token):
            terms += _overlapping(token, 2)
            terms += [Term(character, False) for character in token if "\u3400" <= character <= "\u9fff"]
        elif tokeniser.is_unspaced(token):
            terms += _overlapping(token, 3)
        else:
            terms += [Term(part, True) for part in tokeniser.parts_of(token)]
    meant = [term for term in terms if term.text not in function_words] or terms
    is_sentence = len(meant) < len(terms) and any(term.text not in _LIGHT_WORDS for term in meant)
    # A query of symbols, such as "%", is searched for as it stands.
    counts = Counter(meant or [Term(symbols, False) for symbols in query.split()])
    return {
        term: _LIGHT_WEIGHT
        if is_sentence and term.text in _LIGHT_WORDS
        else sqrt(count if term.is_word else 1)
        for term, count in list(counts.items())[:_MAX_TERMS]
    }


def exact_pattern(phrase: str) -> re.Pattern[str]:
    phrase, pattern = unicodedata.normalize("NFC", phrase), ""
    for at, character in enumerate(phrase):
        part = _STRAIGHT_QUOTES.get(character) or re.escape(character)
        if character == " ":
            # A block quote's sign may follow a line break, unless the phrase itself goes on with one.
            part = r"\s++" if phrase.startswith(">", at + 1) else r"[\s>]++"
        if at:
            pair = {phrase[at - 1], character}
            is_edge = (" " in pair or character in ",;:!?") and pair.isdisjoint("*_~")
            # A gap gives nothing back, or a phrase of marks would take exponential time.
            pattern += f"(?:(?!{part})(?:{_EDGE_MARK if is_edge else _INLINE_MARK})){{0,3}}+"
        pattern += part
    return re.compile(pattern, re.IGNORECASE)


def _bare(word: str) -> str:
    bare = word.strip(_PUNCTUATION) or word
    return (
        bare if list(_weighted_terms(bare)) == list(_weighted_terms(word)) else word.strip(",;?!()") or word
    )


def _overlapping(run: str, length: int) -> list[Term]:
    return [Term(run[at : at + length], False) for at in range(max(len(run) - length + 1, 1))]
