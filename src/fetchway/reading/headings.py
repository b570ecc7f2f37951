"""Finding the headings of Markdown, and the fenced code in which there are none."""

import re
from typing import NamedTuple

MAX_HEADING_LENGTH = 120

# Each line is found by the line break before it, because a pattern that opens with a literal scans fastest.
_LANDMARK = re.compile(
    r"""\n(?=[-#=`~\[ *+\d])(?:
        \ {0,3}(?P<hashes>\#{1,6})[ \t]++(?P<heading>[^\n]*+)
      | (?P<underline>={3,}+|-{3,}+)[ \t\r]*+(?![^\n])
      | \[(?P<page>Page\ \d{1,6})\]\r?(?![^\n])
      | \ *+(?:(?:[-*+]|\d{1,9}[.)])\ ++)?(?P<fence>`{3,}+(?![^\n`]*+`)|~{3,}+(?![^\n~]*+~))
    )""",
    re.VERBOSE,
)
_FENCE_CLOSER = re.compile(r"\n[ \t]*+(`{3,}+|~{3,}+)[ \t\r]*+(?![^\n])")
_FRONT_MATTER = re.compile(r"---\r?\n[\w-]+:.{0,4000}?\n---(?=\r?\n)", re.DOTALL)
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*(?:\([^()]*\)[^()]*)*\)")
_INLINE_MARKUP = re.compile(r"\\([^\w\s]|_)|\*\*|`|\s#+$|\s\{#[^{}]*\}$")
_MAY_HAVE_MARKUP = re.compile(r"[\[\\*`#]")


class Heading(NamedTuple):
    """A heading, whose own lines are `text[start:end]`."""

    level: int
    name: str
    start: int
    end: int


class Fence(NamedTuple):
    """A fenced code block, which is `text[start:end]` with both fences."""

    start: int
    end: int
    marker: str


class Landmarks(NamedTuple):
    headings: list[Heading]
    fences: list[Fence]


def find_landmarks(text: str) -> Landmarks:
    """The headings and code blocks, in order. A PDF's page marks stand in where there are no headings."""
    headings: list[Heading] = []
    pages: list[Heading] = []
    fences: list[Fence] = []
    # In `padded`, the line break before a line has the offset that the line has in `text`.
    padded = "\n" + text
    position = front_matter.end() + 1 if (front_matter := _FRONT_MATTER.match(text)) else 0
    while match := _LANDMARK.search(padded, position):
        previous_end = position
        start, position = match.span()
        kind = match.lastgroup
        if kind == "heading":
            if name := _plain_name(match["heading"]):
                headings.append(Heading(len(match["hashes"]), name, start, position - 1))
        elif kind == "fence":
            position = _fence_end(padded, position, match["fence"])
            fences.append(Fence(start, position - 1, match["fence"]))
        elif kind == "page":
            pages.append(Heading(1, match["page"], start, position - 1))
        elif (line_start := padded.rfind("\n", previous_end, start)) >= 0:
            line = text[line_start:start]
            opens_block = line_start == previous_end or padded.endswith(("\n", "\n\r"), 0, line_start)
            if opens_block and not line.startswith(("- ", "* ", "|", ">")) and (name := _plain_name(line)):
                headings.append(
                    Heading(1 if "=" in match["underline"] else 2, name, line_start, position - 1)
                )
    return Landmarks(headings or pages, fences)


def _fence_end(padded: str, position: int, marker: str) -> int:
    for closer in _FENCE_CLOSER.finditer(padded, position):
        if closer[1].startswith(marker):
            return closer.end()
    return len(padded)


def _plain_name(markdown: str) -> str:
    name = markdown[: 8 * MAX_HEADING_LENGTH].strip()
    if _MAY_HAVE_MARKUP.search(name):
        name = _INLINE_MARKUP.sub(r"\1", _LINK.sub(r"\1", name)).strip()
    return name[:MAX_HEADING_LENGTH]


def section_ends(headings: list[Heading], total_length: int) -> list[int]:
    """For each heading, the offset of the next one of its level or above."""
    ends = [total_length] * len(headings)
    open_sections: list[tuple[int, int]] = []
    for index, (level, _, start, _) in enumerate(headings):
        while open_sections and open_sections[-1][0] >= level:
            ends[open_sections.pop()[1]] = start
        open_sections.append((level, index))
    return ends
