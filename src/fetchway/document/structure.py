"""Where the parts of a written text lie. It is stored with the text, so no view parses Markdown again."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

MAX_HEADING_LENGTH = 120
# The claim of a page that looks like a front page, but does not say where that stands.
SOME_FRONT_PAGE = "."

# Of a text that is a file's own lines. "text" is Markdown or prose, and "literal" has nothing to outline.
Syntax = Literal["json", "yaml", "python", "code", "literal", "text"]


class Landmark(NamedTuple):
    """A named part that is no heading, such as a definition or a PDF's bookmark. Views treat it as one.

    One that starts where a heading does takes its place. `section` takes its name, an alias, the end of a
    dotted one ("get"), or "Client > get". Landmarks should nest rather than overlap. All are loaded for each
    `section` or `query`, so a reader should stop at some thousands.
    """

    # From 1, as a heading's.
    level: int
    name: str
    start: int
    # With None it ends as a heading's section does: at the next landmark of its level or above.
    end: int | None = None
    aliases: Sequence[str] = ()
    # Whether the outline offers it.
    is_listed: bool = True


class Heading(NamedTuple):
    """A heading, a page mark or a landmark. Its own lines, if it has any, are `text[start:end]`."""

    level: int
    name: str
    start: int
    end: int
    # Where a landmark's section ends, if the reader said so.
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


class Table(NamedTuple):
    """A table whose header is `text[start:rows_start]`."""

    start: int
    rows_start: int
    end: int


class Marks(NamedTuple):
    """Each list is in the order of the text."""

    headings: list[Heading]
    pages: list[Heading]
    fences: list[Fence]
    tables: list[Table]

    def extend(self, later: "Marks") -> None:
        self.headings.extend(later.headings)
        self.pages.extend(later.pages)
        self.fences.extend(later.fences)
        self.tables.extend(later.tables)

    def moved(self, to: Callable[[int], int]) -> "Marks":
        return Marks(
            [Heading(each.level, each.name, to(each.start), to(each.end)) for each in self.headings],
            [Heading(each.level, each.name, to(each.start), to(each.end)) for each in self.pages],
            [Fence(to(start), to(end), to(code_end), closer) for start, end, code_end, closer in self.fences],
            [Table._make(map(to, table)) for table in self.tables],
        )


@dataclass(frozen=True, kw_only=True)
class Structure:
    marks: Marks = field(default_factory=lambda: Marks([], [], [], []))
    anchors: Mapping[str, int] = field(default_factory=dict)
    landmarks: Sequence[Landmark] = ()
    # False for a file's own lines, such as source code.
    is_markdown: bool = True
    omitted: "OmittedText | None" = None
    # Data and code are parsed when they are viewed, so none of their landmarks is stored.
    syntax: Syntax | None = None
    # Where the whole text belongs on its site, if the page names another place than its URL.
    claimed_path: str = ""

    @property
    def is_data(self) -> bool:
        return self.syntax in ("json", "yaml")

    @property
    def is_code(self) -> bool:
        return self.syntax in ("python", "code")

    def up_to(self, stop: int) -> "Structure":
        """For the first `stop` characters of the text."""
        headings, pages, fences, tables = self.marks
        marks = Marks(
            [each for each in headings if each.end <= stop],
            [each for each in pages if each.end <= stop],
            [each for each in fences if each.start < stop],
            [each for each in tables if each.rows_start < stop],
        )
        kept = replace(
            self,
            marks=marks,
            anchors={name: at for name, at in self.anchors.items() if at < stop},
            landmarks=[each for each in self.landmarks if each.start < stop],
        )
        return kept.moved(lambda offset: min(offset, stop))

    def moved(self, to: Callable[[int], int]) -> "Structure":
        """For a text in which each offset has moved to `to(offset)`."""
        omitted = self.omitted and replace(
            self.omitted, runs=[run._replace(place=run.place and to(run.place)) for run in self.omitted.runs]
        )
        return replace(
            self,
            marks=self.marks.moved(to),
            anchors={name: to(at) for name, at in self.anchors.items()},
            landmarks=[
                each._replace(start=to(each.start), end=each.end and to(each.end)) for each in self.landmarks
            ],
            omitted=omitted,
        )

    def to_json(self) -> str:
        return json.dumps(self, default=_stored_fields, separators=(",", ":"))

    @classmethod
    def from_json(cls, stored: str) -> "Structure":
        return cls._from_dict(json.loads(stored or "{}"))

    @classmethod
    def _from_dict(cls, stored: dict[str, Any]) -> "Structure":
        if omitted := stored.get("omitted"):
            omitted = OmittedText(
                text=omitted["text"],
                structure=cls._from_dict(omitted["structure"]),
                runs=list(map(Run._make, omitted["runs"])),
                menus=[(start, end) for start, end in omitted["menus"]],
            )
        headings, pages, fences, tables = stored.get("marks", [()] * 4)
        return cls(
            marks=Marks(
                [Heading(*fields) for fields in headings],
                [Heading(*fields) for fields in pages],
                list(map(Fence._make, fences)),
                list(map(Table._make, tables)),
            ),
            omitted=omitted,
            anchors=stored.get("anchors", {}),
            landmarks=list(map(Landmark._make, stored.get("landmarks", ()))),
            is_markdown=stored.get("is_markdown", True),
            syntax=stored.get("syntax"),
            claimed_path=stored.get("claimed_path", ""),
        )


class Run(NamedTuple):
    """A stretch of omitted text. `place` is an offset in the main text's section that it belongs to."""

    start: int
    end: int
    place: int | None


@dataclass(frozen=True, kw_only=True)
class OmittedText:
    """The visible text that extraction dropped, as Markdown. `menus` are its spans of links."""

    text: str
    structure: Structure
    runs: Sequence[Run]
    menus: Sequence[tuple[int, int]]


def claimed_path_in(stored: str) -> str:
    """Few pages claim one, and the others' structures are not parsed."""
    return json.loads(stored).get("claimed_path", "") if '"claimed_path":' in stored else ""


def _stored_fields(value: Structure | OmittedText) -> dict[str, Any]:
    if isinstance(value, OmittedText):
        return vars(value)
    headings, pages, *others = value.marks
    fields = {name: each for name, each in vars(value).items() if each or name != "claimed_path"}
    # A written heading has only its first four fields.
    return fields | {"marks": [[each[:4] for each in headings], [each[:4] for each in pages], *others]}
