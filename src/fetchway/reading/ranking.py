"""Ordering passages by how likely they are to answer a query."""

from math import log

from fetchway.reading.matching import Haystack
from fetchway.reading.splitting import Passage
from fetchway.reading.terms import query_terms


def rank(text: str, passages: list[Passage], query: str, title: str | None) -> list[int]:
    """Every passage's index, best first; or none, if no word of the query is found."""
    haystack = Haystack(
        " ".join([*(heading.name for heading in passage.path[-1:]), text[passage.start : passage.end]])
        for passage in passages
    )
    scores = [0.0] * len(passages)
    for term in query_terms(query):
        holders = {match.text_index: match.strength for match in haystack.find(term)}
        for index, strength in holders.items():
            scores[index] += strength * log(1 + len(passages) / len(holders))
    best = max(scores, default=0)
    if not best:
        return []
    return sorted(range(len(passages)), key=lambda i: -scores[i] / best - 1 / (1 + passages[i].start / 1500))
