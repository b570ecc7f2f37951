"""Finding the part of a text that a section name, a fragment or an index points to."""

import re
from collections import Counter
from collections.abc import Mapping
from difflib import get_close_matches
from itertools import islice
from operator import attrgetter
from urllib.parse import unquote

from fetchway.document.headings import divisions, section_ends
from fetchway.document.structure import MAX_HEADING_LENGTH, Heading, Marks
from fetchway.ranking.folding import folded
from fetchway.reading.names import is_signature, named, slug, unnumbered_slug
from fetchway.reading.text_fragments import ANCHOR_REACH, directive_start, has_directive
from fetchway.reading.views import rest_of
from fetchway.results import Code, Refused

_PDF_PAGE = re.compile(r"(?:^|&)page=0*(\d{1,6})(?:&|$)", re.IGNORECASE)
# The top, an application's route, a browser's directive, or parameters such as a tracker's.
_NO_PLACE = re.compile(r"top$|[/!?]|:~:|(?!page=|lines?=|cell[\w-]*=)[\w.-]+=", re.IGNORECASE)
_IDENTIFIER = re.compile(r"[\w.:]+")
# A qualifier, or a word that generators put before a name. "how-to-install" is no entry called "install".
_KIND_OF_ENTRY = r"[\w.:]+[.:]|(?:val|type|module|class|method|func(?:tion)?|exception|opt(?:ion)?|index)-"
_TERM = re.compile(r"[\w.:$-]{2,120}")
_MAX_OVERLOADS = 20
_SUGGESTIONS = 5
# Comparing names is slow, so only the likeliest are compared.
_MAX_COMPARED = 200


class UnknownSection(Refused):
    pass


def readable_span(
    text: str, marks: Marks, section: str | None, start_index: int, anchors: Mapping[str, int]
) -> range:
    """The offsets left to read in the text, or in one section of it, from `start_index` on."""
    rest = rest_of(len(text), start_index)
    if not section:
        return rest
    if not (spans := _sections(text, marks, section, anchors)):
        raise UnknownSection(Code.INVALID_REQUEST, _unknown_section(divisions(marks), section))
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
    start = _named_start(text, headings, fragment.partition(":~:")[0], anchors)
    words = directive_start(text, fragment)
    return start if words is None or (start is not None and 0 <= words - start <= ANCHOR_REACH) else words


def _named_start(text: str, headings: list[Heading], fragment: str, anchors: Mapping[str, int]) -> int | None:
    decoded = unquote(fragment)
    if (start := _anchor_start(text, headings, fragment, anchors)) is not None:
        return start
    if page := _PDF_PAGE.search(fragment):
        start = text.find(f"\n[Page {page[1]}]") + 1
        return start if start or page[1] == "1" or text.startswith(f"[Page {page[1]}]") else None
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


def names_a_place(fragment: str) -> bool:
    return has_directive(fragment) or not _NO_PLACE.match(fragment)


def _sections(text: str, marks: Marks, section: str, anchors: Mapping[str, int]) -> list[range]:
    """Every part of the text that goes by this name, in order."""
    name = section.strip()
    if name.startswith("#") and (start := _anchor_start(text, marks.headings, name[1:], anchors)) is not None:
        return [_at_anchor(text, marks.headings, start)]
    for headings in (marks.headings, marks.pages):
        if matches := named(headings, section, len(text)):
            ends = section_ends(headings, len(text))
            return [_with_description(text, headings, ends, index) for index in matches]
    start = _anchor_start(text, marks.headings, name, anchors)
    if start is not None:
        return [_at_anchor(text, marks.headings, start)]
    return _by_end_of_anchor(name, anchors, marks.headings, len(text)) or _by_line(text, name, marks)


def _at_anchor(text: str, headings: list[Heading], start: int) -> range:
    for index, heading in enumerate(headings):
        if heading.start == start and heading.name:
            return _with_description(text, headings, section_ends(headings, len(text)), index)
    return span_from(start, headings, len(text))


def _with_description(text: str, headings: list[Heading], ends: list[int], index: int) -> range:
    """A section. Signatures that stand in a row share the text under the last of them."""
    first, last = headings[index], index
    if first.is_entry or not is_signature(first):
        return range(first.start, ends[index])
    while last + 1 < min(len(headings), index + _MAX_OVERLOADS) and ends[last] - headings[last].end <= 2:
        last += 1
    is_higher = headings[last].level < first.level and last + 1 < len(headings)
    return range(first.start, headings[last + 1].start if is_higher else ends[last])


def _by_line(text: str, name: str, marks: Marks) -> list[range]:
    """A term that is only a paragraph of its own, as in manuals that set their options in bold."""
    bare = name.strip("`")
    if not _TERM.fullmatch(bare):
        return []
    for line in islice(re.finditer(rf"\n\n(`?){re.escape(bare)}\1\n", text), _MAX_COMPARED):
        if not any(fence.start < line.end() < fence.end for fence in marks.fences):
            return [span_from(line.start() + 2, marks.headings, len(text))]
    return []


def _by_end_of_anchor(
    name: str, anchors: Mapping[str, int], headings: list[Heading], total_length: int
) -> list[range]:
    """An entry that is neither a heading nor a term still has an id, such as `val-map` or `method.len`."""
    bare = name.strip("`").removesuffix("()")[:MAX_HEADING_LENGTH]
    if not _IDENTIFIER.fullmatch(bare):
        return []
    entry_id = re.compile(rf"({_KIND_OF_ENTRY})?{re.escape(bare)}(?:[,(].*)?")
    for anchor, start in anchors.items():
        if (found := entry_id.fullmatch(anchor)) and 0 <= start < total_length:
            end = span_from(start, headings, total_length).stop
            peers = (at for other, at in anchors.items() if found[1] and other.startswith(found[1]))
            return [range(start, min([end, *(at for at in peers if at > start)]))]
    return []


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
