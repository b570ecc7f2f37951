"""What a view of a text holds, and the simplest one: a slice. A stored page needs no more than this."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import Any, NamedTuple

from fetchway.document.cuts import reading_end
from fetchway.results import Code, OutlineEntry, Passage, Refused


class Citation(NamedTuple):
    text: str
    headings: Sequence[str]
    start_index: int
    # With its "#", or empty.
    fragment: str


class Tally(NamedTuple):
    found: int
    shown: int


@dataclass(frozen=True)
class View:
    """Part of a text. Every index is an offset in the whole text."""

    text: str
    truncated: bool
    next_index: int | None
    outline: tuple[OutlineEntry, ...]
    # No passage matches the query well; and then, which of its words were not found at all.
    is_weak: bool = False
    missing: tuple[str, ...] = ()
    # Data that could not be parsed, and so was searched as plain text.
    is_unparsed: bool = False
    # The URL's fragment names nothing in the text, so this is its start.
    lacks_fragment: bool = False
    citations: tuple[Citation, ...] = ()
    # The question seemed answered, so passages that match less well were left out although they had room.
    stopped_early: bool = False
    # The matches of a quoted phrase.
    tally: Tally | None = None
    # Of the outline, if that is the text which this is part of.
    total_length: int | None = None


def window_for(span: range, max_length: int) -> range:
    """The part of a text that `read_on` needs. Choosing where a slice ends looks a little past it."""
    return range(span.start, min(span.start + max_length + max_length // 2 + 2, span.stop))


def read_on(window: str, span: range, outline: tuple[OutlineEntry, ...], max_length: int) -> View:
    """The first slice of `span`, which is the rest of a text, given its `window_for` alone."""
    end = len(span) if len(span) <= max_length else reading_end(window, 0, max_length)
    next_index = span.start + end if end < len(span) else None
    return View(text=window[:end], truncated=True, next_index=next_index, outline=outline)


def first_slice(text: str, span: range, max_length: int, outline: tuple[OutlineEntry, ...]) -> View:
    end = span.stop if len(span) <= max_length else reading_end(text, span.start, span.start + max_length)
    if end - span.start == len(text):
        return View(text, False, None, ())
    return View(text[span.start : end], True, end if end < span.stop else None, outline)


def passages_at(url: str, citations: Iterable[Citation]) -> tuple[Passage, ...]:
    # An application's route is part of the address.
    return tuple(
        Passage(text, tuple(headings), start, url if "#" in url else url + fragment)
        for text, headings, start, fragment in citations
    )


def tally_note(phrases: Sequence[str], tally: Tally, next_index: int | None, *, is_part: bool) -> str:
    quoted = " or ".join(f'"{phrase[:100]}"' for phrase in phrases[:8])
    where = "in this part of the page" if is_part else "on the page"
    if not tally.found:
        return f"No exact match for {quoted} {where}, so its words were ranked instead."
    count = f"{tally.found:,} exact match{'es' * (tally.found > 1)} for {quoted} {where}"
    if tally.shown == tally.found:
        return f"{count}{', all shown' * (tally.found > 1)}."
    onward = f"start_index={next_index}" if next_index else "a larger `max_length`"
    return f"{count}, {tally.shown:,} shown. For the rest, repeat the call with {onward}."


def rest_of(length: int, start_index: int) -> range:
    if start_index < 0 or start_index >= max(length, 1):
        raise Refused(
            Code.INVALID_REQUEST,
            f"start_index {start_index} is outside the text, which has {length} characters. "
            "Use the next_index of an earlier result, or 0.",
        )
    return range(start_index, length)


def outline_from_json(entries: list[list[Any]]) -> tuple[OutlineEntry, ...]:
    return tuple(starmap(OutlineEntry, entries))
