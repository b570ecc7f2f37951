"""Views that also reach what extraction left out. It always stands under a mark, and is never cited."""

import re
from bisect import bisect_right
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from fetchway.document.cuts import slice_end
from fetchway.document.headings import section_ends
from fetchway.document.structure import Landmark, OmittedText, Structure
from fetchway.ranking.passages import Passage, split
from fetchway.ranking.query import Query
from fetchway.reading.exact import Span, matches_in, show_matches, take_matches
from fetchway.reading.excerpts import MAX_MISFITS, Excerpt
from fetchway.reading.low_confidence import MIN_COVERAGE
from fetchway.reading.prepared import PreparedText
from fetchway.reading.preparing import prepare_text
from fetchway.reading.sections import UnknownSection, fragment_start, span_from
from fetchway.reading.views import Tally, View

OMITTED_MARK = "[Left out of the main text. `full` shows it in place.]\n"
MAIN_MARK = "[The main text]\n"
_CUT_MARK = "[…]"
_GAP_MARK = re.compile(r"\[… start_index=\d+\]")
BREAK = "\n\n"

# Shares of `max_length` for what was left out, by how its best passage compares with the main text's.
_SHARE_IF_ALONE, _SHARE_IF_BETTER, _SHARE_OTHERWISE = 0.75, 0.5, 0.25
# Of the query's words, by weight: how much a passage must hold, and how near it must come to the main text.
_WORTH_SHOWING, _NEARLY = 0.5, 0.8
_MAX_MENU_PASSAGES = 2
# For what matches no better than the main text, in a read that ends at the answer.
_ROOM_BESIDE_AN_ANSWER = 700


def prepare(text: str, title: str | None, structure: Structure) -> "PreparedText | PageWithOmitted":
    main = prepare_text(text, title, structure)
    return PageWithOmitted(main, structure.omitted) if structure.omitted else main


class _Candidates(NamedTuple):
    """`ranked` are the passages worth showing. `coverage` is the share of the query that each holds."""

    passages: list[Passage]
    ranked: list[int]
    menus: set[int]
    coverage: list[float]
    # The coverage of the main text's best passage.
    to_beat: float


class PageWithOmitted:
    def __init__(self, main: PreparedText, omitted: OmittedText) -> None:
        self._main = main
        self._omitted = omitted

    def view(self, *, max_length: int, **wanted: Any) -> View:
        """As `PreparedText.view`. Whoever reads on from a `start_index` gets the main text alone."""
        query, section, fragment = (wanted.get(name) for name in ("query", "section", "fragment"))
        found, stops_early = None, wanted.get("stops_early", False)
        if wanted.get("outline"):
            return self._main.view(max_length=max_length, **wanted)
        start_index = wanted.get("start_index", 0)
        if query and query.phrases and (found := self._find(query, section, start_index, max_length)):
            return found
        if section:
            return self._section(section, query, start_index, max_length, stops_early)
        if query and not start_index:
            found = self._query(query, max_length, stops_early)
            found = found and replace(found, tally=Tally(0, 0) if query.phrases else None)
        elif fragment and not start_index:
            found = self._fragment(fragment, max_length)
        view = found or self._main.view(max_length=max_length, **wanted)
        if not (query and view.is_weak) or start_index:
            return view
        # What the main text lacks may be in what was left out.
        if not (ranker := self._rest.ranker(range(len(self._rest.text)), max_length)):
            return view
        if found and (match := ranker.words.relevance(query)) and match.coverage >= MIN_COVERAGE:
            return replace(view, is_weak=False, missing=())
        return replace(view, missing=ranker.words.missing(view.missing))

    def better_answer(self, query: Query, max_length: int) -> str:
        """Prose that matches better than any of the main text, if it fits its share along with a mark."""
        if not (found := self._compare(query, max_length)):
            return ""
        passages, room = found.passages, int(max_length * _SHARE_IF_ALONE) - len(BREAK + OMITTED_MARK)
        excerpt = self._excerpt(passages)
        better = [i for i in found.ranked if found.coverage[i] > found.to_beat and i not in found.menus]
        if better and excerpt.add(max(better, key=found.coverage.__getitem__), room):
            return excerpt.render().removeprefix(_CUT_MARK).strip()
        return ""

    def _excerpt(self, passages: list[Passage]) -> Excerpt:
        return Excerpt(self._rest.text, passages, from_top=False, gap_mark=lambda _: _CUT_MARK)

    @cached_property
    def _rest(self) -> PreparedText:
        """Each run is a landmark, named for the section of the main text that it was taken from."""
        omitted, headings = self._omitted, self._main.marks.headings
        starts = [heading.start for heading in headings]
        ends = section_ends(headings, len(self._main.text))
        landmarks = list(omitted.structure.landmarks)
        for start, end, place in omitted.runs:
            at = -1 if place is None else bisect_right(starts, place) - 1
            while at >= 0 and ends[at] <= (place or 0):
                at -= 1
            level, name = headings[at][:2] if at >= 0 else (0, "")
            landmarks.append(Landmark(level=level, name=name, start=start, end=end, is_listed=False))
        return PreparedText(omitted.text, self._main.title, replace(omitted.structure, landmarks=landmarks))

    def _is_menu(self, start: int, end: int) -> bool:
        menus = self._omitted.menus
        near = menus[max(bisect_right(menus, (start, 0)) - 1, 0) : bisect_right(menus, (end, 0))]
        return 2 * sum(max(min(end, last) - max(start, first), 0) for first, last in near) > end - start

    def _section(
        self, section: str, query: Query | None, start_index: int, max_length: int, stops_early: bool
    ) -> View:
        try:
            span = self._main.span(section, start_index)
        except UnknownSection:
            with suppress(UnknownSection):
                return self._section_omitted(section, query, max_length)
            raise
        view = self._main.view(
            max_length=max_length,
            start_index=start_index,
            query=query,
            section=section,
            stops_early=stops_early,
        )
        holes = [
            self._omitted.text[start:end].strip()
            for start, end, place in self._omitted.runs
            if place is not None and place in span and not self._is_menu(start, end)
        ]
        room = max_length - len(view.text) - len(BREAK)
        if len(span) <= max_length and holes and (rest := _marked(BREAK.join(holes), room)):
            return replace(view, text=view.text.rstrip("\n") + BREAK + rest)
        return view

    def _section_omitted(self, section: str, query: Query | None, max_length: int) -> View:
        span = self._rest.span(section, 0)
        text = self._rest.text[span.start : span.stop]
        if query and max_length > len(OMITTED_MARK):
            chosen = self._rest.select(query, max_length=max_length - len(OMITTED_MARK), section=section)
            text = _GAP_MARK.sub(_CUT_MARK, chosen.text)
        shown = _marked(text, max_length) or OMITTED_MARK[:max_length]
        tally = Tally(0, 0) if query and query.phrases else None
        return View(shown, True, None, self._main.page_outline, tally=tally)

    def _fragment(self, fragment: str, max_length: int) -> View | None:
        """The main text follows, because an id on a wrapper of the whole page often starts at a banner."""
        main = self._main
        if fragment_start(main.text, main.marks.headings, fragment, main.structure.anchors) is not None:
            return None
        rest, headings = self._rest, self._rest.marks.headings
        if (start := fragment_start(rest.text, headings, fragment, rest.structure.anchors)) is None:
            return None
        span = span_from(start, headings, len(rest.text))
        shown = _marked(rest.text[start : span.stop], int(max_length * _SHARE_IF_ALONE))
        room = max_length - len(shown) - len(BREAK + MAIN_MARK)
        if not shown or room <= 0 or self._is_menu(start, span.stop):
            return None
        view = main.read(max_length=room)
        return replace(view, text=shown + BREAK + MAIN_MARK + view.text)

    def _compare(self, query: Query, max_length: int) -> _Candidates | None:
        # Imported late, because NumPy is slow to load and sections do without it.
        from fetchway.ranking.relevance import coverages

        main, rest = self._main, self._rest
        ranker = rest.ranker(range(len(rest.text)), max_length)
        if not (ranker and (ranking := ranker.rank(query))):
            return None
        if not (main_ranker := main.ranker(range(len(main.text)), max_length)):
            return None
        in_main, in_rest = coverages(query, [main_ranker.words, ranker.words])
        to_beat, passages = in_main.max(), ranker.passages
        eligible = set((in_rest >= max(_WORTH_SHOWING, _NEARLY * to_beat)).nonzero()[0].tolist())
        menus = {index for index in eligible if self._is_menu(passages[index].start, passages[index].end)}
        eligible -= {index for index in menus if in_rest[index] <= to_beat}
        if not eligible:
            return None
        ranked = [index for index in ranking if index in eligible]
        return _Candidates(passages, ranked, menus, in_rest.tolist(), float(to_beat))

    def _find(self, query: Query, section: str | None, start_index: int, max_length: int) -> View | None:
        """The matches that were left out follow the main text's, and so does the index that leads to them."""
        main, rest = self._main, self._rest
        past_main = len(main.text) + 1
        matches, is_in_main = self._omitted_matches(query, section)
        matches = [match for match in matches if past_main + match[0] >= start_index]
        view = None
        if is_in_main and start_index < past_main:
            view = main.find(query, max_length=max_length, start_index=start_index, section=section)
        span = range(max(start_index - past_main, 0), len(rest.text))
        if not (matches and (passages := split(rest.text, rest.marks, span, max_length))):
            return view
        lead = (view.text.rstrip("\n") + BREAK if view else "") + OMITTED_MARK
        room = max_length - len(lead)
        if view and view.tally and (view.next_index or not self._fits(passages, matches[0], room)):
            tally = Tally(view.tally.found + len(matches), view.tally.shown)
            return replace(view, next_index=view.next_index or past_main, tally=tally)
        if room < matches[0][1] - matches[0][0]:
            # The limit has no room for both the mark and the match.
            lead, room = "", max_length
        text, _, count, onward = show_matches(self._excerpt(passages), matches, span, room)
        view = view or View("", True, None, main.page_outline)
        found, shown = view.tally or (0, 0)
        return replace(
            view,
            text=lead + text.removeprefix(_CUT_MARK).strip(),
            next_index=None if onward is None else past_main + onward,
            tally=Tally(found + len(matches), shown + count),
        )

    def _fits(self, passages: list[Passage], match: Span, room: int) -> bool:
        return bool(take_matches(self._excerpt(passages), [match], room))

    def _omitted_matches(self, query: Query, section: str | None) -> tuple[list[Span], bool]:
        """Those of the page or a section, and whether the main text has any. A menu's count only alone."""
        main, rest = self._main, self._rest
        try:
            span = main.span(section, 0)
        except UnknownSection:
            with suppress(UnknownSection):
                return matches_in(rest.text, query, rest.span(section, 0)), False
            raise
        is_in_main = any(pattern.search(main.text, span.start, span.stop) for pattern in query.exact)
        runs = self._omitted.runs
        holes = [range(start, end) for start, end, place in runs if place is not None and place in span]
        spans = holes if section else [range(len(rest.text))]
        matches = [match for each in spans for match in matches_in(rest.text, query, each)]
        if is_in_main or section:
            matches = [match for match in matches if not self._is_menu(*match)]
        return matches, is_in_main

    def _query(self, query: Query, max_length: int, stops_early: bool) -> View | None:
        if not (found := self._compare(query, max_length)):
            return None
        main, rest = self._main, self._rest
        passages, ranked, menus, in_rest, to_beat = found
        prose = [index for index in ranked if index not in menus]
        best = max((in_rest[index] for index in prose), default=0)
        share = _SHARE_OTHERWISE if best <= to_beat else _SHARE_IF_BETTER if to_beat else _SHARE_IF_ALONE
        spare = max_length - len(main.text) - len(BREAK)
        # A page that fits is cut only for a better answer than it has.
        room = (
            spare
            if spare >= 0 and all(in_rest[i] <= to_beat for i in ranked)
            else max(spare, int(max_length * share))
        )
        if stops_early and best <= to_beat:
            room = min(room, _ROOM_BESIDE_AN_ANSWER)
        # What follows a match in its section often completes the answer.
        sequels = [i + 1 for i in prose if i + 1 < len(passages) and passages[i + 1].path is passages[i].path]
        order = [
            *sorted(
                [*prose, *[i for i in ranked if i in menus][:_MAX_MENU_PASSAGES]], key=lambda i: -in_rest[i]
            ),
            *(i for i in sequels if not self._is_menu(passages[i].start, passages[i].end)),
        ]
        excerpt, misfits = self._excerpt(passages), 0
        for index in dict.fromkeys(order):
            misfits += not excerpt.add(index, room - len(OMITTED_MARK) - excerpt.length)
            if misfits > MAX_MISFITS:
                break
        if excerpt.length:
            shown = OMITTED_MARK + excerpt.render().removeprefix(_CUT_MARK).strip()
        elif in_rest[order[0]] > to_beat:
            # Under a small limit, the better answer is worth more than its share.
            first = passages[order[0]]
            shown = _marked(
                rest.text[first.start : first.end], max_length if best > to_beat else max_length // 2
            )
        else:
            return None
        if not shown:
            return None
        view = self._before(shown, query if to_beat else None, max_length, stops_early)
        if not to_beat and view.truncated and (ranker := main.ranker(range(len(main.text)), max_length)):
            return replace(view, is_weak=True, missing=ranker.words.missing(query.telling_words))
        return view

    def _before(self, omitted: str, query: Query | None, max_length: int, stops_early: bool) -> View:
        """The main text's view, in the room that remains, and then what was left out."""
        room = max_length - len(omitted) - len(BREAK)
        if room <= 0:
            return View(text=omitted, truncated=True, next_index=0, outline=self._main.page_outline)
        if query:
            view = self._main.select(query, max_length=room, split_for=max_length, stops_early=stops_early)
        else:
            view = self._main.read(max_length=room)
        return replace(view, text=(view.text.rstrip("\n") + BREAK + omitted).lstrip("\n"))


def _marked(text: str, room: int) -> str:
    """As much of the text as fits under the mark, or "" if none does."""
    text, room = text.strip(), room - len(OMITTED_MARK)
    if len(text) <= room:
        return OMITTED_MARK + text
    room -= len(_CUT_MARK) + 1
    return f"{OMITTED_MARK}{text[: slice_end(text, 0, room)].rstrip()}\n{_CUT_MARK}" if room > 0 else ""
