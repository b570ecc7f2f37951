"""JSON and JSON Lines as a tree. Small values are skipped in C, and opened only when they are needed."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from fetchway.reading.data.tree import MAX_DEPTH, MAX_NODES, SMALL_VALUE, Node, Tree, Unparsable

STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_SCALAR = re.compile(rf"{STRING}|-?(?:\d[\d.eE+-]*+|Infinity)|true|false|null|NaN")
# Comments and trailing commas are common in configuration files.
_GAP = re.compile(r"(?:[\s,]++|//[^\n]*+|/\*.*?\*/)*+", re.DOTALL)
_KEY = re.compile(rf"({STRING})\s*+:\s*+")
_NUMBERS = re.compile(r"[\[\]\d\s,.eE+-]*+")
# Gerrit and other APIs start with this, so that no page can run their answer as a script.
_SCRIPT_GUARD = ")]}'"
_LONG_SERIES = 20_000
_LINE_BREAK = re.compile(r"[\r\n]\s*+")
_skip = json.JSONDecoder(parse_int=len, parse_float=len, strict=False).raw_decode


class JsonTree(Tree):
    def __init__(self, text: str, *, is_cut: bool = False) -> None:
        """With `is_cut`, the text is only the opening of a file."""
        super().__init__(text)
        self._is_cut = is_cut
        self._nodes_left = MAX_NODES
        lines = Node(None, "", "array", 0, 0, len(text), [])
        values = self._lines(lines)
        self.root = values[0] if len(values) == 1 else lines
        self.root.parent, self.root.key = None, ""
        self._nodes_left = MAX_NODES

    def children(self, node: Node) -> Sequence[Node]:
        if node.children is None and node.kind != "scalar":
            self._nodes_left = MAX_NODES
            with suppress(Unparsable):
                self._open(node, len(node.lineage()))
        return node.children or ()

    def scalar(self, node: Node) -> str:
        return _unquoted(self.literal(node))

    def show(self, node: Node) -> str:
        source = self.text[node.value_start : node.end]
        # A comment ends with its line, and so does a record of JSON Lines.
        keeps_lines = node.parent is None or ("//" in source and "//" in re.sub(STRING, "", source))
        return _LINE_BREAK.sub("\n" if keeps_lines else " ", source)

    def span(self, node: Node) -> range:
        return range(node.value_start, node.end)

    def _lines(self, lines: Node) -> list[Node]:
        text, broken = self.text, 0
        lines.children = values = list[Node]()
        position = self._after_gap(len(_SCRIPT_GUARD) if text.startswith(_SCRIPT_GUARD) else 0)
        while position < len(text):
            try:
                values.append(self._value(lines, len(values), position, position, 0))
            except Unparsable:
                # A log may have a broken line, which stays as text.
                broken += 1
                if not values or broken > 20 or self._nodes_left < 0:
                    raise
                end = text.find("\n", position)
                values.append(
                    Node(lines, len(values), "scalar", position, position, len(text) if end < 0 else end)
                )
            position = self._after_gap(values[-1].end)
        if not values or values[0].kind == "scalar":
            raise Unparsable
        return values

    def _after_gap(self, position: int) -> int:
        gap = _GAP.match(self.text, position)
        return gap.end() if gap else position

    def _value(self, parent: Node, key: str | int, start: int, at: int, depth: int) -> Node:
        text = self.text
        self._nodes_left -= 1
        if self._nodes_left < 0 or depth > MAX_DEPTH:
            raise Unparsable
        opener = text[at : at + 1]
        if opener not in ("{", "["):
            if not (scalar := _SCALAR.match(text, at)):
                raise Unparsable
            return Node(parent, key, "scalar", start, at, scalar.end())
        node = Node(parent, key, "object" if opener == "{" else "array", start, at, at)
        try:
            node.end = at + _skip(text[at : at + SMALL_VALUE])[1]
        except (ValueError, RecursionError):
            node.end = self._series_end(node)
        if not node.end:
            self._open(node, depth)
        return node

    def _series_end(self, node: Node) -> int:
        """The end of a long member that holds only numbers, such as a shape's coordinates, or 0."""
        text, start = self.text, node.value_start
        if isinstance(node.key, str) and (run := _NUMBERS.match(text, start)):
            end = text.rfind("]", start, run.end()) + 1
            if end - start > _LONG_SERIES and text.count("[", start, end) == text.count("]", start, end):
                return end
        return 0

    def _open(self, node: Node, depth: int) -> None:
        text, children = self.text, list[Node]()
        is_object = node.kind == "object"
        position = self._after_gap(node.value_start + 1)
        try:
            while not text.startswith("}" if is_object else "]", position):
                if not is_object:
                    child = self._value(node, len(children), position, position, depth + 1)
                elif key := _KEY.match(text, position):
                    child = self._value(node, _unquoted(key[1]), position, key.end(), depth + 1)
                else:
                    raise Unparsable
                children.append(child)
                position = self._after_gap(child.end)
        except Unparsable:
            if not self._is_cut:
                raise
            position = len(text) - 1
        node.children, node.end = children, position + 1


def _unquoted(literal: str) -> str:
    if not literal.startswith('"'):
        return literal
    if "\\" in literal:
        # What is still escaped by number is invisible, and stays so.
        with suppress(ValueError):
            return str(json.loads(re.sub(r"(\\\\)|\\u", lambda m: m[1] or r"\\u", literal), strict=False))
    return literal[1:-1]
