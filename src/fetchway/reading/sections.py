"""Finding the part of a text that a section name, a fragment or an index points to."""

import re
from collections import Counter
from collections.abc import Mapping
from difflib import get_close_matches
from operator import attrgetter
from urllib.parse import unquote

from fetchway.reading.folding import folded
from fetchway.reading.headings import MAX_HEADING_LENGTH, Heading, Landmarks, section_ends
from fetchway.reading.names import named, slug, unnumbered_slug
from fetchway.results import Code, Refused

_PDF_PAGE = re.compile(r"(?:^|&)page=0*(\d{1,6})(?:&|$)", re.IGNORECASE)
_SUGGESTIONS = 5
# Comparing names is slow, so only the likeliest are compared.
_MAX_COMPARED = 200


def rest_of(length: int, start_index: int) -> range:
    if start_index < 0 or start_index >= max(length, 1):
        raise Refused(
            Code.INVALID_REQUEST,
            f"start_index {start_index} is outside the text, which has {length} characters. "
            "Use the next_index of an earlier result, or 0.",
        )
    return range(start_index, length)


class UnknownSection(Refused):
    pass


def readable_span(
    text: str, landmarks: Landmarks, section: str | None, start_index: int, anchors: Mapping[str, int]
) -> range:
    """The offsets left to read in the text, or in one section of it, from `start_index` on."""
    rest = rest_of(len(text), start_index)
    if not section:
        return rest
    if not (spans := _sections(text, landmarks, section, anchors)):
        raise UnknownSection(Code.INVALID_REQUEST, _unknown_section(landmarks.divisions, section))
    for span in spans:
        if start_index < span.stop:
            return range(max(start_index, span.start), span.stop)
    raise Refused(
        Code.INVALID_REQUEST,
        f"start_index {start_index} is past that section, which ends at {spans[-1].stop} of "
        f"{len(text)} characters. Leave out section to read on.",
    )


def fragment_start(
    text: str, headings: list[Heading], fragment: str, anchors: Mapping[str, int]
) -> int | None:
    """The offset that a URL's fragment names, if it names one."""
    # Browsers append a text directive after ":~:".
    fragment = fragment.partition(":~:")[0]
    decoded = unquote(fragment)
    if (start := _anchor_start(text, headings, fragment, anchors)) is not None:
        return start
    if page := _PDF_PAGE.search(fragment):
        return text.find(f"\n[Page {page[1]}]") + 1
    if not (wanted := slug(decoded[:MAX_HEADING_LENGTH])):
        return None
    custom_id = f"{{#{decoded}}}"
    seen: Counter[str] = Counter()
    for heading in sorted(headings, key=attrgetter("is_entry")):
        own = slug(heading.name)
        # Site generators tell repeated headings apart as "usage", "usage-1", "usage-2".
        if wanted == f"{own}{seen[own] or ''}" or custom_id in text[heading.start : heading.end]:
            return heading.start
        seen[own] += 1
    # Sphinx and Pandoc leave a heading's number out of its id.
    return next((heading.start for heading in headings if unnumbered_slug(heading.name) == wanted), None)


def _sections(text: str, landmarks: Landmarks, section: str, anchors: Mapping[str, int]) -> list[range]:
    """Every part of the text that goes by this name, in order."""
    name = section.strip()
    if (
        name.startswith("#")
        and (start := _anchor_start(text, landmarks.headings, name[1:], anchors)) is not None
    ):
        return [span_from(start, landmarks.headings, len(text))]
    for headings in (landmarks.headings, landmarks.pages):
        if matches := named(headings, section, len(text)):
            ends = section_ends(headings, len(text))
            return [range(headings[index].start, ends[index]) for index in matches]
    start = _anchor_start(text, landmarks.headings, name, anchors)
    return [] if start is None else [span_from(start, landmarks.headings, len(text))]


def span_from(start: int, headings: list[Heading], total_length: int) -> range:
    """The section that starts at this offset, or else the rest of the innermost one around it."""
    end = total_length
    for heading, section_end in zip(headings, section_ends(headings, total_length), strict=True):
        if heading.start == start and heading.name:
            return range(start, section_end)
        if heading.start <= start < section_end:
            end = section_end
    return range(start, end)


def _anchor_start(text: str, headings: list[Heading], name: str, anchors: Mapping[str, int]) -> int | None:
    known = {alias: heading.start for heading in reversed(headings) for alias in heading.aliases}
    known |= {anchor: start for anchor, start in anchors.items() if 0 <= start < len(text)}
    # GitHub prefixes the ids in a README.
    spellings = (name, unquote(name), f"user-content-{unquote(name)}")
    for spelling in spellings:
        if spelling in known:
            return known[spelling]
    # DocBook writes ids in capitals, and its sources and their readers do not.
    wanted = spellings[1].casefold()
    return next((start for anchor, start in known.items() if anchor.casefold() == wanted), None)


def _unknown_section(headings: list[Heading], section: str) -> str:
    if not headings:
        return "This page has no headings, so it has no sections. Use query or start_index instead."
    section = section[:MAX_HEADING_LENGTH]
    wanted = folded(section)
    names = {folded(heading.name): heading.name for heading in headings if heading.name}
    pairs = {wanted[at : at + 2] for at in range(len(wanted))}
    likeliest = sorted(names, key=lambda name: -sum(pair in name for pair in pairs))[:_MAX_COMPARED]
    containing = [name for name in likeliest if wanted in name]
    nearest = dict.fromkeys(containing + get_close_matches(wanted, likeliest, _SUGGESTIONS, cutoff=0))
    listed = ", ".join(f'"{names[name]}"' for name in list(nearest)[:_SUGGESTIONS])
    return f'This page has no section "{section}". The nearest headings are {listed}.'
