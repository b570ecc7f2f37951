"""Sharing one length limit among the pages of a search. The better a page answers, the more it gets."""

from collections.abc import Iterator, Sequence
from heapq import merge
from itertools import chain, islice
from operator import itemgetter
from typing import NamedTuple

from fetchway.document.structure import Structure
from fetchway.ranking.query import Query
from fetchway.ranking.repeats import ShownText, phrases_of
from fetchway.reading.exact import holders, matches_in
from fetchway.reading.excerpts import Excerpt
from fetchway.reading.filling import fill
from fetchway.reading.low_confidence import MIN_COVERAGE
from fetchway.reading.omitted import BREAK, OMITTED_MARK, PageWithOmitted
from fetchway.reading.prepared import PreparedText
from fetchway.reading.preparing import prepare_text
from fetchway.reading.views import Citation

# Each page scores by its own rare words, so pages also compare by how much of the query their best holds.
_COVERAGE_WEIGHT = 20.0


class Share(NamedTuple):
    """What one page shows. The text is empty if it has nothing to add to the others, or no room."""

    text: str
    citations: Sequence[Citation] = ()
    # As a `View`'s.
    stopped_early: bool = False


def share(
    pages: Sequence[tuple[str | None, str]],
    query: Query,
    *,
    max_length: int,
    structures: Sequence[Structure],
    stops_early: bool = False,
) -> list[Share]:
    """The best passages of each (title, text), together within `max_length`."""
    # Imported late, because NumPy is slow to load.
    from fetchway.ranking.relevance import coverages

    shown, fair_share = ShownText(), max_length // max(len(pages), 1)
    prepared = [prepare_text(text, title, of) for (title, text), of in zip(pages, structures, strict=True)]
    shares = {page: share_of_data(page, query, fair_share) for page in prepared if page.structure.is_data}
    readers = [_Reader(page, query, fair_share, shown) for page in prepared if page not in shares]
    room = max_length - sum(len(each.text) for each in shares.values())
    room -= sum(len(reader.omitted) for reader in readers)
    rankers = {reader: reader.ranker for reader in readers if reader.ranker}
    covered = [float(each.max()) for each in coverages(query, [each.words for each in rankers.values()])]
    is_answered = stops_early and any(reader.is_good for reader in readers)
    merits = [
        reader.best_score + _COVERAGE_WEIGHT * coverage / (max(covered) or 1)
        for reader, coverage in zip(rankers, covered, strict=True)
    ]
    rankings = [
        reader.ranked(max(merits) - merit, is_answered) for reader, merit in zip(rankers, merits, strict=True)
    ]
    exact = [(reader.excerpt, index) for reader in readers for index in reader.exact]
    # Each page's best comes before any second best, since sources may differ.
    bests = sorted(chain.from_iterable(islice(ranking, 1) for ranking in rankings), key=itemgetter(0))
    ranked = (each[1:] for each in chain(bests, merge(*rankings, key=itemgetter(0))))
    left = fill(exact or ranked, room, shown, is_exact=bool(exact))
    shares |= {reader.page: reader.share(is_answered and not exact and left > 0) for reader in readers}
    return [shares[page] for page in prepared]


def share_of_data(page: PreparedText, query: Query, fair_share: int) -> Share:
    """Records come whole, so data takes its share at once."""
    if not fair_share:
        return Share("")
    view = page.view(query=query, max_length=fair_share)
    return Share(view.text, view.citations)


class _Reader:
    def __init__(self, page: PreparedText, query: Query, fair_share: int, shown: ShownText) -> None:
        self.page, self._query, whole = page, query, range(len(page.text))
        self.ranker = page.ranker(whole, fair_share)
        self._found = self.ranker.words.relevance(query) if self.ranker else None
        self.is_good = bool(self._found and self._found.coverage >= MIN_COVERAGE)
        self.best_score = float(self._found.scores.max()) if self._found else 0.0
        passages = self.ranker.passages if self.ranker else []
        self.excerpt = Excerpt(page.text, passages, from_top=True)
        matches = matches_in(page.text, query, whole) if passages else []
        self.exact = [index for match in matches for index in holders(passages, match)]
        self.omitted = ""
        if page.structure.omitted:
            answer = PageWithOmitted(page, page.structure.omitted).better_answer(query, fair_share)
            # Pages of one site share their sidebars.
            if answer and not shown.repeats_another(phrases := phrases_of(answer), self):
                shown.add(phrases, self)
                self.omitted = BREAK + OMITTED_MARK + answer

    def ranked(self, handicap: float, is_answered: bool) -> Iterator[tuple[float, Excerpt, int]]:
        """Each passage, with how far it is behind the best of all pages."""
        ranker, found = self.ranker, self._found
        if not (ranker and found):
            opening = range(0 if is_answered else len(self.excerpt.passages))
            yield from ((handicap + index, self.excerpt, index) for index in opening)
            return
        shortfalls = handicap + ranker.shortfalls(found)
        query = self._query
        for index in ranker.contenders(found, query, handicap) if is_answered else ranker.order(found, query):
            yield float(shortfalls[index]), self.excerpt, index

    def share(self, had_room: bool) -> Share:
        main, found = self.excerpt.render(), self._found
        return Share(
            (main.rstrip("\n") + self.omitted).lstrip("\n") if self.omitted else main,
            self.page.places.cite(self.excerpt.chosen),
            bool(had_room and found and self.excerpt.lacks_any(found.scores.nonzero()[0].tolist())),
        )
