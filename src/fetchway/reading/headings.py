"""Finding the headings and page marks of Markdown, and the fenced code in which there are none."""

import re
from typing import NamedTuple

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
_FENCE_CLOSER = re.compile(r"\n([ \t>]*+)(`{3,}+|~{3,}+)[ \t\r]*+(?![^\n])")
_LIST_MARKER = re.compile(r"[^ >]")
_FRONT_MATTER = re.compile(r"---\r?\n[\w-]+:.{0,4000}?\n---(?=\r?\n)", re.DOTALL)
_LINK = re.compile(r"!?\[([^\[\]]*+)\]\([^()]*+(?:\([^()]*+\)[^()]*+)*+\)")
_INLINE_MARKUP = re.compile(r"\\([^\w\s]|_)|\*\*|`|\s#++$|\s\{#[^{}]*+\}$")
_MAY_HAVE_MARKUP = re.compile(r"[\[\\*`#]")


class Heading(NamedTuple):
    """A heading or a page mark, whose own lines are `text[start:end]`."""

    level: int
    name: str
    start: int
    end: int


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


def find_landmarks(text: str) -> Landmarks:
    """The headings, page marks and code blocks, each in order."""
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
    """For each heading, the offset of the next one of its level or above."""
    ends = [total_length] * len(headings)
    open_sections: list[tuple[int, int]] = []
    for index, (level, _, start, _) in enumerate(headings):
        while open_sections and open_sections[-1][0] >= level:
            ends[open_sections.pop()[1]] = start
        open_sections.append((level, index))
    return ends
