"""Finding the headings and page marks of Markdown, and the fenced code in which there are none."""

import re
from operator import attrgetter
from typing import NamedTuple

from fetchway.reading.structure import PLAIN_MARKDOWN, Structure

MAX_HEADING_LENGTH = 120
# A PDF with fewer headings than this is better described by its pages.
_MIN_PDF_HEADINGS = 3

# Each line is found by the line break before it, because a pattern that opens with a literal scans fastest.
_LANDMARK = re.compile(
    r"""\n(?=[-#=`~\[ *+>\d])(?:
        \ {0,3}(?P<hashes>\#{1,6})[ \t]++(?P<heading>[^\n]*+)
      | (?P<underline>={3,}+|-{3,}+)[ \t\r]*+(?![^\n])
      | \[(?P<page>Page\ \d{1,6})\]\r?(?![^\n])
      | [ >]*+(?:(?:[-*+]|\d{1,9}[.)])\ ++)?(?P<fence>`{3,}+(?![^\n`]*+`)|~{3,}+(?![^\n~]*+~))[^\n]*+
    )""",
    re.VERBOSE,
)
_PAGE_MARK = re.compile(r"\n\[(Page \d{1,6})\]\r?(?![^\n])")
_FENCE_CLOSER = re.compile(r"\n([ \t>]*+)(`{3,}+|~{3,}+)[ \t\r]*+(?![^\n])")
_LIST_MARKER = re.compile(r"[^ >]")
_FRONT_MATTER = re.compile(r"---\r?\n[\w-]+:.{0,4000}?\n---(?=\r?\n)", re.DOTALL)
_LINK = re.compile(r"!?\[([^\[\]]*+)\]\([^()]*+(?:\([^()]*+\)[^()]*+)*+\)")
_INLINE_MARKUP = re.compile(r"\\([^\w\s]|_)|\*\*|`|\s#++$|\s\{#[^{}]*+\}$")
_MAY_HAVE_MARKUP = re.compile(r"[\[\\*`#]")


class Heading(NamedTuple):
    """A heading, a page mark or a reader's landmark. Its own lines, if it has any, are `text[start:end]`."""

    level: int
    name: str
    start: int
    end: int
    # Where its section ends, if the reader said so.
    stop: int | None = None
    aliases: tuple[str, ...] = ()
    is_given: bool = False
    # A landmark in Markdown that is no heading there, such as a definition's term.
    is_entry: bool = False
    is_listed: bool = True


class Fence(NamedTuple):
    """A fenced code block, which is `text[start:end]` with both fences. It may lack the second."""

    start: int
    end: int
    code_end: int
    closer: str


class Landmarks(NamedTuple):
    headings: list[Heading]
    pages: list[Heading]
    fences: list[Fence]

    @property
    def divisions(self) -> list[Heading]:
        """What an outline lists."""
        return self.pages if self.pages and len(self.headings) < _MIN_PDF_HEADINGS else self.headings


def find_landmarks(text: str, structure: Structure = PLAIN_MARKDOWN) -> Landmarks:
    """The headings, page marks and code blocks, each in order."""
    if structure.is_markdown:
        found = _in_markdown(text)
    else:
        marks = _PAGE_MARK.finditer("\n" + text)
        found = Landmarks([], [Heading(1, mark[1], mark.start(), mark.end() - 1) for mark in marks], [])
    if not structure.landmarks:
        return found
    return found._replace(headings=_with_given(found.headings, structure, len(text)))


def _with_given(headings: list[Heading], structure: Structure, total_length: int) -> list[Heading]:
    written = {heading.start: heading for heading in headings}
    given = []
    for landmark in structure.landmarks:
        start, stop = landmark.start, landmark.end
        if not 0 <= start < total_length or (stop is not None and stop <= start):
            continue
        replaced = written.pop(start, None) if landmark.name else None
        given.append(
            Heading(
                level=landmark.level,
                name=" ".join(landmark.name.split())[: MAX_HEADING_LENGTH - 1],
                start=start,
                end=replaced.end if replaced and len(replaced.name) < MAX_HEADING_LENGTH else start,
                stop=stop and min(stop, total_length),
                aliases=(*landmark.aliases, *([replaced.name] if replaced else ())),
                is_given=True,
                is_entry=structure.is_markdown and not replaced,
                is_listed=landmark.is_listed,
            )
        )
    return sorted([*written.values(), *given], key=attrgetter("start", "level"))


def _in_markdown(text: str) -> Landmarks:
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
        elif kind == "page":
            pages.append(Heading(1, match["page"], start, position - 1))
        elif heading := _underlined(padded, previous_end, match):
            headings.append(heading)
        elif kind == "fence":
            fences.append(_fence(padded, match))
            position = fences[-1].end + 1
    return Landmarks(headings, pages, fences)


def _underlined(padded: str, earliest: int, rule: re.Match[str]) -> Heading | None:
    """The heading above a line of "=" or "-", or of "~" as in reStructuredText."""
    underline = rule[0].strip()
    if not (rule["underline"] or underline.endswith("~~~~")):
        return None
    start = padded.rfind("\n", earliest, rule.start())
    if start < 0 or not (start == earliest or padded.endswith(("\n", "\n\r"), 0, start)):
        return None
    line = padded[start + 1 : rule.start()].strip()
    if line.startswith(("- ", "* ", "|", ">")) or (rule["fence"] and underline != "~" * len(line)):
        return None
    name = _plain_name(line)
    return Heading("=-~".index(underline[0]) + 1, name, start, rule.end() - 1) if name else None


def _fence(padded: str, opener: re.Match[str]) -> Fence:
    marker = opener["fence"]
    indent = _LIST_MARKER.sub(" ", padded[opener.start() + 1 : opener.start("fence")])
    code_end = end = len(padded)
    quotes = indent.count(">")
    for closer in _FENCE_CLOSER.finditer(padded, opener.end()):
        same_depth = closer[1].count(">") == quotes and len(closer[1]) < len(indent) + 4
        if same_depth and closer[2].startswith(marker):
            code_end, end = closer.span()
            break
    return Fence(opener.start(), end - 1, code_end - 1, indent + marker)


def _plain_name(markdown: str) -> str:
    name = markdown[: 8 * MAX_HEADING_LENGTH].strip()
    if _MAY_HAVE_MARKUP.search(name):
        name = _INLINE_MARKUP.sub(r"\1", _LINK.sub(r"\1", name)).strip()
    return name[:MAX_HEADING_LENGTH]


def section_ends(headings: list[Heading], total_length: int) -> list[int]:
    """For each heading, its stated end or the next one of its level or above. None outlasts its parent."""
    ends: list[int] = []
    open_sections: list[int] = []
    for index, heading in enumerate(headings):
        while open_sections:
            last = open_sections[-1]
            if ends[last] > heading.start and not gives_way(headings[last], heading.level):
                break
            ends[last] = min(ends[last], heading.start)
            open_sections.pop()
        ends.append(
            min(heading.stop or total_length, ends[open_sections[-1]] if open_sections else total_length)
        )
        open_sections.append(index)
    return ends


def gives_way(heading: Heading, level: int) -> bool:
    """Whether a heading of this level ends the section."""
    return heading.stop is None and heading.level >= level
