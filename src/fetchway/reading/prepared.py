"""A text with all that its views need and that does not depend on the query."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

from fetchway.document.headings import divisions, marks_of
from fetchway.document.structure import Marks, Structure
from fetchway.ranking.passages import passage_length, split
from fetchway.ranking.query import Query
from fetchway.reading.choosing import best_passages
from fetchway.reading.citations import Places
from fetchway.reading.definitions import definitions
from fetchway.reading.exact import Span, matches_in, show_matches
from fetchway.reading.excerpts import Excerpt
from fetchway.reading.lines import line_span
from fetchway.reading.low_confidence import MIN_COVERAGE
from fetchway.reading.outline import make_outline, outline_text, whole_outline
from fetchway.reading.sections import fragment_start, names_a_place, readable_span
from fetchway.reading.units import section_asked_for
from fetchway.reading.views import Tally, View, first_slice, rest_of
from fetchway.results import OutlineEntry

if TYPE_CHECKING:
    from fetchway.ranking.ranker import Ranker

# A page that fits is cut only if it is longer than this, and its answer is under this share of it.
_SHORT_PAGE, _WORTH_CUTTING = 2000, 0.75


@dataclass(frozen=True)
class _Split:
    span: range
    max_length: int
    has_frames: bool
    ranker: "Ranker"

    def suits(self, span: range, max_length: int) -> bool:
        if self.has_frames:
            return span == self.span and max_length == self.max_length
        return span == self.span and passage_length(max_length) == passage_length(self.max_length)


class PreparedText:
    """Each part is made on first use. Only the latest split into passages is kept, to bound memory."""

    def __init__(self, text: str, title: str | None, structure: Structure) -> None:
        self.text = text
        self.title = title
        self.structure = structure
        self.places = Places(text, structure)
        self._split: _Split | None = None

    def view(
        self,
        *,
        max_length: int,
        start_index: int = 0,
        query: Query | None = None,
        section: str | None = None,
        fragment: str | None = None,
        stops_early: bool = False,
        outline: bool = False,
    ) -> View:
        """What a fetch asked for."""
        if outline:
            return self._outline_slice(section, start_index, max_length)
        if not query:
            return self.read(
                max_length=max_length, start_index=start_index, section=section, fragment=fragment
            )
        if found := self.find(query, max_length=max_length, start_index=start_index, section=section):
            return found
        view = self.select(
            query, max_length=max_length, start_index=start_index, section=section, stops_early=stops_early
        )
        return replace(view, tally=Tally(0, 0)) if query.phrases else view

    def select(
        self,
        query: Query,
        *,
        max_length: int,
        start_index: int = 0,
        section: str | None = None,
        split_for: int = 0,
        stops_early: bool = False,
    ) -> View:
        """The best passages in page order. `next_index` continues after the best of them.

        `split_for` is a larger limit whose passages are at hand, and will do.
        """
        span = self.span(section, start_index)
        fits = len(span) <= max_length
        needs_choosing = query.text.strip() and (not fits or (stops_early and len(span) > _SHORT_PAGE))
        if not (needs_choosing and (ranker := self.ranker(span, split_for or max_length))):
            return self._uncut(span, max_length, start_index, section)
        found = ranker.words.relevance(query)
        is_good = bool(found and found.coverage >= MIN_COVERAGE)
        ranking: Iterator[int] | None = None
        stops_early = stops_early and is_good
        if found and stops_early:
            best = ranker.contenders(found, query)
            ranking = chain(best, section_asked_for(ranker.passages, best[:2], query))
        elif found:
            ranking = ranker.order(found, query)
        excerpt = Excerpt(self.text, ranker.passages, from_top=span.start == 0)
        shown, next_index, chosen = best_passages(excerpt, ranking, span, max_length)
        if fits and (not is_good or len(shown) > _WORTH_CUTTING * len(span)):
            return self._uncut(span, max_length, start_index, section)
        citations = self.places.cite(chosen) if found else ()
        view = View(shown, True, next_index, self._outline(span, section), citations=citations)
        if not (found and is_good):
            return replace(view, is_weak=True, missing=ranker.words.missing(query.telling_words))
        matching = (
            found.scores.nonzero()[0].tolist()
            if stops_early and len(shown) < _WORTH_CUTTING * max_length
            else ()
        )
        return replace(view, stopped_early=excerpt.lacks_any(matching))

    def find(
        self, query: Query, *, max_length: int, start_index: int = 0, section: str | None = None
    ) -> View | None:
        """The passages with a phrase that the query quotes. `next_index` leads to the matches that remain."""
        span = self.span(section, start_index) if query.phrases else range(0)
        if not (matches := self._matches(query, span)):
            return None
        if not (passages := split(self.text, self.marks, span, max_length)):
            return None
        excerpt = Excerpt(self.text, passages, from_top=span.start == 0)
        shown, chosen, count, next_index = show_matches(excerpt, matches, span, max_length)
        is_cut = shown.strip() != self.text.strip()
        outline, tally = self._outline(span, section) if is_cut else (), Tally(len(matches), count)
        return View(shown, is_cut, next_index, outline, citations=self.places.cite(chosen), tally=tally)

    def _matches(self, query: Query, span: range) -> list[Span]:
        return matches_in(self.text, query, span)

    def _uncut(self, span: range, max_length: int, start_index: int, section: str | None) -> View:
        view = self.read(max_length=max_length, start_index=start_index, section=section)
        shown = range(span.start, view.next_index or span.stop)
        return replace(view, citations=self.places.cite(split(self.text, self.marks, shown, max_length)))

    def _outline_slice(self, section: str | None, start_index: int, max_length: int) -> View:
        span = self.span(section, 0)
        text = outline_text(entry for entry in self._whole_outline(section) if entry.start_index in span)
        view = first_slice(text, rest_of(len(text), start_index), max_length, ())
        return replace(view, total_length=len(text))

    def _whole_outline(self, section: str | None) -> tuple[OutlineEntry, ...]:
        return whole_outline(divisions(self.marks), len(self.text))

    def read(
        self,
        *,
        max_length: int,
        start_index: int = 0,
        section: str | None = None,
        fragment: str | None = None,
    ) -> View:
        """One slice of the text or of a section. `next_index` is None once that has been read to its end."""
        text = self.text
        if len(text) <= max_length and not (start_index or section or fragment):
            return View(text=text, truncated=False, next_index=None, outline=())
        if fragment and not (start_index or section):
            return self._at_fragment(fragment, max_length)
        span = self.span(section, start_index)
        return first_slice(text, span, max_length, self._outline(span, section))

    def _at_fragment(self, fragment: str, max_length: int) -> View:
        text = self.text
        start = fragment_start(text, self.marks.headings, fragment, self.structure.anchors)
        # `#n4` and `#l2` may be the names of a heading or a function.
        is_named = start is not None and not fragment.startswith("L")
        if self.structure.syntax and not is_named and (lines := line_span(text, fragment)):
            # Whoever gets all the lines that they named needs no way to look further.
            return first_slice(text, lines, max_length, self.page_outline if len(lines) > max_length else ())
        view = first_slice(text, range(start or 0, len(text)), max_length, self.page_outline)
        return replace(view, lacks_fragment=start is None and names_a_place(fragment))

    def span(self, section: str | None, start_index: int) -> range:
        return readable_span(self.text, self.marks, section, start_index, self.structure.anchors)

    @cached_property
    def marks(self) -> Marks:
        structure = self.structure
        if structure.is_code:
            structure = replace(structure, landmarks=definitions(self.text, structure.syntax == "python"))
        return marks_of(structure, len(self.text))

    @cached_property
    def page_outline(self) -> tuple[OutlineEntry, ...]:
        return make_outline(divisions(self.marks), len(self.text), range(0))

    def _outline(self, span: range, section: str | None) -> tuple[OutlineEntry, ...]:
        return make_outline(divisions(self.marks), len(self.text), span) if section else self.page_outline

    def ranker(self, span: range, max_length: int) -> "Ranker | None":
        # Imported late, because NumPy is slow to load and slices do without it.
        from fetchway.ranking.ranker import Ranker

        if not (self._split and self._split.suits(span, max_length)):
            # Freed first, so that two are never in memory together.
            self._split = None
            if not (passages := split(self.text, self.marks, span, max_length)):
                return None
            self._split = _Split(
                span=span,
                max_length=max_length,
                has_frames=any(passage.frame for passage in passages),
                ranker=Ranker(self.text, passages, self.title),
            )
        return self._split.ranker
