"""Finding the part of a text that a section name, a fragment or an index points to."""

import re
from collections import Counter
from collections.abc import Mapping
from difflib import get_close_matches
from urllib.parse import unquote

from fetchway.reading.folding import folded
from fetchway.reading.headings import MAX_HEADING_LENGTH, Heading, Landmarks, section_ends
from fetchway.results import Code, Refused

_PUNCTUATION = re.compile(r"[^\w\u0900-\u0eff]+|_")
_NUMBERING = re.compile(r"^\d+(?:\.\d+)*[.)]?\s+")
_HASHES = re.compile(r"^#+\s+")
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


def readable_span(text: str, landmarks: Landmarks, section: str | None, start_index: int) -> range:
    """The offsets left to read in the text, or in one section of it, from `start_index` on."""
    rest = rest_of(len(text), start_index)
    if not section:
        return rest
    for headings in (landmarks.headings, landmarks.pages):
        if matches := _named(text, headings, section):
            break
    else:
        raise Refused(Code.INVALID_REQUEST, _unknown_section(landmarks.divisions, section))
    ends = section_ends(headings, len(text))
    for index in matches:
        if start_index < ends[index]:
            return range(max(start_index, headings[index].start), ends[index])
    raise Refused(
        Code.INVALID_REQUEST,
        f"start_index {start_index} is past that section, which ends at {ends[matches[-1]]} of "
        f"{len(text)} characters. Leave out section to read on.",
    )


def fragment_start(text: str, headings: list[Heading], fragment: str, anchors: Mapping[str, int]) -> int:
    """The offset that a URL's fragment names, or 0."""
    # Browsers append a text directive after ":~:", and GitHub prefixes the ids in a README.
    fragment = fragment.partition(":~:")[0]
    decoded = unquote(fragment)
    for anchor in (fragment, decoded, f"user-content-{decoded}"):
        if 0 <= anchors.get(anchor, -1) < len(text):
            return anchors[anchor]
    if page := _PDF_PAGE.search(fragment):
        return text.find(f"\n[Page {page[1]}]") + 1
    if not (wanted := _slug(decoded[:MAX_HEADING_LENGTH])):
        return 0
    custom_id = f"{{#{decoded}}}"
    seen: Counter[str] = Counter()
    for heading in headings:
        slug = _slug(heading.name)
        # Site generators tell repeated headings apart as "usage", "usage-1", "usage-2".
        if wanted == f"{slug}{seen[slug] or ''}" or custom_id in text[heading.start : heading.end]:
            return heading.start
        seen[slug] += 1
    # Sphinx and Pandoc leave a heading's number out of its id.
    return next((heading.start for heading in headings if _unnumbered_slug(heading.name) == wanted), 0)


def _slug(name: str) -> str:
    return _PUNCTUATION.sub("", folded(name))


def _unnumbered_slug(name: str) -> str:
    return _slug(_NUMBERING.sub("", name))


def _named(text: str, headings: list[Heading], section: str) -> list[int]:
    """The headings with this name, by the strictest comparison that finds any: "C++" is not "C"."""
    name = _HASHES.sub("", section.strip())
    for key in (str.casefold, folded, _slug, _unnumbered_slug):
        wanted = key(name[:MAX_HEADING_LENGTH])
        if wanted and (found := [i for i, heading in enumerate(headings) if key(heading.name) == wanted]):
            return found
    # "Linux > Install" picks one of several headings called "Install".
    parent, _, child = name.rpartition(" > ")
    if not parent:
        return []
    ends = section_ends(headings, len(text))
    parents = set(_named(text, headings, parent.rpartition(" > ")[2]))
    children = set(_named(text, headings, child))
    found, parent_end = [], 0
    for index, heading in enumerate(headings):
        if index in children and heading.start < parent_end:
            found.append(index)
        if index in parents:
            parent_end = max(parent_end, ends[index])
    return found


def _unknown_section(headings: list[Heading], section: str) -> str:
    if not headings:
        return "This page has no headings, so it has no sections. Use query or start_index instead."
    section = section[:MAX_HEADING_LENGTH]
    wanted = folded(section)
    names = {folded(heading.name): heading.name for heading in headings}
    pairs = {wanted[at : at + 2] for at in range(len(wanted))}
    likeliest = sorted(names, key=lambda name: -sum(pair in name for pair in pairs))[:_MAX_COMPARED]
    containing = [name for name in likeliest if wanted in name]
    nearest = dict.fromkeys(containing + get_close_matches(wanted, likeliest, _SUGGESTIONS, cutoff=0))
    listed = ", ".join(f'"{names[name]}"' for name in list(nearest)[:_SUGGESTIONS])
    return f'This page has no section "{section}". The nearest headings are {listed}.'
