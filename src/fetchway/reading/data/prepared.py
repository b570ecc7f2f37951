"""A data file with all that its views need. It is parsed once, and read as plain text if that fails."""

import sys
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from fetchway.document.structure import Structure
from fetchway.ranking.query import Query
from fetchway.reading.choosing import NO_MATCH_NOTICE
from fetchway.reading.data import paths
from fetchway.reading.data.json_tree import JsonTree
from fetchway.reading.data.openapi import Api, Entry, is_api
from fetchway.reading.data.tree import Node, Tree, Unparsable
from fetchway.reading.exact import Span, matches_in
from fetchway.reading.outline import MAX_ENTRIES
from fetchway.reading.prepared import PreparedText
from fetchway.reading.sections import UnknownSection
from fetchway.reading.views import Citation, Tally, View, first_slice, rest_of
from fetchway.results import Code, OutlineEntry, Refused

if TYPE_CHECKING:
    from fetchway.reading.data.records import Block, Records

_SUGGESTIONS = 8


class PreparedData(PreparedText):
    def __init__(self, text: str, title: str | None, structure: Structure, *, is_cut: bool = False) -> None:
        """With `is_cut`, the text is only the opening of a file."""
        super().__init__(text, title, structure)
        self._records: tuple[Node, Records] | None = None
        self._tree = _parse(text, structure.syntax, is_cut)

    @cached_property
    def _api(self) -> Api | None:
        return Api(self._tree) if self._tree and is_api(self._tree) else None

    def select(
        self,
        query: Query,
        *,
        max_length: int,
        start_index: int = 0,
        section: str | None = None,
        split_for: int = 0,
        stops_early: bool = False,
    ) -> View:
        if not (self._tree and query.text.strip()):
            view = super().select(query, max_length=max_length, start_index=start_index, section=section)
            return replace(view, is_unparsed=not self._tree and view.truncated)
        if self._api and not start_index:
            entries = self._api.named(section) if section else self._api.matching(query)
            # In a section that is too long, the query chooses among its parts.
            if entries and ((view := self._entries(entries, max_length)).next_index is None or not section):
                return view
        span = self.span(section, start_index)
        if len(span) <= max_length:
            return self._uncut(span, max_length, start_index, section)
        outline = self._outline(span, section)
        if found := self._records_in(self._node(section)).answer(query, max_length, start_index):
            next_index = found.next_index if found.next_index < span.stop else None
            return View(found.text, True, next_index, outline, citations=self._cite(found.blocks))
        notice = NO_MATCH_NOTICE if max_length > len(NO_MATCH_NOTICE) else ""
        opening = first_slice(self.text, span, max_length - len(notice), outline)
        return View(notice + opening.text, True, opening.next_index, outline)

    def find(
        self, query: Query, *, max_length: int, start_index: int = 0, section: str | None = None
    ) -> View | None:
        from fetchway.reading.data.records import joined

        span = self.span(section, start_index) if query.phrases else range(0)
        if self._tree and (matches := self._matches(query, span)):
            blocks, count = self._records_in(self._node(section)).holding(matches, query, max_length)
            if blocks:
                next_index = matches[count][0] if count < len(matches) else None
                view = View(joined(blocks), True, next_index, self._outline(span, section))
                return replace(view, citations=self._cite(blocks), tally=Tally(len(matches), count))
        return super().find(query, max_length=max_length, start_index=start_index, section=section)

    def _matches(self, query: Query, span: range) -> list[Span]:
        return matches_in(
            self.text, query, span, unescaped=self._tree.searchable if self._tree and span else ""
        )

    def _cite(self, blocks: "list[Block]") -> tuple[Citation, ...]:
        return tuple(Citation(text, (), start, self.places.lines(start, end)) for text, start, end in blocks)

    def _whole_outline(self, section: str | None) -> tuple[OutlineEntry, ...]:
        if self._api:
            return self._api.outline(sys.maxsize)
        if not self._tree:
            return ()
        top = self._node(section)
        return paths.outline(self._tree, top, max(len(self._tree.children(top)), MAX_ENTRIES))

    def read(
        self,
        *,
        max_length: int,
        start_index: int = 0,
        section: str | None = None,
        fragment: str | None = None,
    ) -> View:
        if self._api and section and not start_index and (entries := self._api.named(section)):
            return self._entries(entries, max_length)
        return super().read(
            max_length=max_length, start_index=start_index, section=section, fragment=fragment
        )

    def snippet(self, query: Query, max_length: int) -> str:
        """The best match alone, if there is one."""
        if self._api and (entries := self._api.matching(query)):
            return self._api.show(entries[:1], max_length)[0]
        found = self._tree and self._records_in(self._tree.root).answer(query, max_length)
        return found[0] if found else ""

    def _entries(self, entries: list[Entry], max_length: int) -> View:
        """Resolved text has no offsets, so where it was shortened, `next_index` leads to its source."""
        assert self._api and self._tree
        text, is_whole = self._api.show(entries, max_length)
        return View(
            text, True, None if is_whole else self._tree.span(entries[0].node).start, self.page_outline
        )

    def span(self, section: str | None, start_index: int) -> range:
        if not (self._tree and section):
            return super().span(section, start_index)
        rest_of(len(self.text), start_index)
        span = self._tree.span(self._node(section))
        if start_index >= span.stop:
            raise Refused(
                Code.INVALID_REQUEST,
                f"start_index {start_index} is past that section, which ends at {span.stop} of "
                f"{len(self.text)} characters. Leave out section to read on.",
            )
        return range(max(start_index, span.start), span.stop)

    @cached_property
    def page_outline(self) -> tuple[OutlineEntry, ...]:
        if self._api:
            return self._api.outline()
        return paths.outline(self._tree, self._tree.root) if self._tree else ()

    def _outline(self, span: range, section: str | None) -> tuple[OutlineEntry, ...]:
        inside = paths.outline(self._tree, self._node(section)) if self._tree and section else ()
        return inside or self.page_outline

    def _node(self, section: str | None) -> Node:
        assert self._tree
        if not section:
            return self._tree.root
        if self._api and (entries := self._api.named(section)):
            return (entries[0].shared if entries[1:] else None) or entries[0].node
        if node := paths.find(self._tree, section):
            return node
        likely = [entry.name for entry in self._api.matching(Query(section))] if self._api else []
        names = likely or [entry.heading for entry in self.page_outline]
        raise UnknownSection(
            Code.INVALID_REQUEST,
            f'This data has no section "{section[:120]}". Give a key, a path or the id of a record, such as '
            f"{', '.join(name[:80] for name in names[:_SUGGESTIONS]) or '$'}; or use query.",
        )

    def _records_in(self, top: Node) -> "Records":
        # Imported late, because NumPy is slow to load and sections do without it.
        from fetchway.reading.data.records import Records

        assert self._tree
        if not (self._records and self._records[0] is top):
            # Freed first, so that two are never in memory together.
            self._records = None
            self._records = top, Records(self._tree, top)
        return self._records[1]


def _parse(text: str, syntax: str | None, is_cut: bool) -> Tree | None:
    try:
        if syntax == "json":
            return JsonTree(text, is_cut=is_cut)
        from fetchway.reading.data.yaml_tree import YamlTree

        return YamlTree(text, is_cut=is_cut)
    except Unparsable:
        return None
