"""Ordering passages by how likely they are to answer a query.

A score is read as a log of odds, so the signals add: the query's words, the passage's place on the page,
and whether it holds the kind of answer asked for. A specific query therefore outweighs the page's opening,
and a vague one does not.
"""

import re
from collections.abc import Iterator
from heapq import heapify, heappop, heappush
from math import log

from fetchway.reading.answers import answer_pattern
from fetchway.reading.relevance import word_scores
from fetchway.reading.splitting import Passage

# Pages say the main things first: the odds halve this many characters in, and fall with 1 / depth.
_OPENING_LENGTH = 500
_MISSING_KIND_PENALTY = log(4)


def rank(text: str, passages: list[Passage], query: str, title: str | None) -> Iterator[int] | None:
    """Every passage's index, best first; or None, if no word of the query is found."""
    bodies = [text[passage.start : passage.end] for passage in passages]
    scores = word_scores(passages, bodies, query, title)
    if scores is None:
        return None
    top = passages[0].start
    costs = [
        log(1 + (passage.start - top) / _OPENING_LENGTH) - score
        for passage, score in zip(passages, scores, strict=True)
    ]
    return _cheapest_first(costs, bodies, answer_pattern(query))


def _cheapest_first(costs: list[float], bodies: list[str], answer: re.Pattern[str] | None) -> Iterator[int]:
    """Looks for the kind of answer only in the passages that come up, which are few of a long page's."""
    queue = [(cost, index, answer) for index, cost in enumerate(costs)]
    heapify(queue)
    while queue:
        cost, index, unchecked = heappop(queue)
        if unchecked and not unchecked.search(bodies[index]):
            heappush(queue, (cost + _MISSING_KIND_PENALTY, index, None))
        else:
            yield index
