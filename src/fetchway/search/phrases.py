"""Exact find among stored pages: which of them have every quoted phrase, and how often."""

import re
import time
from collections.abc import Iterable
from typing import NamedTuple

from fetchway.fetch.texts import Evicted, PageText
from fetchway.ranking.query import Query
from fetchway.rules.wording import counted
from fetchway.runtime.threads import in_thread

# The index has no function words, symbols or parts of words, so it cannot rule a page out: texts are read.
MOST_PAGES = 2000
MOST_CHARACTERS = 30_000_000


class PhraseCount(NamedTuple):
    """Of the pages that have every phrase."""

    pages: int
    matches: int
    # How many pages were checked, and whether that is all of those that could be searched.
    checked: int
    is_whole: bool

    def note(self, query: Query, shown: int, noun: str = "page") -> str:
        phrases = "the phrase" if len(query.phrases) == 1 else "every phrase"
        searched = f"{counted(self.checked, noun)} searched"
        limit = "" if self.is_whole else " That is the limit, so other stored pages were not checked."
        if not self.pages:
            return f"No exact match: 0 of {searched} have {phrases}.{limit} The words are ranked instead."
        verb = "has" if self.pages == 1 else "have"
        matches = counted(self.matches, "match", "matches")
        note = f"{self.pages:,} of {searched} {verb} {phrases} ({matches}).{limit}"
        if self.pages > shown:
            note += f" Raise `count` for more {noun}s."
        if self.matches > self.pages:
            note += f" Fetch a {noun} with the same query for all of its matches."
        return note


class PhraseFinder:
    """Checks pages one by one, until its limits or its time are spent."""

    def __init__(self, query: Query, seconds: float) -> None:
        self._patterns = query.exact
        self._stop_at = time.monotonic() + seconds
        self._characters = 0
        # By the text's id.
        self._matches: dict[str, int] = {}
        self.is_cut = False

    def may_go_on(self) -> bool:
        """Ask it only when a page is waiting, since a no means that the count is incomplete."""
        self.is_cut |= (
            len(self._matches) >= MOST_PAGES
            or self._characters >= MOST_CHARACTERS
            or time.monotonic() > self._stop_at
        )
        return not self.is_cut

    async def has_phrases(self, text: PageText) -> bool:
        try:
            whole = await text.opening(text.row.length)
        except Evicted:
            return False
        self._characters += text.row.length
        self._matches[text.id] = await in_thread(_count, self._patterns, whole)
        return bool(self._matches[text.id])

    def count(self, texts: Iterable[PageText]) -> PhraseCount:
        """`texts` are those that have the phrases, without their duplicates."""
        matches = [self._matches[text.id] for text in texts]
        return PhraseCount(len(matches), sum(matches), len(self._matches), not self.is_cut)


def _count(patterns: list[re.Pattern[str]], encoded: bytes) -> int:
    """Zero unless every pattern matches."""
    text, total = encoded.decode(), 0
    for pattern in patterns:
        if not (count := sum(1 for _ in pattern.finditer(text))):
            return 0
        total += count
    return total
