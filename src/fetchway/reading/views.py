"""Reading a text in slices."""

from collections.abc import Mapping
from dataclasses import dataclass

from fetchway.reading.cuts import slice_end
from fetchway.reading.headings import find_landmarks
from fetchway.reading.outline import make_outline
from fetchway.reading.sections import fragment_start, readable_span, rest_of
from fetchway.results import OutlineEntry


@dataclass(frozen=True)
class View:
    """Part of a text. Every index is an offset in the whole text."""

    text: str
    truncated: bool
    next_index: int | None
    outline: tuple[OutlineEntry, ...]


def read(
    text: str,
    *,
    max_length: int,
    start_index: int = 0,
    section: str | None = None,
    fragment: str | None = None,
    anchors: Mapping[str, int] | None = None,
) -> View:
    """One slice of the text or of a section. `next_index` is None once that has been read to its end."""
    if len(text) <= max_length and not (start_index or section or fragment):
        return View(text, False, None, ())
    landmarks = find_landmarks(text)
    if fragment and not (start_index or section):
        start_index = fragment_start(text, landmarks.headings, fragment, anchors or {})
    span = readable_span(text, landmarks, section, start_index)
    outline = make_outline(landmarks.divisions, len(text), span if section else range(0))
    return first_slice(text, span, max_length, outline)


def outline_of(text: str) -> tuple[OutlineEntry, ...]:
    return make_outline(find_landmarks(text).divisions, len(text), range(0))


def read_on(text: str, outline: tuple[OutlineEntry, ...], *, max_length: int, start_index: int) -> View:
    """The slice at `start_index`. Given `outline_of` the text, it scans only that slice."""
    return first_slice(text, rest_of(text, start_index), max_length, outline)


def first_slice(text: str, span: range, max_length: int, outline: tuple[OutlineEntry, ...]) -> View:
    end = span.stop if len(span) <= max_length else slice_end(text, span.start, span.start + max_length)
    if end - span.start == len(text):
        return View(text, False, None, ())
    return View(text[span.start : end], True, end if end < span.stop else None, outline)
