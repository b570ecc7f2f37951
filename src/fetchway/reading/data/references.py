"""Writing a value with its references resolved in place.

Each is expanded once, the nearest first, while there is room. That bounds cycles and fan-out alike.
A reference to another file is named, and never fetched.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from fetchway.reading.data.paths import at_pointer
from fetchway.reading.data.tree import Node, Tree

_MAX_HOPS = 20
_MAX_INDENT = 60
# How long a description may be, step by step: near the top, such as a parameter's, and further in.
_PROSE_LENGTHS = ((200, 100), (100, 50), (80, 0), (0, 0))
_SHALLOW_INDENT = 4
_OWN_PROSE_LENGTH = 200
_EXAMPLES = ("example", "examples")
# In these, a key is the name of a field and no keyword.
_NAME_MAPS = ("properties", "headers", "patternProperties")
_SHORTENED = "[Shortened to fit. `section` reads any schema by name, and a larger max_length shows more.]"
_ELSEWHERE, _NOT_SHOWN = " (shown elsewhere)", " (not shown)"


@dataclass(slots=True)
class _Line:
    indent: int
    text: str
    target: Node | None = None
    expansion: "list[_Line] | None" = None

    @property
    def inner_indent(self) -> int:
        """A member that shares the line of a dash stands that much further in."""
        return self.indent + (4 if self.text.startswith("- ") and not self.text.startswith("- <") else 2)

    @property
    def length(self) -> int:
        return self.indent + len(self.text) + 1 + (len(_ELSEWHERE) if self.target else 0)


def _referred(tree: Tree, node: Node) -> Node | None:
    if node.kind == "alias":
        return tree.target(node)
    reference = tree.string(node, "$ref") if node.kind == "object" else ""
    return at_pointer(tree, reference) if reference.startswith("#/") else None


def resolved(tree: Tree, node: Node) -> Node:
    for _ in range(_MAX_HOPS):
        if not (target := _referred(tree, node)):
            break
        node = target
    return node


def write(tree: Tree, title: str, members: list[tuple[str, Node]], room: int, own: Node) -> tuple[str, bool]:
    """At most `room` characters, and whether they are all. `own` is the value whose members these are."""
    text, is_complete = _Writer(tree, None).write(title, members, room, own)
    if is_complete:
        return text, True
    note = _SHORTENED if room > 5 * len(_SHORTENED) else "[…]"
    for prose_lengths in _PROSE_LENGTHS:
        writer = _Writer(tree, prose_lengths)
        text, is_complete = writer.write(title, members, room - len(note) - 1, own)
        if writer.has_first_references:
            break
    return f"{text}\n{note}" if text else title.partition("\n")[0][: max(room, 0)], False


class _Writer:
    def __init__(self, tree: Tree, prose_lengths: tuple[int, int] | None) -> None:
        """With `prose_lengths`, descriptions are cut, and examples and extensions are left out."""
        self._tree = tree
        self._prose_lengths = prose_lengths
        # Whether the value itself fitted, with all that it refers to directly.
        self.has_first_references = True

    def write(self, title: str, members: list[tuple[str, Node]], room: int, own: Node) -> tuple[str, bool]:
        own_lines = (line for key, node in members for line in self._member(key, node, 0))
        lines, is_complete = _within(chain([_Line(0, title)], own_lines), room + 1)
        self.has_first_references = is_complete
        room -= sum(line.length for line in lines) - 1
        expanded = {own}
        waiting = deque((line, 1) for line in lines if line.target)
        while waiting:
            line, distance = waiting.popleft()
            assert line.target
            if line.target in expanded:
                line.text += _ELSEWHERE
                continue
            inner, fits = _within(self._inside(line.target, line.inner_indent), room)
            if fits and line.indent < _MAX_INDENT:
                expanded.add(line.target)
                waiting += ((each, distance + 1) for each in inner if each.target)
            else:
                is_complete = False
                self.has_first_references &= distance > 1
                inner, _ = _within(self._field_names(line.target, line.inner_indent), room)
                line.text += "" if inner else _NOT_SHOWN
            line.expansion = inner
            room -= sum(each.length for each in inner)
        return "\n".join(_flat(lines)), is_complete

    def _field_names(self, schema: Node, indent: int) -> Iterator[_Line]:
        if fields := self._tree.get(schema, "properties"):
            names = ", ".join(str(field.key) for field in self._tree.children(fields))
            yield _Line(indent, f"properties (names only): {names}")

    def _inside(self, node: Node, indent: int) -> Iterator[_Line]:
        if node.kind == "scalar" or _referred(self._tree, node):
            yield from self._value("is:", node, indent)
        else:
            yield from self._children(node, indent)

    def _children(self, node: Node, indent: int) -> Iterator[_Line]:
        for child in self._tree.children(node):
            if isinstance(child.key, str):
                yield from self._member(child.key, child, indent)
                continue
            lines = self._value("-", child, indent)
            first = next(lines)
            # The first member of an item shares the line of its dash.
            if first.text == "-" and (second := next(lines, None)):
                first = second
                first.text, first.indent = f"- {second.text}", indent
            yield first
            yield from lines

    def _member(self, key: str, node: Node, indent: int) -> Iterator[_Line]:
        if (lengths := self._prose_lengths) and not (node.parent and node.parent.key in _NAME_MAPS):
            if key in _EXAMPLES or key.startswith("x-"):
                return
            if key == "description" and node.kind == "scalar":
                prose = " ".join(self._tree.scalar(node).split())
                if (allowed := lengths[indent > _SHALLOW_INDENT] if indent else _OWN_PROSE_LENGTH) and prose:
                    cut = prose if len(prose) <= allowed else prose[:allowed].rpartition(" ")[0] + " …"
                    yield _Line(indent, f"description: {cut}")
                return
        yield from self._value(f"{key}:", node, indent)

    def _value(self, label: str, node: Node, indent: int) -> Iterator[_Line]:
        tree = self._tree
        children = tree.children(node)
        if tree.target(node).kind == "scalar":
            yield _Line(indent, f"{label} {self._scalar(tree.target(node))}")
        elif target := _referred(tree, node):
            name = target.key if isinstance(target.key, str) and target.key != "schema" else target.path
            yield _Line(indent, f"{label} <{name}>", target)
            for sibling in children:
                if sibling.key != "$ref":
                    yield from self._member(str(sibling.key), sibling, indent + 2)
        elif node.kind == "array" and all(child.kind == "scalar" for child in children):
            yield _Line(indent, f"{label} [{', '.join(map(tree.literal, children))}]")
        else:
            yield _Line(indent, label if children else f"{label} {{}}")
            yield from self._children(node, indent + 2)

    def _scalar(self, node: Node) -> str:
        """Quotes stay only where they tell a string from a number or a keyword."""
        value = self._tree.scalar(node)
        is_word = (value[:1].isalpha() and value not in ("true", "false", "null")) or " " in value
        if node.key == "$ref":
            return f"{value} ({'not found' if value.startswith('#') else 'in another file, not fetched'})"
        return " ".join(value.split()) if is_word else self._tree.literal(node)


def _within(lines: Iterator[_Line], room: int) -> tuple[list[_Line], bool]:
    kept: list[_Line] = []
    for line in lines:
        room -= line.length
        if room < 0:
            return kept, False
        kept.append(line)
    return kept, True


def _flat(lines: list[_Line]) -> Iterator[str]:
    for line in lines:
        yield " " * line.indent + line.text
        yield from _flat(line.expansion or [])
