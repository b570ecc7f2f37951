"""What a format's reader knows about its text that the text itself does not show.

A reader sets `landmarks` and `is_markdown` on its `Extracted`, and need do nothing else. They are stored with
the variant, and `outline`, `section`, fragments and `query` then treat each landmark as they treat a heading:

    Extracted(text=source, content_type=..., is_markdown=False, landmarks=[
        Landmark(level=1, name="Client", start=120, end=900),
        Landmark(level=2, name="Client.get", start=300, end=520, aliases=("GET /items",)),
    ])

- In Markdown the landmarks join the headings. One that starts where a heading does takes its place.
- With `is_markdown=False`, `#` lines, underlines and fences mean nothing. `[Page N]` marks still count.
- `section` takes a name or an alias, or the end of a dotted one ("get"), or "Client > get". A fragment takes
  a name or an alias.
- Landmarks may come in any order, and should nest rather than overlap. All are loaded for each `section` or
  `query`, so a reader should stop at some thousands.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

# Of a text that is a file's own lines. "text" is Markdown or prose, and "literal" has nothing to outline.
Syntax = Literal["json", "yaml", "python", "code", "literal", "text"]


class Landmark(NamedTuple):
    """A named part of a text, which is `text[start:end]` with its own title or signature."""

    # From 1, as a heading's.
    level: int
    name: str
    start: int
    # With None it ends as a heading's section does: at the next landmark of its level or above.
    end: int | None = None
    aliases: Sequence[str] = ()
    # Whether the outline offers it.
    is_listed: bool = True


@dataclass(frozen=True, kw_only=True)
class Structure:
    anchors: Mapping[str, int] = field(default_factory=dict)
    landmarks: Sequence[Landmark] = ()
    is_markdown: bool = True
    left_out: "LeftOut | None" = None
    # Data and code are parsed when they are viewed, so none of their landmarks is stored.
    syntax: Syntax | None = None

    @property
    def is_data(self) -> bool:
        return self.syntax in ("json", "yaml")

    @property
    def is_code(self) -> bool:
        return self.syntax in ("python", "code")

    def to_json(self) -> str:
        return json.dumps(self, default=vars, separators=(",", ":"))

    @classmethod
    def from_json(cls, stored: str) -> "Structure":
        return cls._from_dict(json.loads(stored or "{}"))

    @classmethod
    def _from_dict(cls, stored: dict[str, Any]) -> "Structure":
        if left_out := stored.get("left_out"):
            left_out = LeftOut(
                text=left_out["text"],
                structure=cls._from_dict(left_out["structure"]),
                runs=list(map(Run._make, left_out["runs"])),
                menus=[(start, end) for start, end in left_out["menus"]],
            )
        return cls(
            left_out=left_out,
            anchors=stored.get("anchors", {}),
            landmarks=list(map(Landmark._make, stored.get("landmarks", ()))),
            is_markdown=stored.get("is_markdown", True),
            syntax=stored.get("syntax"),
        )


class Run(NamedTuple):
    """A stretch of what was left out. `place` is an offset in the main text's section that it belongs to."""

    start: int
    end: int
    place: int | None


@dataclass(frozen=True, kw_only=True)
class LeftOut:
    """The visible text that extraction dropped, as Markdown. `menus` are its spans of links and furniture."""

    text: str
    structure: Structure
    runs: Sequence[Run]
    menus: Sequence[tuple[int, int]]


PLAIN_MARKDOWN = Structure()
