"""The passages of a view as data, each with the fragment that opens its place."""

import re
from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from urllib.parse import quote

from fetchway.document.structure import Heading, Structure
from fetchway.ranking.passages import Passage
from fetchway.reading.names import slug, unnumbered_slug
from fetchway.reading.text_fragments import ANCHOR_REACH, directive_for
from fetchway.reading.views import Citation

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[^\W_]+")


class Places:
    """The fragments that name the places of one text."""

    def __init__(self, text: str, structure: Structure) -> None:
        self._text = text
        self._structure = structure

    def cite(self, passages: Iterable[Passage]) -> tuple[Citation, ...]:
        """`passages` are in the text's order. Neighbours under one heading become one."""
        runs: list[Passage] = []
        for passage in passages:
            last = runs[-1] if runs else None
            is_sibling = last and (last.path, last.page) == (passage.path, passage.page)
            if last and is_sibling and not self._text[last.end : passage.start][:80].strip():
                last.end = passage.end
            else:
                runs.append(Passage(passage.start, passage.end, passage.path, passage.page, None))
        return tuple(
            Citation(
                self._text[run.start : run.end].rstrip(),
                tuple(heading.name for heading in run.path if heading.name),
                run.start,
                self._fragment(run),
            )
            for run in runs
        )

    def anchor(self, heading: Heading) -> str:
        """The heading's own id. That of an empty menu or a wrapper before it lands at the same place."""
        anchors, end = self._structure.anchors, heading.stop or heading.end + 1
        aliases = [alias for alias in heading.aliases if heading.start <= anchors.get(alias, -1) < end]
        names = self._ids.get(heading.start) or aliases
        own = {slug(heading.name), unnumbered_slug(heading.name)}
        name = next((name for name in names if slug(name) in own or name in aliases), "")
        if names and not name and self._may_own(heading, names[-1]):
            name = names[-1]
        return name and "#" + quote(name, safe="!$&'()*+,;=:@/?")

    def lines(self, start: int, end: int) -> str:
        starts = self._line_starts
        # Minified text is one line, whose number says little.
        is_far = start - starts[bisect_right(starts, start) - 1] > ANCHOR_REACH
        return (is_far and directive_for(self._text, start, end)) or self.line_range(start, end)

    def line_range(self, start: int, end: int) -> str:
        starts = self._line_starts
        return f"#L{bisect_right(starts, start)}-L{bisect_right(starts, max(start, end - 1))}"

    def _may_own(self, heading: Heading, name: str) -> bool:
        """Whether an id that is not the heading's name is the heading's all the same."""
        if _words(name) & _words(heading.name):
            return True
        # The ids of a page's frame gather at its first heading.
        written = self._structure.marks.headings
        is_first = heading.start <= (written[0].start if written else 0)
        return not is_first and heading.level not in self._levels_without_ids

    @cached_property
    def _levels_without_ids(self) -> set[int]:
        """Where most headings have no id, a stray one belongs to something else, such as an advertisement."""
        balance: Counter[int] = Counter()
        for heading in self._structure.marks.headings:
            balance[heading.level] += 1 if heading.start in self._ids else -1
        return {level for level, lead in balance.items() if lead < 0}

    @cached_property
    def _line_starts(self) -> Sequence[int]:
        return array("q", chain([0], map(re.Match.end, re.finditer("\n", self._text))))

    @cached_property
    def _ids(self) -> dict[int, list[str]]:
        ids: dict[int, list[str]] = {}
        for name, start in self._structure.anchors.items():
            ids.setdefault(start, []).append(name)
        return ids

    def _fragment(self, run: Passage) -> str:
        if run.page:
            return page_fragment(run.page)
        if self._structure.syntax not in (None, "text"):
            return self.lines(run.start, run.end)
        near = run.path[-1] if run.path and run.start - run.path[-1].start <= ANCHOR_REACH else None
        if own := (near and self.anchor(near)) or directive_for(self._text, run.start, run.end):
            return own
        # Words that all stand earlier too cannot name the place, so its section has to.
        opening = near and directive_for(self._text, near.start, run.start)
        return opening or next(filter(None, map(self.anchor, reversed(run.path))), "")


def _words(name: str) -> set[str]:
    return set(map(str.casefold, _WORD.findall(name)))


def page_fragment(page: Heading) -> str:
    return f"#page={page.name.split()[-1]}"
